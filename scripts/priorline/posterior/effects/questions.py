"""The user's own questions: expressions in parameters, average() and survival(), computed in each draw."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import Struct

from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node
from priorline.design.language.values import Value
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.tables.dataset import Table, load_dataset
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.averages import Averaged, Averages
from priorline.posterior.effects.calls import FUNCTIONS
from priorline.posterior.effects.record import Effect
from priorline.posterior.effects.statements import UNIT, Undefined, equivalences, quoted, value_of
from priorline.posterior.prior import draw_prior
from priorline.store.draws import Draws

NO_EQUALITY = (
    "exact equality has probability zero. Use < or >, or give a `rope`. For a Bayes factor, compare one coefficient "
    "with a number and nothing else, as in b_x == 0."
)


class Source(Struct, frozen=True):
    path: str
    dataset: Dataset


Sources = list[tuple[str, Source]]  # The fitted dataset comes first.


def load_tables(sources: Sources) -> dict[str, Table]:
    """For Averages.datasets."""
    tables = {name: load_dataset(Path(source.path), source.dataset) for name, source in sources}
    return tables | {"": tables[sources[0][0]]} if sources else {}


@dataclass(frozen=True)
class Expression:
    tree: Node
    draws: Draws
    averaged: dict[Node, Averaged]

    def value(self, node: Node) -> Value:
        return value_of(node.text, self.draws, {call: own.draws for call, own in self.averaged.items()})

    def unit(self, node: Node) -> str:
        """Where its form tells."""
        if (node := node.bare()) in self.averaged:
            return self.averaged[node].unit
        if not any(outside(node, calls=True)):
            return UNIT if node.names() else ""
        units = [self.unit(child) for child in node.children]
        if node.applies("/") and units[0] == units[1] != "":
            return "ratio"
        if node.kind == "sum" or node.applies("<", "<=", ">", ">=", "-"):
            measured = {unit for unit, child in zip(units, node.children, strict=True) if any(outside(child, True))}
            return measured.pop() if len(measured) == 1 else ""
        if node.applies("/") and node.children[1].kind == "constant" and node.children[0].bare().kind == "sum":
            signs = node.children[0].bare().tags  # A mean of averages.
            return units[0] if node.children[1].value == len(signs) and "-" not in signs else ""
        return ""

    def equality(self, model: Model | None) -> tuple[Parameter, float] | None:
        """The parameter and value of `b_x == 0`."""
        if not any(node.applies("==", "!=") for node in outside(self.tree)):
            return None
        sides = sorted((side.bare() for side in self.tree.children), key=lambda side: side.kind != "name")
        if not (model and self.tree.applies("==") and sides[0].kind == "name") or self.averaged or sides[1].names():
            raise UserError(NO_EQUALITY)
        from priorline.posterior.effects.evidence import tested_parameter

        _, value = (float(self.value(side).numbers[0]) for side in sides)
        return tested_parameter(model, sides[0].head, value), value


def outside(node: Node, calls: bool = False) -> Iterator[Node]:
    """The nodes that are in no call of average() or survival(), or else those calls."""
    if (is_call := node.calls(*FUNCTIONS)) == calls:
        yield node
    for child in () if is_call else node.children:
        yield from outside(child, calls)


def read_expression(text: str, draws: Draws, averages: Averages | None) -> Expression:
    try:
        tree = parse(quoted(text, draws)).bare()
    except UserError as error:
        raise UserError(NO_EQUALITY if 'cannot read "=' in str(error) and "(" not in text else str(error)) from None
    calls = list(dict.fromkeys(outside(tree, calls=True)))
    if calls and not averages:
        raise UserError(f"{calls[0].head}() needs an analysis with a formula.")
    return Expression(tree, draws, averages.of(calls) if averages else {})


def answer(text: str, draws: Draws, averages: Averages | None = None) -> Effect:
    return reply(text, read_expression(text, draws, averages), averages)


def reply(text: str, asked: Expression, averages: Averages | None) -> Effect:
    """The probability of a condition, with the difference between its sides; or else the draws of a quantity."""
    tree, unit, more = asked.tree, asked.unit(asked.tree), {"expression": text}
    if averages and (tested := asked.equality(averages.fit.model)):
        return bayes_factor(text, averages, *tested)
    asked.equality(None)
    value, words = asked.value(tree), list(dict.fromkeys(own.conditions for own in asked.averaged.values()))
    if value.kind != "logical":
        signed = (
            tree.kind == "sum" and 2 * tree.tags.count("-") == len(tree.tags) and all(map(asked.unit, tree.children))
        )
        null = (
            0
            if signed
            else 1
            if unit == "ratio" and all(side.bare() in asked.averaged for side in tree.children)
            else None
        )
        conditions = " ".join(words) or "Computed in each posterior draw."
        return Effect("quantity", text, value.numbers, unit, conditions, null=null, more=more)
    words.insert(0, f"True in {int(value.data.sum()):,} of {len(value.data):,} posterior draws.")
    difference = None
    if tree.applies("<", "<=", ">", ">="):
        left, right = (asked.value(side).numbers for side in tree.children)
        words.insert(1, "The estimate is the left side minus the right.")
        difference, unit = left - right, "" if unit == "ratio" else unit
    return Effect("statement", text, difference, unit, " ".join(words), probability=value.data.mean(), more=more)


def bayes_factor(text: str, averages: Averages, parameter: Parameter, value: float) -> Effect:
    from priorline.posterior.effects.evidence import savage_dickey

    found = savage_dickey(averages.fit, parameter, value)
    words = (
        f"The Savage–Dickey Bayes factor in favour of {parameter.name} = {value:g}, against the prior "
        f"{parameter.prior}, is {found.bf01:.3g}, with a Monte Carlo error of {found.bf01_error:.1%}."
    )
    others = {"halved": found.bf01_halved, "doubled": found.bf01_doubled}
    words += "".join(f" With that prior's scale {how} it is {bf:.3g}." for how, bf in others.items() if bf >= 0)
    if np.isnan(found.bf01):
        words = f"The draws tell too little of the posterior density at {value:g} for a Bayes factor."
    words += f" The estimate is {parameter.name}{f' minus {value:g}' * bool(value)}."
    more = {"expression": text, **asdict(found)}
    return Effect("statement", text, averages.fit[parameter.name] - value, UNIT, words, more=more)


def listed(asked: Effects) -> list[tuple[str, str, str]]:
    """Each one's section, name and text."""
    named = [("questions", name, text) for name, text in asked.questions.items()]
    return named + [("statements", text, text) for text in asked.statements]


@contextmanager
def located(section: str, name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise type(error)(f'effects.{section}: "{name}": {error}') from None


def answers(asked: Effects, averages: Averages) -> list[Effect]:
    found = []
    for section, name, text in listed(asked):
        with located(section, name):
            found.append(replace(answer(text, averages.fit.draws, averages), term=name))
    return found


def check_questions(asked: Effects, model: Model, frame: pd.DataFrame, datasets: Mapping[str, Table]) -> None:
    """Misspellings show in a prior draw as well. Whether an expression has a value depends on the posterior."""
    fit = draw_prior(model, 2, seed=0)
    for section, name, text in listed(asked):
        with located(section, name), suppress(Undefined):
            expression = read_expression(text, fit.draws, Averages(fit, frame, datasets))
            if not expression.equality(model):
                expression.value(expression.tree)
    changes = [Effect("contrast", name, np.zeros(1), "", "") for name in model.recipe.covariates]
    for key, ends in asked.regions().items():
        with suppress(Undefined):
            equivalences({key: ends}, fit.draws, changes, model)
