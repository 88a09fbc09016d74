"""Link functions, by their inverses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy  # Its submodules load when first used, and preparing a model needs none.

from priorline.algebra.vectors import Vector, log1m_exp, log_difference, quick_softplus, softplus

Curve = Callable[[Vector], Vector]


@dataclass(frozen=True)
class Link:
    """With p the inverse, it also gives log p and log(1 − p), which stay exact far into the tails."""

    name: str
    apply: Curve
    inverse: Curve
    log_inverse: Curve
    log_complement: Curve = lambda eta: np.nan * eta
    symmetric: bool = False  # 1 − p(eta) is p(−eta).

    def log_between(self, low: Vector, width: Vector) -> Vector:
        """log(p(low + width) − p(low)), subtracted in the tail that has the digits."""
        if self.name == "logit":  # There the difference is a product.
            return self.log_inverse(low + width) + self.log_complement(low) + log1m_exp(-width)
        if not self.symmetric:
            return log_difference(self.log_complement(low), self.log_complement(low + width))
        middle = -np.abs(low + width / 2)
        return log_difference(self.log_inverse(middle + width / 2), self.log_inverse(middle - width / 2))


def cauchy_cdf(x: Vector) -> Vector:
    """½ + arctan(x) / π by half the angle, which keeps the digits of the lower tail."""
    return 2 / np.pi * np.arctan(1 / (np.sqrt(1 + np.square(x)) - x + 1e-100))


LINKS = {
    link.name: link
    for link in (
        Link("identity", lambda mu: mu, lambda eta: eta, np.log, lambda eta: np.log1p(-eta)),
        Link("log", np.log, np.exp, lambda eta: eta, log1m_exp),
        Link("sqrt", np.sqrt, np.square, lambda eta: np.log(np.square(eta))),
        Link("softplus", lambda mu: mu + log1m_exp(-mu), softplus, lambda eta: np.log(softplus(eta))),
        Link("logm1", lambda mu: np.log(mu - 1), lambda eta: np.exp(eta) + 1, softplus),
        Link(
            "logit",
            lambda p: np.log(p / (1 - p)),
            lambda eta: scipy.special.expit(eta),
            lambda eta: -quick_softplus(-eta),
            lambda eta: -quick_softplus(eta),
            symmetric=True,
        ),
        Link(
            "probit",
            lambda p: scipy.special.ndtri(p),
            lambda eta: scipy.special.ndtr(eta),
            lambda eta: scipy.special.log_ndtr(eta),
            lambda eta: scipy.special.log_ndtr(-eta),
            symmetric=True,
        ),
        Link(
            "cloglog",
            lambda p: np.log(-np.log1p(-p)),
            lambda eta: -np.expm1(-np.exp(eta)),
            lambda eta: log1m_exp(-1 / (np.exp(-eta) + 1e-100)),  # The small term keeps the gradient finite.
            lambda eta: -np.exp(eta),
        ),
        Link(
            "cauchit",
            lambda p: np.tan(np.pi * (p - 0.5)),
            cauchy_cdf,
            lambda eta: np.log(cauchy_cdf(eta)),
            lambda eta: np.log(cauchy_cdf(-eta)),
            symmetric=True,
        ),
    )
}
PROBABILITY_LINKS = ("logit", "probit", "cloglog", "cauchit")
COUNT_LINKS = ("log", "identity", "sqrt", "softplus")
