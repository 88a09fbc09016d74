"""Imputed values, as a table and in place of a table's gaps."""

from dataclasses import replace

import numpy as np
import pandas as pd

from priorline.design.naming import imputed_variable
from priorline.posterior.fit import Fit

COLUMNS = ["response", "row", "measured", "mean", "sd", "median", "lower", "upper"]


def imputed_table(fit: Fit, interval: float) -> pd.DataFrame:
    """imputed.csv. `measured` is empty where the value is missing, and not just noisy."""
    tables = []
    for response in fit.model.recipe.responses:
        if (variable := imputed_variable(response.name)) in fit.draws.variables:
            rows, draws = fit.model.rows.of(response.key), fit.draws.pooled(variable)
            unknown = rows[np.flatnonzero(rows.given["latent"])]
            measured = np.where(unknown.given["missing"], np.nan, unknown.y)
            levels = [0.5, (1 - interval) / 2, (1 + interval) / 2]
            summaries = np.transpose(
                [(v.mean(), v.std(ddof=1), *np.quantile(v, levels)) for v in map(np.copy, draws.T)]
            )
            values = [response.name, unknown.number, measured, *summaries]
            tables.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def completed(fit: Fit, frame: pd.DataFrame, name: str) -> tuple[Fit, pd.DataFrame]:
    """One response with all its rows, and their table, to average over.

    What it reads through mi() is one posterior draw, which keeps the spread that a mean would lose.
    """
    if not fit.model.recipe.parts:
        return fit, frame
    view = replace(fit, model=fit.model.of(name, observed=False))
    rows, first = view.model.rows, view.thinned(1)
    frame, x = frame.loc[rows.number, list(view.model.recipe.column_types)].copy(), rows.x.copy()
    for predictor in view.model.recipe.predictors:
        for k, (column, names) in enumerate(predictor.imputed.items()):
            for source in names:
                frame[source.strip("`")] = first.imputed(source, rows)[0]
            product = np.prod([first.imputed(source, rows)[0] for source in names], axis=0)
            x[:, predictor.linear.start + column] = product * rows.given[f"beside mi {predictor.prefix}"][:, k]
    given = {key: array for key, array in rows.given.items() if not key.startswith("beside mi")}
    return replace(view, model=replace(view.model, rows=replace(rows, x=x, given=given))), frame
