from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from invented import invented_fit
from priorline.design.families import FAMILIES
from priorline.design.links import LINKS
from priorline.posterior.expectation import WIDEST_STEP, Outcome
from priorline.posterior.population import normal_mean, square_root

BOTH = "bf({0} ~ x + (x | p | g), {1} ~ x + (1 | p | g) + (1 | f))"


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(["logit", "probit", "cloglog"]), st.floats(-10, 10), st.floats(0.01, 30))
def test_mean_probabilities_match_adaptive_quadrature(link, eta, sd):
    def probability(shift):
        return LINKS[link].inverse(np.minimum(eta + shift, 100))

    points = [np.clip(-eta / sd, -11, 11)]
    exact = integrate.quad(
        lambda z: probability(sd * z) * np.exp(-(z**2) / 2), -12, 12, points=points, limit=200, epsabs=1e-12
    )[0] / np.sqrt(2 * np.pi)
    found = normal_mean(lambda _, shift: probability(shift), np.full((1, 1, 1, 1), sd), np.array([WIDEST_STEP]))
    assert found.item() == pytest.approx(exact, 1e-3, 1e-8)


@pytest.mark.parametrize(("size", "error"), [(2, 1e-5), (3, 3e-3)])
def test_several_correlated_shifts_even_with_a_singular_covariance(size, error):
    factor = np.random.default_rng(1).normal(size=(2, 1, size, size))
    factor[0, 0, :, 1:] = 0
    covariance = factor @ factor.swapaxes(-1, -2)
    found = normal_mean(
        lambda _, shift: special.ndtr(0.7 + shift.sum(axis=-1, keepdims=True)), square_root(covariance), np.ones(size)
    )
    assert found[..., 0] == pytest.approx(special.ndtr(0.7 / np.sqrt(1 + covariance.sum(axis=(2, 3)))), abs=error)


def over_simulated_groups(fit, rows, other):
    """The outcome of the first draw, averaged over quasi-random groups with the covariance that the names give."""
    names = ["Intercept", "x", f"{other}_Intercept"]
    sd, matrix = np.array([fit[f"sd_g__{name}"][0] for name in names]), np.eye(3)
    for i, j in ((0, 1), (0, 2), (1, 2)):
        matrix[i, j] = matrix[j, i] = fit[f"cor_g__{names[i]}__{names[j]}"][0]
    z = special.ndtri(stats.qmc.Sobol(4, seed=1).random(2**16))
    u = z[:, :3] @ np.linalg.cholesky(matrix * np.outer(sd, sd)).T
    etas = fit.linear_predictors(rows, "zero")
    etas[""] = etas[""] + u[:, :1] + u[:, 1:2] * rows.x[:, 1]
    etas[other] = etas[other] + u[:, 2:] + z[:, 3:] * fit[f"sd_f__{other}_Intercept"][0]
    return Outcome(fit).given(etas, fit.values, rows).mean(axis=0)


@pytest.mark.parametrize(
    ("family", "link", "response", "other", "integrated"),
    [
        ("gaussian", None, "real", "sigma", []),
        ("negbinomial", None, "count", "shape", []),
        ("beta", "probit", "share", "phi", []),
        ("beta", "cloglog", "share", "phi", ["mu"]),
        ("zero_inflated_poisson", None, "count", "zi", ["zi"]),
        ("cumulative", None, "grade", "disc", ["mu", "disc"]),
    ],
)
def test_the_population_mean_with_group_effects_in_two_parameters(family, link, response, other, integrated):
    fit = invented_fit(BOTH.format(response, other), family, link, draws=1, sd="gamma(50, 100)")
    outcome, rows = Outcome(fit), fit.model.rows[:3]
    assert [predictor.parameter for predictor in outcome.integrated] == integrated
    assert outcome.at(fit, rows, "population")[0] == pytest.approx(over_simulated_groups(fit, rows, other), 2e-3)


def test_a_family_whose_mean_is_no_inverse_link_takes_no_shortcut(monkeypatch):
    monkeypatch.setitem(FAMILIES, "poisson", replace(FAMILIES["poisson"], mean=lambda at: 1 + at.mu))
    fit = invented_fit("count ~ 1 + (1 | g)", "poisson", draws=5, sd="gamma(100, 40)", b=None)
    exact = 1 + np.exp(fit["b_Intercept"] + fit["sd_g__Intercept"] ** 2 / 2)
    assert Outcome(fit).at(fit, fit.model.rows[:1], "population").ravel() == pytest.approx(exact, 1e-5)


def test_a_mean_that_groups_make_infinite_is_not_given_as_a_number():
    fit = invented_fit("bf(size ~ x, sigma ~ 1 + (1 | g))", "lognormal", draws=5)
    assert (Outcome(fit).at(fit, fit.model.rows[:1], "population") > 1e299).all()
