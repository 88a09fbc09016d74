"""y ~ neg_binomial_2(mu, shape)"""

from dataclasses import replace

import numpy as np
import scipy

from priorline.algebra.tails import log_beta_tail
from priorline.algebra.vectors import Vector, at_most, softplus
from priorline.design.families import poisson
from priorline.design.family import LIMITED, SHAPE, Family
from priorline.design.likelihood import Likelihood, over_distinct
from priorline.design.links import COUNT_LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support

LARGE_COUNT = 1e6


def log_shape(y: Floats, at: Likelihood) -> Vector:
    """Beyond this cap the variance is within a millionth of a Poisson's, and gradients would be rounding noise."""
    return at_most(at.log("shape"), np.log(1e6 * max(1e3, np.max(y, initial=0))))


def log_density(y: Floats, at: Likelihood) -> Vector:
    shape = np.exp(log_size := log_shape(y, at))
    # log C(y + shape − 1, y), which betaln keeps exact for an enormous shape
    ways = over_distinct(y, shape, lambda k: -scipy.special.betaln(shape, k + 1) - np.log(shape + k)) if y.any() else 0
    log_odds = at.log("mu") - log_size
    excess = softplus(log_odds)
    # The same either way, but the difference loses digits that a large count multiplies.
    log_share = -softplus(-log_odds) if np.max(y, initial=0) > LARGE_COUNT else log_odds - excess
    return ways + y * log_share - shape * excess


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    shape = np.exp(log_size := log_shape(y, at))
    log_odds = at.log("mu") - log_size
    return log_beta_tail(y + 1, shape, log_odds) if upper else log_beta_tail(shape, y + 1, -log_odds)


FAMILY = Family(
    name="negbinomial",
    spellings=(("negbinomial", "negative binomial"),),
    support=Support.COUNT,
    links=COUNT_LINKS,
    arguments=(replace(SHAPE, meaning="the shape, which is small where counts vary much"),),
    notation="NegBinomial(μ, shape)",
    meaning="This negative binomial distribution has mean μ and variance μ + μ² / shape.",
    log_density=log_density,
    log_tail=log_tail,
    variance=lambda at: at.mu + at.mu**2 / at["shape"],
    simulate=lambda at, rng: poisson.draw(rng.standard_gamma(at["shape"], at.shape) / at["shape"] * at.mu, at, rng),
    response_terms=(*LIMITED, "rate"),
    classical="NegativeBinomial",
    remedies={
        "many zeros": ("zero_inflated_negbinomial",),
        "few zeros": ("hurdle_negbinomial",),
        "scores": ("cumulative",),
    },
)
