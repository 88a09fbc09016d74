"""What numpy's own functions do not offer to every kind of vector."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np
import scipy
from numpy.lib.mixins import NDArrayOperatorsMixin

Vector = Any  # An array, a Jet or an Expression.


def _power(base: Vector, exponent: Vector) -> Vector:
    if np.ndim(exponent) or isinstance(exponent, Symbol) or exponent * 2 % 1 or not 0 < abs(exponent) <= 16:
        return np.exp(exponent * np.log(base))
    if exponent < 0:
        return 1 / _power(base, -exponent)
    if exponent <= 1:
        return base if exponent == 1 else np.sqrt(base)
    return np.square(_power(base, exponent / 2)) if exponent % 2 == 0 else base * _power(base, exponent - 1)


def _expit(x: Vector) -> Vector:
    return np.exp(-softplus(-x))


# By the name of a numpy or scipy function, how it follows from others.
COMPOSED: dict[str, Callable[..., Vector]] = {
    "negative": lambda x: x * -1.0,
    "positive": lambda x: x,
    "power": _power,
    "minimum": lambda a, b: -np.maximum(-a, -b),
    "logaddexp": lambda a, b: a + softplus(b - a),
    "expit": _expit,
    "ndtr": lambda x: np.exp(scipy.special.log_ndtr(x)),
    "tanh": lambda x: 2 * _expit(2 * x) - 1,
    "cos": lambda x: np.sin(x + np.pi / 2),
}


class Symbol(NDArrayOperatorsMixin):
    """A vector that is not an array. It takes over numpy's arithmetic and elementwise functions."""

    size: int

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    def __array_ufunc__(self, function: np.ufunc, method: str, *arguments: Vector, **_: Any) -> Vector:
        if function.__name__ in COMPOSED:
            return COMPOSED[function.__name__](*arguments)
        return self.apply(function, arguments)

    def apply(self, function: Callable[..., Vector], arguments: Sequence[Vector]) -> Vector:
        raise NotImplementedError

    def join(self, parts: Sequence[Vector]) -> Vector:
        raise NotImplementedError


def symbol_among(vectors: Sequence[Vector]) -> Symbol | None:
    return next((vector for vector in vectors if isinstance(vector, Symbol)), None)


def primitive(function: Callable[..., Vector]) -> Callable[..., Vector]:
    """Marks a function of arrays that stan/model.stan has under the same name."""

    @wraps(function)
    def on_any(*arguments: Vector) -> Vector:
        symbol = symbol_among(arguments)
        return function(*arguments) if symbol is None else symbol.apply(on_any, arguments)

    return on_any


@primitive
def softplus(x: Vector) -> Vector:
    """log(1 + exp(x)). Several times faster than np.logaddexp, since exp and log1p use vector instructions."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


@primitive
def quick_softplus(x: Vector) -> Vector:
    """Where an absolute error of 1e-16 will do, and x above 700 may count as impossible."""
    return softplus(x)


@primitive
def log1m_exp(x: Vector) -> Vector:
    """log(1 − exp(x)), for x ≤ 0 (Mächler 2012)."""
    with np.errstate(all="ignore"):
        return np.where(x > -0.7, np.log(-np.expm1(np.minimum(x, 0))), np.log1p(-np.exp(x)))


def log_difference(larger: Vector, smaller: Vector) -> Vector:
    """log(exp(larger) − exp(smaller))"""
    return larger + log1m_exp(smaller - larger)


def positive_part(x: Vector) -> Vector:
    """max(x, 0), by steps that are quick in Stan."""
    return 0.5 * (np.abs(x) + x)


def at_most(x: Vector, cap: float) -> Vector:
    return x - positive_part(x - cap)


def by_sign(x: Vector, if_positive: Vector, if_negative: Vector) -> Vector:
    """A branch on a parameter. Both values must be finite, and must meet where x is zero."""
    sign = x / (np.abs(x) + 1e-100)
    return 0.5 * ((1 + sign) * if_positive + (1 - sign) * if_negative)


def length(vector: Vector) -> int:
    return (vector.shape if isinstance(vector, Symbol) else np.shape(vector) or (1,))[-1]


def take(vector: Vector, which: np.ndarray | slice) -> Vector:
    """Some elements. One that broadcasts stands for them all."""
    return vector if length(vector) == 1 else vector[..., which]


def concatenate(parts: Sequence[Vector]) -> Vector:
    if (symbol := symbol_among(parts)) is not None:
        return symbol.join(parts)
    arrays = [np.atleast_1d(part) for part in parts] or [np.zeros(0)]
    draws = np.broadcast_shapes(*(array.shape[:-1] for array in arrays))
    return np.concatenate([np.broadcast_to(array, (*draws, array.shape[-1])) for array in arrays], axis=-1)


def assemble(size: int, parts: Sequence[tuple[np.ndarray, Vector]]) -> Vector:
    """A vector from parts that each fill their own places, which together are all of them."""
    parts = [(places, part) for places, part in parts if len(places)]
    if len(parts) == 1 and length(parts[0][1]) == size and (np.diff(parts[0][0]) == 1).all():
        return parts[0][1]
    if symbol_among([part for _, part in parts]) is None:
        whole = np.empty((*np.broadcast_shapes(*(np.shape(part)[:-1] for _, part in parts)), size))
        for places, part in parts:
            whole[..., as_slice(places)] = part
        return whole
    order, done = np.empty(size, np.int64), 0
    for places, part in parts:
        order[places] = done + np.arange(length(part))
        done += length(part)
    return concatenate([part for _, part in parts])[..., order]


def as_slice(places: np.ndarray) -> np.ndarray | slice:
    """A slice if one will do, since that copies nothing."""
    return slice(places[0], places[-1] + 1) if len(places) and (np.diff(places) == 1).all() else places


@primitive
def total(vector: Vector) -> Vector:
    """The sum, as a vector of length one."""
    return np.sum(np.atleast_1d(vector), axis=-1, keepdims=True)


@primitive
def product(matrix: Any, vector: Vector) -> Vector:
    """A constant matrix, dense or sparse, times the vector."""
    return vector @ matrix.T if isinstance(matrix, np.ndarray) else (matrix @ vector.T).T


@primitive
def normal_draw(scale: Vector, score: Vector, z: Vector, precision: np.ndarray) -> Vector:
    """stan/functions/normal.stan has the formula."""
    whole = scale[..., :, None] * scale[..., None, :] * precision + np.eye(len(precision))
    factor = np.linalg.cholesky(whole)
    draw = np.linalg.solve(whole, score[..., None] + factor @ z[..., None])[..., 0]
    return concatenate([draw, np.diagonal(factor, axis1=-2, axis2=-1)])
