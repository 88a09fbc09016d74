"""The local scales of shrinking priors. They are too many to search over, so Stan adapts a metric for them."""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, total
from priorline.design.rows import Floats
from priorline.engine.layout import Layout
from priorline.engine.scalars import Scalars


@dataclass(frozen=True)
class LocalMap:
    """A free local scale is centre + z."""

    scalars: Scalars
    centre: Floats

    def draw(self, z: Vector) -> tuple[Vector, Vector]:
        """The scales, and their log prior with the Jacobian."""
        if not len(self.centre):
            return z, np.zeros(1)
        free = self.centre + z
        return self.scalars.bound(free), total(self.scalars.log_prior(free, False))


def local_map(layout: Layout) -> LocalMap:
    """On the log scale a gamma's upper tail would be a wall."""
    gammas = np.array([prior.distribution == "gamma" for prior in layout.local.priors], bool)
    scalars = layout.local.with_softplus(gammas, np.ones(len(gammas)))
    return LocalMap(scalars, scalars.free(layout.usual_local))


def with_local_scales(layout: Layout) -> Layout:
    return layout
