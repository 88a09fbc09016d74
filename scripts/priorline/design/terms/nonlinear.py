"""The right side of a non-linear formula."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.defaults import Setting
from priorline.design.nonlinear.arithmetic import FAR, Step, evaluate
from priorline.design.parameters import Slot
from priorline.design.rows import Floats, Rows
from priorline.design.term import Term
from priorline.errors import UserError, listing

if TYPE_CHECKING:
    from priorline.design.language.syntax import Node
    from priorline.design.variables import Variables

TRIALS = 400


class Nonlinear(Term, frozen=True, kw_only=True):
    """Its columns are what the expression reads of the table, and have no coefficients.

    Its call is nl(EXPRESSION, PARAMETER, …), which only the reading of a formula makes.
    """

    steps: list[Step]
    parameters: list[str]

    @classmethod
    def variables(cls, call: "Node") -> list["Node"]:
        return translated(call)[1]

    @classmethod
    def learn(cls, call: "Node", variables: "Variables") -> list[Term]:
        steps, columns = translated(call)
        label, *parameters = call.children
        names = [node.head for node in parameters]
        return [cls(label=label.text, columns=[node.text for node in columns], steps=steps, parameters=names)]

    def basis(self, call: "Node", variables: "Variables") -> Floats:
        columns = [variables.numbers(node, "in a non-linear formula,") for node in self.variables(call)]
        x = np.column_stack([np.zeros((len(variables.number), 0)), *columns])
        if len(places := self.undefined(x)):
            values = ", ".join(f"{name} = {value:g}" for name, value in zip(self.columns, x[places[0]], strict=True))
            raise UserError(
                f"{self.label} is not a finite number in row {listing(variables.number[places])}"
                f"{f' ({values})' * bool(values)}, whatever its parameters are. "
                "Correct the data or the formula, or leave those rows out with `filter`."
            )
        return x

    @np.errstate(all="ignore")
    def undefined(self, x: Floats) -> np.ndarray:
        """The rows without a value, or a limit, for parameters of any sign and size."""
        rng, left = np.random.default_rng(0), np.arange(len(x))
        for trial in range(TRIALS):
            sizes = 10 ** (rng.uniform(-1, 1, (len(self.parameters), 1)) * (1 + trial % 10))
            tried = dict(zip(self.parameters, sizes * rng.choice([1, 1, 1, -1], sizes.shape), strict=True))
            near, far = (evaluate(self.steps, x[left], tried, reach) for reach in (FAR, 2 * FAR))
            settled = np.isfinite(near) & np.isclose(near, far, 1e-14, 1e-50)
            if not len(left := left[~np.broadcast_to(settled, left.shape)]):
                break
        return left

    def value(self, parameters: Mapping[str, Vector], rows: Rows) -> Vector:
        return evaluate(self.steps, rows.x[:, self.places], parameters)

    def slots(self, setting: Setting) -> list[Slot]:
        return []

    @property
    def coefficients(self) -> list[str]:
        return [""] * len(self.columns)

    def explanation(self) -> str:
        own = f"each of {listing(self.parameters, 20)}" if self.parameters[1:] else self.parameters[0]
        return f"In the non-linear expression {self.label}, {own} has a predictor of its own."


def translated(call: "Node") -> tuple[list[Step], list["Node"]]:
    from priorline.design.nonlinear.translation import Translation  # It needs the parser, and sampling does not.

    translation = Translation([node.head for node in call.children[1:]]).add(call.children[0])
    return translation.steps, translation.columns
