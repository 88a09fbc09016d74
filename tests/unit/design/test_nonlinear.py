"""Non-linear formulas: their values against numpy's, their limits at zero, and what they refuse."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from priorline.algebra.jets import Jet
from priorline.design.parts import with_curves
from priorline.design.rewriting import with_terms
from priorline.errors import UserError
from support import make_model

X = np.array([0, 0.5, 1, 2, 4, 8.0])
FRAME = pd.DataFrame({"x": X, "y": [0.1, 0.9, 2, 2.5, 3.3, 3], "g": list("aabbcc"), "yes": [0, 1] * 3})
PRIORS = {"b_a": "normal(1, 1)", "b_b": "normal(1, 1)"}


def curve(expression, a, b):
    model = make_model(f"bf(y ~ {expression}, a + b ~ 1, nl = TRUE)", FRAME, priors=PRIORS)
    return with_curves(model.response, {"": 0.0, "a": a, "b": b}, model.rows)[""]


EXPRESSIONS = {
    "a * x / (b + x)": lambda a, b: a * X / (b + X),
    "1 - exp(-(x / a)^b)": lambda a, b: 1 - np.exp(-((X / a) ** b)),
    "1 / (1 + (a / x)^b)": lambda a, b: 1 / (1 + (a / X) ** b),
    "1 / (1 + (a / x)^4) + b": lambda a, b: 1 / (1 + (a / X) ** 4) + b,
    "1 / (1 + exp(-b * (log(x) - log(a))))": lambda a, b: 1 / (1 + (a / X) ** b),
    "inv_logit(b * log10(x / a))": lambda a, b: special.expit(b * np.log10(X / a)),
    "(1 - exp(-a * x))^b": lambda a, b: (1 - np.exp(-a * X)) ** b,
    "sqrt(a * x) + b^x": lambda a, b: np.sqrt(a * X) + b**X,
    "(x - a)^3 - b^-2 - -a": lambda a, b: (X - a) ** 3 - b**-2 + a,
    "log(1 + exp(100 * a * x)) + b": lambda a, b: np.logaddexp(0, 100 * a * X) + b,
    "fmax(x - a, 0)^b + fmin(x, b)": lambda a, b: np.maximum(X - a, 0) ** b + np.minimum(X, b),
    'ifelse(g == "a", a, b) + (x > a) * step(x - 2)': lambda a, b: np.where(X < 1, a, b) + (a < X) * (X >= 2),
    "Phi(a - x) + erf(b) + inv_cloglog(a)": lambda a, b: special.ndtr(a - X) + special.erf(b) + 1 - np.exp(-np.exp(a)),
    "tanh(a) * cos(pi * x * b) + sinh(a) + tgamma(b)": lambda a, b: (
        np.tanh(a) * np.cos(np.pi * X * b) + np.sinh(a) + special.gamma(b)
    ),
}


@pytest.mark.parametrize("expression", EXPRESSIONS)
@pytest.mark.parametrize(("a", "b"), [(1.3, 0.7), (2.5, 0.01)])
@np.errstate(divide="ignore")
def test_values_and_slopes_are_exact_at_a_dose_of_zero_too(expression, a, b):
    jet, exact = curve(expression, Jet(np.full(6, a), {0: 1.0}), Jet(np.full(6, b), {1: 1.0})), EXPRESSIONS[expression]
    np.testing.assert_allclose(
        jet.value, exact(a, b), rtol=1e-11, atol=1e-2 if "fmax" in expression and b < 0.1 else 1e-11
    )
    if b > 0.1:
        for k, (da, db) in enumerate(1e-6 * np.eye(2)):
            slope = (exact(a + da, b + db) - exact(a - da, b - db)) / 2e-6
            np.testing.assert_allclose(jet.first[k] + 0 * X, slope, atol=1e-6)


@pytest.mark.parametrize("b", [-1e200, -1e4, 1e4, 1e200])
def test_overflow_leaves_the_limit_and_a_finite_slope(b):
    jet = curve("a / (1 + exp(b * (x - 3)))", np.full(6, 2.0), Jet(np.full(6, b), {0: 1.0}))
    np.testing.assert_allclose(jet.value, 2.0 * (np.sign(b) * (X - 3) < 0), atol=1e-100)
    np.testing.assert_allclose(jet.first[0], 0, atol=1e-100)


def test_names_and_priors_are_those_of_brms():
    formula = "bf(y ~ a * eta, a ~ x + (1 | g), nl = TRUE) + nlf(eta ~ x^b + c) + lf(b ~ 1, c = -2, sigma ~ x)"
    model = make_model(formula, FRAME, priors=PRIORS | {"b_a_x": "normal(0, 3)"})
    keys = {parameter.name: parameter.key for parameter in model.parameters()}
    assert keys == {"b_a_Intercept": "b_a", "b_a_x": "b_a_x", "b_b_Intercept": "b_b"} | dict.fromkeys(
        ["Intercept_sigma", "b_sigma_x", "sd_g__a_Intercept"]
    )
    assert not model.centre[model.response.predictors[1].places].any()
    etas = with_curves(model.response, {"": 0.0, "eta": 0.0, "a": np.array([3.0]), "b": np.array([2.0])}, model.rows)
    np.testing.assert_allclose(etas[""], 3 * (X**2 - 2))


def test_each_of_several_responses_has_its_own_parameters():
    formula = (
        "bf(y ~ a * x, nl = TRUE) + nlf(a ~ exp(b)) + lf(b ~ 1) + bf(yes ~ b * x, b ~ 1, nl = TRUE, family = bernoulli)"
    )
    model = make_model(formula, FRAME, priors=dict.fromkeys(["b_y_b", "b_yes_b"], "normal(0, 1)"))
    assert [p.name for p in model.parameters("coefficient")] == ["b_y_b_Intercept", "b_yes_b_Intercept"]


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("bf(y ~ a * x + b + c, a + b + c ~ 1, nl = TRUE)", "no default prior, so give one for b_c"),
        ("bf(y ~ a * x^k, a + b ~ 1, nl = TRUE)", "add `k ~ 1`"),
        ("bf(y ~ a * x, a + b ~ 1, nl = TRUE)", "No non-linear formula reads it"),
        ("bf(y ~ a * x, a ~ 1)", "add `nl = TRUE`"),
        ("bf(y ~ x, nl = TRUE)", "has no parameters"),
        ("bf(y ~ a + b * log(x), a + b ~ 1, nl = TRUE)", r"not a finite number in row 0 \(x = 0\)"),
        ("bf(y ~ a + b / x, a + b ~ 1, nl = TRUE)", "not a finite number in row 0"),
        ("bf(y ~ a + b * sqrt(x - 1), a + b ~ 1, nl = TRUE)", "not a finite number in row 0"),
        ("bf(y ~ a * g + b, a + b ~ 1, nl = TRUE)", "holds text"),
        ("bf(y ~ a * x + b + (1 | g), a + b ~ 1, nl = TRUE)", "formula of one of its parameters"),
        ("bf(y ~ floor(a) + b, a + b ~ 1, nl = TRUE)", "floor cannot take the parameter a"),
        ("bf(y ~ a * sigma, a + sigma ~ 1, nl = TRUE)", "another name"),
        ("bf(y ~ a, nl = TRUE) + nlf(a ~ b) + nlf(b ~ a)", "in a circle"),
        ("bf(y ~ a, a ~ 1, nl = 2)", "nl = TRUE"),
    ],
)
def test_a_fault_is_named(formula, words):
    with pytest.raises(UserError, match=words):
        make_model(formula, FRAME, priors=PRIORS)


def test_a_probability_outside_of_its_range_is_impossible():
    model = make_model("bf(yes ~ a + 0 * b, a + b ~ 1, nl = TRUE)", FRAME, "bernoulli", "identity", PRIORS)
    at = model.likelihood({"": np.array([1.2, 1.2, -0.1, -0.1, 0.25, 0.25])}, None, model.rows).pointwise()
    np.testing.assert_allclose(at, [np.nan] * 4 + [np.log(0.75), np.log(0.25)])


def test_advice_adds_a_term_to_a_parameter_and_not_to_the_expression():
    formula = "bf(y ~ a * x^b, a + b ~ 1, nl = TRUE)"
    assert with_terms(formula, "mu", ["(1 | g)"]) == "bf(y ~ a * x^b, b ~ 1, nl = TRUE, a ~ (1 | g))"
