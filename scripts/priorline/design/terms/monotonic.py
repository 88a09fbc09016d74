"""mo(x): an effect that only rises, or only falls, along ordered categories (Bürkner and Charpentier 2020).

With D steps and a simplex ζ, category k adds b · D · (ζ₁ + … + ζₖ). So b is the mean step.
"""

from typing import ClassVar

import numpy as np
from msgspec import Struct

from priorline.algebra.vectors import Vector, product
from priorline.design.coding import Coding, Part
from priorline.design.defaults import Setting, column_scales, weak
from priorline.design.family import SHARE
from priorline.design.language.evaluation import match_arguments
from priorline.design.language.syntax import Node
from priorline.design.language.values import number
from priorline.design.parameters import Named, Slot
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.term import Term, prefixed
from priorline.design.variables import Variables, coded, factor_levels
from priorline.errors import UserError, listing
from priorline.plan.schema.prior import Prior

MOST_STEPS = 30


class Ladder(Struct, frozen=True):
    """The categories of one mo()."""

    variable: str
    levels: list[str]
    simplex: str  # Its name, without the class and the predictor.

    @property
    def steps(self) -> int:
        return len(self.levels) - 1


def factors(call: Node) -> list[tuple[Node, bool]]:
    """What a term multiplies, each with whether a factor there is coded by contrasts."""
    return list(zip(call.children, map(bool, call.tags), strict=True)) if call.applies(":") else [(call, False)]


def arguments(call: Node) -> dict[int | str, Node]:
    return match_arguments(call, lambda x, id=None: x)


def ordered_levels(call: Node, variables: Variables) -> list[str]:
    """Whole numbers count every value between the least and the greatest, as in brms."""
    value = variables[node := arguments(call)[0]]
    if value.labelled and not value.ordered:
        raise UserError(
            f"in {call}: the categories of {node} ({listing(value.present(), 4)}) have no order. "
            f'Give them one, as in mo(ordered({node}, levels = c("low", "middle", "high"))).'
        )
    if value.labelled:
        count = len(levels := value.present())
    else:
        numbers = variables.numbers(node, "the monotonic predictor")
        variables.require(node, numbers % 1 == 0, f"in {call}: {node} must hold whole numbers or ordered categories")
        count = int(np.ptp(numbers)) + 1
        levels = [str(int(numbers.min()) + k) for k in range(min(count, MOST_STEPS + 1))]
    if count > MOST_STEPS + 1:
        advice = f"Write mo(ordered({node})) to count only the values that occur, or s({node}) for a smooth curve."
        raise UserError(f"in {call}: {node} has {count - 1:,} steps, and the limit is {MOST_STEPS}. {advice}")
    if count < 2:
        raise UserError(f'{node} has only one value, "{levels[0]}", in the rows used. Remove {call} from the formula.')
    return levels


class Monotonic(Term, frozen=True, kw_only=True):
    """One slope. Its column holds whatever mo() is multiplied by, or ones."""

    CALLS: ClassVar[tuple[str, ...]] = ("mo",)
    INTERACTS: ClassVar[bool] = True

    ladders: list[Ladder]
    levels: dict[str, list[str]]  # Of the factors that it is multiplied by.
    cell: int  # Which of their columns is its own.

    @classmethod
    def variables(cls, call: Node) -> list[Node]:
        return [arguments(node)[0] if node.calls("mo") else node for node, _ in factors(call)]

    @classmethod
    def learn(cls, call: Node, variables: Variables) -> list[Term]:
        own = [node for node, _ in factors(call) if node.calls("mo")]
        others = [node for node, _ in factors(call) if node not in own]
        levels = {node.text: factor_levels(node, variables[node]) for node in others if variables[node].categorical}
        terms: list[Term] = []
        for cell, name in enumerate(multiplier(call, variables, levels).names()):
            ladders = []
            for count, node in enumerate(own, 1):
                shared = arguments(node).get("id")
                simplex = str(shared.value or shared) if shared else name + f"_{count}" * (len(own) > 1)
                ladders.append(Ladder(arguments(node)[0].text, ordered_levels(node, variables), simplex))
            terms.append(cls(label=name, columns=[name], ladders=ladders, levels=levels, cell=cell))
        return terms

    def basis(self, call: Node, variables: Variables) -> Floats:
        return multiplier(call, variables, self.levels).matrix()[:, [self.cell]]

    def given(self, call: Node, variables: Variables) -> dict[str, np.ndarray]:
        nodes = {node.text: node for node in self.variables(call)}
        return {f"mo {own.variable}": rungs(own, nodes[own.variable], variables) for own in self.ladders}

    @property
    def categories(self) -> list[str]:
        return [ladder.variable for ladder in self.ladders]

    def apart(self) -> list[tuple[int, int]]:
        return [(0, 1)]

    def shares(self, ladder: Ladder) -> list[str]:
        """The names of its simplex's elements. One step needs none."""
        names = [f"simo_{prefixed(self.prefix, ladder.simplex)}[{k + 1}]" for k in range(ladder.steps)]
        return names if names[1:] else []

    def contribution(self, parts: list[Vector], values: Named, rows: Rows) -> Vector:
        result = parts[0]
        for ladder in self.ladders:
            rung, below = rows.given[f"mo {ladder.variable}"], np.tri(ladder.steps + 1, ladder.steps, -1)
            names = self.shares(ladder)
            result = result * (product(ladder.steps * below, values[names])[..., rung] if names else 1.0 * rung)
        return result

    def cells(self, rows: Rows) -> Ints:
        rungs = [rows.given[f"mo {ladder.variable}"] for ladder in self.ladders]
        return np.asarray(np.ravel_multi_index(rungs, [len(ladder.levels) for ladder in self.ladders]))

    def staircase(self, values: Named) -> tuple[list[str], Floats]:
        """Along its first mo(). Any other is at its top."""
        ladder, size = self.ladders[0], np.prod([own.steps for own in self.ladders])
        shares = values[names] if (names := self.shares(ladder)) else np.ones((1, 1))
        return ladder.levels, values[self.coefficients] * size * np.pad(shares.cumsum(axis=-1), [(0, 0), (1, 0)])

    def slots(self, setting: Setting) -> list[Slot]:
        rows, name = setting.rows, self.coefficients[0]
        column = rows.x[:, self.start] * np.prod([rows.given[f"mo {own.variable}"] for own in self.ladders], axis=0)
        if not (weighed := column[rows.weights > 0]).any():
            raise UserError(f"{self.label} is 0 in every row. Remove the term or merge levels.")
        x = np.column_stack([column, np.ones(len(rows))]) if np.ptp(weighed) else column[:, None]
        default = weak(0, setting.scale / column_scales(x, rows.weights)[0])
        slots = [Slot(name, "coefficient", setting.keys(name, "b"), default, column=self.start)]
        for shares in map(self.shares, self.ladders):
            flat = Prior("dirichlet", (1.0,) * len(shares))
            slots += [Slot(s, "simplex", setting.keys(s.rpartition("[")[0], "simo"), flat, SHARE) for s in shares]
        return slots

    def explanation(self) -> str:
        return (
            f"{self.label} is monotonic: its coefficient is the mean step from one category to the next, "
            "and `simo` gives each step's share of the whole change."
        )


def multiplier(call: Node, variables: Variables, levels: dict[str, list[str]]) -> Coding:
    """The term's columns, with 1 in place of each mo()."""
    size, parts = len(variables.number), []
    for node, contrasts in factors(call):
        value = number(np.ones(size)) if node.calls("mo") else coded(node, variables, levels.get(node.text))
        parts.append(Part(node, value, int(contrasts and value.labelled)))
    return Coding(False, {(call,): parts}, size)


def rungs(ladder: Ladder, node: Node, variables: Variables) -> Ints:
    """How many steps each row lies above the lowest category."""
    rung = variables[node].with_levels(ladder.levels).data
    variables.require(node, rung <= ladder.steps, f"in mo({node}), {node} must be one of {listing(ladder.levels, 8)}")
    return rung.astype(np.int64)
