"""Ratios, average marginal effects and contrasts, per original unit of each covariate."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from priorline.design.rows import Floats
from priorline.errors import UserError
from priorline.posterior.effects.averaging import Average, Averager, make_averager
from priorline.posterior.effects.changes import Changed
from priorline.posterior.effects.covariates import Covariate, describe_covariates, moderators, partners
from priorline.posterior.effects.ratios import ratios_of
from priorline.posterior.effects.record import Effect
from priorline.posterior.expectation import Outcome, Scope, outcomes
from priorline.posterior.fit import Fit

MOST_LEVELS_PAIRED = 12  # With more, each level is compared with the reference alone.
MOST_TABLES_WITHIN = 300  # For the effects within the levels of other factors, over all covariates.


def marginal_effects(fit: Fit, frame: pd.DataFrame) -> list[Effect]:
    return [effect for outcome in outcomes(fit) for effect in effects_on(outcome, frame)]


def effects_on(outcome: Outcome, frame: pd.DataFrame) -> list[Effect]:
    covariates = describe_covariates(outcome, frame)
    plans: list[tuple[Covariate, str, dict[str, Any]]] = []
    spare = MOST_TABLES_WITHIN
    for covariate in covariates.values():
        plans.append((covariate, "", {}))
        settings = moderators(covariate, covariates)
        if (needed := len(settings) * len(covariate.values)) <= spare:
            plans += [(covariate, within, held) for within, held in settings.items()]
            spare -= needed
    tables = 1 + sum(len(covariate.values) * (1 + (covariate.origin is not None)) for covariate, *_ in plans)
    integrated = sum(len(covariate.values) for covariate, *_ in plans if covariate.varies_by_group)
    averager = make_averager(outcome, frame, tables, integrated)
    overall = Question(averager, Covariate("", {}, False, False, [], False), "", {})
    effects = list(overall.on_outcome("average", "", averager.levels([averager.sums.observed], [], overall.scope)[0]))
    return effects + [effect for plan in plans for effect in Question(averager, *plan).effects()]


@dataclass(frozen=True)
class Question:
    """What one covariate does, perhaps with another held at one level."""

    averager: Averager
    covariate: Covariate
    within: str
    held: dict[str, Any]

    @property
    def outcome(self) -> Outcome:
        return self.averager.outcome

    @property
    def scope(self) -> Scope:
        # The fitted groups' own slopes would leave out how unsure their population's slope is.
        return "population" if self.covariate.varies_by_group or self.outcome.linear else "known"

    def effects(self) -> Iterator[Effect]:
        if self.covariate.smooth and self.covariate.origin is not None:
            with suppress(UserError):
                yield from self.doubling(self.covariate.origin)
        if self.covariate.smooth:
            with suppress(UserError):  # The step left a function's domain, as at sqrt(0).
                terms = self.averager.changer.slope(self.covariate.name, self.held)
                slope, uniform = self.averager.slope(terms, self.scope)
                if np.isnan(slope.outcome).any():  # As a dose of zero under a power does.
                    raise UserError("the step left the domain of a non-linear formula.")
                remark = "" if slope.outcome.any() or uniform else "its rises and falls cancel, so see its curve"
                yield from self.on_link(self.covariate.step, slope.link, uniform)
                yield from self.on_outcome("marginal_effect", self.covariate.step, slope, remark)
                return
        yield from self.contrasts()

    def doubling(self, origin: float) -> Iterator[Effect]:
        name, changer = self.covariate.name, self.averager.changer
        x = changer.frame[name].to_numpy()
        before, after = (changer.at(self.held | {name: values}) for values in (x, 2 * x - origin))
        low, high = self.averager.levels([before, after], [(0, 1)], self.scope)
        own = np.isin(after.columns, np.r_[*(p.places for p in self.outcome.own)])
        steps = (after.values - before.values)[:, own]
        change = "per doubling" + f" of {name} {'+-'[origin > 0]} {abs(origin):g}" * bool(origin)
        yield from self.on_link(change, (high - low).link, bool(np.allclose(steps, steps[0], 1e-6, 1e-12)))
        yield from self.on_outcome("contrast", change, high - low)

    def contrasts(self) -> Iterator[Effect]:
        name, remark = self.covariate.name, self.covariate.remark
        tables: dict[str, Changed] = {}
        for label, value in self.covariate.values.items():
            try:
                tables[label] = self.averager.changer.at(self.held | {name: value}).compact()
            except UserError as error:
                why = f"Not computed, since {name} cannot be {label} in every row: {error}"
                yield self.effect("average", None, self.outcome.unit, why, label)
        labels, pairs = list(tables), list(combinations(range(len(tables)), 2))
        if len(tables) > MOST_LEVELS_PAIRED:
            pairs = pairs[: len(tables) - 1]
        averages = self.averager.levels(list(tables.values()), pairs, self.scope)
        for label, average in zip(labels, averages, strict=True):
            yield from self.on_outcome("average", label, average, remark)
        uniform = set(partners(name, self.outcome.own)) <= set(self.held)
        for first, second in pairs:
            change, difference = f"{labels[second]} vs {labels[first]}", averages[second] - averages[first]
            yield from self.on_link(change, difference.link, uniform, remark)
            yield from self.on_outcome("contrast", change, difference, remark)

    def on_link(self, change: str, draws: Floats, uniform: bool, remark: str = "") -> Iterator[Effect]:
        if not draws.any():
            return
        if uniform:
            parts = ["Other predictors held fixed, at any values"]
        else:
            parts = [f"Geometric mean over {self.averager.extent()}, among which it varies"]
        if any(predictor in self.outcome.grouped for predictor in self.outcome.own):
            parts.append("within a typical group" if self.covariate.varies_by_group else "within any one group")
        steps, part = list(self.outcome.steps), self.outcome.part
        if steps[1:] and np.allclose(
            draws, draws[:, :1], 1e-6, 1e-9 * np.abs(draws).max()
        ):  # One slope serves all thresholds.
            steps = [""]
        for unit, caveat, power in ratios_of(self.outcome, self.covariate.name):
            words = self.sentence(*parts, caveat, remark)
            for step, column in zip(steps, (-draws if part and part.opposed else draws).T, strict=False):
                if column.any():
                    yield self.effect("ratio", power * column, unit, words, change, step)

    def on_outcome(self, kind: str, change: str, average: Average, remark: str = "") -> Iterator[Effect]:
        outcome, offsets = self.outcome, any(predictor.offsets for predictor in self.outcome.predictors)
        observed = ("other predictors" if self.covariate.name else "predictors") + " and the offset" * offsets
        groups = "each row in its own group" if self.scope == "known" else "over the population of groups"
        rows = self.averager.extent(average.sampled)
        parts = f"Averaged over {rows}", f"{observed} as observed", groups * bool(outcome.grouped)
        for category, column in zip(outcome.categories, average.outcome.T, strict=True):
            yield self.effect(kind, column, outcome.unit, self.sentence(*parts, remark), change, category)

    def effect(self, kind: str, draws: Floats | None, unit: str, words: str, change: str, category: str = "") -> Effect:
        name, parameter = self.covariate.name, self.outcome.parameter
        return Effect(kind, name, draws, unit, words, change, self.within, category, parameter=parameter)

    def sentence(self, first: str, *parts: str) -> str:
        return "; ".join(filter(None, [first, self.within and f"{self.within} in every row", *parts])) + "."
