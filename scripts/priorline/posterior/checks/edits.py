"""Edits to the config, spelt out so that they can be pasted, with the priors that each makes void."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from priorline.design.families import FAMILIES
from priorline.design.family import Argument, Family, Misfit
from priorline.design.formula import read_formula
from priorline.design.model import Model
from priorline.design.rewriting import linear_owner, with_terms
from priorline.design.support import Support
from priorline.posterior.checks.check import setting


def remedy(model: Model, misfit: Misfit, analysis: str) -> str:
    """The first of the family's remedies that this model could take."""
    edits = (family_edit(model, name, analysis) for name in model.family.remedies.get(misfit, ()))
    return next(filter(None, edits), "")


def family_edit(model: Model, name: str, analysis: str) -> str:
    """Empty where the family would be refused, as lognormal is with se(), or would misread the formula."""
    old, new = model.family, FAMILIES.get(name)
    if new is None or new is old or not takes(new, model):
        return ""
    direct = ["identity"] * bool(model.response.mean.curve)
    if model.link.name not in (old.links[0], *new.links, *direct):  # The config names a link that it lacks.
        return ""
    if model.recipe.curved and (new.links[0], new.logs_response) != (old.links[0], old.logs_response):
        return ""  # The expression would stand for something else.
    rescaled = new.support is not old.support or new.logs_response != old.logs_response
    if "bhaz" in new.response_terms:  # Its predictor acts on hazards and not on times, so signs turn.
        if model.response.mean.offsets:
            return ""
        rescaled = True
    if rescaled and old.support is Support.REAL and in_own_units(model):
        return ""
    lost = {argument.name for argument in old.arguments} - {argument.name for argument in new.arguments}
    gone = lost | set(map(model.response.named, lost))
    keys = {parameter.key for parameter in model.parameters() if parameter.key}
    restated = ", with its `priors` restated on that family's scale" * bool(rescaled and keys - gone)
    return setting(f"family: {name}", analysis) + restated + without(sorted(keys & gone))


def takes(family: Family, model: Model) -> bool:
    """Whether it has the response terms and the parameters that the formula uses, and keeps a part for zeros."""
    formula = read_formula(model.recipe.formula)
    support, y, (low, high) = family.support, model.rows.y, family.support.bounds
    inside = (y >= 0) & (y <= high) & (y % 1 == 0) if family.discrete else (low < y) & (y < high)

    def has_zeros(own: Family) -> bool:
        return bool(own.support.atoms) or any(argument.governs == "zeros" for argument in own.arguments)

    return (
        {*formula.sides, *formula.fixed} <= {"mu", *(argument.name for argument in family.arguments)}
        and has_zeros(family) >= has_zeros(model.family)
        and set(model.response.terms) <= set(family.response_terms)
        and bool((inside | np.isin(y, support.atoms)).all())
    )


def in_own_units(model: Model) -> bool:
    """An offset in the response's units, or a response that is a logarithm already, rules out a new scale."""
    logged = read_formula(model.recipe.formula).response.calls("log", "log2", "log10", "log1p")
    return logged or bool(model.response.mean.offsets)


def own_priors(model: Model) -> dict[str, list[str]]:
    """For each of the mean's terms, the keys under `priors` that name its coefficients."""
    linear, keys = model.response.mean.linear, {parameter.key for parameter in model.parameters()}
    names = linear.coefficients
    return {part.label: [names[j] for j in part.columns if names[j] in keys] for part in linear.parts}


def mean_edit(model: Model, added: Sequence[str], removed: Sequence[str], analysis: str) -> str:
    """Advice to add terms to the mean, in place of others."""
    void = [key for label, keys in own_priors(model).items() if label in removed for key in keys]
    return terms_edit(model.recipe.formula, added, removed, analysis) + without(void)


def terms_edit(formula: str, added: Sequence[str], removed: Sequence[str], analysis: str) -> str:
    old, new = " and ".join(f"`{term}`" for term in removed), " + ".join(added)
    change = f"Replace {old} with `{new}`" if removed else f"Add `+ {new}`"
    if (owner := linear_owner(formula, "mu")) != "mu":
        change += f" in the formula of {owner}, or of the parameter that it acts on"
    return f"{change}: set {formula_setting(with_terms(formula, 'mu', added, removed), analysis)}"


def free_argument(model: Model, governs: str) -> Argument | None:
    """The family's parameter for the spread or the zeros, unless the formula gives its value."""
    given = {*read_formula(model.recipe.formula).fixed, *["sigma"] * ("se" in model.response.terms)}
    return next((a for a in model.family.arguments if a.governs == governs and a.name not in given), None)


def argument_edit(model: Model, argument: Argument, terms: list[str], analysis: str) -> str:
    """Advice to let one of the family's parameters depend on these terms."""
    name = argument.name
    # One that is otherwise fixed sets the scale of the others, so an intercept would repeat them.
    first = ["0"] * (name in model.response.fixed)
    edit = formula_setting(with_terms(model.recipe.formula, name, [*first, *terms]), analysis)
    subject = argument.meaning if argument.meaning == f"the {name}" else f"{name}, {argument.meaning},"
    advice = f"Set {edit}, so that {subject} can differ between rows."
    name = model.response.named(name)
    if any(parameter.key == name for parameter in model.parameters()):
        advice += (
            f" Remove `{name}` from its `priors`. `Intercept_{name}` and `b_{name}` take its place, "
            f"on the {argument.link} scale, and have defaults."
        )
    return advice


def formula_setting(formula: str, analysis: str) -> str:
    plain = formula[0].isalpha() and ": " not in formula and " #" not in formula  # Else YAML needs quotes.
    return setting(f"formula: {formula if plain else json.dumps(formula, ensure_ascii=False)}", analysis)


def without(keys: Iterable[str]) -> str:
    named = " and ".join(f"`{key}`" for key in keys)
    return f", and remove {named} from its `priors`" * bool(named)
