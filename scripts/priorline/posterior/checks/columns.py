"""The table's columns, as far as they tell which rows belong together. Only their names may reach a finding."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from priorline.design.rows import Floats, Ints
from priorline.design.tables.dataset import Table
from priorline.errors import UserError

TIMES = (
    "t time timestamp timepoint date datetime year yr decade quarter month week day hour minute "
    "period wave visit session occasion trial"
)
DATE = re.compile(r"\s*(\d{4}[-/]\d\d|\d\d?[-/.]\w{1,9}[-/.]\d\d)")
FEWEST_GROUPS = 5  # A column with fewer values is a predictor, and no grouping.
MOST_DEGREE = 5


@dataclass(frozen=True)
class Column:
    name: str
    rank: Ints  # Each row's place among the distinct values; -1 where it has none.
    values: Floats | None = None  # The distinct values, in order. Labels have none.
    dated: bool = False

    def __getitem__(self, rows: Ints) -> "Column":
        return replace(self, rank=self.rank[rows])

    def within(self, rows: Ints) -> "Column":
        """In these rows, and without the values that they lack."""
        present = np.flatnonzero(self[rows].sizes)
        rank = np.where(self.rank[rows] < 0, -1, np.searchsorted(present, self.rank[rows]))
        return replace(self, rank=rank, values=None if self.values is None else self.values[present])

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.rank[self.rank >= 0])

    @property
    def levels(self) -> int:
        return len(self.sizes)

    @cached_property
    def words(self) -> set[str]:
        return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", self.name)}

    @property
    def is_time(self) -> bool:
        return self.dated or not self.words.isdisjoint(TIMES.split())

    @cached_property
    def evenly_spaced(self) -> bool:
        """Mostly, so that months and working days count."""
        if self.values is None or self.levels < 3:
            return True
        steps = np.diff(self.values)
        return bool((np.abs(steps / np.median(steps) - 1) < 0.15).mean() > 0.7)

    def polynomials(self, degree: int) -> Floats:
        """values × (degree + 1), in the values' ranks among the rows, so that no far value decides them."""
        return np.polynomial.legendre.legvander((2 * self.sizes.cumsum() - self.sizes) / self.sizes.sum() - 1, degree)

    def trend(self, residual: Floats) -> Floats:
        """What the column would explain as a predictor: a mean for each of a few values, or a smooth curve.

        Many labels explain nothing in that way, and neither do numbers that are only labels.
        """
        known, few = self.rank >= 0, self.levels < FEWEST_GROUPS
        means = np.bincount(self.rank[known], residual[known]) / self.sizes
        if not few:
            if self.values is None or "id" in self.words:
                return 0 * residual
            curve = self.polynomials(min(self.levels // 3, MOST_DEGREE) - 1)
            basis = np.column_stack([curve, (self.values - self.values[0]) / np.ptp(self.values)])
            root = np.sqrt(self.sizes)
            means = basis @ np.linalg.lstsq(basis * root[:, None], means * root)[0]
        return np.where(known, means[self.rank], 0)


def column_of(name: str, cells: pd.Series | np.ndarray, dated: bool = False) -> Column:
    series = pd.Series(cells)
    numeric = series.dtype.kind in "iuf"
    rank, values = pd.factorize(series.where(np.isfinite(series)) if numeric else series, sort=True)
    return Column(name, rank, np.asarray(values, dtype=float) if numeric else None, dated)


def read_columns(table: Table, numbers: Ints) -> list[Column]:
    """Every column that varies in these rows of the file."""
    columns, rows = [], table.frame.index.get_indexer(numbers)
    for name in table.frame.columns.drop_duplicates(keep=False):
        cells = table.frame[name]
        dated = cells.dtype.kind == "M" or all(DATE.match(str(cell)) for cell in cells.dropna().head(5))
        try:
            cells = table.column(name)
        except UserError:  # A fault in a column that the formula leaves out must not stop the checks.
            cells = cells.astype("str")
            if dated and (moments := pd.to_datetime(cells, errors="coerce", format="ISO8601", utc=True)).count():
                cells = moments.rank(method="dense")
        columns.append(column_of(str(name), cells.iloc[rows], dated))
    return [column for column in columns if column.levels > 1]


def restates(column: Column, y: Floats) -> bool:
    """Whether the column is the response in another form, such as its band, or the score that it was cut from."""
    known = column.rank >= 0
    ranges = pd.Series(y[known]).groupby(column.rank[known]).agg(["min", "max"]).to_numpy()
    orders = [ranges, ranges[::-1]]
    if column.levels <= 4 * FEWEST_GROUPS:  # Among many labels, one response for each is a subject's, repeated.
        orders.append(ranges[np.lexsort(ranges.T)])
    return any((np.diff(order.ravel()) >= 0).all() for order in orders)


def in_runs(column: Column) -> bool:
    """Whether the column changes from row to row about half as often as in shuffled rows, or less."""
    shares = np.bincount(column.rank + 1) / len(column.rank)
    return bool((np.diff(column.rank) != 0).mean() < 0.55 * (1 - shares @ shares))


def sorts(column: Column, together: np.ndarray) -> bool:
    """Whether the rows are sorted by the column, within runs whose neighbours are marked as `together`."""
    rank = column.rank
    steps = np.diff(rank)[together & (rank[1:] >= 0) & (rank[:-1] >= 0)]
    moves = np.count_nonzero(steps)
    if max((steps > 0).sum(), (steps < 0).sum()) >= 0.9 * moves:
        return True
    # Or each value has one stretch in each run, as when labels were sorted by the alphabet.
    run = np.r_[0, np.cumsum(~together)]
    stretches = 1 + np.count_nonzero(np.diff(rank) | np.diff(run))
    return bool(stretches <= len(rank) / 2 and stretches == count_pairs(run, rank))


def count_pairs(first: Ints, second: Ints) -> int:
    return len(pd.unique(first * (second.max() + 2) + second))
