"""log y ~ normal(mu, sigma)"""

from dataclasses import replace

import numpy as np

from priorline.design.families import gaussian
from priorline.design.family import SIGMA, Family
from priorline.design.support import Support

FAMILY = Family(
    name="lognormal",
    support=Support.POSITIVE,
    links=("identity",),
    arguments=(replace(SIGMA, meaning="the residual standard deviation of the logarithm"),),
    notation="LogNormal(μ, sigma)",
    meaning="μ and sigma are the mean and standard deviation of the response's logarithm.",
    log_density=lambda y, at: gaussian.log_density(np.log(y), at) - np.log(y),
    log_tail=lambda y, at, upper: gaussian.log_tail(np.log(y), at, upper),
    mean=lambda at: np.exp(at.mu + at["sigma"] ** 2 / 2),
    variance=lambda at: np.expm1(at["sigma"] ** 2) * np.exp(2 * at.mu + at["sigma"] ** 2),
    simulate=lambda at, rng: np.exp(gaussian.FAMILY.simulate(at, rng)),
    classical="Gaussian",
    logs_response=True,
    normal=True,
    remedies={"shape": ("gamma", "weibull", "shifted_lognormal")},
)
