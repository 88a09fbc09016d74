"""Vectors that carry their first and second derivatives, element by element."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import scipy

from priorline.algebra.vectors import Symbol, Vector, length, take

Partials = tuple[Sequence[Vector], dict[tuple[int, int], Vector]]  # By argument, and by pair of arguments i ≤ j.


def _logistic(x: Vector, _: Vector) -> tuple[Vector, Vector]:
    p = scipy.special.expit(x)
    return p, p * (1 - p)


def _log_normal_tail(x: Vector, f: Vector) -> tuple[Vector, Vector]:
    hazard = np.exp(-0.5 * x**2 - f) / np.sqrt(2 * np.pi)
    return hazard, np.clip(-hazard * (x + hazard), -1, 0)


def _log_beta(a: Vector, b: Vector) -> Partials:
    (da, dda), (db, ddb), (whole, bend) = (UNARY["gammaln"](x, None) for x in (a, b, a + b))
    return (da - whole, db - whole), {(0, 0): dda - bend, (0, 1): -bend, (1, 1): ddb - bend}


# The first and second derivative, given x and f(x).
UNARY: dict[str, Callable[[Vector, Vector], tuple[Vector, Vector]]] = {
    "exp": lambda x, f: (f, f),
    "expm1": lambda x, f: (f + 1, f + 1),
    "log": lambda x, f: (d := 1 / x, -d * d),
    "log1p": lambda x, f: (d := 1 / (1 + x), -d * d),
    "square": lambda x, f: (2 * x, 2.0),
    "sqrt": lambda x, f: (0.5 / f, -0.25 / (f * x)),
    "absolute": lambda x, f: (np.sign(x), 0.0),
    "sin": lambda x, f: (np.cos(x), -f),
    "arctan": lambda x, f: (d := 1 / (1 + x * x), -2 * x * d * d),
    "softplus": _logistic,
    "quick_softplus": _logistic,
    "log1m_exp": lambda x, f: (d := -1 / np.expm1(-x), d * (1 - d)),
    "gammaln": lambda x, f: (scipy.special.psi(x), scipy.special.zeta(2, x)),
    "log_ndtr": _log_normal_tail,
}
BINARY: dict[str, Callable[[Vector, Vector], Partials]] = {
    "add": lambda a, b: ((1.0, 1.0), {}),
    "subtract": lambda a, b: ((1.0, -1.0), {}),
    "multiply": lambda a, b: ((b, a), {(0, 1): 1.0}),
    "betaln": _log_beta,
    "maximum": lambda a, b: ((1.0 * (a >= b), 1.0 * (a < b)), {}),
}


@dataclass(frozen=True, eq=False)
class Jet(Symbol):
    """Element i depends on element i of each input. Derivatives that are absent are zero."""

    value: np.ndarray
    first: dict[int, Vector]  # By the input's number.
    second: dict[tuple[int, int], Vector] = field(default_factory=dict)  # By two such numbers, the lower first.

    @property
    def size(self) -> int:  # type: ignore[override]
        return len(self.value)

    def __getitem__(self, index: tuple[Any, Any]) -> "Jet":
        which = index[1]
        first = {key: take(d, which) for key, d in self.first.items()}
        return Jet(self.value[which], first, {key: take(d, which) for key, d in self.second.items()})

    def join(self, parts: Sequence[Vector]) -> "Jet":
        jets = [as_jet(part) for part in parts]

        def joined(order: str) -> dict[Any, Vector]:
            tables = [getattr(jet, order) for jet in jets]
            return {
                key: np.concatenate(
                    [np.broadcast_to(t.get(key, 0.0), j.shape) for t, j in zip(tables, jets, strict=True)]
                )
                for key in sorted(set().union(*tables))
            }

        return Jet(np.concatenate([jet.value for jet in jets]), joined("first"), joined("second"))

    def apply(self, function: Callable[..., Vector], arguments: Sequence[Vector]) -> Vector:
        name = function.__name__
        if name == "divide":
            top, bottom = arguments
            if isinstance(bottom, Jet):
                inverse = 1 / bottom.value
                return top * chain(inverse, [bottom], ([-(inverse**2)], {(0, 0): 2 * inverse**3}))
            return top * (1 / bottom)
        values = [argument.value if isinstance(argument, Jet) else argument for argument in arguments]
        value = function(*values)
        if name in UNARY:
            slope, bend = UNARY[name](values[0], value)
            return chain(value, arguments, ([slope], {(0, 0): bend}))
        varying = [i for i, argument in enumerate(arguments) if isinstance(argument, Jet)]
        partials = BINARY[name](*values) if name in BINARY else differences(function, values, value, varying)
        return chain(value, arguments, partials)


def as_jet(vector: Vector) -> Jet:
    return vector if isinstance(vector, Jet) else Jet(np.broadcast_to(vector, length(vector)), {})


def chain(value: Vector, arguments: Sequence[Vector], partials: Partials) -> Jet:
    """The chain rule, to second order."""
    first: dict[int, Vector] = {}
    second: dict[tuple[int, int], Vector] = {}

    def add(table: dict[Any, Vector], key: Any, *factors: Vector) -> None:
        term, *others = [factor for factor in factors if not (isinstance(factor, float) and factor == 1)] or [1.0]
        for factor in others:
            term = term * factor
        table[key] = table[key] + term if key in table else term

    for argument, slope in zip(arguments, partials[0], strict=True):
        if isinstance(argument, Jet):
            for key, d in argument.first.items():
                add(first, key, slope, d)
            for pair, d in argument.second.items():
                add(second, pair, slope, d)
    for (i, j), bend in partials[1].items():
        if isinstance(arguments[i], Jet) and isinstance(arguments[j], Jet):
            for a, da in arguments[i].first.items():
                for b, db in arguments[j].first.items():
                    if i != j or a <= b:
                        add(second, (min(a, b), max(a, b)), 2.0 if i != j and a == b else 1.0, bend, da, db)
    return Jet(value, first, second)


def differences(function: Callable[..., Vector], values: list[Vector], here: Vector, varying: list[int]) -> Partials:
    """Central differences, for special functions whose derivatives have no closed form."""
    steps = {i: 1e-4 * np.maximum(np.abs(values[i]), 0.01) for i in varying}

    def moved(sign: int, *which: int) -> Vector:
        return function(*(value + sign * steps[i] if i in which else value for i, value in enumerate(values)))

    ends = {i: (moved(-1, i), moved(1, i)) for i in varying}
    slopes = [(ends[i][1] - ends[i][0]) / (2 * steps[i]) if i in ends else 0.0 for i in range(len(values))]
    bends = {i: down + up - 2 * here for i, (down, up) in ends.items()}
    return slopes, {
        (i, j): (bends[i] if i == j else (moved(-1, i, j) + moved(1, i, j) - 2 * here - bends[i] - bends[j]) / 2)
        / (steps[i] * steps[j])
        for i, j in combinations_with_replacement(varying, 2)
    }
