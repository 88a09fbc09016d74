"""The table's columns as horizontal axes, and the model's rows along them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from priorline.design.matrix import apply_recipe
from priorline.design.rows import Floats, Rows
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError, listing
from priorline.figures.layout import CHARACTER, Panel, category_panel
from priorline.figures.results import Results
from priorline.figures.theme import literal
from priorline.figures.ticks import linear_ticks, number_labels

MOST_PANELS = 20
STEPS = 60
HALF_STEP = 0.35  # Of a level's place on the axis.


@dataclass(frozen=True)
class Predictor:
    name: str
    x: Floats  # Each row's value, or its level counted from 0.
    levels: list[str] | None = None
    modelled: bool = True  # False for a stand-in, where the model has no predictor.

    def panel(self, inches: float) -> Panel:
        title = literal(self.name, int(inches / (1.1 * CHARACTER)))
        if self.levels:
            return category_panel(title, self.levels, inches)
        return Panel(title, linear_ticks(np.nanmin(self.x), np.nanmax(self.x), min(8, max(4, int(2.5 * inches)))))

    @property
    def crowded(self) -> bool:
        """Whether it has levels that rows share."""
        return self.levels is not None and len(self.levels) < len(self.x)

    def scattered(self, rng: np.random.Generator) -> Floats:
        return self.x + 0.25 * rng.uniform(-1, 1, len(self.x)) if self.crowded else self.x


def read_predictor(column: pd.Series, categorical: bool) -> Predictor:
    if not categorical and column.dtype == "float64" and column.nunique() > 2:
        return Predictor(str(column.name), column.where(np.isfinite(column)).to_numpy(float))
    codes, values = pd.factorize(column, sort=True)
    if column.dtype == "float64":
        levels = number_labels(values)
    else:
        levels = [str(value).upper() if column.dtype == "boolean" else str(value) for value in values]
    if (codes < 0).any():  # A formula can keep such rows, as with is.na(x).
        codes, levels = np.where(codes < 0, len(levels), codes), [*levels, "NA"]
    return Predictor(str(column.name), codes.astype(float), levels)


def all_predictors(results: Results) -> list[Predictor]:
    recipe = results.model.recipe
    return [read_predictor(results.table[name], name in recipe.categorical) for name in recipe.covariates]


def groups(results: Results) -> list[Predictor]:
    pairs = zip(results.model.recipe.groupings, results.model.rows.groups, strict=True)
    return [
        Predictor(g.name, member.level.astype(float), g.levels, modelled=False) for g, member in pairs if not g.latent
    ]


def chosen_predictors(results: Results, most: int = MOST_PANELS) -> tuple[list[Predictor], str]:
    """Those that the config names, or the first few, and a note on the rest. Without any: a grouping or the row."""
    recipe = results.model.recipe
    names, note = results.named("predictors", {name: [name] for name in recipe.covariates})
    if not recipe.covariates:
        row = Predictor("Row of the table", results.model.rows.number.astype(float), modelled=False)
        return groups(results)[:1] or [row], note
    names = names if names and most == MOST_PANELS else (names or recipe.covariates)[:most]
    if len(names) < len(recipe.covariates):
        note += f" {len(names)} of {len(recipe.covariates)} predictors {'is' if len(names) == 1 else 'are'} shown."
    return [read_predictor(results.table[name], name in recipe.categorical) for name in names], note.strip()


def typical_row(results: Results, among: np.ndarray | None = None) -> pd.DataFrame:
    """Each column's median or commonest level. Both are values that occur, so the formula can read them."""

    def typical(column: pd.Series) -> pd.Series:
        present = column.dropna().sort_values(kind="stable")
        if column.dtype == "float64" and column.name not in results.model.recipe.categorical:
            return present.iloc[[(len(present) - 1) // 2]].reset_index(drop=True)
        return present.mode().iloc[:1]

    table = results.table if among is None else results.table[among]
    return pd.DataFrame({name: typical(column) for name, column in table.items()})


def held_note(results: Results, typical: pd.DataFrame) -> str:
    recipe = results.model.recipe
    names = dict.fromkeys([*(recipe.covariates if len(recipe.covariates) > 1 else []), *recipe.offset_columns])
    values = [f"{name} = {(read_predictor(typical[name], True).levels or [''])[0]}" for name in names]
    held = f"What does not vary in a panel is held at its median or commonest level: {listing(values, 6)}."
    return " ".join([held] * bool(values) + ["Group effects are set to zero."] * bool(recipe.groupings))


@dataclass(frozen=True)
class Sweep:
    """Rows that differ in one predictor only. Rows in one `piece` are joined by a line."""

    rows: Rows
    x: Floats
    piece: np.ndarray


def sweep(results: Results, predictor: Predictor, typical: pd.DataFrame) -> Sweep:
    """Along a number, one curve. Along a category, a short level line for each level."""
    if not predictor.modelled:
        margin = HALF_STEP * bool(predictor.levels)
        ends = np.array([predictor.x.min() - margin, predictor.x.max() + margin])
        rows = readable_rows(results, typical.iloc[[0, 0]].reset_index(drop=True))
        return Sweep(rows, ends[rows.number], np.zeros(len(rows), int))
    column = results.table[predictor.name]
    if predictor.levels:
        places, first = np.unique(predictor.x, return_index=True)
        values = column.iloc[first].array
    else:
        # A few distinct values are all visited, as the formula may single one out.
        seen = np.unique(predictor.x[np.isfinite(predictor.x)])
        values = places = np.union1d(np.linspace(seen[0], seen[-1], STEPS), seen if len(seen) <= STEPS else [])
    frame = typical.iloc[np.zeros(len(places), int)].reset_index(drop=True).assign(**{predictor.name: values})
    rows = readable_rows(results, frame)
    if not predictor.levels:
        return Sweep(rows, places[rows.number], rows.number - np.arange(len(rows)))
    twice = rows[np.repeat(np.arange(len(rows)), 2)]
    return Sweep(twice, places[twice.number] + np.tile([-HALF_STEP, HALF_STEP], len(rows)), twice.number)


def readable_rows(results: Results, frame: pd.DataFrame) -> Rows:
    """For one trial each, and without the rows that the formula cannot read, as when log(a - b) meets a < b."""

    def read(part: pd.DataFrame) -> Rows:
        try:
            return apply_recipe(results.model.recipe, from_frame(part), response=False)
        except UserError:
            return results.model.rows[:0]

    rows = read(frame)
    if not len(rows):
        rows = read(frame[[len(read(frame.iloc[[at]])) > 0 for at in range(len(frame))]])
    return replace(rows, trials=np.ones(len(rows)))
