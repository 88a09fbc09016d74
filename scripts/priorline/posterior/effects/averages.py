"""The draws of average() and survival(). Each is a sum over all of its rows, a block at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from priorline.design.language.syntax import Node, quote_name
from priorline.design.recipe import Recipe
from priorline.design.rows import Floats, Rows
from priorline.design.tables.dataset import Table, from_frame
from priorline.errors import UserError, listing, suggest
from priorline.posterior.effects.calls import OPTIONS, Call, read_call
from priorline.posterior.effects.changes import Changed
from priorline.posterior.effects.covariates import membership_columns, slope_columns
from priorline.posterior.effects.populations import Population
from priorline.posterior.effects.scales import Survival
from priorline.posterior.expectation import SHAPING, Outcome, Scope, predictor_rows
from priorline.posterior.fit import Fit
from priorline.posterior.joint.imputed import completed

GROUPS = ["fitted", "population", "typical"]


@dataclass(frozen=True)
class Averaged:
    draws: Floats
    unit: str
    conditions: str


@dataclass(frozen=True)
class Averages:
    fit: Fit
    frame: pd.DataFrame  # The fitted rows.
    datasets: Mapping[str, Table] = field(default_factory=dict)  # For `.over`. That under "" is the whole fitted one.

    def of(self, nodes: list[Node]) -> dict[Node, Averaged]:
        """The calls of one expression. They treat groups alike, so that their differences mean something."""
        calls, found, node = {}, {}, None
        try:
            for node in nodes:
                calls[node] = read_call(node)
            changed = {name for call in calls.values() for name in call.settings}
            chosen = (call.options[".where"].names() for call in calls.values() if ".where" in call.options)
            named = changed.union(*chosen)
            for node, call in calls.items():
                found[node] = self.one(call, changed, named)
        except UserError as error:
            raise UserError(f"in {node}: {error}") from None
        return found

    def one(self, call: Call, changed: set[str], named: set[str]) -> Averaged:
        response, own_units = call.response(self.fit)
        view, frame = completed(self.fit, self.frame, response)
        recipe, (outcome, category) = view.model.recipe, call.outcome(view, own_units)
        terms: tuple[str, ...] = (*SHAPING, "se", "se_sigma") if own_units or call.time is not None else SHAPING
        terms = tuple(
            kind for kind in terms if kind != "trunc" or not (isinstance(outcome, Survival) and outcome.followed)
        )
        shaping = (name for kind in terms for name in recipe.response.term_columns.get(kind, []))
        needed = list(dict.fromkeys([*recipe.covariates, *recipe.offset_columns, *shaping]))
        population, words = self.population(call, view, frame)
        kept = kept_groupings(call, outcome, changed, named, set(population.frame))
        grouped = {recipe.groupings[g].name: recipe.grouping_columns[recipe.groupings[g].name] for g in kept}
        check_settings(call, recipe, needed, grouped)
        needed = list(dict.fromkeys([*needed, *(name for own in grouped.values() for name in own)]))
        if call.balanced:
            read = [name for node in call.settings.values() for name in node.names() if name in recipe.column_types]
            free = [name for name in needed if name not in call.settings]
            population = population.balanced(list(dict.fromkeys(free + read)), recipe)
            words = f"a grid of all levels, with numbers at their means in {words}"
        population = population.changed(call.settings, recipe)
        if absent := [name for name in needed if name not in population.frame]:
            raise UserError(f"the dataset has no column {listing(absent)}. Add it, or give it a value in the call.")
        needed += [name for name in membership_columns(recipe) if name in population.frame and name not in needed]
        population = population.merged(needed)
        rows = view.model.in_new_series(predictor_rows(recipe, from_frame(population.frame), terms))
        if len(lost := population.frame.index.difference(pd.Index(rows.number))):
            raise UserError(f"a value is missing in row {lost[0]}. Leave such rows out with `.where`.")
        typical, shares = call.word(".groups") == "typical", population.weights / population.weights.sum()
        draws = weighted_mean(outcome, by_label(rows, recipe, population.frame, kept), shares, kept, typical)
        others = "with group effects at zero" if typical else "over the population of groups"
        parts = [f"Averaged over {words}", *[f"each row in its own {' and '.join(grouped)}"] * bool(kept)]
        parts += [others] * (len(kept) < len(recipe.groupings))
        unit = outcome.unit.replace("each category of", f"category {outcome.categories[category]} of")
        return Averaged(draws[:, category], unit, "; ".join(parts) + ".")

    def population(self, call: Call, view: Fit, frame: pd.DataFrame) -> tuple[Population, str]:
        """The rows before any column is set, and what they are in words."""
        recipe, rows = view.model.recipe, view.model.rows
        if over := call.word(".over"):
            if over not in self.datasets:
                raise UserError(f'no dataset is called "{over}". {suggest(over, filter(None, self.datasets))}')
            table = self.datasets[over].read_as(recipe.column_types)
            names = [
                name for name in recipe.column_types if name in table.names and name not in recipe.response.columns
            ]
            own = pd.DataFrame({name: table.column(name) for name in names}, table.frame.index)
            population, words = Population(own, np.ones(len(own)), table.column), f"rows of {over}"
        else:
            source, weights = self.datasets.get("") or from_frame(frame), rows.weights * rows.trials
            population, words = Population(frame, weights, source.column)[weights > 0], "fitted rows"
        if condition := call.options.get(".where"):
            population, words = population.where(condition), f"{words} with {condition}"
        if given := call.options.get(".weights"):
            text = quote_name(given.value) if isinstance(given.value, str) else given.text
            population, words = population.weighted(text), f"{words}, weighted by {text}"
        elif np.ptp(population.weights):
            words += ", counted by their " + " and ".join(
                t for t in recipe.response.terms if t in ("weights", "trials")
            )
        count = len(population.frame)
        return population, f"the {count:,} {words}" if count > 1 else f"the one {words.replace('rows', 'row', 1)}"


def check_settings(call: Call, recipe: Recipe, needed: list[str], grouped: dict[str, list[str]]) -> None:
    """A column that changes nothing would give an effect of exactly zero, so it is refused."""
    possible = [*needed, *(name for own in grouped.values() for name in own)]
    for name in (name for name in call.settings if name not in possible):
        if any(name in own for own in recipe.grouping_columns.values()):
            raise UserError(f'setting {name} needs its fitted effects. Add `.groups = "fitted"`.')
        advice = suggest(name, OPTIONS if name.startswith(".") or f".{name}" in OPTIONS else possible)
        raise UserError(f'"{name}" is neither a predictor of {recipe.response.name} nor an option. {advice}')


def kept_groupings(call: Call, outcome: Outcome, changed: set[str], named: set[str], present: set[str]) -> list[int]:
    """Those whose levels keep their own effects. By default as in marginal.py, and wherever the user picks levels."""
    recipe, asked = outcome.fit.model.recipe, call.choice(".groups", GROUPS)
    general = call.balanced or outcome.linear or bool(changed & slope_columns(recipe, outcome.predictors))
    if asked == "fitted" or (call.word(".over") and not call.balanced):
        general = False
    columns = [set() if own.latent else set(recipe.grouping_columns[own.name]) for own in recipe.groupings]
    usable = [g for g, own in enumerate(columns) if own and own <= present | set(call.settings)]
    return [g for g in usable if asked in ("", "fitted") and (not general or columns[g] <= named)]


def by_label(rows: Rows, recipe: Recipe, frame: pd.DataFrame, kept: list[int]) -> Rows:
    """A new level's number seeds its effects. Here it follows from its label, and so is the same in every call."""
    groups = list(rows.groups)
    for g in (g for g in kept if not (recipe.groupings[g].structure or groups[g].others)):
        grouping, level = recipe.groupings[g], groups[g].level
        if (new := level >= len(grouping.levels)).any():
            labels = frame[recipe.grouping_columns[grouping.name]].astype(str)
            hashes = (pd.util.hash_pandas_object(labels, index=False).to_numpy() >> 2).astype(np.int64)
            groups[g] = replace(groups[g], level=np.where(new, len(grouping.levels) + hashes, level))
    return replace(rows, groups=tuple(groups))


def within(rows: Rows, groupings: list[int]) -> Rows:
    """The rows without the effects of any other grouping."""
    groups = (
        own if g in groupings else replace(own, level=0 * own.level, z=0 * own.z, others=())
        for g, own in enumerate(rows.groups)
    )
    return replace(rows, groups=tuple(groups))


def weighted_mean(outcome: Outcome, rows: Rows, shares: Floats, kept: list[int], typical: bool) -> Floats:
    """draws × categories. The groupings that are not `kept` are integrated out, or are zero if `typical`."""
    fit, others = outcome.fit, [g for g in range(len(rows.groups)) if g not in kept]
    if outcome.linear and not kept:
        unchanged = Changed(rows, np.zeros(0, np.int64), np.zeros((1, 0)), np.zeros(len(rows), np.int64))
        return unchanged.predictor_sum(fit, outcome.predictors[0], shares, "zero")[:, None]
    total: Floats = np.zeros((len(fit), len(outcome.categories)))
    scope: Scope = "zero" if typical or not others else "population"
    for block in outcome.slices(fit, len(rows)):
        etas = fit.linear_predictors(within(rows[block], kept), "known" if kept else "zero")
        total += np.matmul(shares[block], outcome.around(fit, etas, within(rows[block], others), scope))
    return total
