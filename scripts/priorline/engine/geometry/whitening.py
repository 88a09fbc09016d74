"""The whole change of variables around one mode, under which the posterior is nearly standard normal."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from priorline.algebra.vectors import Vector, length, total
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.coefficients import CoefficientMap, coefficient_map
from priorline.engine.geometry.group_effects import EffectMap, effect_map
from priorline.engine.geometry.hypers import HyperMap, hyper_map
from priorline.engine.geometry.imputed import imputed_map
from priorline.engine.geometry.laplace import Integral, Laplace, Point
from priorline.engine.geometry.local import LocalMap, local_map
from priorline.engine.geometry.related import related_map
from priorline.engine.layout import Layout, Unknowns


@dataclass(frozen=True)
class Image:
    """Where the map takes some coordinates."""

    unknowns: Unknowns
    log_density: Vector  # The log prior, with the log of the Jacobian.
    free_coefficients: Vector


@dataclass(frozen=True)
class Whitening:
    """z holds the hyperparameters' coordinates, then the local scales', the coefficients', then each block's."""

    layout: Layout
    hypers: HyperMap
    local: LocalMap
    coefficients: CoefficientMap
    effects: list[EffectMap]
    nearly_normal: bool

    @property
    def sizes(self) -> list[int]:
        return [
            len(self.hypers.centre) + len(self.layout.local),
            self.coefficients.size,
            *(effect.block.size for effect in self.effects),
        ]

    @property
    def integrated(self) -> int:
        """How many of the last coordinates Stan leaves out. The density at zero is proportional to their integral."""
        return sum(effect.block.size for effect in self.effects if effect.exact)

    def __call__(self, z: Vector) -> Image:
        """A z without the integrated coordinates has them at zero."""
        layout, scalars, ends = self.layout, self.hypers.scalars, np.cumsum([0, *self.sizes])
        parts = [z[..., a:b] if b <= length(z) else np.zeros(b - a) for a, b in pairwise(ends)]
        free_hypers, log_density = self.hypers.free(parts[0][..., : len(scalars)])
        local, local_density = self.local.draw(parts[0][..., len(scalars) :])
        hypers, moved = scalars.bound(free_hypers), free_hypers - self.hypers.centre
        values = layout.named(hypers, local)
        free, effects, added = self.coefficients.draw(parts[1], hypers, values, moved)
        coefficients = layout.coefficients.bound(free)
        log_density = log_density + local_density + added + layout.further_prior(hypers, coefficients, smooth=False)
        log_density += total(scalars.log_prior(free_hypers, False)) + total(layout.coefficients.log_prior(free, False))
        for effect, own in zip(self.effects, parts[2:], strict=True):
            drawn, added = effect.draw(own, hypers, values, [coefficients, *effects])
            effects, log_density = [*effects, drawn], log_density + added
        return Image(Unknowns(hypers, coefficients, effects, local), log_density, free)

    def log_chance(self, image: Image) -> Vector:
        """How readily this map reaches the hyperparameters and coefficients of an image, its own or another map's."""
        free = self.hypers.scalars.free(hypers := image.unknowns.hypers)
        moved = free - self.hypers.centre
        return self.hypers.log_chance(free) + self.coefficients.log_chance(image.free_coefficients, hypers, moved)


def whiten(laplace: Laplace, mode: Mode) -> Whitening:
    layout, hypers = laplace.layout, hyper_map(laplace, mode)
    coefficients = coefficient_map(laplace, mode, hypers)
    effects = [effect_map(laplace, mode, number) for number in range(bool(coefficients.joined), len(layout.blocks))]
    stages = zip(mode.integral.around.stages, laplace.roots(layout.named(mode.integral.hypers)), strict=True)
    pairs = zip(effects, list(stages)[bool(coefficients.joined) :], strict=True)
    effects = [related_map(effect, *stage) if effect.block.related else effect for effect, stage in pairs]
    effects = [
        imputed_map(layout, mode, own, number) if own.block.imputed else own
        for number, own in enumerate(effects, len(layout.blocks) - len(effects))
    ]
    plain = not (
        layout.blocks
        or layout.model.recipe.curved
        or (np.abs(hypers.skew) > 0.25).any()
        or coefficients.tails.sides.any()
    )
    return Whitening(
        layout,
        hypers,
        local_map(laplace, mode.integral),
        coefficients,
        effects,
        plain and quadratic(laplace, mode.integral),
    )


def quadratic(laplace: Laplace, at: Integral) -> bool:
    """Whether the coefficients' log posterior follows its quadratic at random points of the typical set."""
    values, point = laplace.layout.named(at.hypers), at.around.point
    z = np.random.default_rng(0).standard_normal((8, len(point.coefficients)))
    moves = np.linalg.solve(at.around.factor, np.vstack([z, -z]).T).T
    errors = [laplace.log_density(point.moved(Point(move, []), 1), values, []) for move in moves]
    return bool(np.std(errors + np.tile((z**2).sum(axis=1), 2) / 2) < 0.3 * max(1, z.shape[1] / 40))
