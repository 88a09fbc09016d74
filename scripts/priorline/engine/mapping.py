"""A program's data from a table: `stan_data` says what each of its names stands for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from priorline.design.audit import Audit
from priorline.design.columns import Columns, with_roles
from priorline.design.formula import Formula, read_formula
from priorline.design.language import syntax
from priorline.design.language.evaluation import Evaluator
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node
from priorline.design.language.values import Value
from priorline.design.predictors import Frame
from priorline.design.tables.dataset import Table
from priorline.design.variables import Variables, evaluate_variables, factor_levels
from priorline.engine.interface import Declaration
from priorline.engine.values import numbers
from priorline.errors import UserError, listing, suggest

CALL = re.compile(r"(nrow|ncol|length|nlevels|index|slopes)\s*\((.*)\)", re.DOTALL)
SIZES = ("nrow", "ncol", "length")
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|[+-]?(inf|infinity|nan)", re.IGNORECASE)
PLACE = "`stan_data`"


@dataclass(frozen=True)
class Mapped:
    """One variable."""

    value: Any
    labels: list[str] = field(default_factory=list)  # The levels behind indices, or the columns of a matrix.
    per_row: bool = False


@dataclass(frozen=True)
class Mapping:
    """All variables come from the same rows: those in which none of them is missing."""

    given: dict[str, Any]
    declared: dict[str, Declaration]
    table: Table | None

    def check_names(self) -> None:
        for name in (name for name in self.given if name not in self.declared):
            raise UserError(f'{PLACE}: the program\'s data block has no "{name}". {suggest(name, self.declared)}')

    @cached_property
    def columns(self) -> Columns:
        if self.table is None:
            raise UserError("this is not a number. To read columns, name a dataset under `data`.")
        grouped = {text for function, text in self.expressions.values() if function in ("index", "nlevels")}
        others = " ".join(text for function, text in self.expressions.values() if function in ("", "slopes"))
        alone = [name for name in grouped if not re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", others)]
        return Columns(with_roles(self.table, [], map(syntax.name, alone)))

    @cached_property
    def expressions(self) -> dict[str, tuple[str, str]]:
        """The function of ours, if any, and the text within it."""
        texts = {name: value.strip() for name, value in self.given.items() if isinstance(value, str)}
        return {
            name: (call[1], call[2].strip()) if (call := CALL.fullmatch(text)) else ("", text)
            for name, text in texts.items()
            if not NUMBER.fullmatch(text)
        }

    @contextmanager
    def naming(self, name: str) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise UserError(f"{PLACE}, in `{name}: {self.given[name]}`: {error}") from None

    def node(self, text: str) -> Node:
        return syntax.name(text) if text in self.columns.table.names else parse(text)

    def refers(self, text: str) -> bool:
        """Whether this is one of the program's names, and no column."""
        return text in self.given and text not in self.columns.table.names

    def reads(self, function: str, text: str) -> list[Node]:
        if function in SIZES or (function == "nlevels" and self.refers(text)):
            return []
        if function == "slopes" or text.startswith("~"):
            return one_sided(text).coded()
        node = self.node(text)
        with np.errstate(all="ignore"):
            return [node] if Evaluator(self.columns, len(self.columns.numbers)).value(node).per_row else []

    @cached_property
    def variables(self) -> Variables:
        nodes = []
        for name, expression in self.expressions.items():
            with self.naming(name):
                own = self.reads(*expression)
                for node in own:  # So that a fault is told with its place.
                    Evaluator(self.columns, len(self.columns.numbers)).rows(node)
                nodes += own
        variables = evaluate_variables(nodes, self.columns, self.columns.numbers, {})
        if not len(variables.number):
            raise UserError(f"no row is complete. Values are missing in {listing(variables.dropped)}.")
        return variables

    def audit(self) -> Audit | None:
        if self.table is None:
            return None
        read, filtered, used = self.table.rows_read, self.table.rows_filtered, len(self.variables.number)
        return Audit(rows_read=read, rows_filtered=filtered, rows_used=used, dropped=self.variables.dropped)

    def evaluate(self) -> dict[str, Mapped]:
        """Counts come last, since they may be of the others."""
        found = {name: Mapped(value) for name, value in self.given.items() if name not in self.expressions}
        variables = self.variables if self.table else None
        for name in sorted(self.expressions, key=lambda name: self.expressions[name][0] in (*SIZES, "nlevels")):
            function, text = self.expressions[name]
            with self.naming(name):
                if function in SIZES:
                    found[name] = Mapped(self.size(function, text, found))
                elif function == "nlevels" and self.refers(text):
                    if not (text in found and found[text].labels):
                        raise UserError(f"{text} has no levels. Write nlevels(COLUMN).")
                    found[name] = Mapped(len(found[text].labels))
                else:
                    found[name] = self.read(function, text, self.declared[name], variables)
        return found

    def size(self, function: str, text: str, found: dict[str, Mapped]) -> int:
        if text in found:
            shape = numbers(text, found[text].value, "its argument").shape
            return {"length": int(np.prod(shape)), "nrow": (*shape, 1)[0], "ncol": (*shape, 1, 1)[1]}[function]
        if function == "ncol" or self.table is None:
            raise UserError(f"{function}() takes another name under `stan_data`. {suggest(text, found)}")
        return len(self.variables.number)

    def read(self, function: str, text: str, declaration: Declaration, variables: Variables | None) -> Mapped:
        nodes = self.reads(function, text)
        assert variables  # `reads` has asked for the table.
        if function == "slopes" or text.startswith("~"):
            return design_matrix(one_sided(text), variables, intercept=function != "slopes")
        if nodes:
            value = variables[nodes[0]]
        else:  # A summary such as mean(x) is of the rows that are used.
            kept = Evaluator(lambda name: self.columns(name)[variables.complete], len(variables.number))
            value = kept.value(self.node(text))
        if function or (value.labelled and declaration.type == "int"):
            indices = level_indices(value)
            return Mapped(len(indices.labels)) if function == "nlevels" else indices
        if value.labelled:
            raise UserError(
                f"the program declares real numbers, but this is text ({listing(value.present(), 3)}). "
                f'Write `~ {text}` for a design matrix, or `{text} == "{value.labels[-1]}"` for 0 and 1.'
            )
        if value.per_row and not declaration.dimensions and len(value.data) > 1:
            raise UserError("the program declares one number, but this is a column. To count rows, write nrow().")
        return Mapped(value.data, per_row=value.per_row)


def one_sided(text: str) -> Formula:
    if not text.startswith("~"):
        raise UserError("a design matrix is a formula without a response, such as ~ x + site.")
    formula = read_formula(f"`(none)` {text}")
    if formula.groups or formula.offsets or formula.sides["mu"].specials:
        raise UserError(
            "a design matrix holds no offset, smooth or group term. Give each a name of its own, as in index(g)."
        )
    return formula


def design_matrix(formula: Formula, variables: Variables, intercept: bool) -> Mapped:
    """R's `model.matrix`. Without its intercept, factors keep their contrasts."""
    levels = {
        node.text: factor_levels(node, variables[node]) for node in formula.coded() if variables[node].categorical
    }
    coding = Frame(formula, variables, levels).codings[0]["mu"]
    first = int(coding.intercept and not intercept)
    return Mapped(coding.matrix()[:, first:], coding.names()[first:], per_row=True)


def level_indices(value: Value) -> Mapped:
    """From 1, over the levels that occur."""
    levels = value.factor().present()
    return Mapped(value.with_levels(levels).data + 1, levels, value.per_row)
