"""Read where each row's response is known to lie, and where it had to lie for the row to be seen."""

import numpy as np

from priorline.design.formula import Formula
from priorline.design.language.syntax import Node
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.support import Support
from priorline.design.variables import Variables
from priorline.errors import UserError, listing

LEFT, OBSERVED, RIGHT, INTERVAL = -1, 0, 1, 2
CENSORING = {"left": LEFT, "none": OBSERVED, "right": RIGHT, "interval": INTERVAL}


def read_censoring(formula: Formula, variables: Variables) -> Ints:
    node = formula.response_terms["cens"]
    if formula.survival == "interval2":
        lower, upper = _ends(formula, variables)
        return np.where(lower == upper, OBSERVED, INTERVAL)
    if formula.survival == "interval":
        status = variables.numbers(node, "in Surv(), the status")
        rule = f"the status {node} in Surv() must be 0 (right-censored), 1 (event), 2 (left-censored) or 3 (interval)"
        variables.require(node, np.isin(status, range(4)), rule)
        return np.array([RIGHT, OBSERVED, LEFT, INTERVAL])[status.astype(int)]
    if formula.survival:
        return CENSORING[formula.survival] * ~_events(node, variables)
    if (value := variables[node]).labelled:
        codes = value.look_up([_code(label.lower()) for label in value.labels])
    else:
        codes = variables.numbers(node, "in cens(),")
    rule = f'the censoring {node} must be 0 or "none", 1 or "right", -1 or "left", or 2 or "interval"'
    variables.require(node, np.isin(codes, list(CENSORING.values())), rule)
    if "cens y2" not in formula.response_terms:
        rule = f"interval censoring needs the upper ends, as in cens({node}, upper): {node} must be none, left or right"
        variables.require(node, codes != INTERVAL, rule)
    return codes.astype(np.int64)


def read_intervals(formula: Formula, variables: Variables, support: Support, side: Ints) -> tuple[Floats, Ints, Floats]:
    """Each row's y, censoring and upper end. An interval that is open on one side is censored on that side."""
    node, (y, upper), spans = formula.response_terms["cens y2"], _ends(formula, variables), side == INTERVAL
    if formula.survival == "interval2":
        y, upper = np.where(np.isnan(y), -np.inf, y), np.where(np.isnan(upper), np.inf, upper)
    variables.require(node, ~spans | (upper > y), f"an interval's upper end {node} must be above {formula.response}")
    left, right = spans & support.below(y), spans & (upper >= support.bounds[1])
    rule = f"an interval from {formula.response} must leave out some possible values: {node} must be below"
    variables.require(node, ~(left & right), f"{rule} {support.bounds[1]:g}")
    y, side = np.where(left, upper, y), np.select([left, right], [LEFT, RIGHT], side)
    return y, side, np.where(side == INTERVAL, np.floor(upper) if support.discrete else upper, y)


def read_bounds(terms: dict[str, Node], variables: Variables) -> dict[str, Floats]:
    """Those of trunc(), for Rows.given."""
    bounds = {}
    for name, none in (("lb", "-Inf"), ("ub", "Inf")):
        if node := terms.get(f"trunc {name}"):
            bounds[name] = variables.numbers(node, "in trunc(),")
            variables.require(node, ~np.isnan(bounds[name]), f"the bound {node} must be a number, or {none} for none")
    if len(bounds) == 2:
        node = terms["trunc ub"]
        variables.require(node, bounds["lb"] < bounds["ub"], f"the bound {node} must be above {terms['trunc lb']}")
    return bounds


def check_within_bounds(formula: Formula, variables: Variables, rows: Rows, support: Support) -> None:
    """Each row must be possible under its truncation."""
    (low, high), (floor, ceiling) = rows.interval(), rows.window(support)
    inside = (rows.y >= rows.given.get("lb", -np.inf)) & (rows.y <= rows.given.get("ub", np.inf))
    possible = np.where(rows.censoring == OBSERVED, inside, np.maximum(low, floor) < np.minimum(high, ceiling))
    words = {"trunc lb": "at least", "trunc ub": "at most"}
    limits = " and ".join(f"{words[key]} {node}" for key, node in formula.response_terms.items() if key in words)
    advice = "Truncation means that no row beyond a bound was recorded. For values recorded as the bound, use cens()."
    variables.require(formula.response, possible, f"the truncated response {formula.response} must be {limits}", advice)


def _ends(formula: Formula, variables: Variables) -> tuple[Floats, Floats]:
    upper = variables.numbers(formula.response_terms["cens y2"], "the upper end")
    return variables.numbers(formula.response, "the response"), upper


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


def _code(label: str) -> float:
    """As in brms, the start of a word will do."""
    matches = (code for word, code in CENSORING.items() if word.startswith(label) or label == str(code))
    return next(matches, np.nan)
