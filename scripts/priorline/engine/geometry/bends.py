"""Ridges of the posterior that are curved in a known way.

The data see a Gaussian process's sd only times a factor that depends on its length scale: a long one hides most of the
process in the intercept. Dividing the sd by that factor straightens the ridge. It is a shear, so its Jacobian is 1.
"""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, product
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.design.term import Term
from priorline.engine.layout import Layout
from priorline.engine.scalars import Scalars


@dataclass(frozen=True)
class Bend:
    """What to add to the free hyperparameters. It reads none of those that it moves, and is flat at the centre."""

    scalars: Scalars
    terms: list[Term]
    centre: Floats
    level: Floats
    slopes: Floats

    def __call__(self, free: Vector) -> Vector:
        if not self.terms:
            return 0.0
        return self.level + product(self.slopes, free - self.centre) - log_factors(self.scalars, self.terms, free)


def log_factors(scalars: Scalars, terms: list[Term], free: Vector) -> Vector:
    values = Named.of(scalars.names, scalars.bound(free))
    factors = [pair for term in terms for pair in term.log_visibility(values).items()]
    return sum(factor * (np.array(scalars.names) == name) for name, factor in factors) + np.zeros(len(scalars))


def find_bend(layout: Layout, scalars: Scalars, centre: Floats) -> Bend:
    values, logged = Named.of(scalars.names, scalars.bound(centre)), np.array(scalars.names)[scalars.kind == "exp"]
    terms = [term for term in layout.model.recipe.terms if set(term.log_visibility(values)) & set(logged)]
    steps = 1e-4 * np.eye(len(centre))
    slopes = (log_factors(scalars, terms, centre + steps) - log_factors(scalars, terms, centre - steps)).T / 2e-4
    return Bend(scalars, terms, centre, log_factors(scalars, terms, centre), slopes)
