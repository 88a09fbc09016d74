"""The response and its trials, weights, standard errors and censoring, checked against the family's support."""

import numpy as np

from priorline.design.formula import Formula
from priorline.design.language.syntax import Node
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.support import Support
from priorline.design.tables.levels import NUMBER
from priorline.design.variables import Variables
from priorline.errors import UserError, listing

LARGEST_COUNT = 10**12  # Beyond this, rounding shows in the log-likelihood.
CENSORING = {"left": -1, "none": 0, "right": 1, "interval": 2}


def response_levels(formula: Formula, variables: Variables, support: Support) -> list[str]:
    """The labels of a binary or ordinal response, in order. Other responses have none."""
    node, value = formula.response, variables[formula.response]
    if support is Support.ORDINAL:
        return _categories(node, variables)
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


def _categories(node: Node, variables: Variables) -> list[str]:
    value = variables[node]
    if not value.categorical:
        numbers = variables.numbers(node, "the response")
        variables.require(node, numbers == np.round(numbers), f"the response {node} must be {Support.ORDINAL.value}")
    levels = value.factor().present()
    if len(levels) < 2:
        raise UserError(f"the response {node} has only one category, {levels[0]}.")
    declared = value.ordered or (node.calls("factor") and len(node.children) > 1) or node.calls("cut")
    if value.labelled and not declared and not all(map(NUMBER.fullmatch, levels)):
        raise UserError(
            f"the order of the categories of {node} is not known ({listing(levels, 8)}). "
            "List them from lowest to highest under the dataset's `levels`."
        )
    return levels


def read_response(formula: Formula, variables: Variables, support: Support, levels: list[str]) -> Floats:
    node = formula.response
    if levels:
        codes = variables[node].with_levels(levels).data
        variables.require(node, codes < len(levels), f"the response {node} must be one of {listing(levels, 8)}")
        return codes + (support is Support.ORDINAL)
    if variables[node].labelled:
        raise UserError(
            f"the response {node} must be {support.value}, but holds text ({listing(variables[node].present(), 3)}). "
            "For two categories use `family: bernoulli`, and for ordered ones `family: cumulative`."
        )
    y = variables.numbers(node, "the response")
    rule = f"the response {node} must be {support.value}"
    if support is Support.POSITIVE:
        variables.require(node, y > 0, rule)
    elif support is Support.UNIT:
        variables.require(node, (y > 0) & (y < 1), rule)
    elif support is Support.BINARY:
        advice = f" (as factor({node}) has)" if len(np.unique(y)) == 2 else ""
        variables.require(node, (y == 0) | (y == 1), rule + advice)
    elif support is Support.COUNT:
        return _counts(node, variables, rule)
    elif support is Support.SUCCESSES:
        return _successes(formula, variables, rule)
    return y


def _counts(node: Node, variables: Variables, rule: str) -> Floats:
    given = variables[node].data
    counts = np.round(given)  # A proportion times its trials is whole but for rounding.
    variables.require(node, (counts >= 0) & (np.abs(given - counts) < 1e-7), rule)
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


def read_response_terms(formula: Formula, terms: dict[str, Node], variables: Variables) -> dict[str, np.ndarray]:
    """The fields of Rows that they fill, neutral where a term is absent."""
    size = len(variables.number)
    fields = {"trials": np.ones(size), "weights": np.ones(size), "se": np.ones(size)}
    for kind, node in terms.items():
        if kind != "cens":
            fields[kind] = variables.numbers(node, f"in {kind}(),")
        if kind == "trials":
            fields[kind] = _counts(node, variables, f"the number of trials {node} must be {Support.COUNT.value}")
        elif kind == "weights":
            variables.require(node, fields[kind] >= 0, f"the weight {node} must be zero or more")
        elif kind == "se":
            variables.require(node, fields[kind] > 0, f"the standard error {node} must be above zero")
    if "cens" not in terms:
        return {**fields, "censoring": np.zeros(size, int)}
    if formula.survival:
        return {**fields, "censoring": CENSORING[formula.survival] * ~_events(terms["cens"], variables)}
    return {**fields, "censoring": _censoring(terms["cens"], variables)}


def _events(node: Node, variables: Variables) -> np.ndarray:
    """As Surv() reads a status: an event is 1 or TRUE, or 2 if there is a 2."""
    if variables[node].labelled:
        labels = variables[node].present()
        raise UserError(
            f"in Surv(): the status {node} holds text ({listing(labels, 3)}). "
            f'Say which is the event, as in {node} == "{labels[-1]}".'
        )
    status = variables.numbers(node, "in Surv(), the status")
    event = 2 if status.max() == 2 else 1
    rule = f"the status {node} in Surv() must be 0 and 1, or 1 and 2, with the larger for an event"
    variables.require(node, (status == event) | (status == event - 1), f"{rule} (or a condition, such as {node} == 2)")
    return status == event


def check_informative(formula: Formula, rows: Rows, support: Support) -> None:
    """Faults that matter in a table to be fitted, and not in new data."""
    if not rows.weights.any():
        raise UserError(f"every weight in {formula.response_terms['weights']} is zero.")
    continuous = support in (Support.REAL, Support.POSITIVE, Support.UNIT) and "se" not in formula.response_terms
    if continuous and len(rows) > 1 and np.ptp(rows.y) == 0 and np.ptp(rows.offset) == 0:
        raise UserError(f"the response {formula.response} is {rows.y[0]:g} in every row, so there is nothing to model.")


def _censoring(node: Node, variables: Variables) -> Ints:
    value = variables[node]
    if value.labelled:
        codes = value.look_up([_censoring_code(label.lower()) for label in value.labels])
    else:
        codes = variables.numbers(node, "in cens(),")
    variables.require(node, codes != 2, f"interval censoring is not supported: {node} must be none, left or right")
    rule = f'the censoring {node} must be 0 or "none", 1 or "right", or -1 or "left"'
    variables.require(node, np.isin(codes, [-1, 0, 1]), rule)
    return codes.astype(np.int64)


def _censoring_code(label: str) -> float:
    """As in brms, the start of a word will do."""
    matches = (code for word, code in CENSORING.items() if word.startswith(label) or label == str(code))
    return next(matches, np.nan)
