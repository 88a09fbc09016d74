from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from exact import fit_of, known_se_fit, poisson_fit
from priorline.posterior.checks.assess import assess
from priorline.posterior.checks.columns import column_of
from priorline.posterior.checks.distribution import density_table, frequency_table
from priorline.posterior.checks.edits import family_edit
from priorline.posterior.checks.pit import pit_table
from priorline.posterior.checks.replicates import MOST_ROWS, checked_rows, replicate
from priorline.posterior.loo import cross_validate
from support import make_model


def rng(seed=1):
    return np.random.default_rng(seed)


def checked(fit):
    checks, tables = assess(fit, cross_validate(fit), 1, "study")
    return {check.name: check for check in checks}, tables


def findings(checks):
    return {name for name, check in checks.items() if check.status != "pass"}


def counts(y, formula="y ~ 1", **columns):
    return poisson_fit(make_model(formula, pd.DataFrame({"y": y, **columns}, dtype=float), "poisson"), 1000)


def line(y, formula="y | se(s) ~ x", **columns):
    return known_se_fit(make_model(formula, pd.DataFrame({"y": y, "x": X, "s": 1.0, **columns})), 1000)


X, NOISE = rng(2).normal(size=(2, 300))


def test_pit_is_randomised_for_counts():
    # Without that, most of these values would be P(y = 0) = 0.74.
    pit = replicate(counts(rng().poisson(0.3, 1000)), rng(5)).pit
    assert stats.kstest(pit, "uniform").pvalue > 0.05


def test_pit_leaves_each_row_out():
    fit = known_se_fit(make_model("y | se(s) ~ 1", pd.DataFrame({"y": NOISE[:8], "s": 1.0})), 2000)
    others = (NOISE[:8].sum() - NOISE[:8]) / 7
    assert replicate(fit, rng()).pit == pytest.approx(stats.norm.cdf(NOISE[:8], others, np.sqrt(8 / 7)), abs=0.015)


def test_the_band_holds_99_uniform_samples_in_100():
    table = pit_table(rng().random(200))
    ecdfs = (rng(2).random((1500, 200, 1)) <= table["pit"].to_numpy()).mean(axis=1)
    inside = ((ecdfs >= table["lower"].to_numpy()) & (ecdfs <= table["upper"].to_numpy())).all(axis=1)
    assert inside.mean() == pytest.approx(0.99, abs=0.008)


def test_the_offset_is_part_of_every_check():
    exposure = np.exp(1.5 * X)
    y = rng().poisson(3 * exposure)
    assert not findings(checked(counts(y, "y ~ offset(log(t))", t=exposure))[0])
    assert checked(counts(y))[0]["overdispersion"].status == "fail"


def test_overdispersion_is_pearsons_and_names_the_edit():
    y = rng().negative_binomial(2, 0.2, 300)
    checks, tables = checked(counts(y))
    assert checks["overdispersion"].value == pytest.approx(y.var(ddof=1) / y.mean(), rel=0.005)
    assert checks["overdispersion"].advice == 'Set `family: negbinomial` for the analysis "study".'
    assert tables["statistics"].query("statistic == 'dispersion'")["replicated"].mean() == pytest.approx(1, abs=0.02)


def test_too_little_spread_and_too_few_zeros():
    checks, _ = checked(counts(1 + rng().binomial(2, 0.5, 300)))
    assert "too wide" in checks["overdispersion"].message
    assert "fewer zeros" in checks["zeros"].brief
    assert "`formula: y | trunc(lb = 1) ~ 1`" in checks["zeros"].advice
    one_zero = checked(counts([0, *(1 + rng().binomial(2, 0.5, 300))]))[0]["zeros"]
    assert one_zero.status == "warn" and "trunc" not in one_zero.advice


def test_extra_zeros():
    y = rng().poisson(5, 300) * (np.arange(300) > 14)
    check = checked(counts(y))[0]["zeros"]
    assert (check.status, check.value) == ("warn", (y == 0).sum())
    assert "zero_inflated" in check.advice


def test_a_frequency_table_is_checked_as_the_cases_that_it_counts():
    y = np.arange(8)
    right, wrong = (np.round(1000 * family.pmf(y)) for family in (stats.poisson(1.5), stats.geom(0.5, -1)))
    checks, tables = checked(counts(y, "y | weights(w) ~ 1", w=right))
    assert not findings(checks)
    assert list(tables["distribution"]["observed"][:8]) == list(right)
    assert checked(counts(y, "y | weights(w) ~ 1", w=wrong))[0]["overdispersion"].status == "fail"


def test_rows_without_weight_are_not_checked():
    ignored = np.arange(300) < 30
    fit = line(X + NOISE + 50 * ignored, "y | se(s) + weights(w) ~ x", w=1.0 - ignored)
    assert not findings(checked(fit)[0])


def test_a_large_table_is_sampled_without_repeats():
    model = make_model("y ~ 1", pd.DataFrame({"y": rng().normal(size=3 * MOST_ROWS)}))
    assert len(set(checked_rows(model, rng()))) == MOST_ROWS


@pytest.mark.parametrize("side", [1, -1])
def test_censored_values_are_drawn_beyond_their_limits(side):
    fit = line(X + NOISE)
    censored = side * fit.model.rows.y > 0.5
    rows = replace(fit.model.rows, y=np.where(censored, side * 0.5, fit.model.rows.y), censoring=side * censored)
    replicates = replicate(replace(fit, model=replace(fit.model, rows=rows)), rng())
    assert (side * replicates.rows.y[censored] > 0.5).all()
    assert (replicates.rows.y[~censored] == rows.y[~censored]).all()
    assert stats.kstest(replicates.pit, "uniform").pvalue > 0.05


@pytest.mark.parametrize(
    ("y", "name", "words"),
    [
        (X + 0.5 * X**2 + NOISE, "curvature", "Replace `x` with `s(x)`"),
        (20 + X + NOISE * np.exp(0.4 * X), "spread", "`family: lognormal`"),
        (20 + X + rng().exponential(1, 300), "loo_pit", "`family: lognormal`"),
        (
            X + NOISE + 9 * (np.arange(300) == 41),
            "loo_pit",
            "Look for errors in row 42, and keep what is right. Try `family: student`",
        ),
        (X + 2 * NOISE, "overdispersion", "(1 | id)"),
    ],
)
def test_a_planted_fault_gets_its_edit(y, name, words):
    fit = line(y)
    if "lognormal" in words:  # The same fit, with a sigma in place of se().
        assert "lognormal" not in checked(fit)[0][name].advice
        fit = fit_of(make_model("y ~ x", pd.DataFrame({"y": y, "x": X})), fit.coefficients, np.ones((len(fit), 1)))
    model = replace(fit.model, rows=replace(fit.model.rows, number=np.arange(1, 301)))
    assert words in checked(replace(fit, model=model))[0][name].advice


def test_a_family_is_advised_only_if_it_would_be_accepted():
    frame = pd.DataFrame({"y": [1.0, 2, 4], "c": [0.0, 0, 1]})
    assert not family_edit(make_model("y | cens(c) ~ 1", frame, "poisson"), "cumulative", "study")
    own = make_model("y | cens(c) ~ 1", frame, priors={"Intercept": "normal(0, 5)"})
    assert "`priors` restated" in family_edit(own, "lognormal", "study")
    assert family_edit(own, "student", "study") == '`family: student` for the analysis "study"'


def test_a_square_does_not_hide_a_curve_with_more_bends():
    frame = pd.DataFrame({"y": 2 * np.sin(2 * X) + NOISE, "x": X, "s": 1.0})

    def curvature(terms):
        fit = line(frame.y, f"y | se(s) ~ {terms}")
        checks, _ = assess(fit, cross_validate(fit), 1, "study", [column_of("x", X)])
        return next((check.advice for check in checks if check.name == "curvature"), "")

    assert "Replace `x` and `I(x^2)` with `s(x)`" in curvature("x + I(x^2)")
    assert not curvature("ns(x, 8)")


def test_a_curve_that_the_formula_has_is_no_finding():
    assert not findings(checked(line(X + 0.5 * X**2 + NOISE, "y | se(s) ~ x + I(x^2)"))[0])


@pytest.mark.parametrize(("slope", "status"), [(2, "pass"), (0.5, "warn")])
def test_calibration_compares_shares_with_predictions(slope, status):
    y = rng().binomial(1, special.expit(2 * X))
    model = make_model("y ~ x", pd.DataFrame({"y": y, "x": X}, dtype=float), "bernoulli")
    checks, tables = checked(fit_of(model, rng().normal([0, slope], 0.01, (500, 2))))
    tenths = np.argsort(X).reshape(10, 30)
    assert checks["probability_calibration"].status == status
    assert tables["calibration"]["observed"].to_numpy() == pytest.approx(y[tenths].mean(axis=1))
    expected = special.expit(slope * X)[tenths].mean(axis=1)
    assert tables["calibration"]["predicted"].to_numpy() == pytest.approx(expected, abs=0.002)


def test_ordinal_responses_are_calibrated_at_each_split():
    y = 1 + np.digitize(rng().logistic(X), [-1, 1])
    model = make_model("y ~ x", pd.DataFrame({"y": y, "x": X}, dtype=float), "cumulative")
    checks, tables = checked(fit_of(model, rng().normal([-1, 1, 1], 0.01, (500, 3))))
    predicted = tables["calibration"].groupby("outcome")["predicted"].mean()
    assert checks["probability_calibration"].status == "pass"
    assert list(predicted) == pytest.approx([special.expit(X + 1).mean(), special.expit(X - 1).mean()], abs=0.002)
    assert list(tables["distribution"]["observed"]) == list(np.bincount(y)[1:])


def test_densities_are_those_of_the_data():
    table = density_table(stats.norm.ppf(np.linspace(0.0001, 0.9999, 5000)), rng().normal(1, 1, (60, 5000)))
    assert table["observed"].to_numpy() == pytest.approx(stats.norm.pdf(table["value"]), abs=0.01)
    assert table["median"].to_numpy() == pytest.approx(stats.norm.pdf(table["value"], 1), abs=0.015)


def test_wide_counts_get_few_bars_that_lose_no_row():
    table = frequency_table(np.array([0.0, 0, 3, 90, 5000]), np.array([[0.0, 1, 2, 3, 1e12]]))
    assert len(table) <= 30
    assert (table["observed"].sum(), table["median"].sum(), table["observed"][0]) == (5, 5, 2)
