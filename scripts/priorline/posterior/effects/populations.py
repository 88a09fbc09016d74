"""The table that one call of average() or survival() goes over, and the weight of each of its rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from priorline.design.language.evaluation import evaluate, evaluate_filter
from priorline.design.language.syntax import Node
from priorline.design.language.values import DAY
from priorline.design.recipe import Recipe
from priorline.design.rows import Floats
from priorline.errors import UserError, suggest

MOST_COMBINATIONS = 100_000


@dataclass(frozen=True)
class Population:
    """`frame` has the columns that the model reads, and `other` gives any further one of the same rows."""

    frame: pd.DataFrame
    weights: Floats
    other: Callable[[str], pd.Series]

    def __getitem__(self, kept: np.ndarray) -> "Population":
        return replace(self, frame=self.frame[kept], weights=self.weights[kept])

    def column(self, name: str) -> pd.Series:
        return self.frame[name] if name in self.frame else self.other(name).loc[self.frame.index]

    def where(self, condition: Node) -> "Population":
        if not (kept := evaluate_filter(condition.text, self.column, self.frame.index)).any():
            raise UserError(f"no row has {condition}.")
        return self[kept]

    def weighted(self, text: str) -> "Population":
        weights = evaluate(text, self.column, len(self.frame)).numbers
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise UserError(f"the weights in {text} must not be missing, negative or all zero.")
        return replace(self, weights=weights)[weights > 0]

    def balanced(self, names: list[str], recipe: Recipe) -> "Population":
        """Every combination of these columns' levels. A number is at its mean, unless it has only two values."""
        values, groups = {}, {name for own in recipe.grouping_columns.values() for name in own}
        for name in names:
            column = self.column(name)
            as_levels = column.dtype != "float64" or name in {*recipe.categorical, *groups} or column.nunique() <= 2
            known = column.notna().to_numpy()
            mean = [] if as_levels else [np.average(column[known], weights=self.weights[known])]
            values[name] = column.dropna().drop_duplicates() if as_levels else pd.Series(mean)
        sizes = [len(own) for own in values.values()]
        if (count := math.prod(sizes)) > MOST_COMBINATIONS:
            raise UserError(f"the grid has {count:,} rows, past the limit of {MOST_COMBINATIONS:,}. Set some factors.")
        places = np.unravel_index(np.arange(count), sizes) if sizes else ()
        grid = {name: own.iloc[at].array for (name, own), at in zip(values.items(), places, strict=True)}
        frame = pd.DataFrame(grid, index=pd.RangeIndex(1, count + 1))
        return Population(frame, np.ones(count), lambda name: self.other(name).iloc[:0].reindex(frame.index))

    def changed(self, settings: dict[str, Node], recipe: Recipe) -> "Population":
        """Every value is computed from the columns as they were."""
        columns = {name: self.new_column(name, node, recipe) for name, node in settings.items()}
        return replace(self, frame=self.frame.assign(**columns))

    def new_column(self, name: str, node: Node, recipe: Recipe) -> pd.Series:
        like, index = recipe.column_types[name], self.frame.index
        if node.kind == "name" and node.head in like.levels and node.head not in self.frame:
            raise UserError(f'put the level in quotes: {name} = "{node.head}".')
        value = evaluate(node.text, self.column, len(index))
        if like.kind == "factor":
            value = (value if value.per_row and node.names() else replace(value, per_row=False)).with_levels(
                like.levels
            )
            if unseen := [level for level in value.present() if level not in like.levels]:
                raise UserError(f'{name} has no level "{unseen[0]}". {suggest(unseen[0], like.levels)}')
            codes = np.nan_to_num(value.data, nan=-1).astype(int)
            return pd.Series(pd.Categorical.from_codes(codes, pd.Index(like.levels), like.ordered), index)
        if value.labelled:
            wanted = "TRUE or FALSE" if like.kind == "logical" else "a number, without quotes"
            raise UserError(f"{name} must be {'as.Date(…)' if like.unit in ('days', 'seconds') else wanted}.")
        if like.kind == "logical" and not np.isin(value.numbers[~value.missing()], [0, 1]).all():
            raise UserError(f"{name} must be TRUE or FALSE.")
        days = value.unit == "days" and like.unit == "seconds"
        return pd.Series(value.numbers * (DAY if days else 1), index)

    def merged(self, names: list[str]) -> "Population":
        """With only these columns, and each combination of their values once."""
        frame = self.frame[names]
        index = frame.groupby(names, dropna=False, observed=True).ngroup() if names else np.zeros(len(frame), int)
        return replace(
            self,
            frame=frame.iloc[np.unique(index, return_index=True)[1]],
            weights=np.bincount(index, self.weights).astype(float),
        )
