"""Survival curves and medians of groups of the fitted rows, each with its other predictors as they were observed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from priorline.design.model import Model
from priorline.design.rows import Floats, Ints, Rows
from priorline.posterior.effects.covariates import labelled
from priorline.posterior.effects.record import Effect
from priorline.posterior.fit import Fit
from priorline.posterior.survival.observed import observed_curve, observed_median
from priorline.posterior.survival.times import entries, is_followed, is_survival, stratifying

MOST_TERMS, MOST_LEVELS = 5, 8
MOST_ROWS, DRAWS = 200, 1000  # For each curve.
POINTS = 30  # Of a curve: so many evenly spaced, and so many at quantiles of the times.


@dataclass(frozen=True)
class Group:
    term: str  # Empty for all rows.
    level: str
    places: Ints


def groups_of(model: Model, frame: pd.DataFrame) -> list[Group]:
    """All rows, then the levels of the first few factors, then the thirds of numbers."""
    used, recipe = np.flatnonzero(model.rows.weights), model.recipe
    columns = [frame[name].iloc[used] for name in dict.fromkeys([*recipe.covariates, *stratifying(model)])]
    factors = [column for column in columns if column.name in recipe.categorical or column.nunique() <= 4]
    factors += [c for c in columns if not pd.api.types.is_float_dtype(c) and all(c is not f for f in factors)]
    splits = {column.name: dict(levels(column)) for column in factors if column.nunique() <= MOST_LEVELS}
    splits |= {c.name: dict(thirds(c)) for c in columns if all(c is not factor for factor in factors)}
    return [Group("", "", used)] + [
        Group(str(term), level, used[within])
        for term, masks in list(splits.items())[:MOST_TERMS]
        for level, within in masks.items()
        if within.any()
    ]


def levels(column: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    for label, value in labelled(column.dropna().drop_duplicates().sort_values()).items():
        yield label, (column == value).to_numpy(bool, na_value=False)


def thirds(column: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    cuts = np.unique(np.nanquantile(column, [1 / 3, 2 / 3], method="lower"))
    for low, high in pairwise([-np.inf, *cuts, np.inf]):
        words = [f"over {low:.6g}"] * bool(low > -np.inf) + [f"up to {high:.6g}"] * bool(high < np.inf)
        yield ", ".join(words), ((column > low) & (column <= high)).to_numpy()


def last_time(rows: Rows) -> float:
    return float(np.where(rows.censoring == 2, rows.interval()[1], rows.y).max())


@np.errstate(all="ignore")
def survival_curve(fit: Fit, rows: Rows) -> tuple[Floats, Floats]:
    """Times up to the rows' last, and draws × times of the share of them that outlasts each."""
    first, last = entries(rows).min() * is_followed(rows), last_time(rows)
    times = np.union1d(np.linspace(first, last, POINTS), np.quantile(rows.y, np.linspace(0, 1, POINTS) ** 1.5))
    if is_followed(rows) and entries(rows).any():
        return times, among_those_at_risk(fit, rows, times)
    at = fit.likelihood(sample := spread_sample(fit, rows, rows.weights))
    return times, np.column_stack([at.survival(time) @ sample.weights for time in times]) / sample.weights.sum()


def among_those_at_risk(fit: Fit, rows: Rows, times: Floats) -> Floats:
    """Rows that enter late are survivors, and no cohort. So, as in Kaplan–Meier, those at risk give each hazard."""

    def exposures(own: Rows) -> Iterator[Floats]:
        entry = entries(own)
        return (own.weights * (np.clip(own.y, a, b) - np.clip(entry, a, b)) for a, b in pairwise(times))

    say = sum(exposure / (exposure.sum() or 1) for exposure in exposures(rows))
    at = fit.likelihood(sample := spread_sample(fit, rows, say + 1e-9 * rows.weights / rows.weights.sum()))
    tails = (at.filled(at.log_tail(np.full(len(sample), time), True)) for time in times)
    steps = [
        (after - before) @ exposure / (exposure.sum() or 1)
        for (before, after), exposure in zip(pairwise(tails), exposures(sample), strict=True)
    ]
    return np.exp(np.cumsum(np.column_stack([np.zeros(len(fit)), *steps]), axis=1))


def spread_sample(fit: Fit, rows: Rows, chances: Floats) -> Rows:
    """Of many rows, a few that lie evenly along the linear predictor, weighted to stand for them all."""
    if len(rows) <= MOST_ROWS:
        return rows
    eta = np.concatenate([at.filled(at.eta).mean(axis=0) for at in fit.thinned(10).blocks(rows)])
    order = np.lexsort((eta, rows.given.get("stratum", 0 * eta)))
    marks = (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS * chances.sum()
    places, counts = np.unique(order[np.searchsorted(np.cumsum(chances[order]), marks)], return_counts=True)
    return replace(rows[places], weights=counts * rows.weights[places] / chances[places])


@np.errstate(all="ignore")
def medians(times: Floats, surviving: Floats) -> Floats:
    """Where each curve falls to one half, at a constant hazard between two times. Infinite where it does not."""
    after = np.maximum((surviving <= 0.5).argmax(axis=1), 1)
    high, low = (np.log(surviving[np.arange(len(after)), place] + 1e-300) for place in (after - 1, after))
    crossing = times[after - 1] + np.diff(times)[after - 1] * (high - np.log(0.5)) / (high - low)
    return np.where(surviving[:, -1] <= 0.5, crossing, np.inf)


def median_survival(fit: Fit, frame: pd.DataFrame) -> list[Effect]:
    """Rows of effects.csv. Nothing is extrapolated: past a group's last time, a median is infinite."""
    if not is_survival(fit.model):
        return []
    few, effects = fit.thinned(DRAWS), []
    for group in groups_of(fit.model, frame):
        rows = fit.model.rows[group.places]
        if len(rows) < 2 or last_time(rows) <= entries(rows).min():
            continue
        words = f"{len(rows):,} rows, followed up to {last_time(rows):.6g}"
        if observed := observed_curve(rows):
            seen = observed_median(*observed[1:])
            words += f"; {observed[0]} median {f'{seen:.6g}' if seen < np.inf else 'not reached'}"
        draws = medians(*survival_curve(few, rows))
        effects.append(Effect("median_survival", group.term, draws, fit.model.response.name, words + ".", group.level))
    return effects
