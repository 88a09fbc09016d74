"""Under separation the data are a wall on one side, and only a heavy-tailed prior closes the other.

Stretching that side exponentially makes a polynomial tail a light one.
"""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, total
from priorline.design.rows import Floats
from priorline.engine.geometry.laplace import Integral, Laplace, Point

RATE = 0.6
FAR = 15.0  # In sds: far enough that the separated rows no longer count.


@dataclass(frozen=True)
class Tails:
    sides: Floats  # For each coordinate, −1 or 1 for the side to stretch, or 0.

    def stretch(self, z: Vector) -> tuple[Vector, Vector]:
        """With the log of the Jacobian."""
        if not self.sides.any():
            return z, np.zeros(1)
        rate, weight = RATE * self.sides, self.sides / (2 * RATE)
        growth = np.expm1(rate * z)
        return z + weight * (growth - rate * z), total(np.log1p(weight * rate * growth))


def find_tails(laplace: Laplace, at: Integral, factor: Floats) -> tuple[Tails, Floats]:
    """Which columns of the coefficients' factor to stretch, and the factor with those columns straightened."""
    layout, point = laplace.layout, at.around.point
    heavy = np.array([prior.distribution != "normal" for prior in layout.coefficients.priors], dtype=bool)
    shares = ((at.around.prior_root[:, None] * factor)[heavy] ** 2).sum(axis=0)
    values, priors = layout.named(at.hypers), [stage.prior for stage in at.around.stages]
    still = [0 * effects for effects in point.effects]
    sides = np.zeros(len(factor))
    for k in np.flatnonzero(shares > 0.1):
        moved = (point.moved(Point(factor[:, k], still), z) for z in (-3, 0, 3))
        down, here, up = (laplace.log_density(place, values, priors) for place in moved)
        if here - max(down, up) < 3.5 < 5 < here - min(down, up):  # A normal falls by 4.5.
            sides[k] = np.sign(up - down)
    if sides.any():
        far = laplace.expand(point.moved(Point(factor @ sides, still), FAR), values, priors)
        factor = straightened(factor, far.data_root, sides != 0)
    return Tails(sides), factor


def straightened(factor: Floats, data_root: Floats, stretched: np.ndarray) -> Floats:
    """Aim the stretched columns where the data stay flat. The least drift would meet a wall far out in the tail."""
    seen = np.nan_to_num(data_root @ factor, posinf=0, neginf=0)
    others = np.vstack([seen[:, ~stretched], 0.01 * np.eye((~stretched).sum())])
    drift = np.linalg.lstsq(others, np.pad(seen[:, stretched], [(0, others.shape[1]), (0, 0)]))[0]
    aimed = factor.copy()
    aimed[:, stretched] -= factor[:, ~stretched] @ (drift * (np.linalg.norm(drift, axis=0) < 1))
    return aimed
