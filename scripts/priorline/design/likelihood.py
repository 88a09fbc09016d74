"""The distribution that a family gives the response, once its parameters are known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from priorline.algebra.vectors import Vector, as_slice, assemble, length, take
from priorline.design.family import Family
from priorline.design.links import LINKS, Link
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support

Piece = Callable[[Floats, "Likelihood"], Vector]


@dataclass(frozen=True)
class Linked:
    """A parameter of the family, by its linear predictor. Each other form is computed when it is first asked for."""

    eta: Vector  # One value for each row, or one for all. Draws may come before that axis.
    link: Link = LINKS["identity"]
    per_row: bool = True  # False where that axis is something else, such as an ordinal model's thresholds.

    @cached_property
    def value(self) -> Vector:
        return self.link.inverse(self.eta)

    @cached_property
    def log(self) -> Vector:
        return self.link.log_inverse(self.eta)

    @cached_property
    def log1m(self) -> Vector:
        return self.link.log_complement(self.eta)


@dataclass(frozen=True)
class Likelihood:
    """The response's distribution in some rows."""

    family: Family
    parameters: Mapping[str, Linked]
    rows: Rows

    def __getitem__(self, name: str) -> Vector:
        return self.parameters[name].value

    def log(self, name: str) -> Vector:
        return self.parameters[name].log

    def log1m(self, name: str) -> Vector:
        return self.parameters[name].log1m

    @property
    def mu(self) -> Vector:
        return self["mu"]

    @property
    def eta(self) -> Vector:
        return self.parameters["mu"].eta

    @property
    def link(self) -> Link:
        return self.parameters["mu"].link

    @property
    def support(self) -> Support:
        return self.family.support

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """draws × rows, or rows alone."""
        return (*np.broadcast_shapes(*(np.shape(p.eta)[:-1] for p in self.parameters.values())), len(self.rows))

    def changed(self, change: Callable[[str, Linked], Vector]) -> "Likelihood":
        """With other linear predictors: for fewer draws, say, or shifted by a group's effect."""
        return replace(self, parameters={name: replace(p, eta=change(name, p)) for name, p in self.parameters.items()})

    def select(self, which: np.ndarray | slice) -> "Likelihood":
        chosen = self.changed(lambda _, p: take(p.eta, which) if p.per_row else p.eta)
        return replace(chosen, rows=self.rows[which])

    def cases(self, y: Floats, *pieces: tuple[np.ndarray, Piece]) -> Vector:
        """Each piece on its own rows alone, where it is finite. Every row is in one piece's mask."""
        parts = []
        for mask, piece in pieces:
            if mask.all():
                return piece(y, self)
            if len(places := np.flatnonzero(mask)):
                parts.append((places, piece(y[as_slice(places)], self.select(as_slice(places)))))
        return assemble(len(y), parts)

    def unweighted(self) -> Vector:
        """Each row's log-likelihood. A censored row counts by the probability beyond its limit."""
        family, side = self.family, self.rows.censoring
        with np.errstate(all="ignore"):
            return self.cases(
                self.rows.y,
                (side == 0, family.log_density),
                (side == 1, lambda y, at: family.log_tail(y, at, True)),
                (side == -1, lambda y, at: family.log_tail(y, at, False)),
            )

    def pointwise(self) -> Vector:
        """Each row's term in the log-likelihood, weighted as in brms."""
        values, weights = self.unweighted(), self.rows.weights
        if (weights == 1).all():
            return values
        return values * weights if weights.all() else np.where(weights > 0, values, 0) * weights

    def cdf(self, y: Floats) -> Floats:
        """P(Y ≤ y), for one y in each row. A discrete y may lie below the least value."""
        below = (y < int(self.support is Support.ORDINAL)) & self.family.discrete
        with np.errstate(all="ignore"):
            return self.filled(np.exp(self.family.log_tail(y + below, self, False)) * ~below)

    def probability(self, value: float) -> Floats:
        """Of one value of a discrete response, in each row."""
        with np.errstate(all="ignore"):
            return self.filled(np.exp(self.family.log_density(np.full(len(self.rows), float(value)), self)))

    def mean(self) -> Floats:
        """The expected response: successes for a binomial, the mean category number for an ordinal model."""
        with np.errstate(all="ignore"):
            return self.filled(self.family.mean(self))

    def variance(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.filled(self.family.variance(self))

    def simulate(self, rng: np.random.Generator) -> Floats:
        """A new, uncensored response for each draw and row."""
        with np.errstate(all="ignore"):
            return np.asarray(self.family.simulate(self, rng), dtype=float)

    def filled(self, values: Floats) -> Floats:
        return values if np.shape(values) == self.shape else np.array(np.broadcast_to(values, self.shape))


def over_distinct(y: Floats, parameter: Vector, function: Callable[[Floats], Vector]) -> Vector:
    """A costly function of counts and one parameter. If all rows share that, each distinct count is done once."""
    if length(parameter) > 1:
        return function(y)
    distinct, index = np.unique(y, return_inverse=True)
    return function(distinct)[..., index]
