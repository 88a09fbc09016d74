"""Priors as distributions: their log densities, quantiles and draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, softplus
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats

Triangle = dict[
    tuple[int, int], Vector
]  # The entries of a small matrix that are not zero, each a vector of length one.

# Each prior's log density up to a constant, which Stan runs too, and its scipy distribution.
DENSITIES: dict[str, tuple[Callable[..., Floats], Callable[..., Any]]] = {
    "normal": (lambda x, m, s: -0.5 * ((x - m) / s) ** 2, lambda m, s: scipy.stats.norm(m, s)),
    "student_t": (
        lambda x, df, m, s: -(df + 1) / 2 * np.log1p(((x - m) / s) ** 2 / df),
        lambda df, m, s: scipy.stats.t(df, m, s),
    ),
    "cauchy": (lambda x, m, s: -np.log1p(((x - m) / s) ** 2), lambda m, s: scipy.stats.cauchy(m, s)),
    "double_exponential": (lambda x, m, s: -np.abs(x - m) / s, lambda m, s: scipy.stats.laplace(m, s)),
    "logistic": (
        lambda x, m, s: (x - m) / s - 2 * softplus((x - m) / s),
        lambda m, s: scipy.stats.logistic(m, s),
    ),
    "exponential": (lambda x, rate: -rate * x, lambda rate: scipy.stats.expon(0, 1 / rate)),
    "gamma": (lambda x, a, rate: (a - 1) * np.log(x) - rate * x, lambda a, rate: scipy.stats.gamma(a, 0, 1 / rate)),
    "inv_gamma": (lambda x, a, s: -(a + 1) * np.log(x) - s / x, lambda a, s: scipy.stats.invgamma(a, 0, s)),
    "lognormal": (
        lambda x, m, s: -np.log(x) - 0.5 * ((np.log(x) - m) / s) ** 2,
        lambda m, s: scipy.stats.lognorm(s, 0, np.exp(m)),
    ),
    "beta": (lambda x, a, b: (a - 1) * np.log(x) + (b - 1) * np.log1p(-x), lambda a, b: scipy.stats.beta(a, b)),
    "dirichlet": (lambda x, a, b: (a - 1) * np.log(x), lambda a, b: scipy.stats.beta(a, b)),  # Of one share.
    "uniform": (lambda x, a, b: 0 * x, lambda a, b: scipy.stats.uniform(a, b - a)),
}


def log_kernel(parameter: Parameter, x: Floats) -> Floats:
    """The log prior up to a constant, inside the bounds. For a correlation matrix, `x` holds whole matrices."""
    if parameter.role == "cor":
        return (parameter.prior.arguments[0] - 1) * np.linalg.slogdet(x)[1]
    return DENSITIES[parameter.prior.distribution][0](x, *parameter.arguments)


@dataclass(frozen=True)
class TruncatedPrior:
    """The normalised prior of one number, truncated to the parameter's bounds."""

    parameter: Parameter

    @cached_property
    def whole(self) -> Any:
        return DENSITIES[self.parameter.prior.distribution][1](*self.parameter.arguments)

    def pdf(self, x: Floats) -> Floats:
        low, high = self.parameter.bounds
        return np.where((x >= low) & (x <= high), self.whole.pdf(x), 0) / (self.whole.sf(low) - self.whole.sf(high))

    def logpdf(self, x: Floats) -> Floats:
        low, high = self.parameter.bounds
        inside = np.where((x >= low) & (x <= high), self.whole.logpdf(x), -np.inf)
        return inside - np.log(self.whole.sf(low) - self.whole.sf(high))

    def ppf(self, q: Floats) -> Floats:
        # From above, since bounds cut off the lower part, and what is left may be a far tail.
        above_low, above_high = self.whole.sf(self.parameter.bounds)
        return np.asarray(self.whole.isf(above_low - q * (above_low - above_high)))

    def draw(self, size: int, rng: np.random.Generator) -> Floats:
        return self.ppf(rng.random(size))


def partial_correlation_shape(eta: float, size: int, column: int) -> float:
    """Under LKJ(eta), the partial correlations in a column (from 0) are Beta(shape, shape) on (−1, 1), independently.

    Lewandowski, Kurowicka and Joe (2009), the C-vine method.
    """
    return eta + (size - 2 - column) / 2


def correlation_factor(partials: dict[tuple[int, int], Vector], size: int) -> Triangle:
    """The Cholesky factor of a correlation matrix, from its partial correlations below the diagonal."""
    factor: Triangle = {}
    for i in range(size):
        remaining: Vector = np.ones(1)
        for j in (j for j in range(i) if (i, j) in partials):
            factor[i, j] = partials[i, j] * remaining
            remaining = remaining * np.sqrt(1 - np.square(partials[i, j]))
        factor[i, i] = remaining
    return factor


def as_matrix(triangle: Triangle) -> Floats:
    size = 1 + max(i for i, _ in triangle)
    matrix = np.zeros((*np.broadcast_shapes(*(entry.shape[:-1] for entry in triangle.values())), size, size))
    for (i, j), entry in triangle.items():
        matrix[..., i, j] = entry[..., 0]
    return matrix


def draw_correlations(eta: float, size: int, count: int, rng: np.random.Generator) -> Floats:
    """`count` matrices from LKJ(eta)."""
    shapes = {(i, j): partial_correlation_shape(eta, size, j) for i in range(size) for j in range(i)}
    partials = {place: 2 * rng.beta(shape, shape, (count, 1)) - 1 for place, shape in shapes.items()}
    factor = as_matrix(correlation_factor(partials, size))
    return factor @ factor.swapaxes(-1, -2)
