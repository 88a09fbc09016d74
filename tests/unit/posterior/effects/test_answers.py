"""The answers that a statistician would give unasked."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from invented import invented_fit, typed
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.pooling import pooled_effects
from priorline.posterior.effects.turning import turning_points

RNG = np.random.default_rng(0)
FRAME = typed(
    pd.DataFrame(
        {
            "y": RNG.normal(size=48),
            "event": RNG.integers(0, 2, 48),
            "x": np.linspace(0.5, 9, 48),
            "t": np.arange(48),
            "month": np.arange(48) % 12 + 1,
            "g": [f"study {i}" for i in range(48)],
        }
    )
)


def fitted(formula, family="gaussian", draws=100, **priors):
    return invented_fit(formula, family, frame=FRAME, draws=draws, **priors)


def by_kind(effects):
    return {effect.kind: effect.draws for effect in effects}


@pytest.mark.parametrize(
    ("term", "change", "step"),
    [
        ("log(x)", "per doubling", np.log(2)),
        ("log2(x/10)", "per doubling", 1),
        ("log1p(x)", "per doubling of x + 1", np.log(2)),
    ],
)
def test_a_logged_predictor_has_an_effect_per_doubling(term, change, step):
    fit = fitted(f"event ~ {term}", "bernoulli")
    found = by_kind(effect for effect in marginal_effects(fit, FRAME) if effect.change == change)
    np.testing.assert_allclose(found["ratio"], fit[f"b_{term}"] * step)
    eta = fit.linear_predictor(fit.model.rows)
    risks = special.expit(eta + fit[f"b_{term}"][:, None] * step) - special.expit(eta)
    np.testing.assert_allclose(found["contrast"], risks.mean(axis=1))


def test_a_predictor_that_is_also_there_unlogged_has_none():
    assert not any("doubling" in effect.change for effect in marginal_effects(fitted("y ~ x + log(x)"), FRAME))


@pytest.mark.parametrize(
    ("formula", "tau"), [("y | se(x) ~ 1 + (1 | g)", "sd_g__Intercept"), ("y | se(x, sigma = TRUE) ~ 1", "sigma")]
)
def test_a_meta_analysis_has_a_pooled_effect_and_a_prediction_interval(formula, tau):
    fit = fitted(formula, draws=2000, b=None)
    found = by_kind(pooled_effects(fit))
    np.testing.assert_allclose(found["pooled"], fit["b_Intercept"])
    np.testing.assert_allclose(found["heterogeneity"], fit[tau])
    assert np.std((found["prediction_interval"] - fit["b_Intercept"]) / fit[tau]) == pytest.approx(1, abs=0.06)


def test_a_common_effect_has_no_heterogeneity_and_a_regression_no_pooled_effect():
    assert list(by_kind(pooled_effects(fitted("y | se(x) ~ 1", b=None)))) == ["pooled"]
    assert not pooled_effects(fitted("y ~ x + (1 | g)"))


@pytest.mark.parametrize(("name", "trend"), [("month", ""), ("t", "+ t")])
def test_a_wave_has_twice_its_amplitude_and_peaks_at_its_phase(name, trend):
    sine, cosine = (f"{wave}(2 * pi * {name}/12)" for wave in ("sin", "cos"))
    fit = fitted(f"y ~ {sine} + {cosine} {trend}", **{f"b_{sine}": "normal(0, 0.3)", f"b_{cosine}": "normal(2, 0.1)"})
    found, s, c = by_kind(turning_points(fit, FRAME)), fit[f"b_{sine}"], fit[f"b_{cosine}"]
    np.testing.assert_allclose(found["swing"], 2 * np.hypot(s, c), 1e-3)
    phase = np.arctan2(s, c) * 6 / np.pi  # On both sides of the turn of the year.
    np.testing.assert_allclose(found["peak"] - 12 * round(found["peak"].mean() / 12), phase, atol=1e-4)
    np.testing.assert_allclose(found["trough"], phase + 6, atol=1e-4)


def test_a_parabola_peaks_at_its_vertex_if_that_is_within_the_data():
    fit = fitted("y ~ x + I(x^2)", **{"b_x": "normal(4, 0.1)", "b_I(x^2)": "normal(-0.5, 0.01)"})
    found = by_kind(turning_points(fit, FRAME))
    assert list(found) == ["swing", "peak"]
    np.testing.assert_allclose(found["peak"], -fit["b_x"] / (2 * fit["b_I(x^2)"]))
    assert not turning_points(fitted("y ~ x + I(x^2)"), FRAME)
