"""Quantile regression: y has an asymmetric Laplace distribution, whose given quantile is mu."""

from dataclasses import replace

import numpy as np

from priorline.algebra.vectors import Vector, by_sign, log1m_exp, positive_part
from priorline.design.family import SIGMA, Family, share
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_density(y: Floats, at: Likelihood) -> Vector:
    """The check loss is |u| / 2 + (p − ½) u. For the search alone, |u| is rounded off."""
    u, p = (y - at.mu) / at["sigma"], at["quantile"]
    size = (
        np.sqrt(np.square(u) + np.square(at["rounding"]) / (p * (1 - p))) if "rounding" in at.parameters else np.abs(u)
    )
    return (at.log("quantile") + at.log1m("quantile") - at.log("sigma")) - 0.5 * size - (p - 0.5) * u


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    u, p = (y - at.mu) / at["sigma"], at["quantile"]
    above, below = at.log1m("quantile") - p * positive_part(u), at.log("quantile") - (1 - p) * positive_part(-u)
    return by_sign(u, above, log1m_exp(below)) if upper else by_sign(u, log1m_exp(above), below)


def mean(at: Likelihood) -> Floats:
    return at.mu + at["sigma"] * (1 / at["quantile"] - 1 / (1 - at["quantile"]))


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    up, down = rng.standard_exponential((2, *at.shape))
    return at.mu + at["sigma"] * (up / at["quantile"] - down / (1 - at["quantile"]))


FAMILY = Family(
    name="asym_laplace",
    spellings=(("asym_laplace", "asymmetric Laplace"),),
    support=Support.REAL,
    links=("identity", "log"),
    arguments=(
        replace(SIGMA, meaning="the scale of the residuals", usual=0.3, governs=""),
        replace(share("quantile", "the share of responses that lie below μ"), usual=0.5),
    ),
    notation="AsymLaplace(μ, sigma, quantile)",
    meaning="μ is that quantile of the response, and not its mean. The distribution only serves to locate it.",
    log_density=log_density,
    log_tail=log_tail,
    mean=mean,
    variance=lambda at: at["sigma"] ** 2 * (at["quantile"] ** -2.0 + (1 - at["quantile"]) ** -2.0),
    simulate=simulate,
    kinked=True,
    quantile=True,
)
