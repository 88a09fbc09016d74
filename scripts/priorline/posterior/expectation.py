"""The expected response, or a parameter with a formula: in given groups, or averaged over their distribution."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import scipy

from priorline.design.family import Part
from priorline.design.language.parser import parse
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.matrix import apply_recipe
from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.parts import is_linear, with_curves
from priorline.design.recipe import Predictor, Recipe
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.support import Support
from priorline.design.tables.dataset import Table
from priorline.posterior.fit import BLOCK_CELLS, Fit
from priorline.posterior.population import REACH, group_covariance, normal_mean, square_root

# "known" and "zero" are as in Fit. "population" integrates the group effects out.
Scope = Literal["known", "zero", "population"]
Etas = Mapping[str, Floats]  # draws × rows for each linear predictor, by its prefix
LARGEST = 1e300  # Stands in for an overflow, which would make a quantile NaN.
SHAPING = ("rate", "trunc", "bhaz")  # The response terms that change the expected response of one trial.
WIDEST_STEP = 1.5  # Of a quadrature, on the scale of a link.
# A shortcut needs the outcome to follow a linear predictor t in one of these forms, given its value at t = 0.
FORMS: dict[str, Callable[[float, Floats], Floats]] = {
    "identity": lambda t, level: np.full_like(level, t),
    "exponential": lambda t, level: level * np.exp(t),
    "probit": lambda t, level: level * 2 * scipy.special.ndtr(t),
}


@dataclass(frozen=True)
class Outcome:
    """What covariates act on. Its methods take any share of the fit's draws.

    Which predictors move it, and in what form, is found by trial on the fitted rows, so no family has to say.
    """

    fit: Fit
    of: Predictor | None = None  # The parameter's. None stands for the expected response,
    part: Part | None = None  # or for this side of it.

    @property
    def parameter(self) -> str:
        return self.of.parameter if self.of else self.part.name if self.part else ""

    @property
    def own(self) -> list[Predictor]:
        """The parameter's predictor, or the part's, or else the mean's, which for categories may be several."""
        every, part = self.fit.model.response.predictors, self.part
        return [self.of] if self.of else [p for p in every if (p.parameter == part.parameter if part else p.is_mean)]

    @property
    def steps(self) -> dict[str, list[Predictor]]:
        """The sums of those whose changes are ratios, by the category that each is of."""
        response, own = self.fit.model.response, self.own
        if response.family.support is Support.NOMINAL:
            return {level: [predictor] for level, predictor in zip(response.levels[1:], own, strict=True)}
        if own[1:] and response.mean.linear.thresholds:
            return {level: [own[0], step] for level, step in zip(response.levels[:-1], own[1:], strict=True)}
        return {"": own}

    @property
    def categories(self) -> list[str]:
        """Labels for the last axis of its values."""
        model = self.fit.model
        return model.response.levels if model.family.probabilities and not self.of else [""]

    @property
    def unit(self) -> str:
        model = self.fit.model
        return self.part.unit.format(model.response.name) if self.part else self.parameter or response_unit(model)

    def given(self, etas: Etas, values: Named, rows: Rows) -> Floats:
        """draws × rows × categories: the parameter, the family's mean, or the probability of each category."""
        with np.errstate(all="ignore"):
            if self.of:
                eta = with_curves(self.fit.model.response, etas, rows)[self.of.prefix]
                return np.minimum(self.of.link.inverse(eta), LARGEST)[..., None]
            at = self.fit.model.likelihood(etas, values, rows)
            if at.family.probabilities:
                return at.family.probabilities(at)
            return np.minimum(at.filled(self.part.value(at)) if self.part else at.centre(), LARGEST)[..., None]

    def at(self, fit: Fit, rows: Rows, scope: Scope) -> Floats:
        return self.around(fit, linear_predictors(fit, rows, scope), rows, scope)

    def around(self, fit: Fit, etas: Etas, rows: Rows, scope: Scope) -> Floats:
        """`given`, averaged over the shifts that new groups add to `etas` if the scope is their population."""
        if scope != "population" or not (prefixes := [predictor.prefix for predictor in self.varying]):
            return self.given(etas, fit.values, rows)
        covariance, moved = group_covariance(fit, rows, prefixes), dict(etas)
        done = [i for i, prefix in enumerate(prefixes) if self.forms[prefix] == "exponential"]
        for j, prefix in enumerate(prefixes):  # E[exp(u) g(v)] = exp(var u / 2) E[g(v + cov(u, v))]
            moved[prefix] = moved[prefix] + covariance[..., j, done].sum(axis=-1) / (2 if j in done else 1)
        if not (left := [prefixes.index(predictor.prefix) for predictor in self.integrated]):
            for j in set(range(len(prefixes))) - set(done):  # E[Φ(t + u)] = Φ(t / √(1 + var u))
                moved[prefixes[j]] /= np.sqrt(1 + covariance[..., j, j])
            return self.given(moved, fit.values, rows)

        def shifted(draws: Ints | slice, shift: Floats) -> Floats:
            own = {prefix: eta[draws] for prefix, eta in moved.items()}
            own |= {prefixes[i]: own[prefixes[i]] + shift[..., k] for k, i in enumerate(left)}
            return self.given(own, replace(fit.values, vector=fit.values.vector[draws]), rows)

        root, links = square_root(covariance[..., left, :][..., left]), [p.link.name for p in self.integrated]
        widest = np.array([np.inf if link == "identity" else WIDEST_STEP for link in links])
        # Growth like exp(shift) moves the integrand's peak out by one sd of the shift.
        growing = np.array([link not in PROBABILITY_LINKS and not self.bounded for link in links])
        with np.errstate(all="ignore"):
            further = np.fmin(np.linalg.norm(root, axis=-1)[..., growing].max(initial=0), REACH)
            return np.minimum(normal_mean(shifted, root, widest, REACH + 2 * np.ceil(further / 2)), LARGEST)

    @cached_property
    def trial(self) -> Callable[[Mapping[str, float]], Floats]:
        """Its values in one draw and the fitted rows, with some linear predictors set to a number."""
        one, rows = self.fit.thinned(1), self.fit.model.rows
        etas = one.linear_predictors(rows)
        return lambda held: self.given(
            etas | {prefix: np.full((1, len(rows)), t) for prefix, t in held.items()}, one.values, rows
        )

    @cached_property
    def predictors(self) -> list[Predictor]:
        """Those that move it."""
        every = [self.of] if self.of and not self.of.curve else self.fit.model.recipe.predictors
        if len(every) == 1:
            return every
        usual = self.trial({})
        return [p for p in every if not np.array_equal(self.trial({p.prefix: np.nan}), usual, equal_nan=True)]

    @cached_property
    def forms(self) -> dict[str, str]:
        """By prefix, the key in FORMS that holds for each of its predictors, or else nothing."""

        def form(prefix: str) -> str:
            level, far = self.trial({prefix: 0.0}), 1e3 * (1 + np.abs(self.fit.model.rows.y).max())
            for name, curve in FORMS.items():
                points = (1.0, -far, far) if name == "identity" else (1.0, -30.0, 30.0)
                if all(np.allclose(self.trial({prefix: t}), curve(t, level), 1e-9, 0) for t in points):
                    return name
            return ""

        return {p.prefix: "" if self.categories[1:] else form(p.prefix) for p in self.predictors}

    @cached_property
    def linear(self) -> bool:
        """Whether it is one predictor itself, and that a sum of columns times coefficients."""
        return (
            is_linear(self.fit.model.recipe)
            and self.predictors == self.own
            and list(self.forms.values()) == ["identity"]
        )

    @property
    def grouped(self) -> list[Predictor]:
        """Those of its predictors that have group effects."""
        prefixes = {prefix for grouping in self.fit.model.recipe.groupings for prefix in grouping.prefixes}
        return [predictor for predictor in self.predictors if predictor.prefix in prefixes]

    @cached_property
    def varying(self) -> list[Predictor]:
        """Those whose group effects change its mean."""
        return [] if not self.grouped or list(self.forms.values()) == ["identity"] else self.grouped

    @property
    def integrated(self) -> list[Predictor]:
        """Those of them for which that has no closed form."""
        left = [predictor for predictor in self.varying if self.forms[predictor.prefix] != "exponential"]
        return [] if [self.forms[predictor.prefix] for predictor in left] == ["probit"] else left

    @property
    def bounded(self) -> bool:
        """Whether it is a probability or a share, in one trial."""
        return bool(self.categories[1:]) or self.own[0].link.name in PROBABILITY_LINKS

    @cached_property
    def reads(self) -> set[str]:
        """The table's columns that can change it, other than the groupings."""
        offsets = {name for p in self.predictors for offset in p.offsets for name in parse(offset).names()}
        shaping = () if self.of else (self.fit.model.response.term_columns.get(kind, []) for kind in SHAPING)
        return offsets.union(*shaping) | {name for predictor in self.predictors for name in predictor.reads}

    def slices(self, fit: Fit, count: int) -> Iterator[slice]:
        """Blocks of rows whose values are few."""
        step = max(1, BLOCK_CELLS // (len(fit) * len(self.categories) * len(fit.model.recipe.predictors)))
        return (slice(start, start + step) for start in range(0, count, step))

    def summary(self, rows: Rows, scope: Scope, interval: float) -> Floats:
        """The median and both ends of the interval: 3 × rows × categories."""
        blocks = self.slices(self.fit, len(rows))
        return np.concatenate([quantiles(self.at(self.fit, rows[b], scope), interval) for b in blocks], axis=1)


def outcomes(fit: Fit) -> list[Outcome]:
    """The expected response, its parts, and then each other parameter that has a formula."""
    predictors, model = fit.model.recipe.predictors, fit.model
    parts = [part for part in model.family.parts if part.parameter in {p.parameter for p in predictors}]
    parts = [] if model.rows.truncated else parts
    others = [p for p in predictors if not p.is_mean and p.parameter not in {part.parameter for part in parts}]
    others = [p for p in others if p.reads or p.curve or not p.inner]  # The rest are in summary.csv as they are.
    return [Outcome(fit), *(Outcome(fit, part=part) for part in parts), *(Outcome(fit, p) for p in others)]


def linear_predictors(fit: Fit, rows: Rows, scope: Scope) -> dict[str, Floats]:
    return fit.linear_predictors(rows, "known" if scope == "known" else "zero")


def predictor_rows(recipe: Recipe, table: Table, known: tuple[str, ...] = ()) -> Rows:
    """Rows from the right sides of the formula and the `known` response terms. Without trials, each has one."""
    return apply_recipe(recipe, table, response=False, known=known)


def response_unit(model: Model) -> str:
    """What the expected response of one trial measures."""
    response, levels = model.response.name, model.response.levels
    if baseline := model.response.baseline:
        return f"{response}, counted up to {baseline.horizon:g} (restricted mean)"
    if model.family.support is Support.BINARY:
        return f"probability of {response} = {levels[1] if levels else 1}"
    if model.family.support is Support.SUCCESSES:
        return f"probability of {response} in one trial"
    if model.family.quantile:
        share = model.response.fixed.get("quantile")
        return f"{f'{100 * share:g}%' if share else 'estimated'} quantile of {response}"
    if model.rows.truncated:
        return f"{response}, within its bounds"
    return f"probability of each category of {response}" if model.family.probabilities else response


def with_levels(rows: Rows, levels: list[np.ndarray]) -> Rows:
    """The same rows, placed in other groups. Each grouping's levels are members × rows."""
    groups = []
    for group, own in zip(rows.groups, levels, strict=True):
        first, *others = (replace(member, level=level) for member, level in zip(group.members, own, strict=True))
        groups.append(replace(first, others=tuple(others)))
    return replace(rows, groups=tuple(groups))


def quantiles(draws: Floats, interval: float, whole: bool = False) -> Floats:
    """The median and both ends of the interval, along the first axis. `whole` keeps to values that were drawn."""
    ordered = np.sort(np.ascontiguousarray(np.moveaxis(np.clip(draws, -LARGEST, LARGEST), 0, -1)))
    shares = [0.5, (1 - interval) / 2, (1 + interval) / 2]
    return np.quantile(ordered, shares, axis=-1, method="inverted_cdf" if whole else "linear", overwrite_input=True)
