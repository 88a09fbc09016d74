"""Each outcome against each covariate, with the others held at typical values."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from priorline.design.recipe import Recipe
from priorline.design.rows import Rows
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError, listing
from priorline.posterior.effects.covariates import Covariate, describe_covariates, labelled, moderators, with_values
from priorline.posterior.expectation import SHAPING, Outcome, outcomes, predictor_rows
from priorline.posterior.fit import Fit

COLUMNS = ["term", "within", "value", "level", "category", "median", "lower", "upper", "unit", "conditions"]
COLUMNS += ["parameter"]
POINTS = 60
MOST_COVARIATES = 50


def effect_curves(fit: Fit, frame: pd.DataFrame, interval: float) -> pd.DataFrame:
    """curves.csv. A number has a `value` in each row, and a factor a `level`."""
    pieces = [piece for outcome in outcomes(fit) for piece in curves_of(outcome, frame, interval)]
    return (pd.concat(pieces, ignore_index=True) if pieces else pd.DataFrame()).reindex(columns=COLUMNS)


def curves_of(outcome: Outcome, frame: pd.DataFrame, interval: float) -> Iterator[pd.DataFrame]:
    recipe, covariates = outcome.fit.model.recipe, describe_covariates(outcome, frame)
    typical = typical_values(recipe, frame)
    base = with_values(frame.iloc[:1], typical)
    for covariate in list(covariates.values())[:MOST_COVARIATES]:
        for within, held in curve_settings(covariate, covariates).items():
            points, rows = possible_points(recipe, with_values(base, held), covariate, frame[covariate.name])
            if rows is None:
                continue
            piece = points.merge(pd.DataFrame({"category": outcome.categories}), how="cross")
            piece[["median", "lower", "upper"]] = outcome.summary(rows, "zero", interval).reshape(3, -1).T
            fixed = {name: value for name, value in typical.items() if name not in (covariate.name, *held)}
            words = {"unit": outcome.unit, "conditions": conditions(outcome, fixed), "parameter": outcome.parameter}
            yield piece.assign(term=covariate.name, within=within, **words)


def curve_settings(covariate: Covariate, covariates: dict[str, Covariate]) -> dict[str, dict[str, Any]]:
    """A covariate has a curve for each level of the first factor that it interacts with."""
    settings = moderators(covariate, covariates)
    first = next(iter(settings.values()), {}).keys()
    return {within: held for within, held in settings.items() if held.keys() == first} or {"": {}}


def typical_values(recipe: Recipe, frame: pd.DataFrame) -> dict[str, Any]:
    return {name: typical_value(frame[name], name in recipe.categorical) for name in frame}


def typical_value(column: pd.Series, categorical: bool) -> Any:
    """The commonest level or the median: a value that occurs."""
    if categorical or not pd.api.types.is_float_dtype(column):
        return column.mode().iloc[0] if column.count() else column.iloc[0]
    return column.quantile(0.5, interpolation="lower")


def possible_points(
    recipe: Recipe, base: pd.DataFrame, covariate: Covariate, column: pd.Series
) -> tuple[pd.DataFrame, Rows | None]:
    """The points of a curve at which the formula has a value, which log(a - b) may not."""
    if covariate.categorical:
        values, points = list(covariate.values.values()), pd.DataFrame({"level": list(covariate.values)})
    else:  # Quantiles add points where a skewed covariate has its data.
        even = np.linspace(column.min(), column.max(), POINTS)
        values = np.union1d(even, np.nanquantile(column, np.linspace(0, 1, POINTS // 3), method="nearest")).tolist()
        points = pd.DataFrame({"value": values})
    grid = with_values(base.iloc[np.zeros(len(values), int)].reset_index(drop=True), {covariate.name: values})

    def attempt(part: pd.DataFrame) -> Rows | None:
        try:
            return predictor_rows(recipe, from_frame(part), SHAPING) or None
        except UserError:
            return None

    rows = attempt(grid) or attempt(grid[[attempt(grid.iloc[[i]]) is not None for i in grid.index]])
    return points.iloc[rows.number if rows else []], rows


def conditions(outcome: Outcome, fixed: dict[str, Any]) -> str:
    held = [
        f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {next(iter(labelled(pd.Series([value]))))}"
        for name, value in fixed.items()
        if name in outcome.reads
    ]
    parts = [f"Held fixed: {listing(held, MOST_COVARIATES)}."] * bool(held)
    return " ".join(parts + ["For a typical group, whose effects are zero."] * bool(outcome.grouped))
