"""What a term of a linear predictor is. Each kind is a module in design/terms."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from msgspec import Struct

from priorline.algebra.vectors import Vector
from priorline.design.defaults import Setting
from priorline.design.parameters import Named, Slot
from priorline.design.rows import Floats, Grouping, Ints, Membership, Rows

if TYPE_CHECKING:
    from priorline.design.family import Family
    from priorline.design.formula import Formula
    from priorline.design.language.syntax import Node
    from priorline.design.variables import Variables


def prefixed(prefix: str, name: str) -> str:
    return f"{prefix}_{name}" if prefix else name


class Term(Struct, frozen=True, kw_only=True, tag_field="kind", tag=True):
    """Some columns of Rows.x, each times a coefficient. Its fields are plain data, stored with the model.

    A coefficient has a prior of its own, or else is penalised: normal around zero, with an sd from `scales`.
    """

    CALLS: ClassVar[tuple[str, ...]] = ()  # The functions in a formula that make one.
    PER_THRESHOLD: ClassVar[bool] = False  # An ordinal model has one for each threshold.
    # Whether it may be multiplied by other variables. Its call is then a `:` of them all, and has a tag for each that
    # is not empty where R would code a factor by contrasts.
    INTERACTS: ClassVar[bool] = False

    label: str  # As in parameter names: "s(times)".
    columns: list[str]
    penalised: int = 0  # How many of the last columns are.
    # The predictor fills these in.
    prefix: str = ""
    start: int = 0  # Its first column's place in Rows.x.
    call: str = ""  # Its text in the formula.
    reads: list[str] = []  # The table's columns.

    @classmethod
    def variables(cls, call: "Node") -> list["Node"]:
        """The expressions in its call that have a value in each row."""
        return [child for tag, child in zip(call.tags, call.children, strict=True) if not tag]

    @classmethod
    def learn(cls, call: "Node", variables: "Variables") -> list["Term"]:
        """The terms that a call stands for, with all that they must remember of the fitted table."""
        raise NotImplementedError

    @classmethod
    def indexes(cls, call: "Node") -> tuple[list["Node"], list["Node"]]:
        """Expressions that place a row and are no covariates, so that new data may lack them: numbers, and groups."""
        return [], []

    def suited(self, formula: "Formula", parameter: str, family: "Family", link: str) -> "Term":
        """As it is in this parameter's formula. Raises UserError if it cannot be there."""
        return self

    def basis(self, call: "Node", variables: "Variables") -> Floats:
        """rows × columns, for the fitted table or any other."""
        raise NotImplementedError

    def given(self, call: "Node", variables: "Variables") -> dict[str, np.ndarray]:
        """What else it needs to know of each row, for Rows.given. The names must be unique in the model."""
        return {}

    @property
    def categories(self) -> list[str]:
        """Those of its variables that it takes for categories, even if they are numbers."""
        return []

    def apart(self) -> list[tuple[int, int]]:
        """Runs of its columns, together all of them, that are linear parts of their own. None if it is just summed."""
        return []

    def contribution(self, parts: list[Vector], values: Named, rows: Rows) -> Vector:
        """What those parts add to the predictor, row by row. It keeps to priorline.algebra."""
        raise NotImplementedError

    @property
    def lags(self) -> int:
        """How many earlier rows each row must carry for it."""
        return 0

    def carried_over(self, earlier: list[Vector], values: Named, rows: Rows) -> Vector:
        """What it adds to the predictor, given the predictor in each of Rows.earlier. It keeps to priorline.algebra."""
        raise NotImplementedError

    def following(self, rows: Rows, history: Rows, anew: bool) -> Rows:
        """Rows with what they carry of the fitted ones, which may be themselves. `anew` puts each in a new series."""
        return rows

    def notes(self, rows: Rows) -> list[str]:
        """For each new row, what predictions.csv should say of it."""
        return [""] * len(rows)

    def widening(self, values: Named, rows: Rows) -> Vector | None:
        """A factor on sigma, in each row."""
        return None

    def grouping(self) -> Grouping | None:
        """One that stands for it."""
        return None

    def membership(self, rows: Rows) -> Membership:
        raise NotImplementedError

    def cells(self, rows: Rows) -> Ints | None:
        """If it is one slope times a factor that is the same in each of a few cells of rows: each row's cell."""
        return None

    def staircase(self, values: Named) -> tuple[list[str], Floats] | None:
        """If it runs along ordered categories: those, and draws × what it adds in each."""
        return None

    def times(self, rows: Rows) -> tuple[Ints, Ints] | None:
        """If it runs along time: each row's series and step."""
        return None

    def reported(self, values: Named) -> dict[str, Floats]:
        """What summary.csv lists of it besides its parameters, from their draws."""
        return {}

    def slots(self, setting: Setting) -> list[Slot]:
        """Its parameters, with their default priors."""
        raise NotImplementedError

    def scales(self, values: Named) -> Vector:
        """The prior sd of the penalised coefficients. Stan runs this too, so it keeps to priorline.algebra."""
        return np.zeros(0)

    def log_visibility(self, values: Named) -> dict[str, Vector]:
        """For an sd of its own, the log of the share that the data can see, if that depends on other parameters."""
        return {}

    def summand(self) -> str:
        """What stands for it in the report's equation and the model's graph."""
        return self.label

    def explanation(self) -> str:
        """A sentence for beneath the report's equation."""
        return f"{self.summand()} is a sum of {len(self.columns):,} columns, each times a coefficient."

    @property
    def places(self) -> slice:
        return slice(self.start, self.start + len(self.columns))

    @property
    def coefficients(self) -> list[str]:
        """Their names in posterior.nc. summary.csv lists those that start with `b_`. An empty name is always zero."""
        free = len(self.columns) - self.penalised
        return [("b_" if i < free else "s_") + prefixed(self.prefix, name) for i, name in enumerate(self.columns)]
