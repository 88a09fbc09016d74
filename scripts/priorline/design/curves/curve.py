"""A term that is a flexible function of some variables: what checks and figures may ask of it."""

from collections.abc import Iterator

from priorline.design.curves.calls import By, Call
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.design.term import Term, prefixed
from priorline.design.variables import Variables


class Curve(Term, frozen=True, kw_only=True):
    by: By

    @classmethod
    def variables(cls, call: Node) -> list[Node]:
        return Call.of(call).variables

    @property
    def parsed(self) -> Call:
        return Call.of(parse(self.call))

    @property
    def name(self) -> str:
        """With its predictor's prefix: "sigma_s(times)"."""
        return prefixed(self.prefix, self.label)

    @property
    def axes(self) -> list[Node]:
        """The numbers that it is a flexible function of."""
        return self.parsed.inputs

    @property
    def hyperparameters(self) -> list[str]:
        """The names of all that `scales` reads."""
        raise NotImplementedError

    def keys(self, name: str, kind: str) -> tuple[str, ...]:
        """For a prior: one parameter, all of its kind in this curve, and those in every level's curve."""
        whole = f"{kind}_{self.name}"
        return name, whole, whole.removesuffix(self.by.suffix)

    def finer(self, variables: Variables) -> Iterator[Node]:
        """Calls with ever larger bases, against which the residuals can be tested."""
        yield from ()

    def shortfall(self, values: Named, informed: Floats) -> tuple[str, Node | None] | None:
        """How the basis fails to suit the draws, and a call whose basis would, if any.

        `informed` is each column's share of a degree of freedom.
        """
        return None
