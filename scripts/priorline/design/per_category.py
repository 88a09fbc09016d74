"""Linear predictors that a categorical response has one of for each category, or for each threshold."""

from dataclasses import replace

from priorline.design.family import Family
from priorline.design.formula import Formula, Side, read_formula
from priorline.design.language.parser import parse
from priorline.design.language.terms import expand
from priorline.design.recipe import Recipe
from priorline.design.support import Support
from priorline.errors import UserError, suggest


def formula_of(recipe: Recipe) -> Formula:
    """With a side for each of the recipe's predictors."""
    return per_category(read_formula(recipe.formula), recipe.response.family, recipe.response.levels)


def per_category(formula: Formula, family: Family, levels: list[str]) -> Formula:
    """With a side for each such predictor."""
    for parameter, side in formula.sides.items():
        for call in (call for call, kind in side.specials.items() if kind.PER_THRESHOLD):
            if not family.stepwise:
                raise UserError(f"{call} does not go with family {family.name}. Use one of: sratio, cratio, acat.")
            if parameter != "mu":
                raise UserError(f"{call} goes in the main formula, and not in that of {parameter}.")
    if family.support is Support.NOMINAL:
        return _by_category(formula, [f"mu{level}" for level in levels[1:]])
    main = formula.sides["mu"]
    if main.curved and family.support is Support.ORDINAL:  # The thresholds stay outside of the expression.
        return replace(formula, sides=formula.sides | {"mu": replace(main, population=expand(parse("1")))})
    if not (own := {call: kind for call, kind in main.specials.items() if kind.PER_THRESHOLD}):
        return formula
    shared = replace(main, specials={call: kind for call, kind in main.specials.items() if call not in own})
    steps = {f"cs{k}": Side(expand(parse("0")), own, []) for k in range(1, len(levels))}
    return replace(formula, sides={"mu": shared} | steps | formula.sides | {"mu": shared}, means=("mu", *steps))


def _by_category(formula: Formula, names: list[str]) -> Formula:
    """The main formula serves each category that has none of its own. The first category's predictor is zero."""
    for name in [*list(formula.sides)[1:], *formula.fixed]:
        if name not in formula.inner and (name not in names or name in formula.fixed):
            raise UserError(
                f"in bf(): only categories after the first have a formula, not {name}. {suggest(name, names)}"
            )
    source = {name: name if name in formula.sides else "mu" for name in names}
    if formula.sides["mu"].curved and "mu" not in source.values():
        raise UserError("each category has a formula of its own, so write the main one as y ~ 1, without `nl = TRUE`.")
    source |= {name: name for name in formula.inner if name in formula.sides}
    groups = {
        key: [replace(term, parameter=name) for name in source for term in terms if term.parameter == source[name]]
        for key, terms in formula.groups.items()
    }
    return replace(
        formula,
        sides={name: formula.sides[source[name]] for name in source},
        groups={key: terms for key, terms in groups.items() if terms},
        means=tuple(names),
    )
