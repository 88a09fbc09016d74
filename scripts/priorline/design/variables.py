"""A formula's variables on the rows where all are present: R's model frame."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from priorline.design.coding import MOST_CELLS
from priorline.design.language.evaluation import Evaluator
from priorline.design.language.syntax import Node
from priorline.design.language.values import Value, number
from priorline.design.rows import Ints
from priorline.errors import UserError, listing, suggest

DOMAINS = {
    **dict.fromkeys(["log", "log2", "log10"], "needs values above zero"),
    **dict.fromkeys(["/", "%%", "%/%"], "divides by zero"),
    **dict.fromkeys(["qlogis", "logit", "qnorm"], "needs values strictly between 0 and 1"),
    **dict.fromkeys(["as.numeric", "as.double", "as.integer"], "meets text that is not a number"),
    "log1p": "needs values above -1",
    "sqrt": "needs values of zero or more",
}


@dataclass(frozen=True)
class Variables:
    values: dict[Node, Value]
    complete: np.ndarray  # Which of the table's rows they are for.
    number: Ints  # Those rows' numbers in the file.
    dropped: dict[str, list[int]]

    def __getitem__(self, node: Node) -> Value:
        return self.values[node]

    def numbers(self, node: Node, role: str) -> np.ndarray:
        value = self[node]
        if value.labelled or value.kind == "matrix":
            holds = f"text ({listing(value.present(), 3)})" if value.labelled else "several columns"
            raise UserError(f"{role} {node} must be one column of numbers, but holds {holds}.")
        return value.data

    def require(self, node: Node, valid: np.ndarray, rule: str, advice: str = "") -> None:
        if not valid.all():
            raise UserError(f"{rule}, but is {cite(self[node], ~valid, self.number)}. {advice}".strip())


def factor_levels(node: Node, value: Value) -> list[str]:
    levels = value.factor().present()
    if len(levels) < 2:
        raise UserError(f'{node} has only one level, "{levels[0]}", in the rows used. Remove it from the formula.')
    return levels


def coded(node: Node, variables: Variables, levels: list[str] | None) -> Value:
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


@dataclass(frozen=True)
class Scope:
    """One response's place in a joint model."""

    rows: np.ndarray  # Which of the table's it may use.
    values: dict[Node, Value] = field(default_factory=dict)  # Imputed variables, with stand-ins in their gaps.
    key: str = ""  # In the names of its parameters.


def cite(value: Value, faulty: np.ndarray, numbers: Ints, most: int = 3) -> str:
    """'0 in row 4, -1 in row 9', and how many more."""
    rows = np.flatnonzero(faulty)
    cells = []
    for row in rows[:most]:
        cell = value.data[row]
        word = f'"{value.labels[int(cell)]}"' if value.labelled and cell == cell else f"{cell:.10g}"
        cells.append(f"{word if cell == cell else 'missing'} in row {numbers[row]}")
    return ", ".join(cells) + (f" and likewise in {len(rows) - most:,} more" if len(rows) > most else "")


def evaluate_variables(
    nodes: Iterable[Node],
    column: Callable[[str], Value],
    numbers: Ints,
    constants: dict[str, Any],
    open_ended: Container[Node] = (),
    scope: Scope | None = None,
) -> Variables:
    """Functions see every row, as in R; then the rows with a missing value go. `constants` gains what is learned.

    The `open_ended` nodes may be missing or infinite.
    """
    values, missing, faults = {}, {}, []
    cells, scope = 0, scope or Scope(np.ones(len(numbers), bool))
    for node in dict.fromkeys(nodes):
        evaluator = Evaluator(column, len(numbers), constants)
        value = values[node] = scope.values.get(node, evaluator.rows(node))
        if (cells := cells + value.data.size) > MOST_CELLS:
            raise UserError(f"the formula's variables hold over {MOST_CELLS:,} cells, the limit. Use fewer terms.")
        if (finite := value.finite()).all() or node in open_ended:
            continue
        absent = value.missing()
        whole = ~np.any([np.zeros_like(absent), *(column(name).missing() for name in _columns(node, column))], axis=0)
        for place, rows in evaluator.faults:
            faults.append((place, rows & ~finite))
            absent &= ~(rows & whole)  # NaN that arithmetic made of present values is a fault, not a gap.
        faults.append((node, ~finite & ~absent))
        missing[node] = absent & scope.rows
    complete = scope.rows.copy()
    for absent in missing.values():
        complete &= ~absent
    for place, rows in faults:
        if (rows & complete).any():
            raise _fault(place, rows & complete, Evaluator(column, len(numbers), constants), numbers)
    if complete.all():
        return Variables(values, complete, numbers, {})
    dropped = {cause: numbers[rows].tolist() for cause, rows in _causes(missing, column).items()}
    return Variables({node: value[complete] for node, value in values.items()}, complete, numbers[complete], dropped)


def _causes(missing: dict[Node, np.ndarray], column: Callable[[str], Value]) -> dict[str, np.ndarray]:
    """The rows to blame on each column, or on an expression that made NA of a present value."""
    causes: dict[str, np.ndarray] = {}
    for node, absent in missing.items():
        blamed = {name: absent & column(name).missing() for name in _columns(node, column)}
        unexplained = absent & ~np.any([np.zeros_like(absent), *blamed.values()], axis=0)
        for cause, rows in [*blamed.items(), (node.text, unexplained)]:
            if rows.any():
                causes[cause] = causes.get(cause, False) | rows
    return causes


def _columns(node: Node, column: Callable[[str], Value]) -> list[str]:
    return [name for name in node.names() if Evaluator(column, 0).named(name).per_row]


def _fault(place: Node, rows: np.ndarray, evaluator: Evaluator, numbers: Ints) -> UserError:
    """Names the argument that is out of a function's domain, or else the result."""
    if place.children and place.head in DOMAINS:
        culprit = place.children[-1 if place.kind == "operator" else 0].bare()
        fault = f"{place} {DOMAINS[place.head]}: {culprit} is {cite(evaluator.rows(culprit), rows, numbers)}"
    else:
        fault = f"{place} is not a finite number in row {listing(numbers[rows])}"
    return UserError(f"{fault}. Correct the data or the formula, or leave those rows out with `filter`.")
