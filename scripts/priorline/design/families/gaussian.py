"""y ~ normal(mu, sigma)"""

import numpy as np
import scipy

from priorline.algebra.vectors import Vector
from priorline.design.family import HALF_LOG_2PI, LIMITED, SIGMA, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_density(y: Floats, at: Likelihood) -> Vector:
    return -0.5 * np.square((y - at.mu) / at["sigma"]) - (at.log("sigma") + HALF_LOG_2PI)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    return scipy.special.log_ndtr((at.mu - y if upper else y - at.mu) / at["sigma"])


FAMILY = Family(
    name="gaussian",
    spellings=(("gaussian", "Gaussian"),),
    support=Support.REAL,
    links=("identity", "log"),
    arguments=(SIGMA,),
    notation="Normal(μ, sigma)",
    meaning="μ is the mean, and the second argument the standard deviation.",
    log_density=log_density,
    log_tail=log_tail,
    variance=lambda at: at["sigma"] ** 2,
    simulate=lambda at, rng: at.mu + at["sigma"] * rng.standard_normal(at.shape),
    response_terms=(*LIMITED, "se", "se_sigma"),
    classical="Gaussian",
    normal=True,
    residuals=True,
    remedies={
        "heavy tails": ("student",),
        "right skew": ("lognormal", "negbinomial", "exgaussian"),
        "left skew": ("skew_normal",),
        "exact zeros": ("hurdle_gamma",),
        "growing spread": ("lognormal",),
        "two values": ("bernoulli",),
        "scores": ("cumulative",),
        "shares": ("beta", "ordered_beta"),
    },
)
