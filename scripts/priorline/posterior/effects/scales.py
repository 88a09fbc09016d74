"""Outcomes that only a question asks for: the chance of exceeding a value, and a transformed response in its units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from priorline.design.formula import read_formula
from priorline.design.language.evaluation import Evaluator
from priorline.design.language.syntax import Node
from priorline.design.language.values import Value, number
from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.errors import UserError
from priorline.posterior.expectation import LARGEST, Etas, Outcome
from priorline.posterior.survival.times import is_survival

Curve = Callable[[Floats], Floats]
NODES = 24  # Of Gauss and Hermite's rule, which then gives the mean of exp(z) to six digits up to an sd of 4.
INVERSES: dict[str, Curve] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda z: 10.0**z,
    "log1p": np.expm1,
    "sqrt": np.square,
    "qlogis": special.expit,
    "qnorm": special.ndtr,
    "asin": np.sin,
    "asinh": np.sinh,
    "atanh": np.tanh,
}


@dataclass(frozen=True)
class Transformation:
    """How the response follows from one column, as `log(y + 1)` does."""

    model: Model

    @property
    def column(self) -> str:
        return self.model.response.columns[0]

    def of(self, node: Node, y: float | Floats) -> Floats:
        """A part of the response's expression, with the fit's own constants, at these values of the column."""

        def read(name: str) -> Value:
            return {self.column: number(y)}[name]

        return Evaluator(read, np.size(y), dict(self.model.recipe.constants)).rows(node).data.ravel()

    @property
    def node(self) -> Node:
        return read_formula(self.model.recipe.formula).response

    def steps(self) -> list[tuple[Curve, bool]]:
        """What undoes each of its functions, from the outermost in, and whether that is a straight line."""
        node, steps = self.node, list[tuple[Curve, bool]]()
        while node.kind != "name":
            inner, *others = (child for child in node.children if self.column in child.names())
            constants = [float(self.of(child, 1.0)[0]) for child in node.children if child is not inner and not others]
            first = inner is node.children[0]
            if others:
                break
            straight = node.applies("*", "-", "+") or (node.applies("/") and first) or node.calls("I", "scale")
            if straight or node.kind in ("sum", "brackets"):
                steps.append((self.line(node, inner), True))
            elif node.applies("^") and first and 0 < constants[0] < 1:
                steps.append((lambda z, power=1 / constants[0]: np.abs(z) ** power, False))  # type: ignore[misc]
            elif node.calls("log") and first and constants:
                steps.append((lambda z, base=constants[0]: base**z, False))  # type: ignore[misc]
            elif node.calls(*INVERSES) and not constants:
                steps.append((INVERSES[node.head], False))
            else:
                break
            node = inner
        else:
            return steps
        raise UserError(
            f"{self.node} cannot be undone to give a mean of {self.column}. Leave out `.response`, or model "
            f"{self.column} itself with a family that suits it."
        )

    def line(self, node: Node, inner: Node) -> Curve:
        """The inverse of a step that only shifts and scales what is inside it."""

        def at(value: float) -> float:
            evaluator = Evaluator(lambda name: {self.column: number(value)}[name], 1, dict(self.model.recipe.constants))
            stand_in = Node(self.column, "name", self.column)
            children = tuple(stand_in if child is inner else child for child in node.children)
            return float(evaluator.rows(Node(node.text, node.kind, node.head, children, node.tags)).data.ravel()[0])

        shift, scale = at(0.0), at(1.0) - at(0.0)
        return lambda z: (z - shift) / scale


@dataclass(frozen=True, kw_only=True)
class Untransformed(Outcome):
    """The mean of the column itself, which is not the back-transformed mean: for log(y) it is exp(mu + sigma² / 2)."""

    steps_back: list[tuple[Curve, bool]]

    @property
    def unit(self) -> str:
        return self.fit.model.response.columns[0]

    def undone(self, z: Floats) -> Floats:
        for step, _ in self.steps_back:
            z = step(z)
        return z

    @np.errstate(all="ignore")
    def given(self, etas: Etas, values: Named, rows: Rows) -> Floats:
        at = self.fit.model.likelihood(etas, values, rows)
        if all(straight for _, straight in self.steps_back):
            return self.undone(at.centre())[..., None]
        mu, sigma, (nodes, weights) = at.filled(at.mu), at["sigma"], np.polynomial.hermite_e.hermegauss(NODES)
        total = sum(weight * self.undone(mu + sigma * node) for node, weight in zip(nodes, weights, strict=True))
        return np.minimum(total / weights.sum(), LARGEST)[..., None]


def untransformed(outcome: Outcome) -> Untransformed:
    model = outcome.fit.model
    steps, family = Transformation(model).steps(), model.family
    normal = family.normal and not family.logs_response and not model.rows.truncated
    if family.support.categorical or not (normal or all(straight for _, straight in steps)):
        raise UserError(
            f"the mean of {model.response.columns[0]} needs {model.response.name} to be gaussian and not truncated; "
            "under heavier tails it may be infinite. Undo the average instead, as in exp(average()), a geometric mean."
        )
    return Untransformed(outcome.fit, steps_back=steps)


@dataclass(frozen=True, kw_only=True)
class Survival(Outcome):
    """The probability that the response exceeds `time`, or if `falling`, that it does not."""

    time: float
    words: str
    falling: bool = False
    followed: bool = False  # It is an event time, whose truncation tells only when each row came under observation.

    @property
    def unit(self) -> str:
        return f"probability that {self.words}"

    @property
    def bounded(self) -> bool:
        return True

    def __post_init__(self) -> None:
        if (baseline := self.fit.model.response.baseline) and self.time > baseline.horizon:
            raise UserError(f"the baseline hazard is unknown after the last time in the data, {baseline.horizon:g}.")

    def given(self, etas: Etas, values: Named, rows: Rows) -> Floats:
        at = self.fit.model.likelihood(etas, values, rows)
        if self.followed:
            return at.survival(self.time)[..., None]
        below = at.cdf(np.full(len(rows), self.time))
        return (below if self.falling else 1 - below)[..., None]


def survival(outcome: Outcome, time: float, own_units: bool) -> Survival:
    model, name = outcome.fit.model, outcome.fit.model.response.name
    if (
        model.family.probabilities
        or model.family.support in (Support.BINARY, Support.SUCCESSES)
        or model.family.quantile
    ):
        raise UserError(f"survival() does not go with family {model.family.name}. Use average().")
    if not own_units:
        return Survival(outcome.fit, time=time, words=f"{name} exceeds {time:g}", followed=is_survival(model))
    change = Transformation(model)
    change.steps()  # Which shows that it keeps or reverses the order.
    moved, beyond = change.of(change.node, np.array([time, time + 1e-6 * (abs(time) or 1)]))
    falling = bool(beyond < moved)
    if np.isnan(moved):
        raise UserError(f"{name} has no value where {change.column} is {time:g}.")
    return Survival(
        outcome.fit,
        time=moved,
        words=f"{change.column} exceeds {time:g}",
        falling=falling,
        followed=is_survival(model) and not falling,
    )
