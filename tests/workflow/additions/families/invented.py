"""A log-logistic distribution with median mu, under names that priorline has never seen."""

import numpy as np

from priorline.algebra.vectors import softplus
from priorline.design.family import Argument, Family
from priorline.design.support import Support
from priorline.plan.schema.prior import Prior

STEEPNESS = Argument("steepness", "how fast the tails fall", "logm1", (1.0, np.inf), Prior("gamma", (8, 1)), 8.0)


def log_odds(y, at):
    return at["steepness"] * (np.log(y) - at.log("mu"))


def moment(k, at):
    return np.where(at["steepness"] > k, at.mu**k / np.sinc(k / at["steepness"]), np.inf)


FAMILY = Family(
    name="invented",
    support=Support.POSITIVE,
    links=("log",),
    arguments=(STEEPNESS,),
    notation="Invented(μ, steepness)",
    meaning="μ is the median.",
    log_density=lambda y, at: at.log("steepness") - np.log(y) + log_odds(y, at) - 2 * softplus(log_odds(y, at)),
    log_tail=lambda y, at, upper: -softplus(log_odds(y, at) if upper else -log_odds(y, at)),
    mean=lambda at: moment(1, at),
    variance=lambda at: moment(2, at) - moment(1, at) ** 2,
    simulate=lambda at, rng: at.mu * np.exp(rng.logistic(size=at.shape) / at["steepness"]),
)
