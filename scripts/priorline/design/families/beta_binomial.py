"""y ~ binomial(trials, p), with p ~ beta(mu phi, (1 − mu) phi) in each row"""

from dataclasses import replace
from functools import reduce
from itertools import pairwise

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, at_most, softplus
from priorline.design.families import binomial
from priorline.design.family import PHI
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.truncation import run_edges

ABSENT = -1e4  # A log weight that adds nothing.


def shapes(at: Likelihood) -> tuple[Vector, Vector, Vector]:
    """Beyond this cap the variance is within 1e-5 of a binomial's, and gradients would be rounding noise."""
    phi = np.exp(at_most(at.log("phi"), np.log(1e5 * max(100, at.rows.trials.max(initial=0)))))
    return np.exp(at.log("mu")) * phi + 1e-300, np.exp(at.log1m("mu")) * phi + 1e-300, phi


def log_kernel(y: Floats, trials: Floats, a: Vector, b: Vector) -> Vector:
    log_gamma = scipy.special.gammaln
    return log_gamma(y + a) + log_gamma(trials - y + b) - (log_gamma(y + 1) + log_gamma(trials - y + 1))


def log_density(y: Floats, at: Likelihood) -> Vector:
    (a, b, phi), trials, log_gamma = shapes(at), at.rows.trials, scipy.special.gammaln
    constant = log_gamma(phi) - log_gamma(trials + phi) + log_gamma(trials + 1)
    return log_kernel(y, trials, a, b) - log_gamma(a) - log_gamma(b) + constant


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    """There is no closed form, so each side is summed, from both of its ends to its middle."""
    (a, b, _), trials = shapes(at), at.rows.trials

    def terms(end: Floats, sign: int, count: Floats) -> list[Vector]:
        runs = ((first, np.clip(count - first, 0, after - first)) for first, after in pairwise(run_edges(count.max())))
        return [
            (end + sign * (first + (width - 1) / 2) * (width > 0), np.log(np.maximum(width, 1)) + ABSENT * (width == 0))
            for first, width in runs
            if width.any()
        ]

    def side(low: Floats, high: Floats) -> Vector:
        near = np.ceil((high - low + 1) / 2)
        runs = [*terms(low, 1, near), *terms(high, -1, high - low + 1 - near)]
        return reduce(np.logaddexp, (log_kernel(k, trials, a, b) + weight for k, weight in runs))

    def inside() -> Vector:
        log_odds = side(y + 1, trials) - side(0 * y, y)
        return -softplus(-log_odds if upper else log_odds)

    top = y >= trials
    if not top.any():
        return inside()
    beyond = -np.inf if upper else 0.0
    return at.cases(y, (~top, lambda y, at: log_tail(y, at, upper)), (top, lambda y, _: np.full(len(y), beyond)))


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    chances = np.nan_to_num(rng.beta(*shapes(at)[:2], at.shape))
    return rng.binomial(at.rows.trials.astype(np.int64), chances).astype(float)


FAMILY = replace(
    binomial.FAMILY,
    name="beta_binomial",
    spellings=(("beta_binomial", "beta-binomial"),),
    arguments=(replace(PHI, meaning="the precision, which is small where rows differ much", usual=10.0),),
    notation="BetaBinomial(trials, μ phi, (1 − μ) phi)",
    meaning="Each row has its own probability of success, with mean μ and variance μ (1 − μ) / (1 + phi).",
    log_density=log_density,
    log_tail=log_tail,
    variance=lambda at: binomial.FAMILY.variance(at) * (1 + (at.rows.trials - 1) / (1 + at["phi"])),
    simulate=simulate,
    classical=None,
    remedies={"many zeros": ("zero_inflated_beta_binomial",)},
)
