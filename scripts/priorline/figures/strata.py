"""Which predictors are drawn together, and the values at which those off the horizontal axis are held."""

from dataclasses import dataclass, replace

import numpy as np

from priorline.design.rows import Ints
from priorline.errors import UserError, suggest
from priorline.figures.predictors import read_predictor
from priorline.figures.results import Results, evenly
from priorline.figures.ticks import number_labels
from priorline.posterior.effects.covariates import pieces, slope_columns

MOST_PLOTS = 4  # Unless they were asked for.
THIRDS = (1 / 6, 1 / 2, 5 / 6)  # The middle of each third of the rows.
Names = tuple[str, ...]  # The horizontal axis, then perhaps the colours, then perhaps the panels.


@dataclass(frozen=True)
class Stratum:
    label: str
    values: dict[str, object]
    member: np.ndarray  # For each row, whether it belongs.


def strata(results: Results, name: str, most: int) -> tuple[list[Stratum], str]:
    """A factor's levels, or three values of a number, and a note on how they were chosen."""
    if not name:
        return [Stratum("", {}, np.ones(len(results.table), bool))], ""
    column = results.table[name]
    levels = name in results.model.recipe.categorical or name in group_columns(results) or column.nunique() <= 4
    read = read_predictor(column, levels)
    if read.levels:
        first: Ints = np.unique(read.x, return_index=True)[1]
        kept = evenly(len(first), most)
        found = [Stratum(read.levels[k], {name: column.iloc[first[k]]}, read.x == k) for k in kept]
        return found, f"{most} of {len(first):,} levels of {name} are shown." * (len(first) > most)
    values = np.unique(np.nanquantile(read.x, THIRDS, method="nearest"))
    nearest = np.abs(read.x[:, None] - values).argmin(axis=1)
    labels = number_labels(values, 3)
    found = [Stratum(labels[k], {name: value}, nearest == k) for k, value in enumerate(values)]
    return found, f"{name} is held at a low, a middle and a high value, and each row is shown with the nearest."


def group_columns(results: Results) -> list[str]:
    """Those that are a grouping by themselves."""
    recipe = results.model.recipe
    return [g.name for g in recipe.groupings if not g.latent and recipe.grouping_columns.get(g.name) == [g.name]]


def interactions(results: Results) -> list[Results]:
    """One for each plot: the curves that `figures.curves` names, or else the formula's interactions."""
    return [results] if results.curve else [replace(results, curve=c) for c in requested(results) or found(results)]


def requested(results: Results) -> list[Names]:
    known = [*results.model.recipe.covariates, *group_columns(results)]
    elsewhere = results.whole.model.recipe.covariates if results.whole else []
    curves = []
    for text in results.settings.curves:
        names = (text,) if text in known else tuple(name.strip().strip("`") for name in text.split(":"))
        missing = [name for name in names if name not in known]
        if missing and ("curves" in results.settings.inherited or set(missing) <= set(elsewhere)):
            continue
        if missing:
            raise UserError(f'figures.curves: no predictor is called "{missing[0]}". {suggest(missing[0], known)}')
        if names[3:] or len(set(names)) < len(names) or names[0] not in results.model.recipe.covariates:
            raise UserError(
                f'figures.curves: cannot draw "{text}". Name a predictor for the horizontal axis, '
                "and at most two others for the colours and the panels, as in dose:sex:site."
            )
        by_group = len(names) == 2 and names[1] not in results.model.recipe.covariates
        curves.append((names[0], "", names[1]) if by_group else names)
    return curves


def found(results: Results) -> list[Names]:
    """The widest terms of the mean with two or three predictors. That with the most values goes along the axis."""
    recipe, table = results.model.recipe, results.table
    parts = pieces([predictor for predictor in recipe.predictors if predictor.is_mean])
    terms = [set(part.reads) for part in parts if 2 <= len(set(part.reads)) <= 3]

    def order(name: str) -> tuple[bool, int, int]:
        count = table[name].nunique()
        return name in recipe.categorical or count <= 2, -count, recipe.covariates.index(name)

    widest = (tuple(sorted(term, key=order)) for term in terms if not any(term < other for other in terms))
    return list(dict.fromkeys(widest))[:MOST_PLOTS]


def group_slopes(results: Results) -> list[Results]:
    """The first predictor whose slope varies by group, with a panel for each group that it varies within."""
    if results.curve:
        return [results]
    recipe, table = results.model.recipe, results.table
    sloped = slope_columns(recipe, [predictor for predictor in recipe.predictors if predictor.is_mean])
    curves = [
        (name, "", grouping.name)
        for grouping in recipe.groupings
        for name in recipe.covariates
        if name in sloped
        and grouping.name in group_columns(results)
        and any(name in coefficient for coefficient in grouping.coefficients)
        and table.groupby(grouping.name, observed=True)[name].nunique().max() > 1
    ]
    return [replace(results, curve=curve) for curve in curves[:1]]
