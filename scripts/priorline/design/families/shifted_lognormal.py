"""log(y − ndt) ~ normal(mu, sigma)"""

from dataclasses import replace

from priorline.algebra.vectors import Vector, positive_part
from priorline.design.families import lognormal
from priorline.design.family import Argument
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats

BASE = lognormal.FAMILY
NDT = Argument("ndt", "the shift, below which there is no response", below_response=True)


def excess(y: Floats, at: Likelihood) -> Vector:
    """A y at or below the shift has next to no probability, and a gradient that is finite."""
    return positive_part(y - at["ndt"]) + 1e-150


FAMILY = replace(
    BASE,
    name="shifted_lognormal",
    arguments=(*BASE.arguments, NDT),
    notation="ndt + LogNormal(μ, sigma)",
    meaning="μ and sigma are the mean and standard deviation of log(y − ndt).",
    log_density=lambda y, at: BASE.log_density(excess(y, at), at),
    log_tail=lambda y, at, upper: BASE.log_tail(excess(y, at), at, upper),
    mean=lambda at: at["ndt"] + BASE.mean(at),
    simulate=lambda at, rng: at["ndt"] + BASE.simulate(at, rng),
    classical=None,
    normal=False,
    remedies={"shape": ("gamma", "weibull", "exgaussian")},
)
