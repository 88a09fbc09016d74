"""Each table is simulated from the draws that it is then checked against."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import special, stats

from exact import fit_of
from priorline.design.families import FAMILIES
from priorline.design.family import Argument, Family
from priorline.design.support import Support
from priorline.posterior.checks.analysis import edits_first
from priorline.posterior.checks.assess import assess
from priorline.posterior.checks.edits import family_edit, formula_setting, mean_edit
from priorline.posterior.loo import cross_validate
from support import make_model

X, Z = np.random.default_rng(1).normal(size=(2, 600))
FRAME = pd.DataFrame({"x": X, "z": Z, "arm": pd.Categorical(np.where(Z > 0, "b", "a")), "y": 1.0 + np.arange(600) % 4})
LOG_LOGISTIC = Family(
    name="log_logistic",
    support=Support.POSITIVE,
    links=("identity",),
    arguments=(Argument("width", "the width", governs="spread"),),
    notation="",
    meaning="",
    log_density=lambda y, at: stats.logistic.logpdf(np.log(y), at.mu, at["width"]) - np.log(y),
    log_tail=lambda y, at, upper: special.log_expit((at.mu - np.log(y)) / at["width"] * (1 if upper else -1)),
    mean=lambda at: np.exp(at.mu) / np.sinc(at["width"]),
    variance=lambda at: np.exp(2 * at.mu) / np.sinc(2 * at["width"]) - at.mean() ** 2,
    simulate=lambda at, rng: np.exp(rng.logistic(at.mu, at["width"], at.shape)),
    logs_response=True,
)
# The mean's parameters, then the other parameter's intercept and slope, then that parameter as one number.
CASES = {
    "gaussian": ("sigma", [0, 1], [0, 0.5], [1.3]),
    "gamma": ("shape", [0, 1], [1, 0.8], [2]),
    "negbinomial": ("shape", [3, 0.3], [1, 1], [2]),
    "zero_inflated_poisson": ("zi", [2, 0.3], [-1, 1], [0.3]),
    "log_logistic": ("width", [0, 1], [-2, 0.4], [0.15]),
}


@pytest.fixture(autouse=True)
def a_new_family(monkeypatch):
    monkeypatch.setitem(FAMILIES, "log_logistic", LOG_LOGISTIC)


def fit_at(formula, family, values, frame=FRAME, **priors):
    draws = np.random.default_rng(2).normal(values, 0.002, (200, len(values)))
    return fit_of(make_model(formula, frame, family, priors=priors), draws)


def simulated(fit):
    return FRAME.assign(y=fit.likelihood(fit.model.rows).simulate(np.random.default_rng(3))[0])


def findings(fit):
    checks, _ = assess(fit, cross_validate(fit), 1, "study")
    return {check.name: check for check in checks if check.status != "pass" and not check.name.startswith("prior")}


@pytest.mark.parametrize("family", CASES)
def test_the_true_formula_is_advised_and_then_passes(family):
    name, mean, other, constant = CASES[family]
    true = f"bf(y ~ x, {name} ~ z)"
    frame = simulated(fit_at(true, family, mean + other))
    assert not findings(fit_at(true, family, mean + other, frame))
    plain = fit_at("bf(y ~ x + z)", family, [*mean, 0, *constant], frame, **{name: "gamma(2, 1)"})
    advice = findings(plain)["zeros" if name == "zi" else "spread"].advice
    assert f"`formula: bf(y ~ x + z, {name} ~ z)`" in advice
    assert f"Remove `{name}` from its `priors`" in advice


def test_a_changing_spread_is_mended_before_the_tails_that_it_makes():
    frame = simulated(fit_at("bf(y ~ z, sigma ~ z)", "gaussian", [0, 1, 0, 0.5]))
    found = findings(fit_at("y ~ z", "gaussian", [0, 1, 1.3], frame))
    names = [check.name for check in edits_first(list(found.values()))]
    assert names.index("spread") < names.index("loo_pit")


def test_a_discrimination_gets_no_intercept():
    true = 'bf(y ~ arm, disc ~ 0 + as.numeric(as.character(arm) == "b"))'
    frame = simulated(fit_at(true, "cumulative", [-1, 0, 1, 0, 1.5]))
    assert f"`formula: {true}`" in findings(fit_at("y ~ arm", "cumulative", [-1.9, 0, 1.9, 0], frame))["spread"].advice


def test_a_parameter_that_the_user_fixed_gets_no_formula():
    frame = simulated(fit_at("bf(y ~ z, sigma ~ z)", "gaussian", [0, 1, 0, 0.5]))
    assert "formula:" not in findings(fit_at("bf(y ~ z, sigma = 1.3)", "gaussian", [0, 1], frame))["spread"].advice


def test_edits_name_the_priors_that_they_make_void():
    model = make_model("y ~ x", FRAME, priors={"b_x": "normal(0, 1)", "sigma": "normal(0, 1)"})
    assert mean_edit(model, ["ns(x, 4)"], ["x"], "a").endswith("and remove `b_x` from its `priors`")
    assert family_edit(model, "negbinomial", "a").endswith("and remove `sigma` from its `priors`")
    assert not family_edit(make_model("bf(y ~ x, sigma ~ x)", FRAME), "negbinomial", "a")


@pytest.mark.parametrize("formula", ["y ~ x", "`a b` ~ x", 'y ~ I(g == "a: #b")'])
def test_a_formula_survives_yaml(formula):
    assert yaml.safe_load(formula_setting(formula, "a")[1:].rpartition("`")[0]) == {"formula": formula}


def test_every_remedy_is_a_family():
    assert {name for family in FAMILIES.values() for names in family.remedies.values() for name in names} <= {*FAMILIES}


def test_intervals_of_a_right_model_are_no_finding():
    y = simulated(fit_at("y ~ x", "gaussian", [0, 1, 1])).y
    frame = FRAME.assign(y=np.floor(y), top=np.floor(y) + 1, side=2.0).sort_values("z")
    assert not findings(fit_at("y | cens(side, top) ~ x", "gaussian", [0, 1, 1], frame))
