"""What a family is. Each module in design/families holds one."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.plan.schema.prior import Prior

if TYPE_CHECKING:
    from priorline.design.likelihood import Likelihood

ANYWHERE, POSITIVE, SHARE = (-math.inf, math.inf), (0.0, math.inf), (0.0, 1.0)
LIMITED = ("weights", "cens", "trunc")  # The response terms that suit any family with tails.
HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)
# What the checks can find wrong with a family. Under "shape", the rival that fits clearly best is chosen.
Misfit = Literal[
    "heavy tails", "light tails", "right skew", "left skew", "growing spread", "shape",
    "many zeros", "few zeros", "exact zeros", "misplaced ends", "two values", "scores", "shares", "unequal slopes",
]  # fmt: skip


@dataclass(frozen=True)
class Argument:
    """One of a family's parameters besides mu. It is one number, unless it has a formula or is fixed."""

    name: str
    meaning: str  # A noun phrase: "the residual standard deviation".
    link: str = "log"  # Of its formula.
    bounds: tuple[float, float] = POSITIVE
    default: Prior | None = None  # None for one in the units of the response, whose spread then sets the prior.
    usual: float = 1.0  # Where the search starts and its intercept's prior is centred; likewise in those units.
    intercept: Prior | None = None  # That prior, where a wide one around `usual` will not do.
    rivals: tuple[float, ...] = ()  # Other values, near which the posterior may have another mode.
    fixed: float | None = None  # Its value unless it has a formula.
    below_response: bool = False  # It lies between zero and the least response.
    governs: Literal["spread", "zeros", "ones", ""] = (
        ""  # The checks advise a formula for it where that differs between rows.
    )

    def given(self, rows: Rows) -> "Argument":
        """With the bounds, default prior and usual value that depend on the data."""
        if not self.below_response:
            return self
        ends = rows.interval()[1][rows.weights > 0]
        least = float(ends.min() if np.isfinite(ends).any() else rows.y.min())
        usual = least - float(np.clip((np.mean(rows.y) - least) / 3, 1e-9 * least, least / 2))
        uniform, near = Prior("uniform", (0, least)), Prior("normal", (math.log(usual), 1))
        return replace(self, bounds=(0, least), default=uniform, usual=usual, intercept=near)


@dataclass(frozen=True)
class Inner:
    """Between the ends of its support, a family's density is a multiple of this one's."""

    family: "Family"
    log_share: Callable[["Likelihood"], Vector]


@dataclass(frozen=True)
class Part:
    """A side of the response that is read on its own, such as the chance of any amount."""

    name: str  # In the column `parameter` of effects.csv.
    unit: str  # With {} for the response's name.
    parameter: str  # Whose linear predictor it follows,
    value: Callable[["Likelihood"], Floats]
    opposed: bool = False  # or runs against.


SIGMA = Argument("sigma", "the residual standard deviation", governs="spread")
SHAPE = Argument("shape", "the shape", default=Prior("inv_gamma", (0.4, 0.3)), governs="spread")
PHI = Argument("phi", "the precision", default=Prior("inv_gamma", (0.4, 0.3)), usual=3.0, governs="spread")
DISC = Argument(
    "disc",
    "the discrimination, which is one over the latent spread",
    intercept=Prior("normal", (0, 1)),
    fixed=1.0,
    governs="spread",
)


def share(name: str, meaning: str, rivals: tuple[float, ...] = ()) -> Argument:
    """A probability, uniform a priori."""
    return Argument(name, meaning, "logit", SHARE, Prior("beta", (1, 1)), 0.2, Prior("logistic", (0, 1)), rivals)


@dataclass(frozen=True, kw_only=True)
class Family:
    """Parameterised as in brms.

    Stan runs `log_density` and `log_tail` too, so they may use only what priorline.algebra offers, and may branch only
    on the data. The others see arrays alone.
    """

    name: str
    support: Support
    links: tuple[str, ...]  # Of mu. The first is the default.
    arguments: tuple[Argument, ...] = ()
    constants: Mapping[str, float] = field(default_factory=dict, hash=False)  # What it fixes of a wider family.
    notation: str  # In terms of μ and the arguments' names.
    meaning: str  # A sentence that explains the notation.
    spellings: tuple[tuple[str, str], ...] = ()  # Parts of its name, and how a paper writes them.
    log_density: Callable[[Floats, "Likelihood"], Vector]
    log_tail: Callable[[Floats, "Likelihood", bool], Vector]  # log P(Y > y) if true, and else log P(Y ≤ y).
    mean: Callable[["Likelihood"], Floats] = lambda at: at.mu
    # Of each category, along a new last axis. Effects and predictions then give these in place of the mean.
    probabilities: Callable[["Likelihood"], Floats] | None = None
    variance: Callable[["Likelihood"], Floats]
    simulate: Callable[["Likelihood", np.random.Generator], Floats]  # Of the shape `at.shape`.
    response_terms: tuple[str, ...] = LIMITED
    classical: str | None = None  # The statsmodels family that matches it.
    logs_response: bool = False  # mu describes log y.
    normal: bool = False  # y, or log y, is normal around mu with sd sigma, which some shortcuts need.
    residuals: bool = False  # y is mu plus an error, which ar() can correlate.
    robust: bool = False  # It can fit some rows and take the rest for outliers, which makes for several modes.
    kinked: bool = False  # Its log density has a corner, which it rounds off if given the parameter "rounding".
    stepwise: bool = False  # Its thresholds need no order, so each can have slopes of its own.
    quantile: bool = False  # It only serves to locate mu, which is the quantile that its parameter `quantile` gives.
    odds_of: str = ""  # What an odds ratio is for, where the response is no single event.
    inner: "Inner | None" = None  # Where it adds point masses to another family, or takes one away.
    parts: tuple[Part, ...] = ()  # Effects are given on these too, in place of their parameters.
    # Where hazards are proportional: the power of mu that they are proportional to.
    hazard_power: Callable[["Likelihood"], Vector] | None = None
    remedies: Mapping[Misfit, tuple[str, ...]] = field(
        default_factory=dict, hash=False
    )  # Families to advise, in order.

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        words = self.name.replace("zero_inflated", "zero-inflated").replace("_", " ")
        return words.replace("poisson", "Poisson").replace("negbinomial", "negative binomial")

    @property
    def discrete(self) -> bool:
        return self.support.discrete

    def argument(self, name: str) -> Argument:
        return next(argument for argument in self.arguments if argument.name == name)
