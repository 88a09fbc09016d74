"""Families over the categories 1 to C, for which all else follows from each category's probability."""

from typing import Any

import numpy as np

from priorline.algebra.vectors import length
from priorline.design.family import Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats


def numbers(at: Likelihood) -> Floats:
    return np.arange(1.0, length(at["thresholds"]) + 2)


def probabilities(at: Likelihood) -> Floats:
    """Of each category, along a new last axis."""
    return np.stack([at.probability(k) for k in numbers(at)], axis=-1)


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Floats:
    return np.log((probabilities(at) * ((numbers(at) > y[..., None]) == upper)).sum(axis=-1))


def variance(at: Likelihood) -> Floats:
    shares = probabilities(at)
    return shares @ numbers(at) ** 2 - (shares @ numbers(at)) ** 2


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    return 1.0 + (rng.random(at.shape)[..., None] > np.cumsum(probabilities(at)[..., :-1], axis=-1)).sum(axis=-1)


def categorical_family(**fields: Any) -> Family:
    fields.setdefault("probabilities", probabilities)  # A family may know a quicker way.
    return Family(
        log_tail=log_tail,
        mean=lambda at: probabilities(at) @ numbers(at),
        variance=variance,
        simulate=simulate,
        response_terms=("weights",),
        **fields,
    )
