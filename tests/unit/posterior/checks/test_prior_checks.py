import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exact import fit_of, known_se_fit
from priorline.design.families import FAMILIES
from priorline.design.support import Support
from priorline.posterior.checks.prior_predictive import prior_predictive
from priorline.posterior.checks.sensitivity import (
    check_sensitivity,
    power_weights,
    prior_advice,
    sensitivity,
    sensitivity_table,
)
from priorline.posterior.loo import cross_validate
from support import make_model

TABLE = pd.DataFrame({"y": np.resize([1.0, 2, 3, 2], 16), "x": np.linspace(-20, 20, 16), "s": 4.0, "n": 5.0})


def before_data(formula, family="gaussian", table=TABLE, **priors):
    model = make_model(formula, table, family, priors=priors)
    return prior_predictive(model, model.rows, np.random.default_rng(1), "study")


def test_the_prior_predictive_is_in_the_units_of_the_response():
    check, table = before_data("y | se(s) ~ 1", Intercept="normal(2, 3)")
    middle = table.query("0.05 <= probability <= 0.95")
    assert check.status == "pass"
    assert middle["prior"].to_numpy() == pytest.approx(stats.norm.ppf(middle["probability"], 2, 5), abs=0.5)


@pytest.mark.parametrize("family", FAMILIES)
def test_enormous_priors_finish_and_are_called_absurd(family):
    support = FAMILIES[family].support
    response = {Support.BINARY: "I(y > 1)", Support.SUCCESSES: "y | trials(n)"}
    formula = response.get(support, "I(y / 4)" if support.bounds[1] == 1 else "y") + " ~ x"
    check, table = before_data(formula, family, b="cauchy(0, 100000)")
    assert (check.status, check.brief) == ("warn", "the priors imply absurd values")
    assert "`b: cauchy(0, 100000)`" in check.advice
    assert np.isfinite(table.to_numpy()).all()
    assert before_data(formula, family)[0].status == "pass"


def test_many_default_priors_are_no_finding():
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(200, 20))).add_prefix("x").assign(y=1.0 * rng.poisson(0.5, 200))
    assert before_data("y ~ .", "poisson", table)[0].status == "pass"


def test_priors_in_the_wrong_units_rule_out_the_data():
    assert before_data("y ~ 1", Intercept="normal(200, 1)")[0].brief == "the priors rule out the data"


def test_sensitivity_is_the_distance_between_the_exact_distributions():
    """A factor exp(power × x) moves a standard normal by the power."""
    x, step = stats.norm.ppf((np.arange(4000) + 0.5) / 4000), np.log2(1.01)
    grid = np.linspace(x[0], x[-1], 2000)
    p, q = stats.norm.cdf(grid), stats.norm.cdf(grid, 0.01)
    distance = np.sqrt((p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q))).sum() / (p + q).sum())
    x = np.random.default_rng(1).permutation(x)
    assert sensitivity(x, power_weights(x)) == pytest.approx(distance / step, rel=0.05)
    assert sensitivity(x, power_weights(0 * x)) == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("sd", "status"), [(1, "warn"), (30, "pass")])
def test_the_shift_is_that_of_a_conjugate_update(sd, status):
    model = make_model("y | se(s) ~ 1", TABLE, priors={"b_Intercept": f"normal(0, {sd})"})
    fit = known_se_fit(model, 20_000, prior_sd=sd)
    table = sensitivity_table(fit, cross_validate(fit).log_likelihood)
    precision = 1 + sd**-2  # The mean is 2 / (1 + power / sd²).
    assert table["shift"][0] == pytest.approx(-2 * np.log(2) / sd**2 / precision**1.5, rel=0.05)
    check = check_sensitivity(fit, table, "study")
    assert check.status == status
    assert (f"`b_Intercept: normal(0, {sd})`" in check.advice) == (status == "warn")


def test_a_limit_that_cuts_off_the_draws_is_found():
    model = make_model("y | se(s) ~ 1", TABLE, priors={"Intercept": "uniform(-10, 1)"})
    fit = fit_of(model, stats.truncnorm.rvs(-12, -1, 2, size=(1000, 1), random_state=1))
    check = check_sensitivity(fit, sensitivity_table(fit, cross_validate(fit).log_likelihood), "study")
    assert (check.status, check.brief) == ("warn", "the prior of Intercept cuts off its estimate")


def test_a_prior_that_restates_the_default_is_never_to_be_removed():
    def advice(prior):
        model = make_model("bf(y ~ 1, zi ~ x)", TABLE, "zero_inflated_poisson", priors={"Intercept_zi": prior})
        return prior_advice(next(p for p in model.parameters() if p.name == "Intercept_zi"), model, "study")

    assert "remove" not in advice("logistic(0, 1)")
    assert "remove it to get the default" in advice("logistic(0, 0.5)")


def test_the_events_are_counted_in_all_rows():
    table = pd.DataFrame({"y": 1.0 * (np.arange(602) < 79)})
    assert before_data("y ~ 1", "bernoulli", table)[0].message.endswith("in the data it is 0.13 (79 in 602).")
