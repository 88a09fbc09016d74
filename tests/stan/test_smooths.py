"""Smooths, Gaussian processes and shrinking priors, fitted to simulated tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from following import Analysis, follow
from priorline.design.tables.dataset import from_frame
from priorline.engine.geometry import coefficients
from priorline.engine.layout import Layout
from priorline.engine.reduction import reduce_model
from priorline.engine.target import find_target
from priorline.posterior.checks.bases import basis_checks
from priorline.posterior.smooths import Scores, degrees_of_freedom
from support import make_fit, make_model

RNG = np.random.default_rng(1)
X, NOISE = RNG.random(150), RNG.normal(size=150)
FRAME = pd.DataFrame({"x": X, "y": np.sin(6 * X) + 0.3 * NOISE, "fast": np.sin(40 * X) + 0.3 * NOISE, "s": 0.3})
FRAME.index += 1


def basis_check(formula, frame=FRAME):
    return basis_checks(make_fit(make_model(formula, frame), chains=1, draws=500), from_frame(frame), 1, "a")[0]


@pytest.mark.parametrize("most_joined", [0, 150])
def test_a_process_has_the_posterior_of_the_exact_one(most_joined, monkeypatch):
    monkeypatch.setattr(coefficients, "MOST_JOINED", most_joined)
    priors = {"sdgp": "normal(1, 0.001)", "lscale": "normal(0.1, 0.0001)"}
    fit = make_fit(make_model("y | se(s) ~ 0 + gp(x)", FRAME, priors=priors), chains=1, draws=700)
    prior = np.exp(-0.5 * ((X[:, None] - X) / np.ptp(X) / 0.1) ** 2)
    hat = np.linalg.solve(prior + 0.09 * np.eye(150), prior)
    curves = fit.linear_predictor(fit.model.rows)
    assert curves.mean(axis=0) == pytest.approx(hat @ FRAME.y, abs=0.025)
    assert curves.std(axis=0) == pytest.approx(0.3 * np.sqrt(np.diag(hat)), rel=0.15)
    assert degrees_of_freedom(fit, fit.model.recipe.terms[1]) == pytest.approx(np.trace(hat), abs=1.5)


def test_the_search_finds_both_a_straight_and_a_wiggly_mode():
    """By quadrature, 1% of the mass lies beyond a valley, at an sd far above the prior's scale."""
    x = np.linspace(0, 1, 100)
    frame = pd.DataFrame({"x": x, "y": x + np.cos(45 * (x - 0.5)) + 0.62 * NOISE[:100]})
    target = find_target(Layout(reduce_model(make_model("y ~ s(x, k = 20)", frame))))
    straight, wiggly = sorted(target.layout.named(mode.integral.hypers)["sds_s(x)"] for mode in target.modes)
    assert wiggly > 20 * straight


def test_one_slope_under_the_horseshoe_has_its_exact_posterior():
    frame = FRAME.assign(y=0.12 * (X - X.mean()) + 0.3 * NOISE, x=X - X.mean())
    fit = make_fit(make_model("y | se(s) ~ 0 + x", frame, priors={"b": "horseshoe(scale_global = 0.1)"}))
    rng, size = np.random.default_rng(2), 400_000
    slab, local = 16 / rng.chisquare(4, size), 0.1 * rng.standard_cauchy(size) * rng.standard_cauchy(size)
    slopes = rng.normal(size=size) / np.sqrt(1 / slab + 1 / local**2)
    weights = special.softmax((slopes * (frame.x @ frame.y) - slopes**2 * (frame.x @ frame.x) / 2) / 0.09)
    for share in (0.1, 0.5, 0.9):
        assert weights[slopes < np.quantile(fit["b_x"], share)].sum() == pytest.approx(share, abs=0.035)


def test_the_horseshoe_finds_a_few_slopes_among_more_columns_than_rows():
    x = np.random.default_rng(3).normal(size=(80, 160))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=3 * x[:, 0] - 2 * x[:, 1] + NOISE[:80])
    fit = make_fit(make_model("y ~ .", frame, priors={"b": "horseshoe(par_ratio = 0.02)"}), chains=1, draws=200)
    assert fit.coefficients[:, 1:].mean(axis=0) == pytest.approx(np.r_[3, -2, np.zeros(158)], abs=0.35)


@pytest.mark.parametrize(("start", "end"), [("y ~ x", "y ~ s(x)"), ("fast ~ s(x)", "fast ~ s(x, k = 20)")])
def test_advice_ends_in_a_smooth_that_fits(start, end):
    *_, (last, left) = follow(from_frame(FRAME[["x", start.split()[0]]]), Analysis(start))
    assert last.formula == end
    assert not left


@pytest.mark.parametrize(
    ("formula", "words"),
    [("fast ~ gp(x, k = 25)", "waves are too slow"), ("y ~ gp(x, k = 10, c = 0.6)", "box is too narrow")],
)
def test_a_process_whose_basis_does_not_suit_is_told_so(formula, words):
    check = basis_check(formula)
    assert words in check.message
    assert "~ gp(x)`" in check.advice


def test_a_basis_that_is_too_small_is_found_in_any_parameter():
    frame = FRAME.assign(y=NOISE * np.exp(1.5 * np.sin(18 * X)))
    assert "sigma ~ s(x, k = " in basis_check("bf(y ~ 1, sigma ~ s(x, k = 4))", frame).advice


def test_working_residuals_are_those_of_a_generalised_linear_model():
    counts = np.random.default_rng(4).poisson(np.exp(1 + np.sin(6 * X)))
    fit = make_fit(make_model("n ~ s(x)", FRAME.assign(n=counts), "poisson"), chains=1, draws=100)
    means = np.exp(fit.linear_predictor(fit.model.rows).mean(axis=0))
    assert Scores(fit, fit.model.rows, "").working_residuals(RNG) == pytest.approx(counts / means - 1, abs=0.02)
