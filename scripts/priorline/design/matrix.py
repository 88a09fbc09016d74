"""From a formula and a table to the arrays of a model, and from new data to the same arrays."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import pandas as pd

from priorline.design.aliasing import check_columns
from priorline.design.audit import Audit, Scaling
from priorline.design.coding import Coding, check_size, plan_coding, widest
from priorline.design.columns import Columns, with_roles
from priorline.design.formula import Formula, expand_dot, grouping_name, read_formula
from priorline.design.groups import group_factor, learn_grouping, membership
from priorline.design.language.evaluation import BUILT_IN, Evaluator
from priorline.design.language.syntax import Node
from priorline.design.language.terms import Term, label
from priorline.design.language.values import Value, number
from priorline.design.recipe import ModelTerm, Recipe
from priorline.design.response import check_informative, read_response, read_response_terms, response_levels
from priorline.design.rows import Rows
from priorline.design.support import Support
from priorline.design.tables.dataset import Table, check_known
from priorline.design.variables import Variables, evaluate_variables
from priorline.errors import UserError, listing, suggest


@dataclass(frozen=True)
class Design:
    recipe: Recipe
    rows: Rows
    frame: pd.DataFrame  # The columns that the formula reads, in the rows used, indexed by row number in the file.
    audit: Audit


def build_design(formula: str, table: Table, support: Support) -> Design:
    """Raises UserError for any fault in the formula, or in the data as the formula reads them."""
    text = expand_dot(formula, list(table.names))
    parts = read_formula(text)
    _check_terms(parts, table, support)
    constants: dict = {}
    nodes = [parts.response, *parts.response_terms.values(), *parts.predictors, *parts.offsets]
    table = with_roles(table, nodes, parts.grouping_factors)
    columns = Columns(table)
    nodes += [*parts.grouping_factors, *(node for node in parts.population.removed if _has_gaps(node, table))]
    variables = evaluate_variables(nodes, columns, columns.numbers, constants)
    if not len(variables.number):
        causes = listing(f"{column} ({len(rows):,})" for column, rows in variables.dropped.items())
        raise UserError(f"no row is complete. Values are missing in {causes}." if causes else "the table has no rows.")
    if not columns.behind([parts.response]):
        raise UserError(f"the response {parts.response} is a constant. A column's name goes bare or in backticks.")
    levels = {
        node.text: factor_levels(node, variables[node]) for node in parts.predictors if variables[node].categorical
    }
    population, slopes = plan_codings(parts, variables, levels)
    if population.width > population.size:
        counts = f"{population.width:,} coefficients and only {population.size:,} complete rows"
        raise UserError(f"the model has {counts}. {widest([population])}")
    groups = {factors: group_factor(factors, variables.values) for factors in parts.groups}
    recipe = Recipe(
        formula=text,
        response=parts.response.text,
        response_levels=response_levels(parts, variables, support),
        response_terms=list(parts.response_terms),
        columns=population.names(),
        intercept=parts.population.intercept and not parts.population.plain_intercept,
        predictors=columns.behind(parts.predictors),
        groupings=[learn_grouping(key, terms, slopes[key], groups[key]) for key, terms in parts.groups.items()],
        constants=constants,
        support=support,
        terms=_model_terms(population, columns),
        levels=levels,
        offsets=[offset.text for offset in parts.offsets],
        categorical=columns.categorical(parts.predictors),
        response_columns=columns.behind([parts.response]),
        response_term_columns={kind: columns.behind([node]) for kind, node in parts.response_terms.items()},
        offset_columns=columns.behind(parts.offsets),
        grouping_columns={grouping_name(factors): columns.behind(factors) for factors in parts.groups},
        column_types=columns.types(),
    )
    rows = _rows(recipe, parts.response_terms, variables, groups, response=True)
    check_informative(parts, rows, support)
    check_columns(rows.x if rows.weights.all() else rows.x[rows.weights > 0], recipe.columns)
    return Design(recipe, rows, _frame(table, recipe, variables), _audit(table, recipe, variables, population))


def apply_recipe(recipe: Recipe, table: Table, response: bool = True) -> Rows:
    """The fitted model's arrays for other data. Incomplete rows are left out; an absent grouping is a new group."""
    parts, columns = read_formula(recipe.formula), Columns(table, recipe)
    terms = {kind: node for kind, node in parts.response_terms.items() if response or kind in ("trials", "se")}
    nodes = [*([parts.response] if response else []), *terms.values(), *parts.predictors, *parts.offsets]
    constants = dict(recipe.constants)
    variables = evaluate_variables(nodes, columns, columns.numbers, constants)
    evaluator = Evaluator(columns, len(variables.complete), constants)
    labels = {
        factor: evaluator.rows(factor)[variables.complete]
        if all(name in table.names for name in factor.names() if name in recipe.column_types)
        else number(np.full(len(variables.number), np.nan))
        for factor in parts.grouping_factors
    }
    return _rows(recipe, terms, variables, {key: group_factor(key, labels) for key in parts.groups}, response)


def _check_terms(parts: Formula, table: Table, support: Support) -> None:
    population = parts.population
    for name in (name for variable in population.removed for name in variable.names()):
        if name not in BUILT_IN:
            check_known(name, table.names)
    if not (population.intercept or population.terms or parts.groups):
        raise UserError("the formula has no terms and no intercept, so there is nothing to estimate.")
    if support is Support.ORDINAL and (population.plain_intercept or not population.intercept):
        raise UserError("an ordinal model needs its intercept, which the thresholds stand for. Remove the 0 or -1.")


def _has_gaps(removed: Node, table: Table) -> bool:
    """R drops the rows where a subtracted variable is missing. Blank text is not missing to R, and faults are moot."""
    columns = Columns(table)
    try:
        variables = evaluate_variables([removed], columns, columns.numbers, {})
    except UserError:
        return False
    return bool(variables.dropped) and not variables[removed].labelled


def factor_levels(node: Node, value: Value) -> list[str]:
    levels = value.factor().present()
    if len(levels) < 2:
        raise UserError(f'{node} has only one level, "{levels[0]}", in the rows used. Remove it from the formula.')
    return levels


def plan_codings(
    parts: Formula, variables: Variables, levels: dict[str, list[str]]
) -> tuple[Coding, dict[Term, list[Coding]]]:
    values = {node: _coded(node, variables, levels.get(node.text)) for node in parts.predictors}
    size = len(variables.number)
    population = plan_coding(parts.population, values, size)
    slopes = {key: [plan_coding(term.terms, values, size) for term in terms] for key, terms in parts.groups.items()}
    check_size([population, *(coding for codings in slopes.values() for coding in codings)])
    return population, slopes


def _coded(node: Node, variables: Variables, levels: list[str] | None) -> Value:
    """A variable with exactly the fitted levels, if it has any."""
    value = variables[node]
    if levels is None:
        if value.labelled and len(value.data):
            variables.numbers(node, "the predictor")
        return value if value.kind == "matrix" else number(value.data)
    value = value.with_levels(levels)
    if (unseen := value.data >= len(levels)).any():
        level = value.labels[int(value.data[unseen][0])]
        rows = listing(variables.number[value.data == value.labels.index(level)])
        raise UserError(f'the fit has not seen the level "{level}" of {node} (row {rows}). {suggest(level, levels)}')
    return Value("factor", value.data, tuple(levels), contrasts=value.contrasts)


def _rows(
    recipe: Recipe, terms: dict[str, Node], variables: Variables, groups: dict[Term, Value], response: bool
) -> Rows:
    parts, size = read_formula(recipe.formula), len(variables.number)
    population, slopes = plan_codings(parts, variables, recipe.levels)
    y = read_response(parts, variables, recipe.support, recipe.response_levels) if response else np.full(size, np.nan)
    return Rows(
        number=variables.number,
        x=population.matrix(),
        offset=sum((variables.numbers(node, "the offset") for node in parts.offsets), np.zeros(size)),
        y=y,
        groups=tuple(map(membership, recipe.groupings, slopes.values(), groups.values())),
        **read_response_terms(terms, variables),
    )


def _model_terms(population: Coding, columns: Columns) -> list[ModelTerm]:
    widths = population.widths()
    starts = accumulate(widths.values(), initial=int(population.intercept))
    return [
        ModelTerm(label(term), list(range(start, start + width)), columns.behind(term))
        for (term, width), start in zip(widths.items(), starts, strict=False)
    ]


def _frame(table: Table, recipe: Recipe, variables: Variables) -> pd.DataFrame:
    frame = pd.DataFrame({name: table.column(name) for name in recipe.column_types}, copy=False)
    if variables.dropped:
        frame = frame[variables.complete]
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame


def _audit(table: Table, recipe: Recipe, variables: Variables, population: Coding) -> Audit:
    calls = (node for variable in variables.values for node in variable.walk())
    first = int(recipe.support is Support.ORDINAL)
    return Audit(
        rows_read=table.rows_read,
        rows_filtered=table.rows_filtered,
        rows_used=len(variables.number),
        dropped=variables.dropped,
        reference_levels=population.references(),
        contrasts=population.schemes(),
        scaling={
            node.text: Scaling(**recipe.constants[node.text])
            for node in calls
            if node.calls("scale", "base::scale") and node.text in recipe.constants
        },
        response_coding={level: code for code, level in enumerate(recipe.response_levels, first)},
    )
