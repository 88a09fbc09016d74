"""What Stan samples must be the posterior of the whole, unreduced model, times the Jacobian of the map."""

import numpy as np
import pytest
from scipy import stats

from densities import CASES, ROWS, model_and_target, table
from priorline.design.densities import log_kernel
from priorline.design.naming import name_values
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws


def fit_at(model, target, z, mode=0):
    unknowns = target.maps[mode](z).unknowns
    return Fit(model, Draws(name_values(model, target.layout.unpack(unknowns.by_chain(1)))))


def log_posterior(fit):
    """From the reported draws alone, with scipy's normal for the effects."""
    model, values = fit.model, fit.log_priors().sum(axis=1) + fit.likelihood(fit.model.rows).pointwise().sum(axis=1)
    for g, grouping in enumerate(model.recipe.groupings):
        effects = fit.group_effects(g, np.arange(len(grouping.levels)), fresh=False)
        sds = fit.values[[f"sd_{grouping.name}__{c}" for c in grouping.coefficients]]
        for s, correlation in enumerate(fit.correlations(grouping)):
            values[s] += stats.multivariate_normal(cov=correlation * np.outer(sds[s], sds[s])).logpdf(effects[s]).sum()
    for columns, scales in model.penalties:
        values += stats.norm.logpdf(fit.coefficients[:, columns], 0, scales(fit.values)).sum(axis=1)
    for local in model.local_scales:
        values += log_kernel(local, fit[local.name])
    return values


def log_jacobian(model, target, z, mode):
    """By central differences, of the map from z to every reported number."""
    steps = 1e-5 * np.eye(len(z))
    last = {share.simplex: share.name for share in model.parameters("simplex")}.values()  # The others decide these.
    up, down = (
        np.hstack([d.T for name, d in fit_at(model, target, z + s, mode).draws.named.items() if name not in last])
        for s in (steps, -steps)
    )
    return np.linalg.slogdet((up - down) / 2e-5)[1]


@pytest.mark.parametrize(("family", "link", "formula", "priors"), CASES)
def test_the_density_is_the_posterior_times_the_jacobian(family, link, formula, priors):
    model, target = model_and_target(family, link, formula, priors)
    points, gaps = np.random.default_rng(1).normal(0, 0.7, (3, sum(target.maps[0].sizes))), []
    for z in points:
        for k, term in enumerate(target.log_terms(z)):
            share, wanted = target.log_share(k, target.maps[k](z)), log_posterior(fit_at(model, target, z[None], k))
            if wanted == -np.inf:  # A shift above a response.
                assert term == -np.inf
            else:
                gaps.append(term - share - wanted - log_jacobian(model, target, z, k))
    assert len(gaps) > 1
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize("left", ["y | weights(w)", "y | se(s)"])
def test_integrated_coordinates_are_exactly_standard_normal(left):
    _, target = model_and_target("gaussian", None, f"{left} ~ x + offset(o) + (1 | g) + (s | h)", {})
    rng = np.random.default_rng(4)
    for z in rng.normal(size=(3, target.size)):
        rest = rng.normal(size=target.maps[0].integrated)
        assert len(rest) == 12
        assert target.log_density(np.r_[z, rest]) - target.log_density(z) == pytest.approx(-rest @ rest / 2)


@pytest.mark.parametrize("formula", ["y | cens(c, upper) ~ x + (1 | g)", "bf(y ~ x + (1 | g), sigma ~ s)"])
def test_effects_are_integrated_only_where_that_is_exact(formula):
    assert model_and_target("gaussian", None, formula, {})[1].maps[0].integrated == 0


def test_integrated_effects_give_the_marginal_normal():
    """y is then multivariate normal, with covariance Z Σ Z' + σ² I."""
    frame = table("gaussian")
    model, target = model_and_target("gaussian", None, "y ~ x + offset(o) + (s | g)", {"cor": "lkj(2)"})

    def gap(z):
        def reported(z):
            unknowns = target.maps[0](z).unknowns
            return np.concatenate([unknowns.hypers, unknowns.coefficients], axis=-1)

        rho, sigma, *sds, level, slope = reported(z)
        correlation, slopes = np.array([[1, rho], [rho, 1]]), np.c_[np.ones(ROWS), frame.s] * sds
        same = np.equal.outer(*[frame.g.to_numpy()] * 2)
        covariance = slopes @ correlation @ slopes.T * same + sigma**2 * np.eye(ROWS)
        mean = level + slope * (frame.x - frame.x.mean()) + frame.o
        values = zip(model.parameters(), [level, slope, sigma, *sds, correlation], strict=True)
        exact = stats.multivariate_normal(mean, covariance).logpdf(frame.y) + sum(log_kernel(*v) for v in values)
        steps = 1e-5 * np.eye(len(z))
        return target.log_density(z) - exact - np.linalg.slogdet(reported(z + steps) - reported(z - steps))[1]

    assert np.ptp([gap(z) for z in np.random.default_rng(4).normal(size=(3, target.size))]) < 1e-6
