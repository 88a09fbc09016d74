"""y ~ poisson(mu)"""

import numpy as np
import scipy

from priorline.algebra.tails import log_gamma_tail
from priorline.design.family import LIMITED, Family
from priorline.design.likelihood import Likelihood
from priorline.design.links import COUNT_LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support

LARGEST_MEAN = 1e15  # numpy's generator fails not far above this.


def draw(mean: Floats, at: Likelihood, rng: np.random.Generator) -> Floats:
    return rng.poisson(np.fmin(mean, LARGEST_MEAN).clip(0), at.shape).astype(float)


FAMILY = Family(
    name="poisson",
    spellings=(("poisson", "Poisson"),),
    support=Support.COUNT,
    links=COUNT_LINKS,
    notation="Poisson(μ)",
    meaning="This Poisson distribution has mean and variance μ.",
    log_density=lambda y, at: y * at.log("mu") - at.mu - scipy.special.gammaln(y + 1),
    log_tail=lambda y, at, upper: log_gamma_tail(y + 1, at.log("mu"), not upper),
    variance=lambda at: at.mu,
    simulate=lambda at, rng: draw(at.mu, at, rng),
    response_terms=(*LIMITED, "rate"),
    classical="Poisson",
    remedies={
        "heavy tails": ("negbinomial",),
        "many zeros": ("zero_inflated_poisson",),
        "few zeros": ("hurdle_poisson",),
        "scores": ("cumulative",),
    },
)
