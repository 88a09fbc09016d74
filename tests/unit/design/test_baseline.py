"""The baseline hazard against brms's standata and splines2."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from priorline.design.matrix import apply_recipe
from priorline.design.model import load_model
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.posterior.prior import draw_prior
from support import ROOT, make_model

VETERAN = pd.read_csv(ROOT / "data/veteran.csv")


def test_the_splines_are_those_of_brms():
    baseline = make_model("Surv(time, status) ~ trt", VETERAN, "cox").response.baseline
    assert baseline.knots == pytest.approx((0, 80, 1018.96))
    time = np.array([72.0])
    assert baseline.hazards(time)[0] == pytest.approx([5e-5, 0.003415034, 0.0004889721, 0.0000176399, 0], rel=1e-6)
    assert baseline.cumulative_hazards(time)[0] == pytest.approx([0.9999, 0.1905249, 0.01329509, 0.0003175182, 0])


def test_more_splines_have_knots_at_quantiles():
    frame = pd.DataFrame({"y": [30, 31, 35, 40, 52, 60, 75, 90]})
    baseline = make_model("y | bhaz(df = 7) ~ 1", frame, "cox").response.baseline
    assert baseline.knots == pytest.approx((28.8, 34, 46, 63.75, 91.2))
    splines2 = [0, 0, 0.01005990556, 0.04159873827, 0.01798635884, 0.00052710857, 0]
    assert baseline.hazards(np.array([52.0]))[0] == pytest.approx(splines2)


def test_each_stratum_has_a_simplex_and_new_rows_find_theirs(tmp_path):
    make_model("Surv(time, status) | bhaz(gr = celltype) ~ celltype", VETERAN, "cox").save(tmp_path / "model.npz")
    fit = draw_prior(load_model(tmp_path / "model.npz"), 5, 1)
    assert sum(fit[f"sbhaz[large,{k}]"] for k in range(1, 6)) == pytest.approx(1)
    rows = apply_recipe(fit.model.recipe, from_frame(pd.DataFrame({"celltype": ["squamous"]})), False, ())
    assert fit.likelihood(rows)["share 2"][:, 0] == pytest.approx(fit["sbhaz[squamous,3]"])


def test_the_default_prior_is_free_of_units():
    days, hours = (make_model(f"Surv({time}, status) ~ trt", VETERAN, "cox") for time in ("time", "24 * time"))
    assert days.parameters()[0].prior.arguments == pytest.approx(hours.parameters()[0].prior.arguments)


@settings(derandomize=True, max_examples=6, deadline=None)
@given(level=st.floats(-2, 6), seed=st.integers(0, 99))
def test_the_restricted_mean_and_the_draws_follow_from_the_tail(level, seed):
    priors = {"Intercept": f"normal({level}, 0.01)"}
    fit = draw_prior(make_model("Surv(time, status) ~ 1", VETERAN, "cox", priors=priors), 1, seed)
    one, many = (fit.likelihood(fit.model.rows[np.zeros(count, int)]) for count in (1, 2000))
    area = integrate.quad(lambda t: one.survival(t).item(), 0, 999, points=[1, 10, 80])[0]
    assert one.mean().item() == pytest.approx(area, rel=1e-4)
    drawn = many.simulate(np.random.default_rng(seed))[0]
    assert stats.kstest(many.survival(drawn)[0], "uniform").pvalue > 1e-3


@pytest.mark.parametrize(
    ("formula", "family", "cause"),
    [
        ("Surv(time, status) | bhaz(df = 3) ~ trt", "cox", "from 4 to 20"),
        ("Surv(time, status) | bhaz(degree = 2) ~ trt", "cox", "degree"),
        ("Surv(time, status) | bhaz(gr = age) ~ trt", "cox", "the limit is 20"),
        ("Surv(time, status) | bhaz(gr = trt) ~ trt", "weibull", "use one of: cox"),
        ("Surv(time, status) ~ strata(trt)", "cox", r"bhaz\(gr = g\)"),
        ("Surv(time - 1, status) ~ trt", "cox", r"pmax\(time - 1, 0.5\)"),
    ],
)
def test_what_a_baseline_cannot_be_is_refused(formula, family, cause):
    with pytest.raises(UserError, match=cause):
        make_model(formula, VETERAN, family)
