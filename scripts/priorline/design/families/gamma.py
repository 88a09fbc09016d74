"""y ~ gamma(shape, shape / mu)"""

import numpy as np
import scipy

from priorline.algebra.tails import log_gamma_tail
from priorline.algebra.vectors import Vector
from priorline.design.family import SHAPE, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_density(y: Floats, at: Likelihood) -> Vector:
    shape, log_ratio = at["shape"], np.log(y) - at.log("mu")
    constant = shape * at.log("shape") - scipy.special.gammaln(shape)
    return shape * (log_ratio - np.exp(log_ratio)) + constant - np.log(y)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    return log_gamma_tail(at["shape"], np.log(y) - at.log("mu") + at.log("shape"), upper)


FAMILY = Family(
    name="gamma",
    support=Support.POSITIVE,
    links=("log",),
    arguments=(SHAPE,),
    notation="Gamma(shape, shape / μ)",
    meaning="The second argument is the rate: the mean is μ, and the variance μ² / shape.",
    log_density=log_density,
    log_tail=log_tail,
    variance=lambda at: at.mu**2 / at["shape"],
    simulate=lambda at, rng: rng.standard_gamma(at["shape"], at.shape) * at.mu / at["shape"],
    classical="Gamma",
    remedies={"shape": ("lognormal", "weibull", "shifted_lognormal")},
)
