"""Each category but the first has a linear predictor: its log odds against the first."""

from priorline.algebra.vectors import Vector
from priorline.design.categories import by_odds
from priorline.design.likelihood import Likelihood
from priorline.design.support import Support


def log_odds(at: Likelihood) -> list[Vector]:
    return [parameter.eta for parameter in at.parameters.values()]


FAMILY = by_odds(
    log_odds,
    name="categorical",
    support=Support.NOMINAL,
    links=("logit",),
    notation="Categorical(softmax(η))",
    meaning="Each η is the log odds of its category against the first.",
)
