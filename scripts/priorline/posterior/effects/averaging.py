"""Averages over the fitted rows, after a change to their covariates."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from priorline.design.parts import is_linear
from priorline.design.rows import Floats
from priorline.posterior.effects.changes import Changed, Changer, Sum
from priorline.posterior.effects.sampling import RowSums
from priorline.posterior.expectation import Outcome, Scope

DRAW_CELLS = 100_000_000  # draws × rows, over all the changed tables of one analysis. Past this, rows are sampled.
QUADRATURE_COST = 12  # For each predictor that is integrated numerically.
TRUNCATION_COST = 100
FIRST_SAMPLE = 400
# As a share of the posterior sd. It widens an interval by 0.5%, a third of the Monte Carlo error of 4,000 draws.
NOISE = 0.1
CANCELLED = 1e-6  # A sum this much smaller than its terms is the rounding and truncation of a central difference.
ROUNDING = 1e-12  # Likewise, for the difference between two averages.

Pairs = list[tuple[int, int]]


@dataclass(frozen=True)
class Average:
    outcome: Floats  # draws × categories
    link: Floats  # draws × Outcome.steps: its own population-level linear predictors, without the offset.
    sampled: bool

    def __sub__(self, other: "Average") -> "Average":
        pairs = (self.outcome, other.outcome), (self.link, other.link)
        outcome, link = (significant(a - b, np.abs(a) + np.abs(b), ROUNDING) for a, b in pairs)
        return Average(outcome, link, self.sampled)


@dataclass(frozen=True)
class Averager:
    outcome: Outcome
    changer: Changer
    sums: RowSums
    exact: bool  # Whether every draw meets every row. Sampling them needs linear predictors.

    def links(self, x: Floats) -> Floats:
        """Average.link, for one value of each column."""
        coefficients = self.outcome.fit.coefficients
        sums = (sum(coefficients[:, p.places] @ x[p.places] for p in own) for own in self.outcome.steps.values())
        return np.column_stack(list(sums))

    def extent(self, sampled: bool = False) -> str:
        """The rows behind an average, in words."""
        words = f"the {len(self.sums.shares):,} fitted rows"
        if np.ptp(self.sums.shares):
            terms = [term for term in self.outcome.fit.model.response.terms if term in ("weights", "trials")]
            words += f", counted by their {' and '.join(terms)}"
        return words + f" (partly by sampling, whose measured noise is under {NOISE:.0%} of the posterior sd)" * sampled

    def levels(self, tables: list[Changed], pairs: Pairs, scope: Scope) -> list[Average]:
        """The average of each table, as precise as the differences between `pairs` of them need."""
        totals, sampled = self.totals([[(table, 1.0)] for table in tables], pairs, scope)
        links = [self.links(table.column_sums(self.sums.shares)) for table in tables]
        return [Average(total, link, sampled) for total, link in zip(totals, links, strict=True)]

    def slope(self, terms: Sum, scope: Scope) -> tuple[Average, bool]:
        """The average of a central difference, and whether that of the linear predictor is the same in every row."""
        (above, scale), (below, _) = terms
        shares, centre = self.sums.shares, self.sums.centre
        x = (above.values - below.values)[above.index] * np.reshape(scale, (-1, 1))
        change = np.zeros(above.rows.x.shape[1])
        change[above.columns] = significant(shares @ x, shares @ np.abs(x))
        link = self.links(change)
        own = np.isin(above.columns, np.r_[*(p.places for p in self.outcome.own)])
        uniform = bool((np.ptp(x, axis=0) <= 1e-4 * np.abs(x[0]))[own].all())
        if self.outcome.linear:
            main = self.outcome.predictors[0]
            offset = (main.offset(above.rows) - main.offset(below.rows)) * scale
            total = link + significant(shares @ offset, shares @ np.abs(offset))
            return Average(total, link, False), uniform
        (total,), sampled = self.totals([terms], [], scope)
        if not link.any():
            sides = ((side.linear_predictors(centre, scope), side.rows) for side in (above, below))
            high, low = (self.outcome.around(centre, etas, rows, scope)[0] for etas, rows in sides)
            total = significant(total, (shares * scale) @ np.abs(high - low))
        return Average(total, link, sampled), uniform

    def totals(self, sums: list[Sum], pairs: Pairs, scope: Scope) -> tuple[list[Floats], bool]:
        """Each sum's draws, and whether rows were sampled. The sample grows, to all rows, until it is precise."""
        shares, size = self.sums.shares, FIRST_SAMPLE
        if self.outcome.linear:
            fit, main = self.outcome.fit, self.outcome.predictors[0]
            totals = [sum(rows.predictor_sum(fit, main, shares * f, scope) for rows, f in terms) for terms in sums]
            return [np.reshape(total, (-1, 1)) for total in totals], False
        linear_parts: list[Floats] = []
        while not self.exact and 3 * size < len(shares):
            with np.errstate(all="ignore"):
                linear_parts = linear_parts or [self.sums.linear_part(terms, scope) for terms in sums]
                twins = [part + self.sums.remainder(t, scope, size) for part, t in zip(linear_parts, sums, strict=True)]
                worst = max(map(noise, [*twins, *(twins[b] - twins[a] for a, b in pairs)]), default=0)
            means = [twin.mean(axis=0) for twin in twins]
            if worst <= NOISE and all(len(t) > 1 or self.possible(m) for t, m in zip(sums, means, strict=True)):
                return means, True
            size *= 2 ** int(np.clip(np.ceil(np.log2(1.2 * (max(worst, NOISE) / NOISE) ** 2)), 1, 4))
        return [self.sums.exact(terms, scope) for terms in sums], False

    def possible(self, average: Floats) -> bool:
        """Noise must not take a positive mean below 0, or a probability above 1."""
        signed = self.outcome.fit.model.rows.y.min() < 0 and not self.outcome.of
        return bool((signed or average.min() >= 0) and (average.max() <= 1 or not self.outcome.bounded))


def noise(twins: Floats) -> float:
    """For two estimates, 2 × draws × categories: the sd of their mean's error, as a share of the posterior's."""
    error = np.sqrt(np.mean((twins[0] - twins[1]) ** 2, axis=0)) / 2
    low, high = np.quantile(twins.mean(axis=0), [0.16, 0.84], axis=0)
    return float(np.where(error == 0, 0, np.nan_to_num(2 * error / (high - low), nan=1, posinf=1)).max())


def significant(total: Floats, size: Floats, share: float = CANCELLED) -> Floats:
    """Zero in place of each column of a sum that, in every draw, is no more than `share` of its terms' size."""
    return np.where((np.abs(np.atleast_2d(total)) <= share * size).all(axis=0), 0.0, total)


def make_averager(outcome: Outcome, frame: pd.DataFrame, tables: int, integrated: int) -> Averager:
    """For about `tables` changed tables, of which `integrated` are averaged over the distribution of groups."""
    fit, rows = outcome.fit, outcome.fit.model.rows
    if not (used := rows.weights * rows.trials > 0).all():
        rows, frame = rows[used], frame[used]
    weights = rows.weights * rows.trials
    changer = Changer(fit.model.recipe, frame, replace(rows, trials=np.ones(len(rows)), earlier=()))
    cost = len(outcome.categories) * (tables + integrated * (QUADRATURE_COST ** len(outcome.integrated) - 1))
    cost *= QUADRATURE_COST if fit.model.response.baseline else TRUNCATION_COST if rows.truncated else 1
    cells = len(fit) * len(rows) * (cost + tables * rows.x.shape[1] / 100)
    sums = RowSums(outcome, changer.at({}), weights / weights.sum())
    return Averager(outcome, changer, sums, exact=cells <= DRAW_CELLS or not is_linear(fit.model.recipe))
