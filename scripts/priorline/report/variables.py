"""The columns that a model reads, described."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from priorline.design.formula import read_formula
from priorline.design.recipe import Recipe
from priorline.errors import listing
from priorline.report.numbers import number, plain

MOST_LEVELS = 12
TERMS = {"trials": "trials", "weights": "weight", "se": "standard error", "cens": "censoring"}
TERMS |= {"se_sigma": "standard error", "rate": "exposure", "trunc": "bound", "bhaz": "stratum"}


@dataclass(frozen=True)
class Variable:
    name: str
    role: str
    values: str


def variables(recipe: Recipe, table: pd.DataFrame, survival: bool) -> list[Variable]:
    """`table` holds the fitted rows. Under `survival` the response is Surv(), whose status marks the events."""
    groups = [column for columns in recipe.grouping_columns.values() for column in columns]
    roles = TERMS | {"cens": "event status"} if survival else TERMS
    parts: dict[str, list[str]] = defaultdict(list)
    for response, own in zip(recipe.responses, recipe.parts or [recipe], strict=True):
        arguments = {k: v for k, v in read_formula(own.formula).response_terms.items() if k != "cens"}
        parts["response"] += response.columns
        for term, columns in response.term_columns.items():
            role, written = roles.get(term, term), arguments.get(term)
            parts[f"in the {role}, {written.text}" if written and written.children else role] += columns
    for predictor in recipe.predictors:
        parts["predictor" + f" of {predictor.prefix}" * bool(predictor.prefix)] += predictor.reads
    parts |= {"offset": recipe.offset_columns, "group": groups}
    described = []
    for name in dict.fromkeys(column for columns in parts.values() for column in columns):
        column = table[name]
        if name in groups and name not in recipe.covariates:
            values = group_sizes(column)
        elif (
            name in recipe.categorical
            or (name in parts.get(roles["cens"], ()) and column.nunique() <= 4)
            or column.dtype.kind not in "fiu"
        ):
            values = level_counts(column)
        else:
            values = spread(column)
        described.append(Variable(name, ", ".join(role for role in parts if name in parts[role]), values))
    return described


def spread(column: pd.Series) -> str:
    ends = f"{plain(column.min())} to {plain(column.max())}"
    gaps = f"; {column.isna().sum():,} missing" * bool(column.hasnans)
    return f"{ends}; mean {number(column.mean(), 4)}, sd {number(column.std())}{gaps}"


def rows_by_level(column: pd.Series) -> pd.Series:
    return column.groupby(column, observed=True).size()


def level_counts(column: pd.Series) -> str:
    def label(level: object) -> str:
        return (
            plain(level) if isinstance(level, float) else str(level).upper() if level in (True, False) else str(level)
        )

    return listing((f"{label(level)} ({count:,})" for level, count in rows_by_level(column).items()), MOST_LEVELS)


def group_sizes(column: pd.Series) -> str:
    sizes = rows_by_level(column)
    each = f"{sizes.min():,}" + f" to {sizes.max():,}" * bool(sizes.max() > sizes.min())
    return f"{len(sizes):,} levels; rows in each: {each}"
