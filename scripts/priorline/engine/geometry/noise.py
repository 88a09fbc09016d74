"""How much noisier than at the mode the data are, as the hyperparameters change."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, product
from priorline.design.rows import Floats, Ints
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.laplace import Integral
from priorline.engine.layout import Layout


@dataclass(frozen=True)
class Noise:
    """A sum of variances that is 1 at the mode: floor + Σ weight (h / h at the mode)^power."""

    places: Ints  # Of the hyperparameters h that count.
    at_mode: Floats
    power: Floats
    weights: Floats  # One row for each precision that it describes.

    def __call__(self, hypers: Vector) -> Vector:
        floor = (1 - self.weights.sum(axis=1)).clip(0)
        if not len(self.places):
            return floor
        ratios = hypers[..., self.places] / self.at_mode
        powers = np.square(ratios) if (self.power == 2).all() else np.exp(self.power * np.log(ratios))
        return floor + product(self.weights, powers)


def fit_noise(layout: Layout, mode: Mode, precisions: Callable[[Integral], Floats]) -> Noise:
    """From how some precisions change beside the mode. Scales count by their square, and shapes by their inverse."""
    here = mode.integral
    elasticity = np.zeros((len(precisions(here)), len(here.hypers)))
    for k, (a, b) in enumerate(mode.neighbours):
        if (
            a.integral
            and b.integral
            and layout.hyperparameters[k].bounds[0] >= 0
            and layout.hyperparameters[k].role != "simplex"
        ):
            change = np.log(b.integral.hypers[k] / a.integral.hypers[k])
            elasticity[:, k] = np.log(precisions(a.integral) / precisions(b.integral)) / change
    elasticity = np.nan_to_num(elasticity, posinf=0, neginf=0)
    power = np.where(elasticity.sum(axis=0) >= 0, 2.0, elasticity.min(axis=0, initial=-1).clip(-2))
    weights = (elasticity / power).clip(0, 1)
    weights /= np.maximum(1, weights.sum(axis=1, keepdims=True))
    used = np.flatnonzero((weights > 0.01).any(axis=0))
    return Noise(used, here.hypers[used], power[used], weights[:, used])


def normal_noise(layout: Layout, at: Integral) -> Noise:
    """Exactly sigma², or nothing where that is known."""
    places = np.flatnonzero([parameter.role == "auxiliary" for parameter in layout.hyperparameters])
    return Noise(places, at.hypers[places], np.full(len(places), 2.0), np.ones((1, len(places))))
