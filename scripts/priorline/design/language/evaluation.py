"""The value of an expression over named columns."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from priorline.design.language.functions import ARITHMETIC, FUNCTIONS, PAIRING, REFUSED, SUMMARIES, Function
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node
from priorline.design.language.values import Misuse, Value, from_series, literal
from priorline.errors import UserError, suggest

BUILT_IN = {"pi": math.pi, "T": True, "F": False}  # Unless a column has the name.

_signature = cache(inspect.signature)


@dataclass
class Evaluator:
    """Evaluates expressions on one table, and keeps what their functions learn from it."""

    column: Callable[[str], Value]
    size: int
    constants: dict[str, Any] = field(default_factory=dict)
    faults: list[tuple[Node, np.ndarray]] = field(default_factory=list)  # Where arithmetic gave NaN or Inf.

    def rows(self, node: Node) -> Value:
        """The expression's value in each row."""
        with np.errstate(all="ignore"):
            value = self.value(node)
        if value.per_row:
            return value
        if len(value.data) != 1:
            raise UserError(f"{node} must give one value for each row.")
        return replace(value, data=np.repeat(value.data, self.size, axis=0), per_row=True)

    def value(self, node: Node) -> Value:
        if node.kind == "constant":
            return literal(node.value)
        if node.kind == "name":
            return self.named(node.head)
        if node.kind == "brackets":
            return self.value(node.children[0])
        if node.kind == "sum":
            total = self.value(node.children[0])
            for sign, child in zip(node.tags[1:], node.children[1:], strict=True):
                total = self._apply(node, sign, {0: total, 1: self.value(child)})
            return total
        head = re.sub(r"^\w+:::?", "", node.head)
        if head not in FUNCTIONS:
            advice = f"there is no function {head}. {suggest(head, filter(re.compile('[A-Za-z]').match, FUNCTIONS))}"
            raise UserError(f"in {_brief(node)}: {REFUSED.get(head, advice)}")
        arguments, first_fault = {}, {}
        for key, child in match_arguments(node, FUNCTIONS[head]).items():
            first_fault[key] = len(self.faults)
            arguments[key] = literal(child.text) if (head, key) == ("C", "contr") else self.value(child)
            if head == "ifelse" and key in (1, 2):  # A fault in the branch not taken is none.
                taken = (arguments[0].data != 0) == (key == 1)
                taken = taken if taken.shape == (self.size,) else taken.any()
                self.faults[first_fault[key] :] = [(at, rows & taken) for at, rows in self.faults[first_fault[key] :]]
        return self._apply(node, head, arguments)

    def named(self, name: str) -> Value:
        try:
            return self.column(name)
        except (UserError, KeyError) as error:
            # A faulty column called T must not pass for TRUE.
            if name in BUILT_IN and (isinstance(error, KeyError) or f'no column called "{name}"' in str(error)):
                return literal(BUILT_IN[name])
            raise

    def _apply(self, node: Node, head: str, arguments: dict[int | str, Value]) -> Value:
        values = list(arguments.values())
        per_row = any(value.per_row for value in values)
        named: dict[str, Any] = {key: value for key, value in arguments.items() if isinstance(key, str)}
        if "keep" in _signature(FUNCTIONS[head]).parameters:
            named["keep"] = lambda learn: self._keep(node.text, learn)
        try:
            lengths = {len(value.data) for value in values if not value.per_row} - {1}
            if head in PAIRING and len(lengths) + per_row > 1:
                raise Misuse("several constants cannot be paired with the rows. To match any of them, use %in%.")
            result = FUNCTIONS[head](*(value for key, value in arguments.items() if isinstance(key, int)), **named)
        except Misuse as error:
            raise UserError(f"in {_brief(node)}: {error}") from None
        if head in ARITHMETIC and per_row and not (finite := result.finite()).all():
            for value in values:
                finite = finite | value.missing()
            if not finite.all():
                self.faults.append((node, ~finite))
        return replace(result, per_row=per_row and head not in SUMMARIES)

    def _keep(self, text: str, learn: Callable[[], Any]) -> Any:
        if text not in self.constants:
            self.constants[text] = learn()
        return self.constants[text]


def match_arguments(call: Node, function: Function) -> dict[int | str, Node]:
    """Arguments by position or keyword, matched as R does: by name, by the start of a name, and then in order."""
    if call.kind == "operator":
        return dict(enumerate(call.children))
    parameters = _signature(function).parameters.values()
    ordered = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
    known = {p.name.replace("_", "."): p for p in parameters if p.kind is not p.VAR_POSITIONAL and p.name != "keep"}
    if "first" in known:
        known["from"] = known.pop("first")  # A keyword in Python.
    given: dict[str, Node] = {}
    for tag, child in zip(call.tags, call.children, strict=True):
        if tag and known:
            matches = [tag] if tag in known else [word for word in known if word.startswith(tag)]
            if len(matches) != 1:
                raise UserError(f"in {_brief(call)}: there is no argument `{tag}`. {suggest(tag, known)}")
            if known[matches[0]].name in given:
                raise UserError(f"in {_brief(call)}: `{matches[0]}` is given twice.")
            given[known[matches[0]].name] = child
    loose = [child for tag, child in zip(call.tags, call.children, strict=True) if not (tag and known)]
    free = [name for name in ordered if name not in given]
    given |= zip(free, loose, strict=False)
    extra = loose[len(free) :]
    if extra and not any(p.kind is p.VAR_POSITIONAL for p in parameters):
        raise UserError(f"in {_brief(call)}: there are too many arguments. It takes: {', '.join(known)}.")
    given = {name: child for name, child in given.items() if child.text != "NULL"}
    required = [p.name for p in parameters if p.name in ordered and p.default is p.empty]
    if absent := [name for name in required if name not in given]:
        raise UserError(f"in {_brief(call)}: the argument `{absent[0]}` is missing.")
    positional = [given.pop(name) for name in required] + extra
    return {**dict(enumerate(positional)), **given}  # type: ignore[dict-item]


def _brief(node: Node) -> str:
    return node.text if len(node.text) <= 80 else node.text[:77] + "..."


def evaluate(text: str, column: Callable[[str], Any], size: int) -> Value:
    """An expression over columns (Series or arrays) of one size. `column` raises UserError for an unknown name."""
    return Evaluator(cache(lambda name: from_series(column(name))), size).rows(parse(text))


def evaluate_filter(text: str, column: Callable[[str], pd.Series], index: pd.Index) -> np.ndarray:
    """Which rows meet a condition. Where it is missing, they do not."""
    value = evaluate(text, column, len(index))
    if value.kind != "logical":
        raise UserError(f"{_brief(parse(text))} is not a condition. Compare it with something, as in x > 0.")
    return value.data == 1
