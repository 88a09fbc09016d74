"""What a formula learned from its table, so that it makes the same columns of any other."""

from typing import Any

from msgspec import Struct

from priorline.design.rows import Grouping
from priorline.design.support import Support
from priorline.design.tables.reading import ColumnType


class ModelTerm(Struct, frozen=True):
    """One population-level term, such as `scale(rain):feed`."""

    label: str
    columns: list[int]  # Its places in Recipe.columns.
    predictors: list[str]  # The table's columns that it reads.


class Recipe(Struct, frozen=True, kw_only=True):
    """Plain data, stored as JSON with each fit."""

    formula: str  # As R deparses it, with `.` expanded.
    response: str  # "log(Ozone)"; the successes of a binomial.
    response_levels: list[str] = []  # Of a binary or ordinal response that has labels, in order.
    response_terms: list[str] = []  # Which of "trials", "weights", "se" and "cens" the formula has.
    columns: list[str]  # Of the model matrix, in R's order. An intercept comes first, as "Intercept".
    intercept: bool  # False for `0 + x`, and for `0 + Intercept`, whose column is an ordinary one.
    predictors: list[str] = []  # The table's columns that the population-level terms and group slopes read.
    groupings: list[Grouping] = []
    constants: dict[str, Any] = {}  # Centres, bases and means, by the expression that they belong to.
    support: Support = Support.REAL
    terms: list[ModelTerm] = []  # All but the intercept.
    levels: dict[str, list[str]] = {}  # Of each categorical variable ("site", "factor(year)"), the reference first.
    offsets: list[str] = []  # "log(hours)"

    # The table's columns, by their part in the model.
    categorical: list[str] = []  # The predictors that act as categories: text, logicals, and numbers in factor().
    response_columns: list[str] = []
    response_term_columns: dict[str, list[str]] = {}  # By "trials", "weights", "se" or "cens".
    offset_columns: list[str] = []
    grouping_columns: dict[str, list[str]] = {}  # By the grouping's name.
    column_types: dict[str, ColumnType] = {}  # Of every column that the formula reads.
