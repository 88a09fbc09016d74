"""Ratios, average marginal effects and contrasts, per original unit of each predictor."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd

from priorline.design.formula import read_formula
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.errors import UserError
from priorline.posterior.effects.averaging import Average, Averager, make_averager
from priorline.posterior.effects.changes import Changed
from priorline.posterior.effects.predictors import Predictor, describe_predictors, moderators
from priorline.posterior.effects.record import Effect
from priorline.posterior.expectation import Scope, categories, response_unit
from priorline.posterior.fit import Fit

MOST_LEVELS_PAIRED = 12  # With more, each level is compared with the reference alone.
MOST_TABLES_WITHIN = 300  # For the effects within the levels of other factors, over all predictors.


def marginal_effects(fit: Fit, frame: pd.DataFrame) -> list[Effect]:
    predictors = describe_predictors(fit.model.recipe, frame)
    plans: list[tuple[Predictor, str, dict[str, Any]]] = []
    spare = MOST_TABLES_WITHIN
    for predictor in predictors.values():
        plans.append((predictor, "", {}))
        settings = moderators(predictor, predictors)
        if (needed := len(settings) * len(predictor.values)) <= spare:
            plans += [(predictor, within, held) for within, held in settings.items()]
            spare -= needed
    tables = 1 + sum(len(predictor.values) for predictor, *_ in plans)
    integrated = sum(len(predictor.values) for predictor, *_ in plans if predictor.varies_by_group)
    averager = make_averager(fit, frame, tables, integrated)
    overall = Question(averager, Predictor("", {}, False, False, [], False), "", {})
    effects = list(overall.on_response("average", "", averager.levels([averager.sums.observed], [], overall.scope)[0]))
    return effects + [effect for plan in plans for effect in Question(averager, *plan).effects()]


def ratio_name(model: Model) -> str | None:
    """What the exponential of a change in the linear predictor is, if it is anything."""
    support, response = model.family.support, read_formula(model.recipe.formula).response
    if model.link.name == "logit":
        return "odds ratio for a higher category" if model.ordinal else "odds ratio"
    if model.link.name == "cloglog":
        return "hazard ratio" if support in (Support.BINARY, Support.SUCCESSES) else None
    if support is Support.REAL and response.calls("log") and len(response.children) == 1:
        return f"ratio of medians of {response.children[0]}"
    return {Support.COUNT: "rate ratio", Support.POSITIVE: "ratio of means"}.get(support)


@dataclass(frozen=True)
class Question:
    """What one predictor does, perhaps with another held at one level."""

    averager: Averager
    predictor: Predictor
    within: str
    held: dict[str, Any]

    @property
    def model(self) -> Model:
        return self.averager.fit.model

    @property
    def scope(self) -> Scope:
        # The fitted groups' own slopes would leave out how unsure their population's slope is.
        return "population" if self.predictor.varies_by_group or self.averager.linear else "known"

    def effects(self) -> Iterator[Effect]:
        if self.predictor.smooth:
            with suppress(UserError):  # The step left a function's domain, as at sqrt(0).
                terms = self.averager.changer.slope(self.predictor.name, self.held)
                slope, uniform = self.averager.slope(terms, self.scope)
                remark = "" if slope.response.any() or uniform else "its rises and falls cancel, so see its curve"
                yield from self.on_link("per unit", slope.link, uniform)
                yield from self.on_response("marginal_effect", "per unit", slope, remark)
                return
        yield from self.contrasts()

    def contrasts(self) -> Iterator[Effect]:
        name, remark = self.predictor.name, self.predictor.remark
        tables: dict[str, Changed] = {}
        for label, value in self.predictor.values.items():
            try:
                tables[label] = self.averager.changer.at(self.held | {name: value}).compact()
            except UserError as error:
                why = f"Not computed, since {name} cannot be {label} in every row: {error}"
                yield Effect("average", name, None, response_unit(self.model), why, label, self.within)
        labels, pairs = list(tables), list(combinations(range(len(tables)), 2))
        if len(tables) > MOST_LEVELS_PAIRED:
            pairs = pairs[: len(tables) - 1]
        averages = self.averager.levels(list(tables.values()), pairs, self.scope)
        for label, average in zip(labels, averages, strict=True):
            yield from self.on_response("average", label, average, remark)
        uniform = set(self.predictor.partners) <= set(self.held)
        for first, second in pairs:
            change, difference = f"{labels[second]} vs {labels[first]}", averages[second] - averages[first]
            yield from self.on_link(change, difference.link, uniform, remark)
            yield from self.on_response("contrast", change, difference, remark)

    def on_link(self, change: str, draws: Floats, uniform: bool, remark: str = "") -> Iterator[Effect]:
        if not ((unit := ratio_name(self.model)) and draws.any()):
            return
        if uniform:
            parts = ["Other predictors held fixed, at any values"]
        else:
            parts = [f"Geometric mean over {self.averager.extent()}, among which it varies"]
        if self.model.recipe.groupings:
            parts.append("within a typical group" if self.predictor.varies_by_group else "within any one group")
        yield Effect("ratio", self.predictor.name, draws, unit, self.sentence(*parts, remark), change, self.within)

    def on_response(self, kind: str, change: str, average: Average, remark: str = "") -> Iterator[Effect]:
        recipe, name = self.model.recipe, self.predictor.name
        observed = ("other predictors" if name else "predictors") + " and the offset" * bool(recipe.offsets)
        groups = "each row in its own group" if self.scope == "known" else "over the population of groups"
        rows = self.averager.extent(average.sampled)
        parts = f"Averaged over {rows}", f"{observed} as observed", groups * bool(recipe.groupings)
        unit, conditions = response_unit(self.model), self.sentence(*parts, remark)
        for category, column in zip(categories(self.model), average.response.T, strict=True):
            yield Effect(kind, name, column, unit, conditions, change, self.within, category)

    def sentence(self, first: str, *parts: str) -> str:
        return "; ".join(filter(None, [first, self.within and f"{self.within} in every row", *parts])) + "."
