"""How each covariate is varied: by a small step, or between some of its values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from priorline.design.formula import read_formula
from priorline.design.group_calls import group_call
from priorline.design.language.evaluation import evaluate
from priorline.design.language.syntax import Node
from priorline.design.per_category import formula_of
from priorline.design.recipe import Predictor, Recipe
from priorline.design.tables.dataset import from_frame
from priorline.design.tables.levels import value_labels
from priorline.design.terms.linear import Part
from priorline.errors import UserError
from priorline.posterior.expectation import Outcome, predictor_rows
from priorline.posterior.survival.times import stratifying

MOST_LEVELS = 100
MOST_MODERATOR_LEVELS = 6
STEPS = {"days": "per day", "seconds": "per second"}  # Of dates, and of R's date-times.
JUMPS = {"<", "<=", ">", ">=", "==", "!=", "%in%", "%%", "%/%", "&", "|", "!"}
JUMPS |= {"ifelse", "cut", "floor", "ceiling", "round", "trunc", "sign", "as.integer"}
LOGARITHMS = ("log", "log2", "log10", "log1p")


@dataclass(frozen=True)
class Covariate:
    """A column of the table, in its own units."""

    name: str
    values: dict[str, Any]  # Those that are compared, by their labels, with the reference first.
    categorical: bool  # Also a number with only two values.
    smooth: bool  # The formula has a slope in it.
    partners: list[str]  # The other covariates in its terms.
    varies_by_group: bool
    remark: str = ""  # How the values were chosen, if they are not all of them.
    step: str = "per unit"  # What its slope is for.
    origin: float | None = None  # Where it enters only by the logarithm of its distance from this.


def describe_covariates(outcome: Outcome, frame: pd.DataFrame) -> dict[str, Covariate]:
    """Those that can change the outcome."""
    recipe = outcome.fit.model.recipe
    variables = read_formula(recipe.formula).covariates()
    nodes = [node for variable in variables for node in variable.walk()]
    jumping = {name for node in nodes if node.kind != "name" and node.head in JUMPS for name in node.names()}
    jumping |= set(stratifying(outcome.fit.model))
    sloped, covariates = slope_columns(recipe, outcome.predictors), {}
    for name in (name for name in recipe.covariates if name in outcome.reads):
        column = frame[name].dropna()
        categorical = name in recipe.categorical or column.nunique() <= 2
        values, remark = levels(recipe, column, variables) if categorical else quartiles(column)
        if name in jumping and not categorical and same_step(recipe, frame, name, values):
            values, remark = quartiles(column, extremes=True)
        if len(column) < len(frame):  # The formula reads is.na().
            values["NA"] = np.nan
        covariates[name] = Covariate(
            name,
            values,
            categorical,
            smooth=not categorical and name not in jumping and len(column) == len(frame),
            partners=partners(name, outcome.predictors),
            varies_by_group=name in sloped,
            remark=remark,
            step=STEPS.get(recipe.column_types[name].unit, "per unit"),
            origin=None if categorical else log_origin(name, variables),
        )
    return covariates


def line_of(node: Node, name: str) -> tuple[float, float] | None:
    """The intercept and slope of an expression that is a straight line in this column alone."""
    x = np.array([0.0, 1.0, 2.0, 37.5])
    plain = all(own.kind != "call" or own.calls("I", "as.numeric") for own in node.walk())
    if not plain or set(node.names()) - {"pi"} != {name}:
        return None
    y = evaluate(node.text, {name: x}.__getitem__, len(x)).data
    return (y[0], y[1] - y[0]) if y[1] != y[0] and np.allclose(y, y[0] + (y[1] - y[0]) * x, 1e-9, 0) else None


def uses(name: str, node: Node, functions: tuple[str, ...]) -> list[Node]:
    """Each call of these functions that reads the column, and each mention of it outside them."""
    if name not in node.names():
        return []
    if node.kind == "name" or node.calls(*functions):
        return [node]
    return [found for child in node.children for found in uses(name, child, functions)]


def log_origin(name: str, variables: list[Node]) -> float | None:
    """0 for log(x), and -1 for log(x + 1)."""
    origins = set()
    for node in (node for variable in variables for node in uses(name, variable, LOGARITHMS)):
        if not (node.children and (line := line_of(node.children[0], name))) or line[1] < 0:
            return None
        origins.add(0.0 - float(line[0] + node.calls("log1p")) / float(line[1]))
    return origins.pop() if len(origins) == 1 else None


def pieces(predictors: list[Predictor]) -> list[Part]:
    """R's terms and the special ones, each with its places in Rows.x."""
    parts = []
    for linear, special in ((predictor.linear, predictor.terms[1:]) for predictor in predictors):
        parts += [Part(part.label, [linear.start + c for c in part.columns], part.reads) for part in linear.parts]
        parts += [Part("", list(range(term.start, term.places.stop)), term.reads) for term in special]
    return parts


def partners(name: str, predictors: list[Predictor]) -> list[str]:
    together = (other for part in pieces(predictors) if name in part.reads for other in part.reads)
    return [other for other in dict.fromkeys(together) if other != name]


def slope_columns(recipe: Recipe, predictors: list[Predictor]) -> set[str]:
    """The covariates whose slopes vary by group in these predictors."""
    formula, parameters = formula_of(recipe), {predictor.parameter for predictor in predictors}
    terms = [term for own in formula.groups.values() for term in own if term.parameter in parameters]
    return {name for term in terms for node in term.terms.variables for name in node.names()} & set(recipe.covariates)


def membership_columns(recipe: Recipe) -> list[str]:
    """Those besides slopes that decide how much of which effects a row gets: mm()'s members and weights, and `by`."""
    calls = [group_call(key) for key in formula_of(recipe).groups]
    nodes = [node for call in calls if call.members[1:] for node in (*call.factors, *call.weights)]
    nodes += [call.by for call in calls if call.by]
    return [name for name in recipe.column_types if any(name in node.names() for node in nodes)]


def labelled(values: pd.Series) -> dict[str, Any]:
    return dict(zip(value_labels(pd.Index(values.tolist())), values, strict=True))


def levels(recipe: Recipe, column: pd.Series, variables: list[Node]) -> tuple[dict[str, Any], str]:
    values = labelled(column.drop_duplicates().sort_values())
    for variable in variables:  # relevel() and factor(levels =) choose another reference.
        if variable.names() == [column.name] and set(order := recipe.levels.get(variable.text, [])) == set(values):
            values = {label: values[label] for label in order}
    if len(values) <= MOST_LEVELS:
        return values, ""
    kept = {next(iter(values.values())), *column.value_counts(sort=False).nlargest(MOST_LEVELS).index}
    remark = f"only the reference and the {MOST_LEVELS} commonest of {len(values):,} levels are listed"
    return {label: value for label, value in values.items() if value in kept}, remark


def quartiles(column: pd.Series, extremes: bool = False) -> tuple[dict[str, Any], str]:
    """Values that occur, which every function in the formula is known to accept."""
    low, high = np.quantile(column, [0.25, 0.75], method="nearest")
    extremes = extremes or low == high
    ends, remark = ([column.min(), column.max()], "extremes") if extremes else ([low, high], "quartiles")
    return labelled(pd.Series(ends)), f"{column.name} has no slope at some values, so its {remark} are compared"


def same_step(recipe: Recipe, frame: pd.DataFrame, name: str, values: dict[str, Any]) -> bool:
    """Whether the formula cannot tell the values apart, as when both fall in one interval of cut()."""
    some = frame.iloc[:: 1 + len(frame) // 1000]
    try:
        low, high = (predictor_rows(recipe, from_frame(with_values(some, {name: v}))).x for v in values.values())
    except UserError:
        return False
    return np.array_equal(low, high)


def moderators(covariate: Covariate, covariates: dict[str, Covariate]) -> dict[str, dict[str, Any]]:
    """Settings such as {"wool = A": {"wool": "A"}}, for the factors that a covariate interacts with."""
    return {
        f"{name} = {label}": {name: value}
        for name in covariate.partners
        if covariates[name].categorical and len(covariates[name].values) <= MOST_MODERATOR_LEVELS
        for label, value in covariates[name].values.items()
    }


def with_values(frame: pd.DataFrame, values: dict[str, Any]) -> pd.DataFrame:
    """A copy in which some columns have other values, and keep their types."""
    changed = frame.copy(deep=False)
    for name, value in values.items():
        changed[name] = pd.Series(value, frame.index, frame[name].dtype)
    return changed
