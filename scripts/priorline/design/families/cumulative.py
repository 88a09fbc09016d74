"""P(y ≤ k) is the inverse link of disc (threshold k − eta)."""

import numpy as np

from priorline.algebra.vectors import Vector, length, take
from priorline.design.categories import categorical_family
from priorline.design.family import DISC
from priorline.design.likelihood import Likelihood
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support


def edge(k: Floats, at: Likelihood) -> Vector:
    return at["disc"] * (take(at["thresholds"], k.astype(int) - 1) - at.eta)


def log_density(y: Floats, at: Likelihood) -> Vector:
    def inside(y: Floats, at: Likelihood) -> Vector:
        gaps = at["thresholds"][..., 1:] - at["thresholds"][..., :-1]
        return at.link.log_between(edge(y - 1, at), at["disc"] * take(gaps, y.astype(int) - 2))

    lowest, highest = y == 1, y > length(at["thresholds"])
    return at.cases(
        y,
        (lowest, lambda y, at: at.link.log_inverse(edge(y, at))),
        (highest, lambda y, at: at.link.log_complement(edge(y - 1, at))),
        (~lowest & ~highest, inside),
    )


def probabilities(at: Likelihood) -> Floats:
    """Several times quicker than through the log density, but a tiny probability has few digits."""
    edges = at["disc"][..., None] * (at["thresholds"][..., None, :] - at.eta[..., None])
    return np.diff(at.link.inverse(edges), prepend=0, append=1)


FAMILY = categorical_family(
    name="cumulative",
    spellings=(("cumulative", "cumulative ordinal"),),
    support=Support.ORDINAL,
    links=PROBABILITY_LINKS,
    arguments=(DISC,),
    notation="Ordinal(thresholds, η, disc)",
    meaning="The link of P(y ≤ k) is disc × (threshold k − η).",
    odds_of="a higher category",
    remedies={"unequal slopes": ("acat",)},
    log_density=log_density,
    probabilities=probabilities,
)
