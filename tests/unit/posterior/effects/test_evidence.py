"""Bayes factors against the marginal likelihoods of a normal model, from exact posterior draws."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from priorline.errors import UserError
from priorline.posterior.effects.evidence import savage_dickey
from priorline.posterior.effects.evidence import tested_parameter as parameter_of
from priorline.posterior.prior import draw_prior
from priorline.store.draws import Draws
from support import make_model

SIGMAS = np.linspace(0.2, 8, 1500)


def evidence(x, y, scales):
    """The log of p(y, sigma) on the grid, with the coefficients integrated out."""
    values, vectors = np.linalg.eigh((x * scales**2) @ x.T)
    spread = np.sqrt(np.maximum(values, 0) + SIGMAS[:, None] ** 2)
    return stats.norm.logpdf(vectors.T @ y, 0, spread).sum(axis=1) - SIGMAS


def with_draws(model, exact):
    fit = draw_prior(model, len(next(iter(exact.values()))), 0)
    variables = {
        key: replace(own, values=np.column_stack([exact[name] for name in own.names]).reshape(own.values.shape))
        for key, own in fit.draws.variables.items()
    }
    return replace(fit, draws=Draws(variables))


@pytest.mark.parametrize(("slope", "scale"), [(0, 1), (0.8, 1), (3, 2), (0.3, 0.1)])
def test_it_is_the_ratio_of_marginal_likelihoods_even_far_in_the_tail(slope, scale):
    rng = np.random.default_rng(1)
    a = rng.normal(size=30)
    frame = pd.DataFrame({"a": a, "z": 0.6 * a + 0.8 * rng.normal(size=30), "y": slope * a + rng.normal(size=30)})
    priors = {"b_a": f"normal(0, {scale})", "b_z": "normal(0, 1)", "sigma": "exponential(1)"}
    model, x, y = make_model("y ~ 0 + a + z", frame, priors=priors), frame[["a", "z"]].to_numpy(), frame.y.to_numpy()
    scales = np.array([scale, 1.0])
    sigma = rng.choice(SIGMAS, 4000, p=special.softmax(evidence(x, y, scales)))
    covariance = np.linalg.inv(x.T @ x / sigma[:, None, None] ** 2 + np.diag(scales**-2))
    b = covariance @ (x.T @ y) / sigma[:, None] ** 2
    b += (np.linalg.cholesky(covariance) @ rng.normal(size=(4000, 2, 1)))[..., 0]
    fit = with_draws(model, {"b_a": b[:, 0], "b_z": b[:, 1], "sigma": sigma})
    found = savage_dickey(fit, parameter_of(model, "b_a", 0), 0)
    null, *others = (special.logsumexp(evidence(x, y, scales * [factor, 1])) for factor in (0, 1, 0.5, 2))
    truth = np.exp(null - np.array(others))
    assert found.bf01 == pytest.approx(truth[0], rel=4 * found.bf01_error, abs=0)
    assert found.bf01_error < 0.05
    np.testing.assert_allclose([found.bf01_halved, found.bf01_doubled], truth[1:], 0.12)
    assert slope < 3 or truth[0] < 1e-7


def test_it_holds_among_as_many_group_effects_as_draws():
    rng, size = np.random.default_rng(2), 600
    x, se = rng.normal(size=size), rng.uniform(0.1, 1, size)
    y = 0.1 * x + rng.normal(0, np.hypot(1, se))
    frame = pd.DataFrame({"x": x, "se": se, "y": y, "g": [f"g{i}" for i in range(size)]})
    model = make_model("y | se(se) ~ 0 + x + (1 | g)", frame, priors={"b": "normal(0, 1)", "sd": "exponential(1)"})
    taus = np.linspace(0.7, 1.4, 700)
    variance = taus[:, None] ** 2 + se**2
    precision, pull = 1 + (x**2 / variance).sum(axis=1), (x * y / variance).sum(axis=1)
    null = stats.norm.logpdf(y, 0, np.sqrt(variance)).sum(axis=1) - taus
    full = null + (pull**2 / precision - np.log(precision)) / 2
    at = rng.choice(len(taus), size, p=special.softmax(full))
    b, kept = rng.normal(pull[at] / precision[at], precision[at] ** -0.5), taus[at, None] ** 2 / variance[at]
    effects = rng.normal(kept * (y - b[:, None] * x), np.sqrt(kept) * se)
    exact = {"b_x": b, "sd_g__Intercept": taus[at]} | {f"r_g[g{i},Intercept]": effects[:, i] for i in range(size)}
    found = savage_dickey(with_draws(model, exact), parameter_of(model, "b_x", 0), 0)
    assert found.bf01 == pytest.approx(np.exp(special.logsumexp(null) - special.logsumexp(full)), rel=0.1)


def test_it_needs_the_users_prior_and_a_density_at_the_value():
    frame = pd.DataFrame({"a": [1.0, 2, 4, 3], "z": [0.0, 3, 1, 1], "y": [1.0, 3, 2, 5]})
    model = make_model("y ~ a + z", frame, priors={"b_z": "uniform(1, 2)"})
    for name, message in {
        "b_a": "default will not do",
        "b_z": "no finite density",
        "b_Intercept": "of its own",
    }.items():
        with pytest.raises(UserError, match=message):
            parameter_of(model, name, 0)
