"""y ~ beta(mu phi, (1 − mu) phi)"""

import numpy as np
import scipy

from priorline.algebra.tails import log_beta_tail
from priorline.algebra.vectors import Vector
from priorline.design.family import PHI, Family
from priorline.design.likelihood import Likelihood
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support


def shapes(at: Likelihood) -> tuple[Vector, Vector]:
    return np.exp(at.log("mu")) * at["phi"] + 1e-300, np.exp(at.log1m("mu")) * at["phi"] + 1e-300


def log_density(y: Floats, at: Likelihood) -> Vector:
    (a, b), log_gamma = shapes(at), scipy.special.gammaln
    return (a - 1) * np.log(y) + (b - 1) * np.log1p(-y) - log_gamma(a) - log_gamma(b) + log_gamma(at["phi"])


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    (a, b), log_odds = shapes(at), np.log(y) - np.log1p(-y)
    return log_beta_tail(b, a, -log_odds) if upper else log_beta_tail(a, b, log_odds)


FAMILY = Family(
    name="beta",
    support=Support.UNIT,
    links=PROBABILITY_LINKS,
    arguments=(PHI,),
    notation="Beta(μ phi, (1 − μ) phi)",
    meaning="The mean is μ, and the variance μ (1 − μ) / (1 + phi).",
    log_density=log_density,
    log_tail=log_tail,
    variance=lambda at: at.mu * (1 - at.mu) / (1 + at["phi"]),
    simulate=lambda at, rng: rng.beta(*shapes(at), at.shape),
)
