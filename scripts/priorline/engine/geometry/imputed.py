"""The map to one response's imputed values. Unlike group effects, their centres follow the hyperparameters."""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, product
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.group_effects import EffectMap
from priorline.engine.geometry.laplace import Integral
from priorline.engine.layout import Layout
from priorline.engine.scalars import Scalars


@dataclass(frozen=True)
class ImputedMap(EffectMap):
    scalars: Scalars
    centre: Floats  # The free hyperparameters at the mode.
    moving: np.ndarray  # Those that move the values,
    drift: Floats  # and by how much.

    def draw(self, z: Vector, hypers: Vector, values: Named, coarser: list[Vector]) -> tuple[Vector, Vector]:
        """Their prior is flat, so a shift changes no density."""
        drawn, log_density = super().draw(z, hypers, values, coarser)
        moved = (self.scalars.free(hypers) - self.centre)[..., self.moving]
        return drawn + product(self.drift, moved) if len(self.moving) else drawn, log_density


def imputed_map(layout: Layout, mode: Mode, plain: EffectMap, number: int) -> ImputedMap:
    """Compares the plain map's centre with the true one, on both sides of the mode."""

    def miss(at: Integral) -> Floats:
        coarser = [layout.coefficients.bound(at.best.coefficients), *at.best.effects[:number]]
        mapped = plain.draw(np.zeros(plain.block.size), at.hypers, layout.named(at.hypers), coarser)[0]
        return at.best.effects[number] - mapped

    drift = np.zeros((plain.block.size, len(layout.hypers)))
    for k, (a, b) in enumerate(mode.neighbours):
        if a.integral and b.integral:
            drift[:, k] = np.nan_to_num((miss(b.integral) - miss(a.integral)) / (b.free - a.free)[k])
    reach = np.sqrt(plain.precision[:, 0, 0] @ drift**2 * np.diag(mode.covariance))  # In sds, for one sd of each.
    moving = np.flatnonzero(reach > 0.1)
    moved = np.ascontiguousarray(drift[:, moving])
    return ImputedMap(**vars(plain), scalars=layout.hypers, centre=mode.site.free, moving=moving, drift=moved)
