"""The fitted rows after a change to some covariates, held as only what changed."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from priorline.design.parts import is_linear
from priorline.design.recipe import Predictor, Recipe
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.tables.dataset import from_frame
from priorline.design.terms.linear import Part
from priorline.errors import UserError
from priorline.posterior.effects.covariates import membership_columns, pieces, slope_columns, with_values
from priorline.posterior.expectation import SHAPING, Scope, linear_predictors, predictor_rows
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

    def linear_predictors(self, one: Fit, scope: Scope) -> dict[str, Floats]:
        """1 × rows for each prefix, for a fit of one draw."""
        if not is_linear(one.model.recipe):
            return linear_predictors(one, self[:], scope)
        etas = {}
        for predictor in one.model.recipe.predictors:
            b = own_coefficients(one, predictor)[0]
            changed, b[self.columns], b[self.cleared] = b[self.columns], 0, 0
            eta = self.rows.x @ b + (self.values @ changed)[self.index] + predictor.offset(self.rows)
            for effects, level, z in known_group_effects(one, predictor, self.rows, scope):
                eta += np.einsum("rc,rc->r", effects[0][level], z)
            etas[predictor.prefix] = eta[None]
        return etas

    def column_sums(self, weights: Floats) -> Floats:
        sums = weights @ self.rows.x
        sums[self.columns] = np.bincount(self.index, weights, len(self.values)) @ self.values
        sums[self.cleared] = 0
        return sums

    def predictor_sum(self, fit: Fit, predictor: Predictor, weights: Floats, scope: Scope) -> Floats:
        """Σ weight × linear predictor in each draw, at a cost of draws + rows, and not draws × rows."""
        total = own_coefficients(fit, predictor) @ self.column_sums(weights) + weights @ predictor.offset(self.rows)
        for effects, level, z in known_group_effects(fit, predictor, self.rows, scope):
            sums = np.stack([np.bincount(level, weights * column, effects.shape[1]) for column in z.T], axis=1)
            total += np.einsum("slc,lc->s", effects, sums)
        return total


# A sum of changed rows, each with a factor for each row: one table, or the two of a central difference.
Sum = list[tuple[Changed, Floats | float]]


def own_coefficients(fit: Fit, predictor: Predictor) -> Floats:
    """draws × the columns of Rows.x, with zero in those of other predictors."""
    coefficients = np.zeros_like(fit.coefficients)
    coefficients[:, predictor.places] = fit.coefficients[:, predictor.places]
    return coefficients


def known_group_effects(fit: Fit, predictor: Predictor, rows: Rows, scope: Scope) -> list[tuple[Floats, Ints, Floats]]:
    """For each of the predictor's groupings: draws × levels × coefficients, and each row's level and columns."""
    return [
        (fit.stored_effects(g, slice(None))[..., places[0] : places[-1] + 1], member.level, member.z[:, places])
        for g, grouping in enumerate(fit.model.recipe.groupings)
        if scope == "known" and (places := grouping.places(predictor.prefix))
        for member in rows.groups[g].members
    ]


def width(recipe: Recipe) -> int:
    return 1 + sum(len(term.columns) for term in recipe.terms)


@dataclass(frozen=True)
class Changer:
    """The formula is evaluated once for each distinct combination of the columns that a change meets."""

    recipe: Recipe
    frame: pd.DataFrame
    rows: Rows
    latest: dict[frozenset[str], tuple[Ints, Ints]] = field(default_factory=dict)

    @cached_property
    def slope_columns(self) -> set[str]:
        return slope_columns(self.recipe, self.recipe.predictors)

    def at(self, values: dict[str, Any]) -> Changed:
        """A value is one for all rows, or an array that follows the column's own. Each row stays in its groups."""
        parts = [part for part in pieces(self.recipe.predictors) if values.keys() & part.reads]
        columns = np.array([column for part in parts for column in part.columns], np.int64)
        offsets, sloped = (
            c if c & values.keys() else set() for c in (set(self.recipe.offset_columns), self.slope_columns)
        )
        # Response terms, and terms that are no plain sum, keep what they know of a row in Rows.given.
        apart = {name for term in self.recipe.terms if term.apart() for name in term.reads}
        apart |= {name for kind in SHAPING for name in self.recipe.response.term_columns.get(kind, [])}
        apart = apart if apart & values.keys() else set()
        met = {name for part in parts for name in part.reads} | offsets | sloped | apart
        met |= set(membership_columns(self.recipe) if sloped else ())
        index, examples = self.distinct(frozenset(name for name in met if np.ndim(values.get(name, [])) > 0))
        recipe, taken = (self.recipe, columns) if offsets or sloped or apart else self.narrowed(parts, columns)
        table, step, blocks = with_values(self.frame, values), max(1, BLOCK_CELLS // width(recipe)), []
        table = table if len(examples) == len(table) else table.iloc[examples]
        for start in range(0, len(table), step):
            block = predictor_rows(recipe, from_frame(part := table.iloc[start : start + step]), SHAPING * bool(apart))
            if len(block) < len(part):
                raise UserError("the formula has no value for some rows.")
            given = {name: array for name, array in block.given.items() if apart and not name.startswith("offset")}
            moved = ("offset",) * bool(offsets) + ("z_",) * bool(sloped)
            given |= {name: array for name, array in block.arrays().items() if name.startswith(moved)}
            blocks.append({"x": block.x[:, taken]} | given)
        arrays = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
        x = arrays.pop("x")
        rows = Rows.from_arrays(self.rows.arrays() | {name: array[index] for name, array in arrays.items()})
        return Changed(rows, columns, x, index)

    def narrowed(self, parts: list[Part], columns: Ints) -> tuple[Recipe, Ints]:
        """A recipe with these terms, and their places in its matrix. Main effects need no other term beside them."""
        main_effects = all(part.label and ":" not in part.label for part in parts)
        if not (main_effects and all(predictor.linear.intercept for predictor in self.recipe.predictors)):
            return self.recipe, columns
        widths, response = {part.label: len(part.columns) for part in parts}, self.recipe.response
        starts = dict(zip(widths, accumulate(widths.values(), initial=1), strict=False))
        linear = structs.replace(response.mean.linear, columns=[""] * (1 + sum(widths.values())))
        only = structs.replace(response, predictors=[structs.replace(response.mean, terms=[linear], parameter="mu")])
        only = structs.replace(only, family_name="gaussian")  # Which has one predictor, whatever the response.
        formula = " + ".join(["`.response` ~ 1", *widths])
        places = np.array([starts[part.label] + i for part in parts for i in range(len(part.columns))], np.int64)
        return structs.replace(self.recipe, formula=formula, responses=[only], groupings=[]), places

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

    def slope(self, name: str, held: dict[str, Any]) -> Sum:
        """A central difference. Near zero the step shrinks as far as a logarithm needs, and rounding allows."""
        x = self.frame[name].to_numpy()
        spread, least = x.std() or 1.0, np.abs(x[x != 0]).min(initial=np.inf)
        found: Sum = []
        for floor in np.unique(np.maximum(np.array([1e-2, 1e-5, 1e-8, 0]) * spread, min(least, spread)))[::-1]:
            step = STEP * np.clip(np.abs(x), floor, spread)
            try:
                above, below = (self.at(held | {name: x + side * step}) for side in (1, -1))
            except UserError:
                continue
            scale = 1 / ((x + step) - (x - step))
            terms: Sum = [(above, scale), (below, -scale)]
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
