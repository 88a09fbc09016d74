"""From a formula and a table to the arrays of a model, and from new data to the same arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs

from priorline.design.audit import Audit, Scaling
from priorline.design.baseline import learn_baseline, with_strata
from priorline.design.censoring import check_within_bounds
from priorline.design.columns import Columns, with_roles
from priorline.design.dependence.matrices import with_matrices
from priorline.design.families import FAMILIES
from priorline.design.family import Family
from priorline.design.formula import Formula, expand_dot, grouping_name, is_joint, read_formula
from priorline.design.group_calls import group_call
from priorline.design.groups import learn_grouping, membership
from priorline.design.language.evaluation import BUILT_IN, Evaluator
from priorline.design.language.syntax import Node
from priorline.design.language.values import number
from priorline.design.left_side import kind_of
from priorline.design.per_category import formula_of, per_category
from priorline.design.predictors import Frame, check_identified, learn_predictors
from priorline.design.recipe import Recipe, Response
from priorline.design.response import check_informative, read_outcome, response_levels
from priorline.design.rows import Rows
from priorline.design.shrinkage import is_shrunk
from priorline.design.support import Support
from priorline.design.tables.dataset import Table, check_known
from priorline.design.variables import Scope, Variables, evaluate_variables, factor_levels
from priorline.errors import UserError, listing, suggest
from priorline.plan.schema.prior import Prior

KNOWN = ("trials", "se", "se_sigma", "rate", "trunc", "bhaz")  # The response terms that a prediction needs.
CENSORED = {0: "observed", 1: "right-censored", -1: "left-censored", 2: "interval-censored"}


@dataclass(frozen=True)
class Design:
    recipe: Recipe
    rows: Rows
    frame: pd.DataFrame  # The columns that the formula reads, in the rows used, indexed by row number in the file.
    audit: Audit


def build_design(
    formula: str,
    table: Table,
    family: Family,
    link: str | None = None,
    priors: Mapping[str, Prior] | None = None,
    matrices: Mapping[str, Path] | None = None,
) -> Design:
    """Raises UserError for any fault in the formula, or in the data as the formula reads them.

    The `priors` matter only where they shrink slopes, whose columns may then be aliased or outnumber the rows.
    """
    text = expand_dot(formula, list(table.names))
    if is_joint(text):
        from priorline.design.joint.building import build_joint

        design = build_joint(text, table, family, link, priors or {})
    else:
        design = build_response(text, table, family, link, priors or {})
    return replace(design, recipe=with_matrices(design.recipe, matrices or {}))


def read_variables(parts: Formula, table: Table, scope: Scope | None) -> tuple[Columns, Variables, dict]:
    """With the constants that they learned."""
    constants: dict = {}
    nodes = [parts.response, *parts.response_terms.values(), *parts.covariates(), *parts.offsets]
    nodes += parts.placing
    table = with_roles(table, nodes, parts.grouping_factors)
    columns = Columns(table)
    removed = (node for side in parts.sides.values() for node in side.population.removed)
    nodes += [*parts.grouping_factors, *(node for node in removed if _has_gaps(node, table))]
    variables = evaluate_variables(nodes, columns, columns.numbers, constants, parts.open_ended, scope)
    return columns, variables, constants


def build_response(
    text: str, table: Table, family: Family, link: str | None, priors: Mapping[str, Prior], scope: Scope | None = None
) -> Design:
    parts, support, key = read_formula(text), family.support, scope.key if scope else ""
    _check_terms(parts, table, support)
    _check_family(parts, family, link)
    columns, variables, constants = read_variables(parts, table, scope)
    table = columns.table
    if not len(variables.number):
        causes = listing(f"{column} ({len(rows):,})" for column, rows in variables.dropped.items())
        raise UserError(f"no row is complete. Values are missing in {causes}." if causes else "the table has no rows.")
    if not columns.behind([parts.response]):
        raise UserError(f"the response {parts.response} is a constant. A column's name goes bare or in backticks.")
    labels = response_levels(parts, variables, support)
    parts = per_category(parts, family, labels)
    levels = {node.text: factor_levels(node, variables[node]) for node in parts.coded() if variables[node].categorical}
    frame = Frame(parts, variables, levels)
    thresholds = len(labels) - 1 if support is Support.ORDINAL else 0
    defaults = {a.name: a.fixed for a in family.arguments if a.fixed is not None and a.name not in parts.sides}
    arguments: dict[str, list[Node]] = {}
    for name, node in parts.response_terms.items():
        arguments.setdefault(kind_of(name), []).append(node)
    response = Response(
        name=parts.response.text,
        family_name=family.name,
        predictors=learn_predictors(frame, columns, family, link or family.links[0], thresholds, key, priors),
        key=key,
        fixed=defaults | parts.fixed,
        levels=labels,
        terms=list(arguments),
        columns=columns.behind([parts.response]),
        term_columns={kind: columns.behind(own) for kind, own in arguments.items()},
    )
    prefixes, slopes = {p.parameter: p.prefix for p in response.predictors}, frame.codings[1]
    recipe = Recipe(
        formula=text,
        responses=[response],
        groupings=[
            *(learn_grouping(key, terms, slopes[key], variables, prefixes) for key, terms in parts.groups.items()),
            *filter(None, (term.grouping() for predictor in response.predictors for term in predictor.terms)),
        ],
        constants=constants,
        levels=levels,
        covariates=columns.behind(parts.covariates()),
        categorical=columns.categorical(
            parts.covariates(),
            [c for p in response.predictors for t in p.terms for c in t.categories]
            + [node.text for node in arguments.get("bhaz", [])],
        ),
        offset_columns=columns.behind(parts.offsets),
        grouping_columns={grouping_name(key): columns.behind(group_call(key).factors) for key in parts.groups},
        column_types=columns.types(),
    )
    rows = _rows(recipe, frame, parts.response_terms, response=True)
    rows = recipe.following(rows)
    check_informative(parts, rows, family)
    if "bhaz" in family.response_terms:
        baseline = learn_baseline(response.named("sbhaz"), rows, parts.response_terms, variables)
        recipe = structs.replace(recipe, responses=[structs.replace(response, baseline=baseline)])
        rows = with_strata(rows, baseline, parts.response_terms, variables)
    for predictor in recipe.predictors:
        if not is_shrunk(predictor.prefix, predictor.is_mean, priors):
            check_identified(predictor, rows, response.mean)
    return Design(recipe, rows, _frame(table, recipe, variables), _audit(table, recipe, frame, rows))


def apply_recipe(recipe: Recipe, table: Table, response: bool = True, known: tuple[str, ...] = KNOWN) -> Rows:
    """The fitted model's arrays for other data. Incomplete rows are left out; an absent grouping is a new group.

    Without the `response`, only the response terms in `known` are read.
    """
    parts, columns = formula_of(recipe), Columns(table, recipe)
    terms = {key: node for key, node in parts.response_terms.items() if response or kind_of(key) in (*known, "bhaz")}
    nodes = [*([parts.response] if response else []), *terms.values(), *parts.covariates(), *parts.offsets]
    constants = dict(recipe.constants)
    variables = evaluate_variables(nodes, columns, columns.numbers, constants, parts.open_ended)
    evaluator = Evaluator(columns, len(variables.complete), constants)
    labels = {
        factor: evaluator.rows(factor)[variables.complete]
        if all(name in table.names for name in factor.names() if name in recipe.column_types)
        else number(np.full(len(variables.number), np.nan))
        for factor in [*parts.grouping_factors, *parts.placing]
    }
    variables = replace(variables, values=variables.values | labels)
    return _rows(recipe, Frame(parts, variables, recipe.levels), terms, response)


def _check_terms(parts: Formula, table: Table, support: Support) -> None:
    for parameter, side in parts.sides.items():
        for name in (name for variable in side.population.removed for name in variable.names()):
            if name not in BUILT_IN:
                check_known(name, table.names)
        if not (side.population.intercept or side.population.terms or side.population.bars or side.specials):
            whose = "the formula" if parameter == "mu" else f"the formula of {parameter}"
            raise UserError(f"{whose} has no terms and no intercept, so there is nothing to estimate.")
        for name in (name for node in side.special_variables * side.curved for name in node.names()):
            if name not in table.names and name not in BUILT_IN:
                advice = f"If it is a parameter, add `{name} ~ 1`. {suggest(name, [*table.names, *parts.sides])}"
                raise UserError(f'in the non-linear formula, "{name}" is no column and has no formula. {advice}')
    mean = parts.sides["mu"].population
    if support is Support.ORDINAL and not parts.sides["mu"].curved and (mean.plain_intercept or not mean.intercept):
        raise UserError("an ordinal model needs its intercept, which the thresholds stand for. Remove the 0 or -1.")


def _check_family(parts: Formula, family: Family, link: str | None) -> None:
    # A non-linear formula can keep the mean in its range by itself.
    direct = link == "identity" and parts.sides["mu"].curved and not family.support.categorical
    if link and link not in family.links and not direct:
        raise UserError(f"family {family.name} has no {link} link. Choose from: {', '.join(family.links)}.")
    for term in map(kind_of, parts.response_terms):
        if term not in family.response_terms:
            suited = ", ".join(other.name for other in FAMILIES.values() if term in other.response_terms)
            call = term.removesuffix("_sigma")
            raise UserError(f"{call}() does not go with family {family.name}. Remove it, or use one of: {suited}.")
    if "trials" in family.response_terms and "trials" not in parts.response_terms:
        raise UserError(
            f"family {family.name} needs the number of trials: `y | trials(n) ~ …`. "
            "For one trial in each row, use `family: bernoulli`."
        )
    arguments = {argument.name: argument for argument in family.arguments}
    for name in (name for name in parts.inner if name in arguments):
        raise UserError(f"{name} is a parameter of family {family.name}. Give the non-linear one another name.")
    named = [name for name in [*list(parts.sides)[1:], *parts.fixed] if name not in parts.inner]
    for name in named * (family.support is not Support.NOMINAL):
        if name not in arguments:
            own = f"Besides mu it has {' and '.join(arguments)}." if arguments else "It has only mu."
            others = [other.name for other in FAMILIES.values() if any(a.name == name for a in other.arguments)]
            advice = f" These families have {name}: {listing(others, 8)}." if others else ""
            if not others and any(name in node.names() for node in parts.covariates("mu")):
                advice = " For a non-linear formula, add `nl = TRUE`."
            elif not others and parts.inner:
                advice = " No non-linear formula reads it either."
            raise UserError(f"family {family.name} has no parameter {name}. {own}{advice}")
        if name == "sigma" and "se" in parts.response_terms:
            raise UserError("the standard errors in se() take the place of sigma. To have both, add `sigma = TRUE`.")
        low, high = arguments[name].bounds
        if name in parts.fixed and not (low < parts.fixed[name] < high or parts.fixed[name] == low > 0):
            raise UserError(f"in bf(): {name} = {parts.fixed[name]:g} is not between {low:g} and {high:g}.")


def _has_gaps(removed: Node, table: Table) -> bool:
    """R drops the rows where a subtracted variable is missing. Blank text is not missing to R, and faults are moot."""
    columns = Columns(table)
    try:
        variables = evaluate_variables([removed], columns, columns.numbers, {})
    except UserError:
        return False
    return bool(variables.dropped) and not variables[removed].labelled


def _rows(recipe: Recipe, frame: Frame, terms: dict[str, Node], response: bool) -> Rows:
    parts, variables, own = frame.formula, frame.variables, recipe.response
    outcome, given = read_outcome(parts, terms, variables, own.family.support, own.levels if response else None)
    rows = Rows(
        number=variables.number,
        x=frame.matrix(recipe.predictors),
        offset=frame.offset("mu"),
        given=frame.given(recipe.predictors) | given,
        **outcome,
    )
    pairs = zip(recipe.groupings, frame.codings[1].items(), strict=False)
    groups = [membership(grouping, key, codings, variables) for grouping, (key, codings) in pairs]
    groups += [term.membership(rows) for p in recipe.predictors for term in p.terms if term.grouping()]
    rows = replace(rows, groups=tuple(groups))
    if response and rows.truncated:
        check_within_bounds(parts, variables, rows, own.family.support)
    return with_strata(rows, own.baseline, terms, variables)


def _frame(table: Table, recipe: Recipe, variables: Variables) -> pd.DataFrame:
    frame = pd.DataFrame({name: table.column(name) for name in recipe.column_types}, copy=False)
    if variables.dropped:
        frame = frame[variables.complete]
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame


def _audit(table: Table, recipe: Recipe, frame: Frame, rows: Rows) -> Audit:
    variables, response, codings = frame.variables, recipe.response, frame.codings[0].values()
    calls = (node for variable in variables.values for node in variable.walk())
    first = int(response.family.support.categorical)
    counts = {
        kind: int((rows.censoring == code).sum()) for code, kind in CENSORED.items() if code < 2 or "y2" in rows.given
    }
    return Audit(
        rows_read=table.rows_read,
        rows_filtered=table.rows_filtered,
        rows_used=len(variables.number),
        dropped=variables.dropped,
        reference_levels={name: level for coding in codings for name, level in coding.references().items()},
        contrasts={name: scheme for coding in codings for name, scheme in coding.schemes().items()},
        scaling={
            node.text: Scaling(**recipe.constants[node.text])
            for node in calls
            if node.calls("scale", "base::scale") and node.text in recipe.constants
        },
        response_coding={level: code for code, level in enumerate(response.levels, first)},
        censoring=counts if "cens" in response.terms else {},
    )
