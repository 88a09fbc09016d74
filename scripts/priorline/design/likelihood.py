"""The distribution that a family gives the response, once its parameters are known."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from priorline.algebra.vectors import Vector, as_slice, assemble, length, log1m_exp, log_difference, take
from priorline.design.baseline import Baseline
from priorline.design.family import Family
from priorline.design.links import LINKS, Link
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.design.truncation import draw_between, moments

Piece = Callable[[Floats, "Likelihood"], Vector]
PER_EXPOSURE = ("mu", "shape")  # Under rate(), a count is a sum over its exposure, so both grow with that.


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
    baseline: Baseline | None = None  # With one, the mean and variance are those of min(y, its horizon).

    def __getitem__(self, name: str) -> Vector:
        value, given = self.parameters[name].value, self.rows.given
        if name == "sigma" and "se_sigma" in given:
            return np.sqrt(np.square(value) + given["se_sigma"] ** 2)
        return value * given["rate"] if name in PER_EXPOSURE and "rate" in given else value

    def log(self, name: str) -> Vector:
        if name == "sigma" and "se_sigma" in self.rows.given:
            return np.log(self[name])
        value, given = self.parameters[name].log, self.rows.given
        return value + np.log(given["rate"]) if name in PER_EXPOSURE and "rate" in given else value

    def log1m(self, name: str) -> Vector:
        return self.parameters[name].log1m

    @property
    def mu(self) -> Vector:
        return self["mu"]

    @property
    def first(self) -> Linked:
        """mu, or the first of several."""
        return self.parameters.get("mu") or next(iter(self.parameters.values()))

    @property
    def eta(self) -> Vector:
        return self.first.eta

    @property
    def link(self) -> Link:
        return self.first.link

    @property
    def support(self) -> Support:
        return self.family.support

    @property
    def greatest(self) -> Floats | float:
        """The most that the family allows."""
        return self.rows.trials if self.support is Support.SUCCESSES else self.support.bounds[1]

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

    def log_tail(self, y: Floats, upper: bool) -> Vector:
        """log P(Y > y) if `upper`, and else log P(Y ≤ y), for any y and before truncation."""
        family, below, above = self.family, self.support.below(y), y >= self.greatest
        first = (y == 0) & ~above & (self.support in (Support.COUNT, Support.SUCCESSES))  # Quicker by the density.
        return self.cases(
            y,
            (below, lambda y, _: np.full(len(y), 0.0 if upper else -np.inf)),
            (above, lambda y, _: np.full(len(y), -np.inf if upper else 0.0)),
            (first, lambda y, at: log1m_exp(family.log_density(y, at)) if upper else family.log_density(y, at)),
            (~(below | above | first), lambda y, at: family.log_tail(y, at, upper)),
        )

    def log_between(self, low: Floats, high: Floats) -> Vector:
        """log P(low < Y ≤ high), before truncation."""

        def inside(ends: Floats, at: Likelihood) -> Vector:
            a, b = ends.T
            if inner := at.family.inner:  # A point mass in both tails would swamp their difference.
                return inner.log_share(at) + replace(at, family=inner.family).log_between(a, b)
            # F(b) − F(a) = F(b) S(a) − F(a) S(b), which keeps its digits in both tails.
            larger, smaller = (at.log_tail(u, False) + at.log_tail(v, True) for u, v in ((b, a), (a, b)))
            return log_difference(larger, smaller)

        left, right = self.support.below(low), high >= self.greatest
        return self.cases(
            np.column_stack([low, high]),
            (left, lambda ends, at: at.log_tail(ends[:, 1], False)),
            (right & ~left, lambda ends, at: at.log_tail(ends[:, 0], True)),
            (~left & ~right, inside),
        )

    def log_seen(self) -> Vector:
        """The log of the probability that truncation leaves."""
        return self.log_between(*self.rows.window(self.support)) if self.rows.truncated else 0.0

    def limits(self) -> tuple[Floats, Floats]:
        """Where a censored row's response may lie, given its truncation too."""
        (low, high), (floor, ceiling) = self.rows.interval(), self.rows.window(self.support)
        return np.maximum(low, floor), np.minimum(high, ceiling)

    def unweighted(self) -> Vector:
        """Each row's log-likelihood. A censored row counts by the probability of where it may lie."""
        observed = self.rows.censoring == 0
        with np.errstate(all="ignore"):
            values = self.cases(
                self.rows.y,
                (observed, self.family.log_density),
                (~observed, lambda _, at: at.log_between(*at.limits())),
            )
            return values - self.log_seen() if self.rows.truncated else values

    def pointwise(self) -> Vector:
        """Each row's term in the log-likelihood, weighted as in brms."""
        values, weights = self.unweighted(), self.rows.weights
        if (weights == 1).all():
            return values
        return values * weights if weights.all() else np.where(weights > 0, values, 0) * weights

    @np.errstate(all="ignore")
    def cdf(self, y: Floats) -> Floats:
        """P(Y ≤ y), for one y in each row."""
        y = np.broadcast_to(y, len(self.rows))
        if not self.rows.truncated:
            return self.filled(np.exp(self.log_tail(y, False)))
        low, high = self.rows.window(self.support)
        share = np.exp(self.log_between(low, np.clip(y, low, high)) - self.log_seen())
        return self.filled(np.where(y > low, share, 0.0))

    @np.errstate(all="ignore")
    def survival(self, time: Floats | float) -> Floats:
        """P(Y > time) before truncation, which tells only who was seen. For one time, or one in each row."""
        return self.filled(np.exp(self.log_tail(np.full(len(self.rows), time, float), True)))

    @np.errstate(all="ignore")
    def probability(self, value: float) -> Floats:
        """Of one value of a discrete response, or of an atom, in each row."""
        low, high = self.rows.window(self.support)
        log_density = self.family.log_density(np.full(len(self.rows), float(value)), self) - self.log_seen()
        return self.filled(np.where((low < value) & (value <= high), np.exp(log_density), 0.0))

    @np.errstate(all="ignore")
    def mean(self) -> Floats:
        """The expected response: successes for a binomial, the mean category number for an ordinal model."""
        return self.filled(self.truncated_moments[0] if self.by_quadrature else self.family.mean(self))

    def centre(self) -> Floats:
        """What the regression describes: the mean, or a quantile."""
        return self.filled(self.mu) if self.family.quantile else self.mean()

    @np.errstate(all="ignore")
    def variance(self) -> Floats:
        return self.filled(self.truncated_moments[1] if self.by_quadrature else self.family.variance(self))

    @property
    def by_quadrature(self) -> bool:
        """Whether the family's own moments would miss a truncation."""
        return self.rows.truncated and not self.baseline

    @cached_property
    def truncated_moments(self) -> tuple[Floats, Floats]:
        return moments(self)

    @np.errstate(all="ignore")
    def simulate(self, rng: np.random.Generator) -> Floats:
        """A new, uncensored response for each draw and row."""
        if self.rows.truncated:
            return draw_between(self, *self.rows.window(self.support), rng)
        return np.asarray(self.family.simulate(self, rng), dtype=float)

    def filled(self, values: Floats) -> Floats:
        return values if np.shape(values) == self.shape else np.array(np.broadcast_to(values, self.shape))


def over_distinct(y: Floats, parameter: Vector, function: Callable[[Floats], Vector]) -> Vector:
    """A costly function of counts and one parameter. If all rows share that, each distinct count is done once."""
    if length(parameter) > 1:
        return function(y)
    distinct, index = np.unique(y, return_inverse=True)
    return function(distinct)[..., index]
