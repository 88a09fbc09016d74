"""The map from standard coordinates to the hyperparameters."""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, product, total
from priorline.design.rows import Floats
from priorline.engine.geometry.bends import Bend, find_bend
from priorline.engine.geometry.climbing import Mode, beside
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.layout import Layout
from priorline.engine.scalars import Scalars

REACH = 2.0  # The skew is matched this many sds from the mode.
MAX_SKEW = 0.6


@dataclass(frozen=True)
class HyperMap:
    """With w = factor z, a free hyperparameter is centre + scale (w + skew (√(1 + w²) − 1))."""

    scalars: Scalars  # From there into the bounds.
    centre: Floats
    scale: Floats
    skew: Floats
    factor: Floats
    bend: Bend

    def free(self, z: Vector) -> tuple[Vector, Vector]:
        """With the log of the Jacobian."""
        w, constant = product(self.factor, z), np.log(self.scale * np.diag(self.factor)).sum()
        bend = np.sqrt(1 + np.square(w))
        free = self.centre + self.scale * (w + self.skew * (bend - 1))
        return free + self.bend(free), total(np.log1p(self.skew * w / bend)) + constant

    def log_chance(self, free: Vector) -> Vector:
        """The density, within their bounds, of hyperparameters that come from a standard normal z."""
        skew, shifted = self.skew, (free - self.bend(free) - self.centre) / self.scale + self.skew
        w = (shifted - skew * np.sqrt(np.square(shifted) + 1 - skew**2)) / (1 - skew**2)
        z = product(np.linalg.inv(self.factor), w)
        return -0.5 * total(np.square(z)) - self.free(z)[1] - total(self.scalars.log_slope(free))


def hyper_map(laplace: Laplace, mode: Mode) -> HyperMap:
    scalars = with_softplus(laplace.layout, mode.integral.hypers)
    centre = scalars.free(mode.integral.hypers)
    below, above = reaches(laplace, mode, scalars)
    skew = ((above - below) / (above + below) * REACH / (np.hypot(1, REACH) - 1)).clip(-MAX_SKEW, MAX_SKEW)
    sd = np.sqrt(np.diag(mode.covariance))
    factor = np.linalg.cholesky(mode.covariance / np.outer(sd, sd))
    scale = (above + below) / (2 * REACH)
    return HyperMap(
        scalars, centre, scale, skew * (np.abs(skew) > 0.03), factor, find_bend(laplace.layout, scalars, centre)
    )


def with_softplus(layout: Layout, values: Floats) -> Scalars:
    """Sample each sd through a softplus. With many levels its posterior is about normal, and a log would skew it.

    With few levels it has a long tail, so the bend moves up until the map is nearly a log.
    """
    levels = {name: block.levels for block in layout.blocks if block.grouping for name in block.grouping.sds}
    hypers = layout.hypers
    bends = np.array([max(0.3, 8 / levels[name]) ** 1.5 if name in levels else 0 for name in hypers.names])
    return hypers.with_softplus((bends > 0) & (hypers.kind == "exp"), bends * (values - hypers.low))


def reaches(laplace: Laplace, mode: Mode, hypers: Scalars) -> Floats:
    """How far each hyperparameter goes, down and up, before the density has fallen as a normal's does at REACH."""
    searched = laplace.layout.hypers
    bend = find_bend(laplace.layout, searched, mode.site.free)

    def converted(free: Floats) -> tuple[Floats, float]:
        final = hypers.free(searched.bound(free))
        return final, (hypers.log_slope(final) - searched.log_slope(free)).sum()

    centre, shift = converted(mode.site.free)
    distances = np.empty((2, len(hypers)))
    for i, column in enumerate(mode.covariance):
        for side, sign in enumerate((-1, 1)):
            move = sign * REACH * column / np.sqrt(column[i])
            move *= min(1, 6 / abs(move[i]))
            for _ in range(3):
                drop = mode.site.height + shift - beside(laplace, mode.site, move + bend(mode.site.free + move)).height
                drop -= converted(mode.site.free + move)[1]
                ratio = np.clip(np.nan_to_num(REACH / np.sqrt(2 * max(drop, 1e-9)), nan=0.5), 0.6, 2)
                move = move * ratio
                if abs(ratio - 1) < 0.15:
                    break
            distances[side, i] = abs(converted(mode.site.free + move)[0][i] - centre[i])
    return np.nan_to_num(distances, nan=1, posinf=1).clip(1e-12)
