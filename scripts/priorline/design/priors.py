"""Give every parameter its prior: the user's, or a default that is free of units."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from priorline.design.defaults import (
    Setting,
    argument_scale,
    column_scales,
    mean_scale,
    response_unit,
    spread_starts,
    usual_value,
    weak,
)
from priorline.design.families import FAMILIES
from priorline.design.family import ANYWHERE, POSITIVE
from priorline.design.nonlinear.priors import check_given, inner_scale
from priorline.design.parameters import Parameter, Slot
from priorline.design.recipe import Recipe, Response
from priorline.design.rows import Floats, Grouping, Rows
from priorline.design.shrinkage import is_shrunk
from priorline.design.triangular import triangular_factor
from priorline.errors import UserError, suggest
from priorline.plan.schema.prior import Prior

ORDER = ("coefficient", "auxiliary", "term", "simplex", "sd", "cor")  # Intercepts and thresholds count as coefficients.


def resolve_priors(given: dict[str, Prior], recipe: Recipe, rows: Rows) -> list[Parameter]:
    settings: dict[str, Setting] = {}
    slots: list[Slot] = []
    for response in recipe.responses:
        settings |= predictor_settings(response, seen := rows.observed(response.key), given)
        settings = {prefix: replace(s, shrunk=is_shrunk(prefix, s.is_mean, given)) for prefix, s in settings.items()}
        own = [slot for p in response.predictors for term in p.terms for slot in term.slots(settings[p.prefix])]
        own += auxiliary_slots(response, seen, response_unit(response, seen, settings[response.mean.prefix].scale))
        own += response.baseline.slots() if response.baseline else []
        slots += [replace(slot, response=response.key) for slot in own if slot.name not in response.shared or not slots]
    keys = {predictor.prefix: predictor.key for predictor in recipe.predictors}
    for grouping, membership in zip(recipe.groupings, rows.groups, strict=True):
        for prefix in dict.fromkeys(grouping.prefixes):
            slots += [replace(s, response=keys[prefix]) for s in sd_slots(grouping, membership.z, settings[prefix])]
        name = f"cor_{grouping.name}"
        slots += [Slot(name, "cor", (name, "cor"), Prior("lkj", (1,))) for block in grouping.blocks if len(block) > 1]
    slots = [slot for i, slot in enumerate(slots) if slot.role != "simplex" or slot not in slots[:i]]  # A shared one.
    slots += [Slot("rescor", "cor", ("rescor",), Prior("lkj", (1,)))] * bool(recipe.residuals)
    check_names(given, slots)
    check_keys(given, slots, recipe)
    check_given(given, slots, recipe)
    slots.sort(key=lambda slot: ORDER.index(slot.role) if slot.role in ORDER else 0)
    return [resolve(slot, given) for slot in slots]


def predictor_settings(response: Response, rows: Rows, priors: dict[str, Prior]) -> dict[str, Setting]:
    """By each predictor's prefix."""
    family, mean, given = response.family, response.mean, frozenset(priors)
    location, scale = mean_scale(response, rows)
    settings = {mean.prefix: Setting(rows, mean.prefix, True, location, scale, given)}
    for predictor in response.predictors[1:]:
        if predictor.is_mean:
            settings[predictor.prefix] = replace(settings[mean.prefix], prefix=predictor.prefix)
            continue
        if predictor.inner:
            settings[predictor.prefix] = Setting(
                rows, predictor.prefix, False, 0, inner_scale(predictor, priors), given
            )
            continue
        argument = family.argument(predictor.parameter).given(rows)
        centre, spread = argument_scale(argument, response_unit(response, rows, scale))
        centre -= np.average(predictor.offset(rows), weights=rows.weights)
        settings[predictor.prefix] = Setting(rows, predictor.prefix, False, centre, spread, given, argument.intercept)
    return settings


def auxiliary_slots(response: Response, rows: Rows, unit: float) -> list[Slot]:
    return [
        Slot(
            response.named(a.name),
            "auxiliary",
            (response.named(a.name), a.name),
            a.default or weak(0, unit),
            a.bounds,
            starts=(usual_value(a, unit), *a.rivals),
        )
        for a in (response.family.argument(name).given(rows) for name in response.unknowns)
    ]


def sd_slots(grouping: Grouping, z: Floats, setting: Setting) -> list[Slot]:
    """Of one predictor's effects."""
    own, weights, stem = grouping.places(setting.prefix), setting.rows.weights, f"sd_{grouping.name}"
    spreads = np.empty(len(grouping.coefficients))
    # Terms written with || fall into blocks of one, so the columns of the whole grouping stand in for the term's.
    used = z[weights > 0][:, own]
    whole = np.linalg.matrix_rank(triangular_factor(used / np.sqrt((used**2).mean(axis=0)))) == len(own)
    for block in [own] if whole else [[place for place in block if place in own] for block in grouping.blocks]:
        spreads[block] = column_scales(z[:, block], weights)
    wider = [*[f"{stem}__{setting.prefix}"] * bool(setting.prefix), *[stem] * setting.is_mean]
    slots = []
    for place in own:
        name, *classes = setting.keys(grouping.sds[place], "sderr" if grouping.latent else "sd")
        shared = [name.removesuffix(f":{stratum}") for stratum in grouping.by if name.endswith(f":{stratum}")]
        keys = (name, *classes) if grouping.latent else (name, *shared, *wider, *classes)
        size = np.sqrt(np.average(z[:, place] ** 2, weights=weights))
        default, starts = weak(0, setting.scale / spreads[place]), spread_starts(setting.scale / size)
        if grouping.latent:  # Binary data hardly bound it from above, so its prior must.
            default = Prior("normal", (0, float(setting.scale)))
        slots.append(Slot(name, "sd", keys, default, POSITIVE, starts=starts))
    return slots


def check_names(given: dict[str, Prior], slots: list[Slot]) -> None:
    """A column called sigma_x, say, would share its name with the slope of x for sigma."""
    names = Counter(slot.name for slot in slots if slot.role != "cor")
    classes = {key for slot in slots for key in slot.keys[1:] if key != slot.name}
    if clashes := [name for name, count in names.items() if count > 1 or (name in given and name in classes)]:
        raise UserError(f'"{clashes[0]}" would name two things in this model. Rename the column behind it.')


def check_keys(given: dict[str, Prior], slots: list[Slot], recipe: Recipe) -> None:
    known = dict.fromkeys(key for slot in slots for key in slot.keys)
    for linear in (predictor.linear for predictor in recipe.predictors):
        centred = "_".join(filter(None, ["Intercept", linear.prefix]))
        if linear.intercept and centred in given and centred not in known:
            raise UserError(f"priors: {centred} and {linear.intercepts[0]} set one intercept. Keep one of them.")
        known |= dict.fromkeys(name.partition("[")[0] for name in linear.intercepts)
    arguments = {argument.name for family in FAMILIES.values() for argument in family.arguments}
    for key in given:
        if key in known:
            continue
        if inner := [p.prefix for p in recipe.predictors if p.inner and key in (p.prefix, f"Intercept_{p.prefix}")]:
            raise UserError(f'priors: write "b_{inner[0]}" for "{key}", or "b_{inner[0]}_Intercept" for that alone.')
        if any(key == predictor.prefix for predictor in recipe.predictors if not predictor.is_mean):
            raise UserError(f'priors: {key} has a formula, so its priors are "Intercept_{key}" and "b_{key}".')
        if key in ("b", "sd", "cor", "rescor", "Intercept", *arguments) or key.startswith("Intercept["):
            advice = f"Remove it, or use one of: {', '.join(list(known)[:12])}."
            raise UserError(f'priors: this model has no parameter that "{key}" covers. {advice}')
        if key.startswith(("cor_", "rescor_")) and "__" in key:
            kind = key.partition("_")[0]
            raise UserError(f'priors: "{key}" is one entry of a matrix. Give it all a prior: `{kind}: lkj(2)`.')
        wrapped = [name for name in known if f"({key.removeprefix('b_')})" in name]  # b_x for b_scale(x)
        advice = f'Did you mean "{wrapped[0]}"?' if wrapped else suggest(key, known)
        raise UserError(f'priors: no parameter is called "{key}". {advice}')


def resolve(slot: Slot, given: dict[str, Prior]) -> Parameter:
    key = next((key for key in slot.keys if key in given), None)
    prior = given[key] if key else slot.default
    if (prior.distribution == "lkj") != (slot.role == "cor"):
        raise UserError(f"priors.{key}: correlations take an lkj prior, and nothing else does.")
    if (prior.distribution == "dirichlet") != (slot.role == "simplex"):
        raise UserError(f"priors.{key}: the shares of mo() and sbhaz take a dirichlet prior, and nothing else does.")
    if slot.role == "simplex":
        if len(prior.arguments) not in (1, size := len(slot.default.arguments)):
            raise UserError(f"priors.{key}: {slot.keys[0]} has {size} shares, so give dirichlet() 1 number or {size}.")
        prior = Prior("dirichlet", prior.arguments * (size // len(prior.arguments)))
    low, high = prior_support(prior)
    if slot.role == "threshold" and (low, high) != ANYWHERE:
        raise UserError(f"priors.{key}: thresholds need a prior without bounds, such as normal or student_t.")
    low, high = max(low, slot.bounds[0]), min(high, slot.bounds[1])
    if low >= high:
        raise UserError(f"priors.{key}: {prior} leaves no room for {slot.name}, which lies in {slot.bounds}.")
    lower, upper = (bound if math.isfinite(bound) else None for bound in (low, high))
    restated = key is not None and prior == slot.default
    return Parameter(slot.name, slot.role, prior, key, lower, upper, slot.column, slot.starts, slot.response, restated)


def prior_support(prior: Prior) -> tuple[float, float]:
    if prior.distribution == "uniform":
        return prior.arguments[0], prior.arguments[1]
    if prior.distribution in ("beta", "dirichlet"):
        return 0.0, 1.0
    return POSITIVE if prior.distribution in ("exponential", "gamma", "inv_gamma", "lognormal") else ANYWHERE
