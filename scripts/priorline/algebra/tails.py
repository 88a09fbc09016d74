"""Logs of tail probabilities, exact far beyond where the probability underflows. Twins of stan/functions/tails.stan."""

from collections.abc import Callable

import numpy as np
import scipy  # Its submodules load when first used, and preparing a model needs none.

from priorline.algebra.vectors import Vector, log1m_exp, primitive, softplus

SMALLEST = 1e-280
TERMS = 200  # So far out, the continued fractions need few.


@primitive
def log_gamma_tail(shape: Vector, log_x: Vector, upper: Vector) -> Vector:
    """log P(X > x) if `upper`, and else log P(X ≤ x), for X ~ gamma(shape, 1)."""

    def far(a: Vector, log_x: Vector) -> Vector:
        x = np.exp(log_x)
        if upper:  # DLMF 8.9.2
            fraction = _fraction(x + 1 - a, lambda n: n * (a - n), lambda n: x + 2 * n + 1 - a)
        else:  # DLMF 8.9.1
            fraction = _fraction(a, lambda n: x * (-(a + n // 2) if n % 2 else n // 2), lambda n: a + n)
        return np.where(np.isinf(x), -np.inf, a * log_x - x - scipy.special.gammaln(a) - np.log(fraction))

    with np.errstate(all="ignore"):
        tail = scipy.special.gammaincc if upper else scipy.special.gammainc
        return _log_or(far, tail(shape, np.exp(log_x)), shape, log_x)


@primitive
def log_beta_tail(alpha: Vector, beta: Vector, log_odds: Vector) -> Vector:
    """log P(X ≤ x) for X ~ beta(alpha, beta), given the log odds of x. For the other tail, swap and negate."""

    def far(a: Vector, b: Vector, odds: Vector) -> Vector:
        x = scipy.special.expit(odds)

        def term(n: int) -> Vector:  # DLMF 8.17.22
            m = n // 2
            return x * (-(a + m) * (a + b + m) if n % 2 else m * (b - m)) / ((a + n - 1) * (a + n))

        front = -a * softplus(-odds) - b * softplus(odds) - np.log(a) - scipy.special.betaln(a, b)
        return front - np.log(_fraction(1.0, term, lambda _: 1.0))

    with np.errstate(all="ignore"):
        a, b, odds = np.broadcast_arrays(alpha, beta, log_odds)
        tail = np.array(scipy.special.betainc(a, b, scipy.special.expit(odds)))
        if (near_one := odds > 12).any():  # There x has lost the digits that 1 − x still has.
            tail[near_one] = scipy.special.betaincc(b[near_one], a[near_one], scipy.special.expit(-odds[near_one]))
        return _log_or(far, tail, a, b, odds)


@primitive
def log_student_tail(nu: Vector, t: Vector) -> Vector:
    """log P(T ≤ t) for Student's T."""
    with np.errstate(divide="ignore"):
        beyond = np.log(0.5) + log_beta_tail(nu / 2, 0.5, np.log(nu) - 2 * np.log(np.abs(t)))
    return np.where(t > 0, log1m_exp(beyond), beyond)


def _log_or(far: Callable[..., Vector], probability: Vector, *arguments: Vector) -> Vector:
    values = np.array(np.log(probability))
    if (lost := probability < SMALLEST).any():
        values[lost] = far(*(np.broadcast_to(argument, values.shape)[lost] for argument in arguments))
    return values


def _fraction(first: Vector, numerator: Callable[[int], Vector], denominator: Callable[[int], Vector]) -> Vector:
    """first + numerator(1) / (denominator(1) + numerator(2) / (denominator(2) + …))"""
    rest: Vector = 0.0
    for n in range(TERMS, 0, -1):
        rest = numerator(n) / (denominator(n) + rest)
    return first + rest
