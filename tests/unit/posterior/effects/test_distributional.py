"""Effects where other parameters than the mean have formulas."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from invented import TABLE, ends, invented_fit
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.statements import equivalences
from priorline.posterior.effects.variance import variance_shares

X = TABLE.x.to_numpy()


def by_key(fit):
    return {(e.parameter, e.kind, e.term, e.change, e.category): e for e in marginal_effects(fit, TABLE)}


def line(fit, prefix=""):
    return fit[f"b_{prefix}Intercept"][:, None] + np.outer(fit[f"b_{prefix}x"], X)


def test_a_covariate_of_the_spread_alone_has_effects_on_it_and_none_on_the_mean():
    fit = invented_fit("bf(real ~ x, sigma ~ x + yes + offset(log(t)))")
    found, curves = by_key(fit), effect_curves(fit, TABLE, 0.9)
    assert {key[2] for key in found if not key[0]} == {"", "x"}
    assert set(curves.parameter + ":" + curves.term) == {":x", "sigma:x", "sigma:yes"}
    ratio, without = found["sigma", "ratio", "yes", "1 vs 0", ""], np.exp(line(fit, "sigma_")) * TABLE.t.to_numpy()
    assert (ratio.unit, ratio.draws) == ("ratio of sigma", pytest.approx(fit["b_sigma_yes"]))
    contrast = without.mean(axis=1) * np.expm1(fit["b_sigma_yes"])
    assert found["sigma", "contrast", "yes", "1 vs 0", ""].draws == pytest.approx(contrast)
    assert found["", "marginal_effect", "x", "per unit", ""].draws == pytest.approx(fit["b_x"])
    last, held = curves.query("parameter == 'sigma' and term == 'yes'").iloc[-1], np.sort(TABLE[["x", "t"]], axis=0)[35]
    sigma = held[1] * np.exp(fit["b_sigma_Intercept"] + fit["b_sigma_x"] * held[0] + fit["b_sigma_yes"])
    assert last[["median", "lower", "upper"]].tolist() == pytest.approx(ends(sigma))


def test_the_expected_count_changes_through_the_rate_and_through_the_zeros():
    fit = invented_fit("bf(count ~ x + t, zi ~ x)", "zero_inflated_poisson")
    found, zi = by_key(fit), expit(line(fit, "zi_"))
    mean = (1 - zi) * np.exp(line(fit) + np.outer(fit["b_t"], TABLE.t))
    slope = mean * (fit["b_x"][:, None] - zi * fit["b_zi_x"][:, None])
    assert found["", "marginal_effect", "x", "per unit", ""].draws == pytest.approx(slope.mean(axis=1), 1e-5, 1e-6)
    on_zi = (zi * (1 - zi)).mean(axis=1) * fit["b_zi_x"]
    assert found["zi", "marginal_effect", "x", "per unit", ""].draws == pytest.approx(on_zi, 1e-5)
    units = {key[0:3:2]: effect.unit for key, effect in found.items() if key[1] == "ratio"}
    assert units == {("", "x"): "ratio of mu", ("", "t"): "rate ratio", ("zi", "x"): "odds ratio of zi"}


def test_the_spread_moves_a_lognormal_mean_and_ordinal_probabilities():
    fit = invented_fit("bf(size ~ x, sigma ~ yes)", "lognormal")
    low, high = (np.exp(np.exp(2 * (fit["b_sigma_Intercept"] + v * fit["b_sigma_yes"])) / 2) for v in (0, 1))
    contrast = (high - low) * np.exp(line(fit)).mean(axis=1)
    assert by_key(fit)["", "contrast", "yes", "1 vs 0", ""].draws == pytest.approx(contrast)
    fit = invented_fit("bf(grade ~ x, disc ~ 0 + yes)", "cumulative")
    found, edge = by_key(fit), fit["b_Intercept[1]"][:, None] - np.outer(fit["b_x"], X)
    contrast = (expit(np.exp(fit["b_disc_yes"])[:, None] * edge) - expit(edge)).mean(axis=1)
    assert found["", "contrast", "yes", "1 vs 0", "1"].draws == pytest.approx(contrast)
    assert "where disc is 1" in found["", "ratio", "x", "per unit", ""].conditions


def test_variance_shares_are_of_the_mean_with_the_average_residual():
    fit = invented_fit("bf(real ~ x + (1 | p | g), sigma ~ x + (1 | p | g) + (1 | f))")
    residual = (fit.likelihood(fit.model.rows)["sigma"] ** 2).mean(axis=1)
    between, rest = variance_shares(fit)
    assert (between.term, rest.term) == ("g", "residual")
    assert between.draws == pytest.approx(1 / (1 + residual / fit["sd_g__Intercept"] ** 2))


def test_regions_judge_the_means_slopes_and_a_covariate_where_it_acts():
    fit = invented_fit("bf(real ~ x, sigma ~ x + t)")
    judged = equivalences(dict.fromkeys(["b", "x", "t"], (-1, 1)), fit.draws, marginal_effects(fit, TABLE), fit.model)
    assert [(effect.term, effect.parameter) for effect in judged] == [("b_x", ""), ("x", ""), ("t", "sigma")]


def test_truncation_shapes_curves_and_lets_the_spread_move_the_mean():
    fit = invented_fit("bf(size | trunc(lb = 0) ~ 1, sigma ~ yes)", draws=50, b=None)
    mu, sigma = fit["b_Intercept"], np.exp(fit["b_sigma_Intercept"] + fit["b_sigma_yes"])
    mean = stats.truncnorm.mean(-mu / sigma, np.inf, mu, sigma)
    assert by_key(fit)["", "average", "yes", "1", ""].draws == pytest.approx(mean, 1e-4)
    curve = effect_curves(fit, TABLE, 0.9).query("parameter == '' and level == '1'")
    assert curve["median"].item() == pytest.approx(np.median(mean), 1e-4)


def test_a_covariate_that_is_also_the_exposure_moves_it_too():
    fit = invented_fit("count | rate(t) ~ t", "poisson")
    slope = fit.likelihood(fit.model.rows).mean() * (fit["b_t"][:, None] + 1 / TABLE.t.to_numpy())
    assert by_key(fit)["", "marginal_effect", "t", "per unit", ""].draws == pytest.approx(slope.mean(axis=1), 1e-5)


def test_a_nominal_response_has_an_odds_ratio_and_a_probability_for_each_category():
    fit = invented_fit("f ~ x", "categorical")
    found, odds = by_key(fit), np.exp([0 * line(fit, "mub_"), line(fit, "mub_"), line(fit, "muc_")])
    ratio = found["", "ratio", "x", "per unit", "c"]
    assert (ratio.unit, ratio.draws) == ("odds ratio against a", pytest.approx(fit["b_muc_x"]))
    assert found["", "average", "", "", "b"].draws == pytest.approx((odds[1] / odds.sum(axis=0)).mean(axis=1))
