"""Simplexes by stick-breaking: share k takes the fraction vₖ of what the later shares have left.

Under dirichlet(α) the fractions are independent, and vₖ is beta(αₖ, α₁ + … + αₖ₋₁). The last shares break off first,
since those of a baseline hazard are the least known, and would blur the ratios of the others.
"""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from priorline.algebra.vectors import Vector, product
from priorline.design.parameters import Named, Parameter
from priorline.design.rows import Floats
from priorline.plan.schema.prior import Prior


@dataclass(frozen=True)
class Simplexes:
    """All of a model's."""

    names: list[str]  # Of the shares.
    fractions: list[Parameter]
    takes: Floats  # shares × fractions: 1 where a share is that fraction of something,
    leaves: Floats  # and 1 where it comes out of what that fraction leaves.

    @classmethod
    def of(cls, shares: list[Parameter]) -> "Simplexes":
        fractions: list[Parameter] = []
        takes, leaves = np.zeros((2, len(shares), len(shares)))
        for _, members in groupby(range(len(shares)), lambda i: shares[i].simplex):
            first, *places = members
            for k, i in enumerate(places, 1):
                own, rest = shares[i].prior.arguments[k], sum(shares[i].prior.arguments[:k])
                takes[i, len(fractions)] = leaves[first:i, len(fractions)] = 1
                prior, start = Prior("beta", (own, rest)), own / (own + rest)
                fractions.append(Parameter(f"fraction {shares[i].name}", "simplex", prior, None, 0, 1, starts=(start,)))
        return cls([share.name for share in shares], fractions, takes[:, : len(fractions)], leaves[:, : len(fractions)])

    def shares(self, values: Named) -> Vector:
        v = values[[fraction.name for fraction in self.fractions]]
        return np.exp(product(self.takes, np.log(v)) + product(self.leaves, np.log1p(-v)))
