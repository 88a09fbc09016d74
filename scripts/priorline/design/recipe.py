"""What a formula learned from its table, so that it makes the same columns of any other."""

from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct

from priorline.design.baseline import Baseline
from priorline.design.families import FAMILIES
from priorline.design.family import Family
from priorline.design.links import LINKS, Link
from priorline.design.rows import Floats, Grouping, Rows
from priorline.design.tables.reading import ColumnType
from priorline.design.term import Term
from priorline.design.terms import kinds
from priorline.design.terms.linear import Linear
from priorline.design.terms.nonlinear import Nonlinear

if TYPE_CHECKING:
    AnyTerm = Term
else:
    AnyTerm = Any  # msgspec would read every kind as the base class.


class Predictor(Struct, frozen=True, kw_only=True):
    """One of the family's parameters as a link and a sum of terms. The recipe's groupings add to it."""

    parameter: str  # "mu", "sigma"
    prefix: str  # In parameter names, and unique in the model. Empty for the mean of the only response.
    is_mean: bool
    link_name: str
    terms: list[AnyTerm]  # The first is Linear, though it may have no columns.
    offsets: list[str] = []  # "log(hours)"
    reads: list[str] = []  # The table's columns behind its terms and group slopes.
    key: str = ""  # Of its response.
    imputed: dict[int, list[str]] = {}  # The responses under mi() in each such column of the Linear term.
    inner: bool = False  # It is a parameter of a non-linear formula, and none of the family's.

    def __post_init__(self) -> None:
        known = {kind.__name__: kind for kind in kinds()}
        self.terms[:] = [msgspec.convert(t, known[t["kind"]]) if isinstance(t, dict) else t for t in self.terms]

    @property
    def link(self) -> Link:
        return LINKS[self.link_name]

    @property
    def linear(self) -> Linear:
        assert isinstance(self.terms[0], Linear)
        return self.terms[0]

    @property
    def curve(self) -> Nonlinear | None:
        """The expression of a non-linear formula."""
        return self.terms[-1] if isinstance(self.terms[-1], Nonlinear) else None

    @property
    def places(self) -> slice:
        """Of its columns in Rows.x."""
        return slice(self.terms[0].start, self.terms[-1].places.stop)

    def offset(self, rows: Rows) -> Floats:
        rows = rows.of(self.key)
        return rows.offset if self.parameter == "mu" else rows.given.get(f"offset {self.prefix}", 0 * rows.offset)


class Response(Struct, frozen=True, kw_only=True):
    """A family, with a predictor, a fixed value or else one unknown number for each of its parameters."""

    name: str  # "log(Ozone)"; the successes of a binomial.
    family_name: str
    predictors: list[Predictor]  # That of mu comes first.
    fixed: dict[str, float] = {}
    levels: list[str] = []  # Of a binary or ordinal response that has labels, in order.
    terms: list[str] = []  # Of "trials", "weights", "cens", "trunc", "rate", "se", and "se_sigma" for sigma = TRUE.
    columns: list[str] = []  # The table's, behind the response itself,
    term_columns: dict[str, list[str]] = {}  # and behind each of those terms.
    key: str = ""  # In parameter names. Empty for the only response.
    shared: list[str] = []  # The family's parameters that are one for all responses.
    imputed: bool = False  # It has mi(), so its missing or noisy values are unknowns.
    baseline: Baseline | None = None  # Of its hazard, if the family takes bhaz().

    @property
    def family(self) -> Family:
        return FAMILIES[self.family_name]

    @property
    def mean(self) -> Predictor:
        return self.predictors[0]

    @property
    def places(self) -> slice:
        """Of its columns in Rows.x."""
        return slice(self.predictors[0].places.start, self.predictors[-1].places.stop)

    def named(self, argument: str) -> str:
        """What summary.csv calls one of the family's parameters: `sigma`, or `sigma_depth`."""
        return f"{argument}_{self.key}" if self.key and argument not in self.shared else argument

    @property
    def unknowns(self) -> list[str]:
        """The family's parameters that are one unknown number each."""
        taken = {
            *self.fixed,
            *(predictor.parameter for predictor in self.predictors),
            *["sigma"] * ("se" in self.terms),
        }
        return [argument.name for argument in self.family.arguments if argument.name not in taken]


class Recipe(Struct, frozen=True, kw_only=True):
    """Plain data, stored as JSON with each fit."""

    formula: str  # As R deparses it, with `.` expanded.
    responses: list[Response]
    groupings: list[Grouping] = []
    parts: list["Recipe"] = []  # Of a joint model, which has several responses or imputes one: each response's own.
    residuals: Grouping | None = None  # With set_rescor(TRUE), it has a coefficient for each response.
    constants: dict[str, Any] = {}  # Centres, bases and means, by the expression that they belong to.
    levels: dict[str, list[str]] = {}  # Of each categorical variable ("site", "factor(year)"), the reference first.

    # The table's columns, by their part in the model.
    covariates: list[str] = []  # Those that any predictor's terms and group slopes read.
    categorical: list[str] = []  # The covariates that act as categories: text, logicals, and numbers in factor().
    offset_columns: list[str] = []
    grouping_columns: dict[str, list[str]] = {}  # By the grouping's name.
    column_types: dict[str, ColumnType] = {}  # Of every column that the formula reads.

    @property
    def response(self) -> Response:
        return self.responses[0]

    def following(self, rows: Rows, history: Rows | None = None, anew: bool = False) -> Rows:
        """Rows that come after the fitted ones in their series, with what they need of them. Else, the fitted ones."""
        for term in self.terms:
            rows = term.following(rows, rows if history is None else history, anew)
        return rows

    @property
    def curved(self) -> bool:
        """Whether it has a non-linear formula."""
        return any(predictor.inner for predictor in self.predictors)

    @property
    def correlated(self) -> list[Grouping]:
        """All that may have a correlation matrix."""
        return [*self.groupings, self.residuals] if self.residuals else self.groupings

    @property
    def predictors(self) -> list[Predictor]:
        return [predictor for response in self.responses for predictor in response.predictors]

    @property
    def terms(self) -> list[Term]:
        """In the order of their columns in Rows.x."""
        return sorted((term for predictor in self.predictors for term in predictor.terms), key=lambda term: term.start)
