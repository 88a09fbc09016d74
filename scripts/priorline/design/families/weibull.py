"""y ~ weibull(shape, mu / Γ(1 + 1 / shape))"""

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, log1m_exp
from priorline.design.family import SHAPE, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_scale(at: Likelihood) -> Vector:
    return at.log("mu") - scipy.special.gammaln(1 + 1 / at["shape"])


def log_cumulative_hazard(y: Floats, at: Likelihood) -> Vector:
    return at["shape"] * (np.log(y) - log_scale(at))


def log_density(y: Floats, at: Likelihood) -> Vector:
    log_hazard = log_cumulative_hazard(y, at)
    return log_hazard - np.exp(log_hazard) + at.log("shape") - np.log(y)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    log_survival = -np.exp(log_cumulative_hazard(y, at))
    return log_survival if upper else log1m_exp(log_survival)


def variance(at: Likelihood) -> Floats:
    once, twice = (scipy.special.gammaln(1 + power / at["shape"]) for power in (1, 2))
    return at.mu**2 * np.expm1(twice - 2 * once)


FAMILY = Family(
    name="weibull",
    spellings=(("weibull", "Weibull"),),
    support=Support.POSITIVE,
    links=("log",),
    arguments=(SHAPE,),
    notation="Weibull(shape, μ / Γ(1 + 1/shape))",
    meaning="The second argument is the scale, which makes μ the mean.",
    log_density=log_density,
    log_tail=log_tail,
    variance=variance,
    simulate=lambda at, rng: np.exp(log_scale(at) + np.log(rng.standard_exponential(at.shape)) / at["shape"]),
    hazard_power=lambda at: -at["shape"],
    remedies={"shape": ("lognormal", "gamma")},
)
