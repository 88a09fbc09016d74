"""Predictions and answers as labelled draws."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr

from priorline.design.matrix import KNOWN
from priorline.design.tables.dataset import Table, from_frame
from priorline.errors import UserError, listing, suggest
from priorline.posterior.effects.averages import Averages, within
from priorline.posterior.effects.questions import read_expression, reply
from priorline.posterior.expectation import Outcome, predictor_rows
from priorline.posterior.fit import Fit
from priorline.posterior.predictions import OPTIONAL
from priorline.store.draws import Draws

GROUPS = ("fitted", "population", "typical")


def as_table(frame: pd.DataFrame) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"a pandas DataFrame is needed, not {type(frame).__name__}.")
    return from_frame(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))


def by_chain(values: np.ndarray, draws: Draws, **coordinates: object) -> xr.DataArray:
    values = values.reshape(draws.chains, -1, *values.shape[1:])
    axes = {"chain": np.arange(values.shape[0]), "draw": np.arange(values.shape[1])} | coordinates
    return xr.DataArray(values, axes, list(axes))


def asked_draws(text: str, draws: Draws, averages: Averages | None) -> xr.DataArray:
    expression = read_expression(text, draws, averages)
    effect = reply(text, expression, averages)
    condition = effect.kind == "statement" and "bf01" not in effect.more
    values = expression.value(expression.tree).data == 1 if condition else np.asarray(effect.draws)
    return (
        by_chain(values, draws).rename(text).assign_attrs(unit=effect.unit, conditions=effect.conditions, **effect.more)
    )


def predicted_draws(fit: Fit, frame: pd.DataFrame, response: str | None, groups: str) -> xr.Dataset:
    """A row with a missing value has none."""
    views: Mapping[str, Fit] = {view.model.response.name: view for view in fit.views()}
    if response not in views and (response or len(views) > 1):
        raise UserError(f"choose a `response`: {listing(views)}.")
    if groups not in GROUPS:
        raise UserError(f'`groups` cannot be "{groups}". {suggest(groups, GROUPS)}')
    view, table = views[response or next(iter(views))], as_table(frame)
    model, outcome, rng = view.model, Outcome(view), np.random.default_rng(fit.seed)
    absent = {kind for kind in OPTIONAL if not set(model.response.term_columns.get(kind, [])) <= set(table.names)}
    if groups != "fitted":  # Without their columns, the groups are new.
        read = {*model.recipe.covariates, *model.recipe.offset_columns}
        grouped = {name for own in model.recipe.grouping_columns.values() for name in own} - read
        table = from_frame(table.frame.drop(columns=list(grouped), errors="ignore"))
    rows = predictor_rows(model.recipe, table, tuple(kind for kind in KNOWN if kind not in absent))
    rows = model.recipe.following(rows, model.rows, groups != "fitted")
    rows = within(rows, []) if groups == "typical" else rows
    expected = np.full((len(fit), len(frame), len(outcome.categories)), np.nan)
    predicted = np.full((len(fit), len(frame)), np.nan)
    for own in (rows[block] for block in outcome.slices(view, len(rows))):
        expected[:, own.number - 1] = outcome.at(view, own, "population" if groups == "population" else "known")
        if not absent & {"se", "se_sigma"}:
            predicted[:, own.number - 1] = view.likelihood(own, "new" if groups == "population" else "known").simulate(
                rng
            )
    labels = frame.index.to_flat_index().to_numpy()
    mean = by_chain(expected, fit.draws, row=labels, category=outcome.categories)
    mean = mean if outcome.categories[1:] else mean.squeeze("category", drop=True)
    return xr.Dataset({"expected": mean, "predicted": by_chain(predicted, fit.draws, row=labels)})
