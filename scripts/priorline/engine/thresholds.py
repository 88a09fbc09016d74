"""An ordinal response's thresholds. The best known is sampled as minus an intercept, and the others by their gaps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import structs

from priorline.algebra.vectors import Vector, product, total
from priorline.design.model import Model
from priorline.design.parameters import Named, Parameter
from priorline.design.recipe import Response
from priorline.design.rows import Floats
from priorline.engine.scalars import Scalars
from priorline.plan.schema.prior import Prior


@dataclass(frozen=True)
class Thresholds:
    model: Model
    response: Response

    @cached_property
    def parameters(self) -> list[Parameter]:
        return [
            parameter for parameter in self.model.parameters("threshold") if parameter.response == self.response.key
        ]

    @cached_property
    def rough(self) -> Floats:
        """From the share of the response that lies below each."""
        rows = self.model.rows
        own = rows.of(self.response.key)
        weights = own.weights * (rows.weights if self.model.recipe.parts else 1)
        totals = 0.5 + np.bincount(own.y.astype(int) - 1, weights, len(self.parameters) + 1)
        return self.response.mean.link.apply(np.cumsum(totals)[:-1] / totals.sum())

    @cached_property
    def anchor(self) -> int:
        return int(np.argmin(np.abs(self.rough)))

    @cached_property
    def intercept(self) -> Parameter:
        """Minus the anchor, with its prior mirrored."""
        *df, location, scale = (prior := self.parameters[self.anchor].prior).arguments
        mirrored = Prior(prior.distribution, (*df, -location, scale))
        return structs.replace(self.parameters[self.anchor], name=f"anchor {self.response.key}", prior=mirrored)

    @cached_property
    def gaps(self) -> list[Parameter]:
        """They have no prior of their own, since the thresholds have."""
        flat, least = Prior("uniform", (0, 1)), None if self.response.family.stepwise else 0
        return [
            Parameter(f"gap {self.response.key} {k}", "threshold", flat, None, least, starts=(size,))
            for k, size in enumerate(np.diff(self.rough))
        ]

    def cuts(self, hypers: Named) -> Vector:
        """The thresholds, measured from the anchor."""
        below = np.tri(len(self.parameters), len(self.gaps), -1)
        return product(below - below[self.anchor], hypers[[gap.name for gap in self.gaps]])

    def values(self, hypers: Named, coefficients: Named) -> Vector:
        return self.cuts(hypers) - coefficients[self.intercept.name]

    @cached_property
    def others(self) -> Scalars:
        return Scalars.of([parameter for k, parameter in enumerate(self.parameters) if k != self.anchor])

    def log_prior(self, hypers: Named, coefficients: Named, smooth: bool) -> Vector:
        """Of those besides the anchor, which has its own as a coefficient."""
        if not self.gaps:
            return np.zeros(1)
        others = np.delete(np.arange(len(self.parameters)), self.anchor)
        return total(self.others.log_prior(self.values(hypers, coefficients)[..., others], smooth))
