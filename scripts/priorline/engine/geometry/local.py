"""The local scales of shrinking priors. They are too many to search over, so Stan adapts a metric for them."""

from dataclasses import dataclass, replace

import numpy as np

from priorline.algebra.vectors import Vector, total
from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import visit
from priorline.engine.geometry.laplace import Integral, Laplace
from priorline.engine.geometry.modes import ROUGH, settle
from priorline.engine.geometry.sites import GRID, Sites
from priorline.engine.geometry.starts import first_starts
from priorline.engine.scalars import Scalars

ROUNDS = 6
SMALL = 1e-3  # The stand-ins start from explaining nothing. From the other side, they would stay with an overfit.


@dataclass(frozen=True)
class LocalMap:
    """A free local scale is centre + scale z."""

    scalars: Scalars
    centre: Floats
    scale: Floats

    def draw(self, z: Vector) -> tuple[Vector, Vector]:
        """The scales, and their log prior with the Jacobian."""
        if not len(self.centre):
            return z, np.zeros(1)
        free = self.centre + self.scale * z
        return self.scalars.bound(free), total(self.scalars.log_prior(free, False)) + np.log(self.scale).sum()


def local_map(laplace: Laplace, at: Integral) -> LocalMap:
    local = laplace.layout.local
    if not laplace.sites:
        return LocalMap(local, np.zeros(0), np.zeros(0))
    # On the log scale, a gamma's upper tail would be a wall.
    scalars = local.with_softplus(np.array([p.distribution == "gamma" for p in local.priors]), np.ones(len(local)))
    chances, free = laplace.sites.posteriors(laplace.layout.named(at.hypers))[0], scalars.free(GRID)
    centre = (chances * free).sum(axis=0)
    return LocalMap(scalars, centre, np.sqrt((chances * (free - centre) ** 2).sum(axis=0)).clip(0.3))


def with_sites(laplace: Laplace) -> Laplace:
    """Alternates between the stand-ins and the hyperparameters."""
    layout = laplace.layout
    if not len(layout.local):
        return laplace
    (free, point), own = next(first_starts(layout)), layout.shrunk
    sds = layout.model.scales(layout.named(layout.hypers.bound(free)))[own] * SMALL
    sites = Sites(layout, sds, 1e-9 / sds**2, 0 * sds)
    for _ in range(ROUNDS):
        if not (at := visit(replace(laplace, sites=sites), free, point, ROUGH).integral):
            break
        sites = sites.seeing(at.best.effects[0][own], at.around.variances()[own])
        laplace = replace(laplace, sites=sites)
        here = visit(laplace, free, point := at.around.point, ROUGH)
        free = settle(laplace, here, list(range(len(free))), np.full(len(free), 0.2)).free
        sites = sites.matched(layout.named(layout.hypers.bound(free)))
    return laplace
