"""The numbers that a formula makes of a table."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from priorline.design.dependence.autoregression import Process
from priorline.design.dependence.relatedness import Known, Tree
from priorline.design.dependence.structure import Structure
from priorline.design.support import Support

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
if TYPE_CHECKING:
    AnyStructure = Structure
else:
    AnyStructure = Known | Tree | Process  # So that msgspec can tell them apart.


class Grouping(Struct, frozen=True):
    """All the group-level terms that share one grouping factor."""

    name: str  # As in parameter names: "Subject", "batch:cask".
    levels: list[str]
    coefficients: list[str]  # "Intercept", "Days", "sigma_Intercept"
    blocks: list[list[int]]  # Coefficients in one block are correlated; each is in exactly one block.
    prefixes: list[str]  # Of the predictor that each coefficient adds to. Those of one predictor lie together.
    ids: list[str] = []  # For each block, the p of (1 | p | g), if it has one.
    structure: AnyStructure | None = None  # How its levels correlate. Else they are independent.
    by: list[str] = []  # The strata of gr(by =). Each coefficient has a copy for each, and the copies lie together.
    strata: dict[str, int] = {}  # Each level's.

    @property
    def latent(self) -> bool:
        """Whether it is an autoregression's, and no term of the formula."""
        return isinstance(self.structure, Process)

    @property
    def sds(self) -> list[str]:
        """The name of each coefficient's."""
        return [f"sd{self.name}" if self.latent else f"sd_{self.name}__{own}" for own in self.coefficients]

    def reported(self, prefix: str) -> dict[str, list[int]]:
        """The names of a level's effects on one predictor, each with the places of its copies."""
        places, count = self.places(prefix), len(self.by) or 1
        names = [self.column(place).removesuffix(f":{self.by[0]}" if self.by else "") for place in places[::count]]
        return {name: places[k * count : (k + 1) * count] for k, name in enumerate(names)}

    @property
    def matrix(self) -> str:
        """The name of its correlations. Those of several responses' residuals are a grouping without a name."""
        return f"cor_{self.name}" if self.name else "rescor"

    def places(self, prefix: str) -> list[int]:
        return [place for place, own in enumerate(self.prefixes) if own == prefix]

    def column(self, place: int) -> str:
        """A coefficient's name without its predictor's prefix."""
        return self.coefficients[place][len(self.prefixes[place]) + bool(self.prefixes[place]) :]


@dataclass(frozen=True)
class Membership:
    """Each row's place in one grouping."""

    level: Ints  # Index into Grouping.levels. Levels that the fit has not seen are numbered on from the last.
    z: Floats  # rows × coefficients
    others: tuple["Membership", ...] = ()  # Under mm(), each row's further levels. The weights are part of z.

    @property
    def members(self) -> list["Membership"]:
        return [replace(self, others=()), *self.others]

    def changed(self, change: Callable[["Membership"], "Membership"]) -> "Membership":
        first, *others = map(change, self.members)
        return replace(first, others=tuple(others))


@dataclass(frozen=True)
class Rows:
    """Arrays with one entry for each row. Parts that the formula lacks hold their neutral value."""

    number: Ints  # The row's number in the user's file.
    x: Floats  # rows × the columns of every term of every predictor
    offset: Floats  # Of the mean.
    y: Floats  # Ordinal categories count from 1. NaN where new data have no response.
    trials: Floats  # 1 without trials()
    weights: Floats  # 1 without weights()
    se: Floats  # 1 without se()
    censoring: Ints  # -1 left, 0 observed, 1 right, 2 in the interval up to given["y2"]
    groups: tuple[Membership, ...] = ()
    given: dict[str, np.ndarray] = field(default_factory=dict)  # What only some models have, such as "offset sigma".
    earlier: tuple["Rows", ...] = ()  # In a time series: a copy of each row's predecessor, of the one before, …

    def __len__(self) -> int:
        return len(self.number)

    def lagged(self, lag: int) -> "Rows":
        return self.earlier[lag - 1] if lag else self

    def interval(self) -> tuple[Floats, Floats]:
        """A censored row's response is above the first and at most the second. An observed row has y for both."""
        upper = np.select([self.censoring == 1, self.censoring == 2], [np.inf, self.given.get("y2", np.nan)], self.y)
        return np.where(self.censoring == -1, -np.inf, self.y), upper

    @property
    def truncated(self) -> bool:
        return "lb" in self.given or "ub" in self.given

    def window(self, support: Support) -> tuple[Floats, Floats]:
        """Likewise for truncation, whose bounds are themselves possible. One that excludes nothing is infinite."""
        low, high = self.given.get("lb", np.full(len(self), -np.inf)), self.given.get("ub", np.full(len(self), np.inf))
        below, above = (np.ceil(low) - 1, np.floor(high)) if support.discrete else (low, high)
        return np.where(low <= support.bounds[0], -np.inf, below), np.where(high >= support.bounds[1], np.inf, above)

    def of(self, key: str) -> "Rows":
        """With one response's own arrays in their places. A joint model keeps those in `given`, as "KEY: y"."""
        if f"{key}: y" not in self.given:
            return self
        own = {name.removeprefix(f"{key}: "): a for name, a in self.given.items() if name.startswith(f"{key}: ")}
        return replace(self, **{name: own.pop(name) for name in OWN}, given=own)  # type: ignore[arg-type]

    def observed(self, key: str) -> "Rows":
        """Likewise, with a weight of zero where that response is missing."""
        own = self.of(key)
        return replace(own, weights=own.weights * ~own.given["missing"]) if "missing" in own.given else own

    def arrays(self) -> dict[str, np.ndarray]:
        """All that it holds, by name."""
        plain = {name: getattr(self, name) for name in PLAIN}
        groups = {
            f"{part}_{g}{'+' * m}": getattr(member, part)
            for g, group in enumerate(self.groups)
            for m, member in enumerate(group.members)
            for part in ("level", "z")
        }
        lags = {f"{k}|{name}": array for k, rows in enumerate(self.earlier) for name, array in rows.arrays().items()}
        return plain | groups | self.given | lags

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Rows":
        rest, groups = dict(arrays), list[Membership]()
        while f"level_{len(groups)}" in rest:
            members, tag = list[Membership](), str(len(groups))
            while f"level_{tag}" in rest:
                members.append(Membership(rest.pop(f"level_{tag}"), rest.pop(f"z_{tag}")))
                tag += "+"
            groups.append(replace(members[0], others=tuple(members[1:])) if members[1:] else members[0])
        earlier = list[Rows]()
        while (lag := f"{len(earlier)}|") + "number" in rest:
            earlier.append(cls.from_arrays({n[len(lag) :]: rest.pop(n) for n in list(rest) if n.startswith(lag)}))
        return cls(**{name: rest.pop(name) for name in PLAIN}, groups=tuple(groups), given=rest, earlier=tuple(earlier))

    def __getitem__(self, which: slice | np.ndarray) -> "Rows":
        return Rows.from_arrays({name: array[which] for name, array in self.arrays().items()})


PLAIN = [part.name for part in fields(Rows) if part.name not in ("groups", "given", "earlier")]
OWN = [name for name in PLAIN if name not in ("number", "x")]  # What each response has for itself.
