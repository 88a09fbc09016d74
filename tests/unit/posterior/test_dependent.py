"""What a fit says of related levels and of series, against conditional normals. The draws are the prior's."""

import numpy as np
import pandas as pd
import pytest

from dependent import RELATED, from_zero, model_of, stationary, table
from priorline.design.matrix import apply_recipe
from priorline.design.tables.dataset import from_frame
from priorline.plan.schema.kfold import KFold
from priorline.posterior.kfold import future_folds
from priorline.posterior.prior import draw_prior
from priorline.posterior.series import simulate_rows

D = table()
ONE = D[D.site == "p"].sort_values("t")


def conditional(covariance, values, place):
    """The mean and variance of one of some normals, given the others."""
    others = np.delete(np.arange(len(covariance)), place)
    weights = np.linalg.solve(covariance[np.ix_(others, others)], covariance[others, place])
    return weights @ values, covariance[place, place] - weights @ covariance[others, place]


def test_a_forecast_of_residuals_is_their_conditional_normal(tmp_path):
    model = model_of("y ~ x + ar(t, p = 2)", tmp_path, frame=ONE)
    fit, new = draw_prior(model, 1, 3), from_frame(pd.DataFrame({"t": [2060.0, 2075], "x": 0.0}))
    at = fit.likelihood(model.recipe.following(apply_recipe(model.recipe, new, response=False), model.rows))
    a, b, sigma, *phi = fit.values[["b_Intercept", "b_x", "sigma", "ar[1]", "ar[2]"]][0]
    for row, step in enumerate([12, 15]):
        mean, variance = conditional(from_zero(phi, [*range(12), step]), ONE.y - a - b * ONE.x, 12)
        assert (at.mean()[0, row], at.variance()[0, row]) == pytest.approx((a + mean, sigma**2 * variance))


def test_a_latent_process_is_conditioned_and_continued_as_a_normal(tmp_path):
    model = model_of("n ~ ar(t, p = 2)", tmp_path, "poisson", {"pacf": "uniform(-0.7, 0.7)"}, ONE)
    fit, grouping = draw_prior(model, 1, 4), model.recipe.groupings[0]
    phi, effects = fit.values[["ar[1]", "ar[2]"]][0], fit.stored_effects(0, slice(None))
    means, variances = grouping.structure.given_others(grouping.levels, fit.values, effects)
    for step in (0, 1, 5, 11):
        wanted = conditional(stationary(phi, range(12)), np.delete(effects.ravel(), step), step)
        assert (means[0, step, 0], variances[0, step]) == pytest.approx(wanted)
    level = apply_recipe(model.recipe, from_frame(pd.DataFrame({"t": [2070.0]})), response=False).groups[0].level
    mean, variance = grouping.structure.beyond(grouping.levels, fit.values, effects, level - 12)
    wanted = conditional(stationary(phi, [*range(12), 14]), effects.ravel(), 12)
    assert (mean.item(), variance.item()) == pytest.approx(wanted)


def test_the_prior_has_the_tree_and_a_new_species_leans_on_its_relatives(tmp_path):
    priors = {"sd": "uniform(0.9999, 1)"}
    fit = draw_prior(
        model_of("y ~ (1 | gr(species, cov = T))", tmp_path, priors=priors, frame=D[D.species != "a"]), 20_000, 1
    )
    level = apply_recipe(fit.model.recipe, from_frame(D[D.species == "a"]), response=False).groups[0].level
    effects = fit.group_effects(0, np.r_[level[0], np.arange(6)], fresh=False)[..., 0]
    np.testing.assert_allclose(np.cov(effects.T), RELATED, atol=0.04)


def test_a_simulated_series_has_its_autocorrelation(tmp_path):
    frame = pd.DataFrame(
        {"t": np.tile([3.0, 0, 1], 3000), "g": np.repeat(np.arange(3000.0), 3), "y": np.arange(9000.0)}
    )
    priors = {"ar": "uniform(0.7999, 0.8)", "sigma": "uniform(0.9999, 1)"}
    prior = draw_prior(model_of("y ~ ar(t, g)", tmp_path, priors=priors, frame=frame), 1, 1)
    rows, y = simulate_rows(prior, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(y.reshape(-1, 3).T), from_zero([0.8], [3, 0, 1]), atol=0.15)
    assert (rows.earlier[0].y[::3] == y[2::3]).all()


def test_future_folds_follow_the_earlier_half():
    _, folds = future_folds(pd.Series([9.0, 1, 2, 3, 4, 5, 6, 7, 8, 9], name="t"), KFold(folds=2, future="t"))
    assert folds.tolist() == [2, 0, 0, 0, 0, 0, 1, 1, 2, 2]
