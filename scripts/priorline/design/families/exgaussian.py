"""y is a normal plus an exponential with mean beta, and has the mean mu."""

from dataclasses import replace

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, log_difference
from priorline.design.family import SIGMA, Argument, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def parts(y: Floats, at: Likelihood) -> tuple[Vector, Vector]:
    """The normal part's z, and the log of beta times the density."""
    z, ratio = (y - at.mu + at["beta"]) / at["sigma"], at["sigma"] / at["beta"]
    return z, ratio * (0.5 * ratio - z) + scipy.special.log_ndtr(z - ratio)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    """F is Φ(z) less beta times the density."""
    z, carried = parts(y, at)
    if upper:
        return np.logaddexp(carried, scipy.special.log_ndtr(-z))
    return log_difference(scipy.special.log_ndtr(z), carried)


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    return at.mu + at["sigma"] * rng.standard_normal(at.shape) + at["beta"] * (rng.standard_exponential(at.shape) - 1)


FAMILY = Family(
    name="exgaussian",
    spellings=(("exgaussian", "ex-Gaussian"),),
    support=Support.REAL,
    links=("identity", "log"),
    arguments=(
        replace(SIGMA, meaning="the standard deviation of the normal part", usual=0.7),
        Argument("beta", "the mean of the exponential tail", usual=0.7),
    ),
    notation="ExGaussian(μ, sigma, beta)",
    meaning="This is a normal with standard deviation sigma plus an exponential with mean beta. μ is the whole mean.",
    log_density=lambda y, at: parts(y, at)[1] - at.log("beta"),
    log_tail=log_tail,
    variance=lambda at: at["sigma"] ** 2 + at["beta"] ** 2,
    simulate=simulate,
    remedies={
        "left skew": ("skew_normal",),
        "growing spread": ("shifted_lognormal",),
        "shape": ("shifted_lognormal", "gamma", "weibull"),
    },
)
