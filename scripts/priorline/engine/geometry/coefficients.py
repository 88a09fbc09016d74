"""The map from standard coordinates to the coefficients, given the hyperparameters.

In rotated coordinates x the log posterior is about −½ xᵀ (D A D + P) x + xᵀ score. A is the precision that the data
give at the mode, D² is one over the noise, and the diagonal P is the priors'. A is diagonal too, unless penalised
coefficients are part of x, whose P then follows the hyperparameters.
"""

from dataclasses import dataclass, replace

import numpy as np

from priorline.algebra.vectors import Vector, concatenate, normal_draw, product, total
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.hypers import HyperMap
from priorline.engine.geometry.laplace import Integral, Laplace
from priorline.engine.geometry.noise import Noise, fit_noise
from priorline.engine.geometry.straightening import Straightening, find_straightenings
from priorline.engine.geometry.tails import Tails, find_tails
from priorline.engine.layout import Block, Layout

MOST_JOINED = 150  # A Cholesky factor in each gradient pays for itself up to about this size.


@dataclass(frozen=True)
class CoefficientMap:
    centre: Floats
    factor: Floats  # A free coefficient is centre + factor x.
    joined: Block | None  # The penalised coefficients, if they are the rest of x.
    at_mode: Floats  # x there
    data: Floats  # A, or its diagonal
    data_slope: Floats  # The log-likelihood's gradient at the mode, which the priors' balances.
    prior: Floats  # P, without the penalised coefficients
    noise: Noise
    tails: Tails
    drift: Floats  # What all that leaves of how the best x follows the free hyperparameters, as a shift of z.
    straightenings: list[Straightening]

    @property
    def size(self) -> int:
        return len(self.at_mode)

    def draw(self, z: Vector, hypers: Vector, values: Named, moved: Vector) -> tuple[Vector, list[Vector], Vector]:
        """The free coefficients; the joined block's effects; and the log Jacobian, with those effects' own density.

        `moved` is how far the free hyperparameters are from the mode.
        """
        free, effects, log_density = self.draw_linear(z, hypers, values, moved)
        for straighten in self.straightenings:
            free, log_slope = straighten(free, values)
            log_density = log_density + log_slope
        return free, effects, log_density

    def draw_linear(
        self, z: Vector, hypers: Vector, values: Named, moved: Vector
    ) -> tuple[Vector, list[Vector], Vector]:
        if not self.size:
            return z, [], np.zeros(1)
        z, log_density = self.tails.stretch(z)
        z, weight, count = z + product(self.drift, moved), 1 / self.noise(hypers), len(self.centre)
        score = self.data_slope * (weight - (np.arange(self.size) < count))
        log_density = log_density + np.linalg.slogdet(self.factor)[1]
        if not self.joined:
            precision = self.prior + self.data * weight
            x = z / np.sqrt(precision) + score / precision
            return self.centre + product(self.factor, x), [], log_density - 0.5 * total(np.log(precision))
        scale, root = concatenate([self.prior**-0.5, self.joined.root(values)[0, 0]]), np.sqrt(weight)
        score = score + root * product(self.data, root * self.at_mode)
        both = normal_draw(scale * root, scale * score, z, self.data)
        x, standard, diagonal = scale * both[..., : self.size], both[..., count : self.size], both[..., self.size :]
        log_density = log_density - 0.5 * np.log(self.prior).sum() - total(np.log(diagonal))
        free = self.centre + product(self.factor, x[..., :count])
        return free, [x[..., count:]], log_density - 0.5 * total(np.square(standard))

    def log_chance(self, free: Vector, hypers: Vector, moved: Vector) -> Vector:
        """Roughly, the density of free coefficients that come from a standard normal z. Joined ones are left out."""
        if self.joined or not self.size:
            return np.zeros(1)
        weight, x = 1 / self.noise(hypers), product(np.linalg.inv(self.factor), free - self.centre)
        precision = self.prior + self.data * weight
        z = (x - self.data_slope * (weight - 1) / precision) * np.sqrt(precision) - product(self.drift, moved)
        return 0.5 * total(np.log(precision) - np.square(z)) - np.linalg.slogdet(self.factor)[1]


def joined_block(layout: Layout) -> Block | None:
    return layout.blocks[0] if 0 < len(layout.penalised) <= MOST_JOINED - len(layout.coefficients) else None


def coefficient_map(laplace: Laplace, mode: Mode, hypers: HyperMap) -> CoefficientMap:
    layout, here, joined = laplace.layout, mode.integral, joined_block(laplace.layout)
    factor = rotated_factor(mode)

    def data(at: Integral) -> Floats:
        """A, or its diagonal."""
        root = at.around.data_root @ factor
        if not joined:
            return (root**2).sum(axis=0)
        stage, to_basis = at.around.stages[0], at.around.to_basis @ factor
        coupling = stage.couplings[0] @ to_basis
        whole = np.block(
            [[gram(root) + coupling.T @ stage.responses[0] @ to_basis, coupling.T], [coupling, stage.data]]
        )
        return (whole + whole.T) / 2

    last_step = here.best.coefficients - here.around.point.coefficients
    slope, at_mode = factor.T @ (here.around.prior_root**2 * last_step - here.around.prior_slope), np.zeros(len(factor))
    tails, aimed = (Tails(np.zeros(0)), factor) if joined else find_tails(laplace, here, factor)
    if joined:
        at_mode = np.r_[at_mode, here.best.effects[0]]
        slope = np.r_[slope, here.around.stages[0].prior.ravel() * here.best.effects[0]]
    plain = CoefficientMap(
        centre=here.best.coefficients,
        factor=aimed,
        joined=joined,
        at_mode=at_mode,
        data=data(here),
        data_slope=slope,
        prior=((here.around.prior_root[:, None] * factor) ** 2).sum(axis=0),
        noise=fit_noise(layout, mode, lambda at: np.diag(data(at)) if joined else data(at)),
        tails=tails,
        straightenings=find_straightenings(laplace, here),
        drift=np.zeros((len(at_mode), len(here.hypers))),
    )
    return replace(plain, drift=remaining_drift(layout, mode, hypers, replace(plain, tails=Tails(np.zeros(0)))))


def rotated_factor(mode: Mode) -> Floats:
    """Whitens the coefficients, along directions whose precisions change each at its own rate."""
    here = mode.integral
    factor = np.linalg.inv(here.around.factor)
    pairs = [(a.integral or here, b.integral or here) for a, b in mode.neighbours]
    changes = [gram(b.around.data_root @ factor) - gram(a.around.data_root @ factor) for a, b in pairs]
    mixture = gram(here.around.prior_root[:, None] * factor) + sum(np.sqrt(k + 2) * c for k, c in enumerate(changes))
    return factor @ np.linalg.eigh(mixture)[1]


def remaining_drift(layout: Layout, mode: Mode, hypers: HyperMap, plain: CoefficientMap) -> Floats:
    """Compares the map's centre with the true one, on both sides of the mode."""
    if not plain.drift.size or (plain.joined and len(layout.local)):  # The search does not see local scales.
        return plain.drift

    def mapped(at: Integral, z: Floats) -> Floats:
        free, effects, _ = plain.draw(z, at.hypers, layout.named(at.hypers), 0 * at.hypers)
        return concatenate([free, *effects])

    def miss(at: Integral) -> Floats:
        return np.concatenate([at.best.coefficients, *at.best.effects[: bool(plain.joined)]]) - mapped(at, zero)

    zero, drift = np.zeros(plain.size), plain.drift.copy()
    for k, (a, b) in enumerate(mode.neighbours):
        if a.integral and b.integral:
            change = (hypers.scalars.free(b.integral.hypers) - hypers.scalars.free(a.integral.hypers))[k]
            drift[:, k] = (miss(b.integral) - miss(a.integral)) / change
    jacobian = (mapped(mode.integral, np.eye(plain.size)) - mapped(mode.integral, zero)).T
    sizes = np.linalg.norm(jacobian, axis=1, keepdims=True) + 1e-300
    drift = np.nan_to_num(np.linalg.lstsq(jacobian / sizes, drift / sizes)[0], posinf=0, neginf=0)
    return drift * (np.abs(drift * hypers.scale).max() > 0.02)


def gram(matrix: Floats) -> Floats:
    return matrix.T @ matrix
