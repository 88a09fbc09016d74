"""The fitted rows after a change to some predictors, held as only what changed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from priorline.design.naming import effects_variable
from priorline.design.recipe import ModelTerm, Recipe
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.posterior.effects.predictors import slope_columns, with_values
from priorline.posterior.expectation import Scope, predictor_rows
from priorline.posterior.fit import Fit

BLOCK_CELLS = 1_000_000  # rows × columns of a model matrix
STEP, BEND = 1e-5, 1e-3  # Of a central difference: its relative size, and how much a column may curve within it.


@dataclass(frozen=True)
class Changed:
    """Row i has `values[index[i]]` in `columns` of its model matrix and 0 in `cleared`, and is else as in `rows`."""

    rows: Rows
    columns: Ints
    values: Floats
    index: Ints
    cleared: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    def compact(self) -> "Changed":
        """A factor at one level leaves most of its columns zero, and all its levels are held at once."""
        used = self.values.any(axis=0)
        return replace(self, columns=self.columns[used], values=self.values[:, used], cleared=self.columns[~used])

    def __getitem__(self, which: slice | Ints) -> Rows:
        rows = self.rows[which]
        x = np.array(rows.x)
        x[:, self.columns], x[:, self.cleared] = self.values[self.index[which]], 0
        return replace(rows, x=x)

    def predictor(self, one: Fit, scope: Scope) -> Floats:
        """Every row's linear predictor, for a fit of one draw."""
        b = slopes(one)[0]
        own, b[self.columns], b[self.cleared] = b[self.columns], 0, 0
        eta = self.rows.x @ b + (self.values @ own)[self.index] + self.rows.offset
        for effects, group in zip(known_effects(one, scope), self.rows.groups, strict=False):
            eta += np.einsum("rc,rc->r", effects[0][group.level], group.z)
        return eta

    def column_sums(self, weights: Floats) -> Floats:
        sums = weights @ self.rows.x
        sums[self.columns] = np.bincount(self.index, weights, len(self.values)) @ self.values
        sums[self.cleared] = 0
        return sums

    def predictor_sum(self, fit: Fit, weights: Floats, scope: Scope) -> Floats:
        """Σ weight × linear predictor in each draw, at a cost of draws + rows, and not draws × rows."""
        total = slopes(fit) @ self.column_sums(weights) + weights @ self.rows.offset
        for effects, group in zip(known_effects(fit, scope), self.rows.groups, strict=False):
            sums = np.stack([np.bincount(group.level, weights * z, effects.shape[1]) for z in group.z.T], axis=1)
            total += np.einsum("slc,lc->s", effects, sums)
        return total


# A sum of changed rows, each with a factor for each row: one table, or the two of a central difference.
Terms = list[tuple[Changed, Floats | float]]


def slopes(fit: Fit) -> Floats:
    """draws × columns of the model matrix. Thresholds leave the intercept's column without a coefficient."""
    return np.pad(fit.coefficients[:, len(fit.model.parameters("threshold")) :], [(0, 0), (int(fit.model.ordinal), 0)])


def known_effects(fit: Fit, scope: Scope) -> list[Floats]:
    return [fit.draws.pooled(effects_variable(g)) for g in fit.model.recipe.groupings] if scope == "known" else []


@dataclass(frozen=True)
class Changer:
    """The formula is evaluated once for each distinct combination of the columns that a change meets."""

    recipe: Recipe
    frame: pd.DataFrame
    rows: Rows
    latest: dict[frozenset[str], tuple[Ints, Ints]] = field(default_factory=dict)

    @cached_property
    def slope_columns(self) -> set[str]:
        return slope_columns(self.recipe)

    def at(self, values: dict[str, Any]) -> Changed:
        """A value is one for all rows, or an array that follows the column's own. Each row stays in its groups."""
        terms = [term for term in self.recipe.terms if values.keys() & term.predictors]
        columns = np.array([column for term in terms for column in term.columns], np.int64)
        offsets, sloped = (
            c if c & values.keys() else set() for c in (set(self.recipe.offset_columns), self.slope_columns)
        )
        met = {name for term in terms for name in term.predictors} | offsets | sloped
        index, examples = self.distinct(frozenset(name for name in met if np.ndim(values.get(name, [])) > 0))
        recipe, taken = (self.recipe, columns) if offsets or sloped else self.narrowed(terms, columns)
        table, step, blocks = with_values(self.frame, values), max(1, BLOCK_CELLS // (1 + len(recipe.columns))), []
        table = table if len(examples) == len(table) else table.iloc[examples]
        for start in range(0, len(table), step):
            block = predictor_rows(recipe, from_frame(part := table.iloc[start : start + step]))
            if len(block) < len(part):
                raise UserError("the formula has no value for some rows.")
            blocks.append([block.x[:, taken], block.offset, *(group.z for group in block.groups if sloped)])
        x, offset, *z = map(np.concatenate, zip(*blocks, strict=True))
        rows = replace(self.rows, offset=offset[index]) if offsets else self.rows
        if sloped:
            rows = replace(rows, groups=tuple(replace(g, z=new[index]) for g, new in zip(rows.groups, z, strict=True)))
        return Changed(rows, columns, x, index)

    def narrowed(self, terms: list[ModelTerm], columns: Ints) -> tuple[Recipe, Ints]:
        """A recipe with these terms, and their places in its matrix. Main effects need no other term beside them."""
        if not self.recipe.intercept or any(":" in term.label for term in terms):
            return self.recipe, columns
        formula = " + ".join(["`.response` ~ 1", *(term.label for term in terms)])
        names = [self.recipe.columns[column] for column in (0, *columns)]
        return structs.replace(self.recipe, formula=formula, columns=names, groupings=[]), np.arange(1, len(names))

    def distinct(self, names: frozenset[str]) -> tuple[Ints, Ints]:
        """The number of each row's combination of these columns, and the place of one row that has each."""
        if names not in self.latest:
            every, index = np.arange(len(self.frame)), np.zeros(len(self.frame), np.int64)
            for name in sorted(names):
                codes, kinds = pd.factorize(self.frame[name], use_na_sentinel=False)
                index = pd.factorize(index * len(kinds) + codes)[0] if index.any() else codes
            examples = np.empty(index.max() + 1, np.int64)
            examples[index] = every
            self.latest.clear()
            self.latest[names] = (every, every) if len(examples) == len(every) else (index, examples)
        return self.latest[names]

    def slope(self, name: str, held: dict[str, Any]) -> Terms:
        """A central difference. Near zero the step shrinks as far as a logarithm needs, and rounding allows."""
        x = self.frame[name].to_numpy()
        spread, least = x.std() or 1.0, np.abs(x[x != 0]).min(initial=np.inf)
        found: Terms = []
        for floor in np.unique(np.maximum(np.array([1e-2, 1e-5, 1e-8, 0]) * spread, min(least, spread)))[::-1]:
            step = STEP * np.clip(np.abs(x), floor, spread)
            try:
                above, below = (self.at(held | {name: x + side * step}) for side in (1, -1))
            except UserError:
                continue
            scale = 1 / ((x + step) - (x - step))
            terms: Terms = [(above, scale), (below, -scale)]
            if not self.bends(name, held, above, below, np.flatnonzero(np.abs(x) < floor), scale):
                return terms
            found = found or terms  # A kink, as that of abs(), bends at every step.
        if not found:
            raise UserError(f"a step in {name} leaves the domain of a function.")
        return found

    def bends(self, name: str, held: dict[str, Any], above: Changed, below: Changed, near: Ints, scale: Floats) -> bool:
        """Whether the step is too long for the rows `near` zero. The nearest few tell."""
        if not len(near):
            return False
        near = near[np.argsort(np.abs(self.frame[name].to_numpy()[near]))[:100]]
        middle = predictor_rows(self.recipe, from_frame(with_values(self.frame.iloc[near], held))).x[:, above.columns]
        high, low = above.values[above.index], below.values[below.index]
        curving = scale[near] @ np.abs(high[near] + low[near] - 2 * middle)
        return bool((curving > BEND * (scale @ np.abs(high - low))).any())
