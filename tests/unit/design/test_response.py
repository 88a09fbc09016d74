import numpy as np
import pandas as pd
import pytest

from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError

TABLE = pd.DataFrame(
    {
        "k": [0, 3, 7, 3],
        "n": [4, 3, 9, 5],
        "lived": ["yes", "no", "no", "yes"],
        "side": ["none", "right", "left", "none"],
        "grade": pd.Categorical(["low", "top", "low", "high"], ["low", "mid", "high", "top"], ordered=True),
    },
    index=[2, 3, 4, 5],
)


def design(left, family, right="1"):
    return build_design(f"{left} ~ {right}", from_frame(TABLE), FAMILIES[family])


@pytest.mark.parametrize(
    ("left", "family", "y", "coding"),
    [
        ("lived", "bernoulli", [1, 0, 0, 1], {"no": 0, "yes": 1}),
        ("k > 0", "bernoulli", [0, 1, 1, 1], {"FALSE": 0, "TRUE": 1}),
        ("grade", "cumulative", [1, 3, 1, 2], {"low": 1, "high": 2, "top": 3}),
        ("k", "cumulative", [1, 2, 3, 2], {"0": 1, "3": 2, "7": 3}),
        ("k/49*49", "poisson", [0, 3, 7, 3], {}),
    ],
)
def test_coding(left, family, y, coding):
    fitted = design(left, family)
    assert (fitted.rows.y.tolist(), fitted.audit.response_coding) == (y, coding)
    assert apply_recipe(fitted.recipe, from_frame(TABLE.iloc[[1]])).y.tolist() == y[1:2]


@pytest.mark.parametrize("left", ["cbind(k, n - k)", "k | trials(n)"])
def test_trials(left):
    fitted = design(left, "binomial")
    assert (fitted.recipe.response.name, fitted.recipe.response.terms) == ("k", ["trials"])
    assert (fitted.rows.y.tolist(), fitted.rows.trials.tolist()) == (list(TABLE.k), list(TABLE.n))


def test_trials_are_read_without_the_response():
    recipe = design("k | trials(n) + weights(k)", "binomial").recipe
    rows = apply_recipe(recipe, from_frame(TABLE[["n"]]), response=False)
    assert np.isnan(rows.y).all() and rows.trials.tolist() == list(TABLE.n) and (rows.weights == 1).all()


def test_cbind_gives_trials_without_the_successes():
    recipe = design("cbind(k, n - k)", "binomial").recipe
    assert apply_recipe(recipe, from_frame(TABLE[["n"]]), response=False).trials.tolist() == list(TABLE.n)


@pytest.mark.parametrize(
    ("term", "codes"), [("side", [0, 1, -1, 0]), ("k > 5", [0, 0, 1, 0]), ("-sign(k)", [0, -1, -1, -1])]
)
def test_censoring(term, codes):
    assert design(f"n | cens({term})", "gamma").rows.censoring.tolist() == codes


def test_weights_and_standard_errors():
    rows = design("k | se(sqrt(n), sigma = FALSE) + weights(2)", "gaussian").rows
    assert rows.se.tolist() == np.sqrt(TABLE.n).tolist() and rows.weights.tolist() == [2] * 4


@pytest.mark.parametrize(
    ("left", "family", "message"),
    [
        ("k", "gamma", "above zero, but is 0 in row 2"),
        ("k/7", "beta", "0 in row 2, 1 in row 4"),
        ("k/2", "poisson", "1.5 in row 3"),
        ("k - 1", "poisson", "-1 in row 2"),
        ("k*1e12", "poisson", "at most"),
        ("k", "bernoulli", "3 in row 3"),
        ("side", "bernoulli", "has 3"),
        ("lived", "gaussian", "bernoulli"),
        ("side", "cumulative", "`levels`"),
        ("k/2", "cumulative", "1.5 in row 3"),
        ("k", "binomial", r"trials\(n\)"),
        ("k | trials(5)", "binomial", "7 of 5 in row 4"),
        ("cbind(k, 5 - k)", "binomial", "7 of 5 in row 4"),
        ("cbind(k, n) | trials(n)", "binomial", "twice"),
        ("n | weights(k - 1)", "gaussian", "-1 in row 2"),
        ("n | weights(0)", "gaussian", "every weight"),
        ("n | weight(k)", "gaussian", 'Did you mean "weights"'),
        ("n | se(k)", "gaussian", "0 in row 2"),
        ("k | se(n, sigma = TRUE)", "gaussian", "sigma = TRUE"),
        ("n | cens(lived)", "gaussian", '"yes" in row 2'),
        ("n | cens(side, k)", "gaussian", "interval"),
        ("n | cens(2*sign(k))", "gaussian", "interval"),
        ("n | trunc(lb = 0)", "gaussian", "truncated"),
        ("'k'", "gaussian", "is a constant"),
    ],
)
def test_errors(left, family, message):
    with pytest.raises(UserError, match=message):
        design(left, family)


def test_an_ordinal_model_keeps_its_intercept():
    with pytest.raises(UserError, match="thresholds"):
        design("grade", "cumulative", "0 + n")


@pytest.mark.parametrize(
    ("left", "codes"),
    [
        ("Surv(n, sign(k))", [1, 0, 0, 0]),
        ("Surv(n, sign(k) + 1)", [1, 0, 0, 0]),  # R's usual coding, in which 2 is a death.
        ("Surv(n, k > 0)", [1, 0, 0, 0]),
        ("survival::Surv(time = n, event = sign(k), type = 'left')", [-1, 0, 0, 0]),
        ("Surv(n, 0*k + 1)", [0, 0, 0, 0]),
        ("Surv(n)", [0, 0, 0, 0]),
    ],
)
def test_surv_is_read_as_r_reads_it(left, codes):
    fitted = design(left, "weibull")
    assert (fitted.recipe.response.name, fitted.rows.censoring.tolist()) == ("n", codes)


def test_the_audit_counts_each_kind_of_censoring():
    counts = design("Surv(n, sign(k) + 1)", "weibull").audit.censoring
    assert {kind: count for kind, count in counts.items() if count} == {"observed": 3, "right-censored": 1}


@pytest.mark.parametrize(("status", "cause"), [("pmin(k, 2)", "0 and 1, or 1 and 2"), ("lived", 'lived == "yes"')])
def test_a_status_that_surv_cannot_read_is_refused(status, cause):
    with pytest.raises(UserError, match=cause):
        design(f"Surv(n, {status})", "weibull")
