"""The times of some series, as whole steps from each one's start."""

import numpy as np
import pandas as pd
from msgspec import Struct

from priorline.design.dependence.autoregression import FURTHEST
from priorline.design.language.values import DAY, Value
from priorline.design.rows import Floats, Ints
from priorline.errors import UserError, listing

SLACK = 0.15  # Of a step. Months that are written as rounded fractions of a year are that uneven.
SPARSEST = 50  # Times count as irregular if the usual distance between them is so many steps.


class Clock(Struct, frozen=True, kw_only=True):
    series: list[str]  # One empty label, without `gr`.
    starts: list[float]
    lengths: list[int]  # In steps, with the gaps.
    step: float
    monthly: bool = False  # Dates count as months.
    labels: list[str] = []  # Of a time that is an ordered factor.

    def series_of(self, group: Value | None, size: int) -> Ints:
        """−1 for one that is new, or not given."""
        if group is None:
            return np.zeros(size, np.int64)
        places = group.with_levels(self.series).data
        return np.where(places < len(self.series), places, -1).astype(np.int64)

    def steps_of(self, time: Value, series: Ints) -> Floats:
        """From each series' start, and not yet rounded. NaN where it is not known."""
        numbers = as_numbers(time, self.labels, self.monthly)
        return np.where(series < 0, np.nan, (numbers - np.array(self.starts)[series]) / self.step)


def as_numbers(time: Value, labels: list[str], monthly: bool) -> Floats:
    if labels:
        places = time.with_levels(labels).data
        return np.where(places < len(labels), places, np.nan)
    if not monthly or np.isnan(time.data).all():
        return time.data
    dates = as_dates(time)
    return np.asarray(12 * dates.year + dates.month, float)


def as_dates(time: Value) -> pd.DatetimeIndex:
    return pd.to_datetime(time.data * (DAY if time.unit == "days" else 1), unit="s", errors="coerce")


def learn_clock(time: Value, group: Value | None, call: str) -> Clock:
    if time.kind == "matrix" or (time.labelled and not time.ordered):
        raise UserError(f"in {call}: the time must be numbers, dates or an ordered factor, and not {time.kind} labels.")
    if group is not None and group.kind == "matrix":
        raise UserError(f"in {call}: `gr` must be one column.")
    labels, monthly = list(time.labels) * time.labelled, False
    if time.dated:
        dates = as_dates(time)
        monthly = bool(dates.is_normalized and (dates.day.nunique() == 1 or dates.is_month_end.all()))
    names = [""] if group is None else group.factor().present()
    series = np.zeros(len(time.data), int) if group is None else group.with_levels(names).data.astype(int)
    numbers = as_numbers(time, labels, monthly)
    order = np.lexsort([numbers, series])
    apart = np.diff(numbers[order])[np.diff(series[order]) == 0]
    if not len(apart := apart[apart > 0]):
        raise UserError(f"in {call}: no series has two different times, so nothing shows how they correlate.")
    step = common_step(apart)
    starts = pd.Series(numbers).groupby(series).min().to_numpy()
    steps = (numbers - starts[series]) / step
    if (np.abs(steps - steps.round()) > SLACK).any() or np.median(apart) > SPARSEST * step:
        raise UserError(
            f"in {call}: the times are not whole steps apart (distances of {listing(np.unique(apart.round(6)), 4)}). "
            "Round them to a common step, or use gp() for irregular times."
        )
    if apart.max() > FURTHEST * step:
        raise UserError(
            f"in {call}: a gap is longer than the limit of {FURTHEST:,} steps. Start a new series with `gr`."
        )
    lengths = 1 + pd.Series(steps.round()).groupby(series).max().astype(int)
    return Clock(
        series=names, starts=starts.tolist(), lengths=lengths.tolist(), step=step, monthly=monthly, labels=labels
    )


def common_step(apart: Floats) -> float:
    """For whole numbers their greatest common divisor, and else the least distance, averaged over its rounding."""
    if not (apart % 1).any() and apart.max() < 2**53:
        return float(np.gcd.reduce(apart.astype(np.int64)))
    rough = apart[apart < (1 + 2 * SLACK) * apart.min()].mean()
    return float(apart.sum() / (apart / rough).round().sum())
