"""cs(x): a slope for each threshold of an ordinal model. Each threshold has a predictor that holds its own."""

from typing import ClassVar

import numpy as np

from priorline.design.coding import Coding, plan_coding
from priorline.design.defaults import Setting, column_scales, weak
from priorline.design.language.syntax import Node
from priorline.design.language.terms import Terms, expand
from priorline.design.parameters import Slot
from priorline.design.rows import Floats
from priorline.design.term import Term
from priorline.design.variables import Variables, coded, factor_levels
from priorline.errors import UserError


class CategorySpecific(Term, frozen=True, kw_only=True):
    CALLS: ClassVar[tuple[str, ...]] = ("cs", "cse", "brms::cs")
    PER_THRESHOLD: ClassVar[bool] = True

    levels: dict[str, list[str]]  # Of its factors.

    @classmethod
    def variables(cls, call: Node) -> list[Node]:
        return list(inner(call).variables)

    @classmethod
    def learn(cls, call: Node, variables: Variables) -> list[Term]:
        levels = {v.text: factor_levels(v, variables[v]) for v in cls.variables(call) if variables[v].categorical}
        columns = [f"cs({name})" for name in coding(call, variables, levels).names()[1:]]
        return [cls(label=f"cs({call.children[0]})", columns=columns, levels=levels)]

    def basis(self, call: Node, variables: Variables) -> Floats:
        return coding(call, variables, self.levels).matrix()[:, 1:]

    @property
    def coefficients(self) -> list[str]:
        return [f"b_{name}[{self.prefix.rpartition('cs')[2]}]" for name in self.columns]

    def slots(self, setting: Setting) -> list[Slot]:
        x = setting.rows.x[:, self.places]
        spreads = column_scales(np.c_[np.ones(len(x)), x], setting.rows.weights)[1:]
        return [
            Slot(name, "coefficient", (name, name.rpartition("[")[0], "b"), weak(0, 1 / spread), column=column)
            for column, (name, spread) in enumerate(zip(self.coefficients, spreads, strict=True), self.start)
        ]

    def explanation(self) -> str:
        return f"{self.label} has its own slope at each threshold, which adds to η there."


def inner(call: Node) -> Terms:
    terms = expand(call.children[0]) if len(call.children) == 1 else None
    if not (terms and terms.intercept and terms.terms) or terms.bars or terms.offsets:
        raise UserError(f"in {call}: cs() takes plain terms, as in cs(x) or cs(x + z).")
    return terms


def coding(call: Node, variables: Variables, levels: dict[str, list[str]]) -> Coding:
    """With an intercept, which the thresholds stand for."""
    values = {node: coded(node, variables, levels.get(node.text)) for node in inner(call).variables}
    return plan_coding(inner(call), values, len(variables.number))
