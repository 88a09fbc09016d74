"""Against R's survival package, on its `veteran` data, and against closed forms."""

import numpy as np
import pandas as pd
import pytest

from exact import fit_of
from invented import typed
from priorline.design.tables.dataset import from_frame
from priorline.posterior.checks.columns import read_columns
from priorline.posterior.checks.hazards import hazard_checks
from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.record import effects_table
from priorline.posterior.survival.curves import median_survival, survival_curve
from priorline.posterior.survival.observed import kaplan_meier, observed_median, turnbull
from priorline.posterior.survival.schoenfeld import time_trends
from priorline.posterior.survival.times import is_survival
from support import ROOT, make_model

VETERAN = pd.read_csv(ROOT / "data/veteran.csv")
VETERAN = typed(VETERAN.assign(entry=np.floor(VETERAN.time * (np.arange(1, 138) % 4) / 5)))
PLAIN = "Surv(time, status) ~ karno + celltype"
STRATIFIED = "Surv(entry, time, status) | bhaz(gr = celltype) ~ karno + age + celltype"


def fixed(formula, family, coefficients, others=(), frame=VETERAN):
    """A fit whose two draws are these."""
    model = make_model(formula, frame, family)
    return fit_of(model, np.tile(coefficients, (2, 1)), np.tile(others, (2, 1)))


@pytest.mark.parametrize(
    ("formula", "family", "estimates", "se"),
    [
        (PLAIN, "cox", [-0.0310566, -0.832088, -0.442399, -1.157733], [0.00517718, 0.293415, 0.255468, 0.292937]),
        (STRATIFIED, "cox", [-0.0277865, -0.0137787], [0.00563071, 0.0100362]),
        ("Surv(time, status) ~ karno", "weibull", [2.644716, 0.0349858], [0.295615, 0.00482080]),
        ("Surv(time, status) ~ karno", "exponential", [2.661214, 0.0348626], [0.285933, 0.00471318]),
        ("Surv(time, status) ~ karno", "lognormal", [1.796239, 0.0403735], [0.300109, 0.00489588]),
    ],
)
def test_classical_fits_are_those_of_coxph_and_survreg(formula, family, estimates, se):
    table = classical_results(make_model(formula, VETERAN, family), 0.95)[0]
    first = int(family == "weibull")  # Its intercept is that of the mean here, and of the scale in R.
    assert table.estimate[first:].tolist() == pytest.approx(estimates[first:], rel=1e-5)
    assert table.se[first:].tolist() == pytest.approx(se[first:], rel=1e-4)


@pytest.mark.parametrize(
    ("formula", "b", "terms", "statistics"),
    [
        (
            PLAIN + " + age",
            [-0.0318309857, -0.8428703338, -0.4435230971, -1.1643457692, -0.0058988817],
            [[1], [2, 3, 4], [5]],
            [14.4726028, 13.9669656, 1.9930374],
        ),
        (STRATIFIED, [-0.027413890, -0.013548508, 0, 0, 0], [[1], [2], [3, 4, 5]], [3.9071883, 5.0697170, 0]),
    ],
)
def test_time_trends_are_those_of_cox_zph(formula, b, terms, statistics):
    rows = make_model(formula, VETERAN, "cox").rows
    trends = time_trends(rows, rows.x[:, 1:] @ b, [rows.x[:, columns] for columns in terms])
    assert [trend.statistic for trend in trends] == pytest.approx(statistics, rel=1e-5)


@pytest.mark.parametrize(
    ("left", "survfit"),
    [("time", [0.897810219, 0.417994507, 0.036018043]), ("entry, time", [0.7226994844, 0.1979007449, 0.0083498365])],
)
def test_kaplan_meier_is_that_of_survfit(left, survfit):
    times, surviving = kaplan_meier(make_model(f"Surv({left}, status) ~ 1", VETERAN, "weibull").rows)
    assert surviving[np.searchsorted(times, [10, 100, 500], "right") - 1] == pytest.approx(survfit)


def test_observed_medians_are_those_of_survfit():
    rows = make_model("Surv(time, status) ~ trt", VETERAN, "weibull").rows
    assert [observed_median(*kaplan_meier(rows[rows.x[:, 1] == trt])) for trt in (1, 2)] == [103, 52.5]


def test_turnbull_is_kaplan_meier_under_right_censoring_and_shares_out_an_interval():
    rows = make_model("Surv(time, status) ~ 1", VETERAN, "weibull").rows
    assert turnbull(rows)[1] == pytest.approx(kaplan_meier(rows)[1], abs=1e-4)
    frame = pd.DataFrame({"a": [1, 1, 3, 0.5], "b": [1, 1, 3, 4]})  # The likelihood is p² (1 − p).
    rows = make_model("Surv(a, b, type = 'interval2') ~ 1", frame, "weibull").rows
    assert turnbull(rows)[1] == pytest.approx([1 / 3, 0, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("family", "others", "ratios"),
    [
        ("weibull", [2.0], {"hazard ratio": -0.06, "time ratio": 0.03}),
        ("exponential", [], {"hazard ratio": -0.03, "time ratio": 0.03}),
        ("lognormal", [2.0], {"time ratio": 0.03}),
        ("cox", [0.2] * 5, {"hazard ratio": 0.03}),
    ],
)
def test_ratios_are_of_hazards_and_of_times(family, others, ratios):
    effects = marginal_effects(fixed("Surv(time, status) ~ karno", family, [1, 0.03], others), VETERAN)
    assert {e.unit: e.draws[0] for e in effects if e.kind == "ratio"} == pytest.approx(ratios)


def test_a_stratum_has_no_hazard_ratio():
    fit = fixed("Surv(time, status) | bhaz(gr = trt) ~ trt + karno", "cox", [1, 0.5, 0.03], [0.2] * 10)
    assert {effect.term for effect in marginal_effects(fit, VETERAN) if effect.kind == "ratio"} == {"karno"}


@pytest.mark.parametrize("left", ["time", "entry, time"])
def test_medians_are_the_familys_and_are_not_extrapolated(left):
    fit = fixed(f"Surv({left}, status) ~ I(trt == 2)", "exponential", [np.log(100), 5])
    table = effects_table(median_survival(fit, VETERAN), 0.95).set_index("change")
    assert table.loc[["1", "2"], "median"].tolist() == pytest.approx([100 * np.log(2), np.inf])


def test_a_curve_of_many_rows_is_their_average():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=5000), "time": rng.exponential(size=5000)})
    fit = fixed("Surv(time) ~ x", "exponential", [0, 1.0], frame=frame)
    times, surviving = survival_curve(fit, fit.model.rows)
    assert surviving[0] == pytest.approx(np.exp(-np.outer(times, np.exp(-frame.x))).mean(axis=1), abs=1e-3)


@pytest.mark.parametrize(
    ("left", "family", "times"),
    [
        ("time | cens(1 - status)", "lognormal", True),
        ("time | cens(status - 1)", "weibull", False),  # Below a limit of detection.
        ("pmin(time, 500) | cens(time > 500)", "gamma", False),  # Above one ceiling.
        ("time", "weibull", False),
        ("Surv(time, status)", "gaussian", False),
    ],
)
def test_censored_amounts_are_not_taken_for_times(left, family, times):
    assert is_survival(make_model(f"{left} ~ trt", VETERAN, family)) is times


def findings(fit, frame):
    return {c.name: c for c in hazard_checks(fit, read_columns(from_frame(frame), fit.model.rows.number), "a")}


def test_a_fading_effect_is_named_with_an_edit_that_frees_it():
    shares = [0.05, 0.3, 0.3, 0.2, 0.15]
    check = findings(fixed("Surv(time, status) ~ karno", "cox", [4.2, -0.033], shares), VETERAN)["proportional_hazards"]
    formula = "Surv(time, status) | bhaz(gr = karno > 60) ~ karno + I(karno > 60)"
    assert check.status == "warn" and "karno" in check.brief and f"`formula: {formula}`" in check.advice
    assert "proportional_hazards" not in findings(fixed(formula, "cox", [4.2, -0.033, 0], shares * 2), VETERAN)


@pytest.mark.parametrize(("shape", "status"), [(1, "pass"), (2, "warn")])
def test_a_rising_hazard_is_found_though_nine_in_ten_are_censored(shape, status):
    rng = np.random.default_rng(2)
    time = (rng.exponential(size=1500) / 0.1) ** (1 / shape)
    frame = pd.DataFrame({"time": time.clip(max=1), "died": time < 1, "x": rng.normal(size=1500)})
    fit = fixed("Surv(time, died) ~ x", "exponential", [np.log(frame.time.sum() / frame.died.sum()), 0], frame=frame)
    found = findings(fit, frame)
    assert (found["hazard_shape"].status, found["proportional_hazards"].status) == (status, "pass")
    assert ("`family: weibull`" in found["hazard_shape"].advice) == (status == "warn")
