"""log(y − ndt) ~ normal(mu, sigma)"""

from dataclasses import replace

import numpy as np

from priorline.algebra.vectors import Vector, positive_part
from priorline.design.families import gaussian, lognormal
from priorline.design.family import Argument
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats

BASE = lognormal.FAMILY
NDT = Argument("ndt", "the shift, below which there is no response", below_response=True)


def excess(y: Floats, at: Likelihood) -> Vector:
    """At or below the shift it is tiny and not zero, so that a tail there has a finite gradient."""
    return positive_part(y - at["ndt"]) + 1e-150


def log_density(y: Floats, at: Likelihood) -> Vector:
    """−∞ at or below the shift. Were it finite, a chain could start there and find no slope to lead it out."""
    return gaussian.log_density(np.log(positive_part(y - at["ndt"])), at) - np.log(excess(y, at))


FAMILY = replace(
    BASE,
    name="shifted_lognormal",
    arguments=(*BASE.arguments, NDT),
    notation="ndt + LogNormal(μ, sigma)",
    meaning="μ and sigma are the mean and standard deviation of log(y − ndt).",
    log_density=log_density,
    log_tail=lambda y, at, upper: BASE.log_tail(excess(y, at), at, upper),
    mean=lambda at: at["ndt"] + BASE.mean(at),
    simulate=lambda at, rng: at["ndt"] + BASE.simulate(at, rng),
    classical=None,
    normal=False,
    remedies={"shape": ("gamma", "weibull", "exgaussian")},
)
