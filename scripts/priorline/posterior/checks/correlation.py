"""Tests for residuals that go together: next to each other in some order, or within the levels of a column.

Each sums the products of pairs of residuals, which has mean zero if rows are independent, whatever their spreads.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from priorline.design.rows import Floats, Ints
from priorline.posterior.checks.columns import FEWEST_GROUPS, Column, count_pairs, in_runs, sorts

FEWEST_PAIRS = 15
WEAKEST, LEAST_INFLATION = 0.01, 1.2  # What is worth a warning.
MOST_ORDERS = 8  # Columns of times and counters, in a table that has very many.


@dataclass(frozen=True)
class Pattern:
    correlation: float
    z: float
    inflation: float  # The factor by which the variance of a mean exceeds that of independent rows.
    column: Column | None = None  # None for the order of the file.
    unit: Column | None = None  # Whose levels each have their own series.


def serial(residual: Floats, order: Ints | slice, together: np.ndarray | slice = slice(None)) -> Pattern:
    """The lag-1 correlation, between those neighbours in the order that are `together`."""
    r = residual[order] - residual[order].mean()
    products, variance = (r[1:] * r[:-1])[together], r.var()
    if len(products) < FEWEST_PAIRS or variance < 1e-12:
        return Pattern(0, 0, 1)
    correlation = float(np.clip(products.mean() / variance, -0.99, 0.99))
    z = products.sum() / np.sqrt(max(products @ products, len(products) * variance**2))
    return Pattern(correlation, z, (1 + correlation) / (1 - correlation))


def clustered(residual: Floats, level: Ints) -> Pattern:
    """The intraclass correlation, and the score test for a variance between levels.

    With sₖ = Σ rᵏ in a level, T = Σ (s₁² − s₂) has the variance 2 Σ (s₂² − s₄) and the third cumulant
    8 Σ (s₂³ − 3 s₂ s₄ + 2 s₆). It is skewed where levels are few, so z comes from the gamma with those moments.
    """
    r, level = residual[level >= 0], level[level >= 0]
    r, sizes = r - r.mean(), np.bincount(level)
    pairs, squares = float(sizes @ (sizes - 1)), r * r
    if pairs < 2 * FEWEST_PAIRS or (sizes > 1).sum() < FEWEST_GROUPS or r.var() < 1e-12:
        return Pattern(0, 0, 1)
    s1, s2, s4, s6 = (np.bincount(level, power) for power in (r, squares, squares**2, squares**2 * squares))
    total, variance = (s1**2 - s2).sum(), max(2 * (s2**2 - s4).sum(), 1e-300)
    skewness = max(8 * (s2**3 - 3 * s2 * s4 + 2 * s6).sum() / variance / np.sqrt(variance), 0.01)
    standard, shape = total / np.sqrt(max(variance, 2 * pairs * r.var() ** 2)), 4 / skewness**2
    z = 3 * np.sqrt(shape) * (np.cbrt(1 + standard / np.sqrt(shape)) - 1 + 1 / (9 * shape))  # Wilson and Hilferty
    return Pattern(min(total / pairs / r.var(), 1), z, 1 + total / s2.sum())


def cluster_patterns(residual: Floats, columns: list[Column]) -> list[Pattern]:
    return [
        replace(by_level(residual, column), column=column)
        for column in columns
        if FEWEST_GROUPS <= column.levels < column.sizes.sum()
        and (column.values is None or column.is_time or not (column.values % 1).any())
    ]


def by_level(residual: Floats, column: Column) -> Pattern:
    """A number that only goes with the response is a predictor that was left out, and no grouping.

    So a quarter of the pattern must outlast the removal of its trend, and rows one level apart must be far
    less alike than those of one level.
    """
    whole = clustered(residual, column.rank)
    if whole.z <= 0 or column.values is None:
        return whole
    rest, known = residual - column.trend(residual), column.rank >= 0
    beyond, sums = clustered(rest, column.rank), np.bincount(column.rank[known], rest[known])
    neighbours = sums[1:] @ sums[:-1] / (column.sizes[1:] @ column.sizes[:-1])
    smooth = beyond.correlation * rest.var() < max(2 * neighbours, whole.correlation * residual.var() / 4)
    if smooth and not (column.dated or "id" in column.words):
        return Pattern(0, 0, 1)
    return replace(beyond, z=min(whole.z, beyond.z + 1))  # The trend also takes its share of true differences.


def order_patterns(residual: Floats, outcomes: list[Column], columns: list[Column], groups: list[str]) -> list[Pattern]:
    """In the order of the file, and along each column of times and each counter. The response leads `outcomes`."""
    found = [in_arbitrary_order(residual, np.arange(len(residual)), outcomes, columns)]
    times = [column for column in columns if column.is_time and column.levels > 2]
    counters = [column for column in columns if is_counter(column) and not column.is_time]
    for column in [*times, *counters][:MOST_ORDERS]:
        # Times that are unevenly spaced may be durations, which can follow the response as any measurement can.
        calendar = column.is_time and column.evenly_spaced
        rest = residual if calendar else residual - column.trend(residual)
        if column.levels >= 0.9 * column.sizes.sum():
            order = np.argsort(column.rank, kind="stable")[(column.rank < 0).sum() :]
            pattern = serial(rest, order) if calendar else in_arbitrary_order(rest, order, outcomes, columns)
            found.append(pattern and replace(pattern, column=column))
        for unit in series_units(column, columns, groups):
            known = np.flatnonzero((column.rank >= 0) & (unit.rank >= 0))
            order = known[np.lexsort([column.rank[known], unit.rank[known]])]
            pattern = serial(rest - unit.trend(rest), order, np.diff(unit.rank[order]) == 0)
            found.append(replace(pattern, column=column, unit=unit))
    return [pattern for pattern in found if pattern]


def is_counter(column: Column) -> bool:
    return column.values is not None and column.levels == len(column.rank) and column.evenly_spaced


def in_arbitrary_order(residual: Floats, order: Ints, outcomes: list[Column], columns: list[Column]) -> Pattern | None:
    """Sorting makes independent rows resemble their neighbours.

    So the effect of each column that the rows are sorted by is removed, and an order by the response is not tested.
    """
    keys = [column for column in columns if in_runs(column[order])]
    together = np.ones(len(order) - 1, dtype=bool)
    for key in keys:
        together &= np.diff(key.rank[order]) == 0
    if any(sorts(outcome[order], together) for outcome in outcomes):
        return None
    for column in columns:
        if not is_counter(column) and sorts(column[order], together):
            residual = residual - column.trend(residual)
    # Rows may also come in bands of the response, such as cases before controls, with no column that says so.
    y = outcomes[0].rank[order]
    rise, fall = (np.maximum.accumulate(v)[:-1] < np.minimum.accumulate(v[::-1])[-2::-1] for v in (y, -y))
    band = np.r_[0, np.cumsum(rise | fall)]
    residual = residual[order]
    return serial(residual - (np.bincount(band, residual) / np.bincount(band))[band], slice(None))


def series_units(time: Column, columns: list[Column], groups: list[str]) -> Iterator[Column]:
    """Columns whose levels have each time once: the formula's groupings, and the first that makes a full panel."""
    rows, wanted = len(time.rank), time.is_time
    for unit in sorted(columns, key=lambda column: column.levels) if wanted else ():
        panel = wanted and rows / 2 <= unit.levels * time.levels <= 2 * rows and time.levels < 0.9 * rows
        if unit is not time and (panel or unit.name in groups) and count_pairs(unit.rank, time.rank) >= 0.95 * rows:
            wanted = False
            yield unit


def beyond_doubt(patterns: list[Pattern], alpha: float) -> list[Pattern]:
    """Those that are unlikely among so many tests, and large enough to matter. The least likely comes first."""
    limit = -special.ndtri(alpha / max(len(patterns), 1))
    clear = [p for p in patterns if p.z > limit and p.correlation > WEAKEST and p.inflation > LEAST_INFLATION]
    return sorted(clear, key=lambda pattern: -pattern.z)
