"""Adjacent categories: P(y = k + 1 | y is k or k + 1) is the inverse link of disc (eta − threshold k)."""

from itertools import accumulate

from priorline.algebra.vectors import Vector, length
from priorline.design.categories import STEPWISE, by_odds, step
from priorline.design.likelihood import Likelihood


def log_odds(at: Likelihood) -> list[Vector]:
    steps = [step(k + 1, at) for k in range(length(at["thresholds"]))]
    if at.link.name != "logit":
        steps = [at.link.log_inverse(x) - at.link.log_complement(x) for x in steps]
    return list(accumulate(steps))


FAMILY = by_odds(
    log_odds,
    name="acat",
    spellings=(("acat", "adjacent-category ordinal"),),
    odds_of="the higher of two neighbouring categories",
    meaning="The link of P(y = k + 1), given that y is k or k + 1, is disc × (η − threshold k).",
    **STEPWISE,
)
