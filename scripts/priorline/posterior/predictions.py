"""Predictions for new rows: the expected response, and a new observation."""

import numpy as np
import pandas as pd

from priorline.design.matrix import KNOWN
from priorline.design.model import Model
from priorline.design.recipe import Recipe
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.design.tables.dataset import Table
from priorline.errors import UserError
from priorline.posterior.expectation import Outcome, predictor_rows, quantiles, with_levels
from priorline.posterior.fit import Fit

EXPECTED = ["expected", "expected_lower", "expected_upper"]
PREDICTED = ["predicted", "predicted_lower", "predicted_upper"]
# The response terms whose columns new data may lack, and what follows.
OPTIONAL = {"trials": "this is for one trial"} | dict.fromkeys(["se", "se_sigma"], "a new observation has no interval")
NEW, POPULATION = "new", "population average"


def predict(fit: Fit, fitted: pd.DataFrame, table: Table, interval: float) -> pd.DataFrame:
    """predictions.csv. Every row of `table` is in it, and none depends on which others are."""
    tables = {view.model.response.name: predict_response(view, fitted, table, interval) for view in fit.views()}
    if len(tables) == 1:
        return tables[fit.model.response.name]
    named = [own.rename(columns={"response": "response (data)"}).assign(response=name) for name, own in tables.items()]
    joined = pd.concat(named).sort_values("row", kind="stable", ignore_index=True)
    last = [
        name for name in ("response", "groups", "category", *EXPECTED, *PREDICTED, "unit", "note") if name in joined
    ]
    return joined[[*joined.columns.drop(last), *last]]


def predict_response(fit: Fit, fitted: pd.DataFrame, table: Table, interval: float) -> pd.DataFrame:
    model, recipe, outcome = fit.model, fit.model.recipe, Outcome(fit)
    several = len(outcome.categories) > 1
    table = table.read_as(recipe.column_types)
    absent = {
        kind: missing
        for kind in OPTIONAL
        if (missing := [name for name in recipe.response.term_columns.get(kind, []) if name not in table.names])
    }
    rows = predictor_rows(recipe, table, tuple(kind for kind in KNOWN if kind not in absent))
    if not len(rows):
        raise UserError(f"no row has all that the formula needs: {', '.join(needed_columns(recipe, table))}.")
    if recipe.curved and not len(rows := rows[has_value(fit, rows)]):
        raise UserError("the non-linear formula has no value in any of these rows. Check their signs and units.")
    results = pd.concat(by_groups(outcome, rows, interval), ignore_index=True)
    if absent.keys() & {"se", "se_sigma"}:
        results[PREDICTED] = np.nan
    elif labels := recipe.response.levels:
        results[PREDICTED] = np.array(labels)[results[PREDICTED].to_numpy(int) - several]  # Categories count from 1.
    results["unit"] = recipe.response.name if model.family.support is Support.SUCCESSES else outcome.unit
    results = results.drop(columns=["groups"] * (not recipe.groupings) + ["category"] * (not several))
    given = echo(table, recipe, {*results, "note"})
    notes = row_notes(model, fitted, table, rows, absent)
    merged = given.merge(results.sort_values("row", kind="stable"), on="row", how="left")
    return merged.assign(note=notes.loc[merged.row].to_numpy())


def has_value(fit: Fit, rows: Rows) -> np.ndarray:
    """In every draw. A non-linear formula has none for a negative dose under a power, say."""
    sums = (
        sum(p.eta for p in block.parameters.values() if p.per_row) + np.zeros(block.shape) for block in fit.blocks(rows)
    )
    return np.concatenate([~np.isnan(etas).any(axis=0) for etas in sums])


def by_groups(outcome: Outcome, rows: Rows, interval: float) -> list[pd.DataFrame]:
    """In each row's own groups, if the fit knows any of them; in new groups; and averaged over all groups."""
    model, groupings = outcome.fit.model, outcome.fit.model.recipe.groupings
    rows, apart = (model.recipe.following(rows, model.rows, anew) for anew in (False, True))
    if not groupings:
        own = outcome.summary(rows, "known", interval), observations(outcome.fit, rows, interval)
        return [tabulate(outcome, rows, "", *own)]
    # Rows are summarised one by one, so all new levels can share their draws, whatever their numbers.
    levels, fresh, seen = [], [], np.zeros((len(groupings), len(rows)), bool)
    for g, (grouping, group) in enumerate(zip(groupings, rows.groups, strict=True)):
        level, size = np.array([member.level for member in group.members]), len(grouping.levels)
        informed = level != size if grouping.structure else level < size
        fresh.append(size + np.arange(len(level))[:, None] * (not grouping.structure) + 0 * level)
        levels.append(np.where(informed, level, fresh[-1]))
        seen[g] = informed.any(axis=0)
    known = with_levels(rows, levels)[np.flatnonzero(seen.any(axis=0))]
    labels = [
        "known"
        if row.all()
        else ", ".join(f"{'known' if s else NEW} {g.name}" for g, s in zip(groupings, row, strict=True))
        for row in seen.T[seen.any(axis=0)]
    ]
    new = with_levels(apart, fresh)
    elsewhere = observations(outcome.fit, new, interval)
    tables = [
        tabulate(outcome, new, NEW, outcome.summary(new, "known", interval), elsewhere),
        tabulate(outcome, new, POPULATION, outcome.summary(new, "population", interval), elsewhere),
    ]
    if len(known):
        own = outcome.summary(known, "known", interval), observations(outcome.fit, known, interval)
        tables.insert(0, tabulate(outcome, known, labels, *own))
    return tables


def observations(fit: Fit, rows: Rows, interval: float) -> Floats:
    """3 × rows. Every row meets the same random numbers, so equal rows get equal intervals."""
    blocks = []
    for likelihood in fit.blocks(rows):
        singles = (likelihood.select(slice(i, i + 1)) for i in range(len(likelihood.rows)))
        drawn = np.array([single.simulate(np.random.default_rng(fit.seed))[:, 0] for single in singles])
        blocks.append(quantiles(drawn.T, interval, whole=likelihood.family.discrete))
    return np.concatenate(blocks, axis=1)


def tabulate(outcome: Outcome, rows: Rows, groups: str | list[str], mean: Floats, observation: Floats) -> pd.DataFrame:
    table = pd.DataFrame({"row": rows.number, "groups": groups} | dict(zip(PREDICTED, observation, strict=True)))
    table = table.merge(pd.DataFrame({"category": outcome.categories}), how="cross")
    table[EXPECTED] = mean.reshape(3, -1).T
    return table[["row", "groups", "category", *EXPECTED, *PREDICTED]]


def needed_columns(recipe: Recipe, table: Table) -> list[str]:
    terms = [name for kind in KNOWN for name in recipe.response.term_columns.get(kind, [])]
    return [name for name in dict.fromkeys([*recipe.covariates, *recipe.offset_columns, *terms]) if name in table.names]


def echo(table: Table, recipe: Recipe, taken: set[str]) -> pd.DataFrame:
    """The new data's own columns, so that a row can be recognised. One with the name of a result gives way."""
    given = table.frame.loc[:, ~table.frame.columns.duplicated()].copy()
    for name in needed_columns(recipe, table):
        if table.column(name).attrs.get("unit") not in ("days", "seconds"):  # A date stays legible.
            given[name] = table.column(name)
    given.columns = [f"{name} (data)" if name in taken else name for name in given.columns]
    return given.rename_axis("row").reset_index()


def row_notes(model: Model, fitted: pd.DataFrame, table: Table, rows: Rows, absent: dict[str, list[str]]) -> pd.Series:
    recipe, index = model.recipe, table.frame.index
    notes, dropped = pd.Series("", index), ~index.isin(rows.number)
    notes[dropped] = "No prediction. "
    for name in needed_columns(recipe, table):
        column = table.column(name)
        notes[dropped & column.isna()] += f"{name} is missing. "
        if name in recipe.covariates and name not in recipe.categorical and column.dtype == "float64":
            low, high = fitted[name].min(), fitted[name].max()
            notes[(column < low) | (column > high)] += f"{name} is outside the fitted range, {low:g} to {high:g}. "
    for term in recipe.terms:
        notes[~dropped] += term.notes(rows)
    for grouping, group in zip(recipe.groupings, rows.groups, strict=True):
        if grouping.structure and not grouping.latent:
            note = f"Its {grouping.name} was not fitted, and is predicted from related ones. "
            notes[~dropped] += np.where(group.level > len(grouping.levels), note, "")
    for kind, names in absent.items():
        notes[~dropped] += f"Without {' and '.join(names)}, {OPTIONAL[kind]}. "
    return notes.str.rstrip()
