"""The quantities that have priors, and their values by name."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import Struct

from priorline.algebra.vectors import Vector
from priorline.design.family import ANYWHERE
from priorline.plan.schema.prior import Prior

# "auxiliary" belongs to the family, and "term" to a term, as a smooth's sd does. A "simplex" is one share of one.
Role = Literal["intercept", "threshold", "coefficient", "auxiliary", "term", "simplex", "sd", "cor"]


class Parameter(Struct, frozen=True):
    """A quantity that has a prior, which is truncated to the bounds.

    The name is the one in summary.csv, with three exceptions. `Intercept` and `Intercept[k]` are the intercept and the
    thresholds with all predictors at their means, and `cor_GROUP` is one block's whole correlation matrix.
    """

    name: str
    role: Role
    prior: Prior
    key: str | None  # The key under `priors:` that set it; None for a default.
    lower: float | None = None
    upper: float | None = None
    column: int | None = None  # The one in Rows.x that it multiplies.
    starts: tuple[float, ...] = ()  # Where the search starts, then where it looks for other modes.
    response: str = ""  # The key of the one that it belongs to.
    restated: bool = False  # The user set it, but to the default.

    @property
    def chosen(self) -> bool:
        """Whether removing its key would change its prior."""
        return self.key is not None and not self.restated

    @property
    def simplex(self) -> str:
        """What the names of one simplex's shares begin with."""
        return self.name[:-1].rstrip("0123456789")

    @property
    def arguments(self) -> tuple[float, ...]:
        """Its prior's. For one share of a simplex: its own concentration, and the sum of the others."""
        if self.role != "simplex" or self.prior.distribution != "dirichlet":
            return self.prior.arguments
        own = self.prior.arguments[int(self.name[len(self.simplex) : -1]) - 1]
        return own, sum(self.prior.arguments) - own

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper


@dataclass(frozen=True)
class Slot:
    """A parameter that waits for its prior. Its keys run from the narrowest to the widest."""

    name: str
    role: Role
    keys: tuple[str, ...]
    default: Prior
    bounds: tuple[float, float] = ANYWHERE
    column: int | None = None
    starts: tuple[float, ...] = ()
    response: str = ""


@dataclass(frozen=True)
class Named:
    """Numbers along the last axis of any kind of vector. One name gives a vector of length one."""

    vector: Vector
    places: dict[str, int]

    @classmethod
    def of(cls, names: list[str], vector: Vector) -> "Named":
        return cls(vector, {name: place for place, name in enumerate(names)})

    def __getitem__(self, names: str | list[str]) -> Vector:
        return self.vector[..., np.array([self.places[n] for n in ([names] if isinstance(names, str) else names)], int)]
