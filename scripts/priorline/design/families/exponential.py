"""y ~ exponential(1 / mu)"""

import numpy as np

from priorline.algebra.vectors import Vector, log1m_exp
from priorline.design.family import Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    log_survival = -y * np.exp(-at.log("mu"))
    return log_survival if upper else log1m_exp(log_survival)


FAMILY = Family(
    name="exponential",
    support=Support.POSITIVE,
    links=("log",),
    notation="Exponential(1 / μ)",
    meaning="The argument is the rate, or hazard, which is the same at all times. μ is the mean.",
    log_density=lambda y, at: log_tail(y, at, True) - at.log("mu"),
    log_tail=log_tail,
    variance=lambda at: at.mu**2,
    simulate=lambda at, rng: at.mu * rng.standard_exponential(at.shape),
    hazard_power=lambda at: -1.0,
    remedies={"shape": ("weibull", "lognormal", "gamma")},
)
