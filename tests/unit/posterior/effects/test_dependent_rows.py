"""Effects where rows have several groups, strata or a series, against closed forms. The draws are the prior's."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from priorline.design.language.parser import parse
from priorline.posterior.effects.averages import Averages
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.variance import variance_shares
from priorline.posterior.prior import draw_prior
from support import make_model

RNG, N = np.random.default_rng(0), np.arange(48)
D = pd.DataFrame(
    {"y": RNG.poisson(3, 48) + 1, "x": RNG.integers(2, size=48), "t": N // 4, "g": N % 4, "w": RNG.uniform(size=48)}
    | {"h": RNG.integers(4, size=48), "f": N % 4 // 2},
    index=N + 1,
    dtype=float,
)
PRIORS = {"Intercept": "normal(0, 1)", "b": "normal(0, 1)", "sd": "uniform(0.2, 1)"}
MM = "mm(g, h, weights = cbind(w, I(1 - w)))"


def fit_of(formula, family, priors=PRIORS):
    return draw_prior(make_model(formula, D, family, priors=priors), 5, 1)


def asked(fit, text):
    (answer,) = Averages(fit, D).of([parse(text)]).values()
    return answer.draws


def contrast(fit):
    return next(e.draws for e in marginal_effects(fit, D) if (e.kind, e.term, e.within) == ("contrast", "x", ""))


def test_an_average_keeps_the_weights_of_members():
    fit = fit_of(f"y ~ x + (1 | {MM})", "poisson")
    u, w = fit.stored_effects(0, slice(None))[..., 0], D.w.to_numpy()
    shifts = u[:, D.g.astype(int)] * w + u[:, D.h.astype(int)] * (1 - w)
    assert asked(fit, "average(x = 0)") == pytest.approx(np.exp(fit["b_Intercept"]) * np.exp(shifts).mean(axis=1))


@pytest.mark.parametrize("grouping", [MM, "gr(g, by = f)"])
def test_each_row_has_its_own_variance_in_a_population_average(grouping):
    fit = fit_of(f"y ~ x + (0 + x | {grouping})", "poisson")
    squares = fit.values[fit.model.recipe.groupings[0].sds] ** 2
    shares = np.where(D.g == D.h, 1, D.w**2 + (1 - D.w) ** 2)
    variances = squares * shares if grouping == MM else squares[:, D.f.astype(int)]
    treated = np.exp(fit["b_Intercept"] + fit["b_x"]) * np.exp(variances / 2).mean(axis=1)
    assert asked(fit, "average(x = 1)") == pytest.approx(treated)
    assert contrast(fit) == pytest.approx(treated - np.exp(fit["b_Intercept"]))


def test_a_series_counts_by_its_whole_variance():
    fit = fit_of(
        "log(y) ~ t + ar(t, g) + (1 | h)", "gaussian", PRIORS | {"ar": "uniform(0.5, 0.9)", "sigma": "beta(2, 2)"}
    )
    within = fit["sigma"] ** 2 * (1 - fit["ar[1]"] ** 24) / (1 - fit["ar[1]"] ** 2)  # After 12 steps.
    between, centre = fit["sd_h__Intercept"] ** 2, fit["b_Intercept"] + 0.5 * fit["b_t"]
    assert variance_shares(fit)[0].draws == pytest.approx(between / (between + within))
    typical = 't = 0.5, .groups = "typical"'
    assert asked(fit, f"average({typical}, .response = y)") == pytest.approx(np.exp(centre + within / 2))
    assert asked(fit, f"survival(1, {typical})") == pytest.approx(stats.norm.sf(1, centre, np.sqrt(within)))
