"""y is skew normal, with mean mu, standard deviation sigma and skewness parameter alpha."""

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, by_sign, log1m_exp, log_difference
from priorline.design.family import ANYWHERE, HALF_LOG_2PI, LIMITED, SIGMA, Argument, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.plan.schema.prior import Prior

WIDE = Prior("normal", (0, 4))
ALPHA = Argument(
    "alpha", "the skew, which is positive for a long right tail", "identity", ANYWHERE, WIDE, 1.0, WIDE, (-4, 4)
)
LOG_2, SPAN, NODES = np.log(2), 50.0, 16


def standard(at: Likelihood) -> tuple[Vector, Vector, Vector]:
    """δ, and the mean and sd of the skew normal with location 0 and scale 1."""
    delta = at["alpha"] / np.sqrt(1 + np.square(at["alpha"]))
    return delta, np.sqrt(2 / np.pi) * delta, np.sqrt(1 - 2 / np.pi * np.square(delta))


def standardised(y: Floats, at: Likelihood) -> Vector:
    _, mean, sd = standard(at)
    return (y - at.mu) * (sd / at["sigma"]) + mean


def log_standard(z: Vector, alpha: Vector) -> Vector:
    return scipy.special.log_ndtr(alpha * z) - 0.5 * np.square(z) + (LOG_2 - HALF_LOG_2PI)


def log_density(y: Floats, at: Likelihood) -> Vector:
    return log_standard(standardised(y, at), at["alpha"]) + (np.log(standard(at)[2]) - at.log("sigma"))


def log_thin_tail(u: Vector, steepness: Vector) -> Vector:
    """Beyond u ≥ 0 on the side that the skew leans away from, by Gauss–Legendre, as far as the density counts."""
    reach = SPAN / (1 + np.square(steepness))
    width, first = reach / (np.sqrt(np.square(u) + reach) + u), log_standard(u, -steepness)
    nodes = zip(*np.polynomial.legendre.leggauss(NODES), strict=True)
    ratios = sum(w / 2 * np.exp(log_standard(u + width * ((x + 1) / 2), -steepness) - first) for x, w in nodes)
    return first + np.log(ratios * width)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    """The two tails beyond ±|z| add up to a normal's two."""
    z, alpha = standardised(y, at), at["alpha"]
    thin = log_thin_tail(np.abs(z), np.abs(alpha))
    beyond = by_sign(alpha * z, log_difference(LOG_2 + scipy.special.log_ndtr(-np.abs(z)), thin), thin)
    return by_sign(z if upper else -z, beyond, log1m_exp(beyond))


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    (delta, mean, sd), (folded, plain) = standard(at), rng.standard_normal((2, *at.shape))
    return at.mu + at["sigma"] / sd * (delta * np.abs(folded) + np.sqrt(1 - delta**2) * plain - mean)


FAMILY = Family(
    name="skew_normal",
    spellings=(("skew_normal", "skew-normal"),),
    support=Support.REAL,
    links=("identity", "log"),
    arguments=(SIGMA, ALPHA),
    notation="SkewNormal(μ, sigma, alpha)",
    meaning="μ is the mean and sigma the standard deviation. An alpha of zero gives a normal distribution.",
    log_density=log_density,
    log_tail=log_tail,
    variance=lambda at: at["sigma"] ** 2,
    simulate=simulate,
    response_terms=(*LIMITED, "se", "se_sigma"),
    remedies={"heavy tails": ("student",), "right skew": ("exgaussian",)},
)
