"""Families over the categories 1 to C, for which all else follows from each category's probability."""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from priorline.algebra.vectors import Vector, length, softplus
from priorline.design.family import DISC, Family
from priorline.design.likelihood import Likelihood
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support

STEPWISE: dict[str, Any] = {
    "support": Support.ORDINAL,
    "links": PROBABILITY_LINKS,
    "arguments": (DISC,),
    "notation": "Ordinal(thresholds, η, disc)",
    "stepwise": True,
}
Chance = Callable[[int, Likelihood], Vector]  # The log of a probability at threshold k.


def numbers(at: Likelihood) -> Floats:
    """Each category but the first has a threshold, or else a linear predictor."""
    return np.arange(1.0, (length(at["thresholds"]) if "thresholds" in at.parameters else len(at.parameters)) + 2)


def probabilities(at: Likelihood) -> Floats:
    """Of each category, along a new last axis."""
    assert at.family.probabilities
    return at.family.probabilities(at)


def one_by_one(at: Likelihood) -> Floats:
    return np.stack([at.probability(k) for k in numbers(at)], axis=-1)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Floats:
    return np.log((probabilities(at) * ((numbers(at) > y[..., None]) == upper)).sum(axis=-1))


def variance(at: Likelihood) -> Floats:
    shares = probabilities(at)
    return shares @ numbers(at) ** 2 - (shares @ numbers(at)) ** 2


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    return 1.0 + (rng.random(at.shape)[..., None] > np.cumsum(probabilities(at)[..., :-1], axis=-1)).sum(axis=-1)


def categorical_family(**fields: Any) -> Family:
    fields.setdefault("probabilities", one_by_one)  # A family may know a quicker way.
    return Family(
        log_tail=log_tail,
        mean=lambda at: probabilities(at) @ numbers(at),
        variance=variance,
        simulate=simulate,
        response_terms=("weights",),
        **fields,
    )


def step(k: int, at: Likelihood) -> Vector:
    """How far the linear predictor is past threshold k, with the slopes that cs() gives that threshold."""
    own = at.parameters[f"cs{k}"].eta if f"cs{k}" in at.parameters else 0.0
    return at["disc"] * (at.eta + own - at["thresholds"][..., k - 1 : k])


def sequential(stop: Chance, go_on: Chance, **fields: Any) -> Family:
    """The response climbs from the first category, until it stops."""

    def reach(k: int, _: Floats, at: Likelihood) -> Vector:
        return sum((go_on(j, at) for j in range(1, k)), stop(k, at) if k < len(numbers(at)) else 0.0)

    def log_density(y: Floats, at: Likelihood) -> Vector:
        return at.cases(y, *((y == k, partial(reach, int(k))) for k in numbers(at)))

    def shares(at: Likelihood) -> Floats:
        parts, left = [], np.zeros(at.shape)
        for k in range(1, len(numbers(at))):
            parts.append(left + stop(k, at))
            left = left + go_on(k, at)
        return np.exp(np.stack([*parts, left], axis=-1))

    return categorical_family(probabilities=shares, log_density=log_density, **STEPWISE, **fields)


def by_odds(log_odds: Callable[[Likelihood], list[Vector]], **fields: Any) -> Family:
    """From the log odds of each later category against the first."""

    def log_total(odds: list[Vector]) -> Vector:
        return softplus(reduce(np.logaddexp, odds))

    def log_density(y: Floats, at: Likelihood) -> Vector:
        odds = log_odds(at)
        return sum(own * (1.0 * (y == k)) for k, own in enumerate(odds, 2)) - log_total(odds)

    def shares(at: Likelihood) -> Floats:
        odds = np.stack([at.filled(own) for own in (np.zeros(1), *log_odds(at))], axis=-1)
        odds = np.exp(odds - odds.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    return categorical_family(probabilities=shares, log_density=log_density, **fields)
