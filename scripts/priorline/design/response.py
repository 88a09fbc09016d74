"""The response and its terms, checked against the family's support."""

from dataclasses import replace
from typing import Any

import numpy as np

from priorline.design.censoring import read_bounds, read_censoring, read_intervals
from priorline.design.family import Family
from priorline.design.formula import Formula
from priorline.design.language.syntax import Node
from priorline.design.language.values import number
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.design.tables.levels import NUMBER
from priorline.design.variables import Variables
from priorline.errors import UserError, listing

LARGEST_COUNT = 10**12  # Beyond this, rounding shows in the log-likelihood.
MOST_CATEGORIES = 50  # Of those without an order, each of which has a linear predictor.


def response_levels(formula: Formula, variables: Variables, support: Support) -> list[str]:
    """The labels of a binary or categorical response, in order. Other responses have none."""
    node, value = formula.response, variables[formula.response]
    if support.categorical:
        return _categories(node, variables, support)
    binary = support is Support.BINARY or (support is Support.SUCCESSES and "trials" not in formula.response_terms)
    if not (binary and value.categorical):
        return []
    levels = value.present() if value.labelled else ["FALSE", "TRUE"]
    if len(levels) != 2:
        raise UserError(
            f"the response {node} must have two levels, but has {len(levels)}: {listing(levels)}. "
            f'To say which counts as 1, write I({node} == "{levels[-1]}").'
        )
    return levels


def _categories(node: Node, variables: Variables, support: Support) -> list[str]:
    value = variables[node]
    if not value.categorical:
        numbers = variables.numbers(node, "the response")
        variables.require(node, numbers == np.round(numbers), f"the response {node} must be {support.value}")
    levels = value.factor().present()
    if len(levels) < 2:
        raise UserError(f"the response {node} has only one category, {levels[0]}.")
    if support is Support.NOMINAL:
        if len(levels) > MOST_CATEGORIES:
            raise UserError(f"{node} has {len(levels):,} categories, and the limit is {MOST_CATEGORIES}. Merge some.")
        return levels
    declared = value.ordered or (node.calls("factor") and len(node.children) > 1) or node.calls("cut")
    if value.labelled and not declared and not all(map(NUMBER.fullmatch, levels)):
        raise UserError(
            f"the order of the categories of {node} is not known ({listing(levels, 8)}). "
            "List them from lowest to highest under the dataset's `levels`. If they have no order, use "
            "`family: categorical`."
        )
    return levels


def read_response(formula: Formula, variables: Variables, support: Support, levels: list[str]) -> Floats:
    node = formula.response
    if levels:
        codes = variables[node].with_levels(levels).data
        variables.require(node, codes < len(levels), f"the response {node} must be one of {listing(levels, 8)}")
        return codes + support.categorical
    if variables[node].labelled:
        raise UserError(
            f"the response {node} must be {support.value}, but holds text ({listing(variables[node].present(), 3)}). "
            "For two categories use `family: bernoulli`, for ordered ones `cumulative`, and else `categorical`."
        )
    y = variables.numbers(node, "the response")
    rule = f"the response {node} must be {support.value}"
    if not support.discrete:
        inside = (support.bounds[0] < y) & (y < support.bounds[1])
        variables.require(node, inside | np.isin(y, support.atoms), rule, _zero_time(formula, y) or _taker(y, support))
    elif support is Support.BINARY:
        advice = f" (as factor({node}) has)" if len(np.unique(y)) == 2 else ""
        variables.require(node, (y == 0) | (y == 1), rule + advice, "" if advice else _taker(y, support))
    elif support is Support.COUNT:
        return _counts(node, variables, rule, _taker(y, support))
    elif support is Support.SUCCESSES:
        return _successes(formula, variables, rule)
    return y


def _zero_time(formula: Formula, y: Floats) -> str:
    if not (formula.survival and y.min() == 0 < y.max()):
        return ""
    half = f"pmax({formula.response}, {y[y > 0].min() / 2:g})"
    return f"A time that was rounded down to 0 can count as half the least other time: write {half}."


def _taker(y: Floats, refusing: Support) -> str:
    """A family that would take these values."""
    low, high, whole = y.min(initial=np.inf), y.max(initial=-np.inf), (y == np.round(y)).all()
    if low < 0:
        return "For numbers of either sign, use `family: gaussian`."
    if refusing.bounds[1] == 1 and high <= 1:
        if low > 0 and high < 1:
            return "For proportions, use `family: beta`."
        return "For proportions that reach 0 or 1, use `family: ordered_beta`."
    if refusing.bounds[1] == 1 and high <= 100 and not refusing.discrete:
        return "If these are percentages, divide them by 100."
    counts = "; for counts, `negbinomial`" * bool(whole)
    if low == 0:
        return f"For amounts with exact zeros, use `family: hurdle_gamma` or `hurdle_lognormal`{counts}."
    return f"For amounts, use `family: gamma` or `lognormal`{counts}."


def _counts(node: Node, variables: Variables, rule: str, advice: str = "") -> Floats:
    given = variables[node].data
    counts = np.round(given)  # A proportion times its trials is whole but for rounding.
    variables.require(node, (counts >= 0) & (np.abs(given - counts) < 1e-7), rule, advice)
    variables.require(node, counts <= LARGEST_COUNT, f"{node} must be at most {LARGEST_COUNT:,}")
    return counts + 0.0


def _successes(formula: Formula, variables: Variables, rule: str) -> Floats:
    node, trials = formula.response, formula.response_terms.get("trials")
    y = _counts(node, variables, rule)
    if trials is None:
        rule = (
            f"the response {node} needs its number of trials, as in {node} | trials(n). Without it, it must be 0 or 1"
        )
        variables.require(node, y <= 1, rule)
    elif len(above := np.flatnonzero(y > (n := np.round(variables.numbers(trials, "the trials"))))):
        cases = listing((f"{y[row]:g} of {n[row]:g} in row {variables.number[row]}" for row in above), 3)
        raise UserError(f"{node} has more successes than there are trials in {trials}: {cases}.")
    return y


def read_outcome(
    formula: Formula, terms: dict[str, Node], variables: Variables, support: Support, levels: list[str] | None
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The fields of Rows that the response and its terms fill, and their part of Rows.given.

    Without `levels` the response is not read.
    """
    size, given = len(variables.number), read_bounds(terms, variables)
    fields = {name: np.ones(size) for name in ("trials", "weights", "se")}
    if node := terms.get("trials"):
        variables.numbers(node, "in trials(),")
        fields["trials"] = _counts(node, variables, f"the number of trials {node} must be {Support.COUNT.value}")
    if node := terms.get("weights"):
        fields["weights"] = variables.numbers(node, "in weights(),")
        variables.require(node, fields["weights"] >= 0, f"the weight {node} must be zero or more")
    for kind, noun in (("se", "the standard error"), ("se_sigma", "the standard error"), ("rate", "the exposure")):
        if node := terms.get(kind):
            values = (fields if kind in fields else given)[kind] = variables.numbers(node, noun)
            variables.require(node, values > 0, f"{noun} {node} must be above zero")
    side = read_censoring(formula, variables) if "cens" in terms else np.zeros(size, int)
    if "cens y2" in terms:
        y, side, given["y2"] = read_intervals(formula, variables, support, side)
        variables = replace(variables, values=variables.values | {formula.response: number(y)})
    y = np.full(size, np.nan) if levels is None else read_response(formula, variables, support, levels)
    return {**fields, "y": y, "censoring": side}, given


def check_informative(formula: Formula, rows: Rows, family: Family) -> None:
    """Faults that matter in a table to be fitted, and not in new data."""
    support = family.support
    if not rows.weights.any():
        raise UserError(f"every weight in {formula.response_terms['weights']} is zero.")
    continuous = not support.discrete and not {"se", "cens y2"} & formula.response_terms.keys()
    if continuous and len(rows) > 1 and np.ptp(rows.y) == 0 and np.ptp(rows.offset) == 0:
        raise UserError(f"the response {formula.response} is {rows.y[0]:g} in every row, so there is nothing to model.")
    if support.atoms and np.isin(rows.y[rows.weights > 0], support.atoms).all():
        raise UserError(f"the response {formula.response} has only the values 0 and 1. Use `family: bernoulli`.")
    for name, value in formula.fixed.items():
        if value >= (limit := family.argument(name).given(rows).bounds[1]):
            raise UserError(f"in bf(): {name} = {value:g} must be below the least response, {limit:g}.")
