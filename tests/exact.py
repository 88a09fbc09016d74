"""Fits with exact draws, which need no Stan program."""

from dataclasses import replace

import numpy as np

from priorline.design.naming import Values, name_values
from priorline.design.parameters import Named
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws


def fit_of(model, coefficients, auxiliary=None):
    """From draws × coefficients, as they are reported, and draws × auxiliary parameters."""
    names = [parameter.name for parameter in model.parameters()]
    drawn = coefficients if auxiliary is None else np.hstack([coefficients, auxiliary])
    values = Values(Named.of(names, drawn[None]), [], [])
    return Fit(model, Draws(name_values(replace(model, centre=0 * model.centre), values)))


def known_se_fit(model, draws=4000, seed=1, prior_sd=np.inf):
    """The posterior of a Gaussian model with se(), under normal(0, prior_sd) on every coefficient."""
    rows = model.rows
    weighted = rows.x.T * rows.weights / rows.se**2
    covariance = np.linalg.inv(weighted @ rows.x + np.eye(len(weighted)) / prior_sd**2)
    rng = np.random.default_rng(seed)
    return fit_of(model, rng.multivariate_normal(covariance @ weighted @ rows.y, covariance, draws))


def poisson_fit(model, draws=2000, seed=1):
    """The posterior of a Poisson model with only an intercept, under a flat prior."""
    rows = model.rows
    rate = np.random.default_rng(seed).gamma(rows.weights @ rows.y, 1 / (rows.weights @ np.exp(rows.offset)), draws)
    return fit_of(model, np.log(rate)[:, None])
