"""Numbers with independent priors, and their maps to the real line."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from priorline.algebra.vectors import Vector, as_slice, assemble, log1m_exp, softplus
from priorline.design.densities import DENSITIES
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats, Ints
from priorline.plan.schema.prior import Prior


@dataclass(frozen=True)
class Bound:
    """A value is low + width · forward(x), for any real x."""

    forward: Callable[[Vector], Vector]
    log_slope: Callable[[Vector], Vector]
    backward: Callable[[Vector], Vector]


BOUNDS = {
    "none": Bound(lambda x: x, lambda x: 0 * x, lambda u: u),
    "exp": Bound(np.exp, lambda x: x, np.log),
    "softplus": Bound(softplus, lambda x: x - softplus(x), lambda u: u + log1m_exp(-u)),
    "interval": Bound(expit, lambda x: x - 2 * softplus(x), lambda u: np.log(u) - np.log1p(-u)),
}


@dataclass(frozen=True)
class Scalars:
    """Each is the image of a free number under one of BOUNDS."""

    names: list[str]
    priors: list[Prior]
    kind: np.ndarray
    low: Floats
    width: Floats

    @classmethod
    def of(cls, parameters: list[Parameter]) -> "Scalars":
        low, high = np.array([parameter.bounds for parameter in parameters]).reshape(-1, 2).T
        kind = np.select([np.isfinite(high), np.isfinite(low)], ["interval", "exp"], "none")
        names, priors = [p.name for p in parameters], [p.prior for p in parameters]
        return cls(names, priors, kind, np.where(kind == "none", 0, low), np.where(kind == "interval", high - low, 1))

    def __len__(self) -> int:
        return len(self.priors)

    @cached_property
    def by_kind(self) -> list[tuple[Bound, Ints]]:
        return [(BOUNDS[kind], np.flatnonzero(self.kind == kind)) for kind in np.unique(self.kind)]

    def each(self, function: str, x: Vector) -> Vector:
        if len(self.by_kind) <= 1:
            return getattr(self.by_kind[0][0], function)(x) if self.by_kind else x
        return assemble(len(self), [(at, getattr(bound, function)(x[..., at])) for bound, at in self.by_kind])

    def bound(self, x: Vector) -> Vector:
        return self.low + self.width * self.each("forward", x)

    def log_slope(self, x: Vector) -> Vector:
        return np.log(self.width) + self.each("log_slope", x)

    def free(self, values: Vector) -> Vector:
        return self.each("backward", (values - self.low) / self.width)

    def log_prior(self, x: Vector, smooth: bool = True) -> Vector:
        """Of each free number, up to a constant. Newton's method needs it `smooth`."""
        values, parts = self.bound(x), []
        for name, (which, arguments) in self.by_distribution.items():
            own = values[..., as_slice(which)]
            if name == "lkj":  # It makes each partial correlation a symmetric beta on (−1, 1).
                parts.append((which, (arguments[0] - 1) * np.log1p(-np.square(own))))
            else:  # A logistic has the double exponential's tails without its kink.
                kernel = DENSITIES["logistic" if smooth and name == "double_exponential" else name][0]
                parts.append((which, kernel(own, *arguments)))
        return self.log_slope(x) + (parts[0][1] if len(parts) == 1 else assemble(len(self), parts))

    @cached_property
    def by_distribution(self) -> dict[str, tuple[Ints, Floats]]:
        names = np.array([prior.distribution for prior in self.priors])
        places = {str(name): np.flatnonzero(names == name) for name in np.unique(names)}
        return {name: (at, np.array([self.priors[i].arguments for i in at], float).T) for name, at in places.items()}

    @cached_property
    def location_and_scale(self) -> Floats:
        """Roughly where each prior lies on the free scale, and how wide it is there."""
        pairs = zip(self.priors, self.kind, strict=True)
        return np.array([p.arguments[-2:] if kind == "none" else (0.0, 1.0) for p, kind in pairs]).reshape(-1, 2).T

    def with_softplus(self, which: np.ndarray, bends: Floats) -> "Scalars":
        """A softplus is like exp below its bend, and straight above it."""
        return replace(self, kind=np.where(which, "softplus", self.kind), width=np.where(which, bends, self.width))

    def inside(self, values: Floats) -> Floats:
        """Free numbers for the values, or for somewhere inside the bounds where a value is outside."""
        above = np.abs(values - self.low) + 1e-300
        share = np.clip((values - self.low) / self.width, 1e-3, 1 - 1e-3)
        free = self.free(self.low + np.where(self.kind == "interval", share * self.width, above))
        return np.where(self.kind == "none", values / self.width, np.nan_to_num(free, neginf=-20))
