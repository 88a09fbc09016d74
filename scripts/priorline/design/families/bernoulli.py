"""y ~ bernoulli(mu)"""

from dataclasses import replace

import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.families import binomial
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_density(y: Floats, at: Likelihood) -> Vector:
    return at.link.log_inverse((2 * y - 1) * at.eta) if at.link.symmetric else binomial.log_density(y, at)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Floats:
    return np.where(y < 1, at.log("mu"), -np.inf) if upper else np.where(y < 1, at.log1m("mu"), 0.0)


FAMILY = replace(
    binomial.FAMILY,
    name="bernoulli",
    spellings=(("bernoulli", "Bernoulli"),),
    support=Support.BINARY,
    notation="Bernoulli(μ)",
    meaning="μ is the probability of a 1.",
    log_density=log_density,
    log_tail=log_tail,
    simulate=lambda at, rng: 1.0 * (rng.random(at.shape) < at.mu),
    response_terms=("weights",),
    remedies={},
)
