"""The map from standard coordinates to one block's effects, given everything coarser.

A level's effects are root · v, with v standard normal a priori. Given the data, v is about normal with precision
I + rootᵀ W root = L Lᵀ, so v = L⁻ᵀ (L⁻¹ rootᵀ score + z) makes z about standard normal. That is the centred form where
a level has much data, and the non-centred form where it has little. The algebra runs on vectors over the levels.
"""

from dataclasses import dataclass

import numpy as np

from priorline.algebra.vectors import Vector, concatenate, product, total
from priorline.design.densities import Triangle
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.elimination import Stage, block_diagonal
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.geometry.noise import Noise, fit_noise, normal_noise
from priorline.engine.layout import Block, Matrix

MAX_DIRECTIONS = 20


@dataclass(frozen=True)
class EffectMap:
    block: Block
    precision: Floats  # W at the mode, levels × terms × terms
    score: Floats  # With the coefficients and coarser effects at zero.
    couplings: list[Matrix]  # How those lower the score.
    noise: Noise  # Divides both W and the score.
    directions: Floats  # Orthonormal rows, along which z is first stretched
    stretches: Floats  # by these factors.
    exact: bool  # z is exactly standard normal, and independent of all else, so Stan need not sample it.
    # For penalised coefficients, the prior's share of the precision along each direction. Their sds range widely, so
    # the stretches follow that share, and are 1 where the prior is all.
    prior_shares: Floats | None

    def shifted_score(self, coarser: list[Vector]) -> Vector:
        return self.score - sum(product(c, x) for c, x in zip(self.couplings, coarser, strict=True) if c.shape[1])

    def draw(self, z: Vector, hypers: Vector, values: Named, coarser: list[Vector]) -> tuple[Vector, Vector]:
        """The effects, and the log Jacobian with their own density."""
        terms, levels = range(self.block.terms), self.block.levels
        root, weight = self.block.root(values), 1 / self.noise(hypers)
        score = self.shifted_score(coarser)
        weighted = {place: entry * weight for place, entry in root.items()}
        factor, log_stretch = level_factor(self.precision, root, weighted), 0.0
        if len(self.stretches):
            stretches = self.following(factor)
            z = z + product(np.ascontiguousarray(self.directions.T), (stretches - 1) * product(self.directions, z))
            log_stretch = total(np.log(stretches))
        v: list[Vector] = []
        for i in terms:
            own = sum(weighted[j, i] * score[..., j * levels : (j + 1) * levels] for j in terms if (j, i) in root)
            v.append((own - sum(factor[i, j] * v[j] for j in range(i))) / factor[i, i])
        for i in reversed(terms):
            later = sum(factor[j, i] * v[j] for j in terms[i + 1 :])
            v[i] = (v[i] + z[..., i * levels : (i + 1) * levels] - later) / factor[i, i]
        effects = [sum(root[i, j] * v[j] for j in terms if (i, j) in root) for i in terms]
        log_density = -sum(np.log(factor[i, i]) + 0.5 * np.square(v[i]) for i in terms)
        return concatenate(effects), total(log_density * np.ones(levels)) + log_stretch

    def following(self, factor: Triangle) -> Vector:
        """The stretches, given L. Along a direction, the data's part of the precision is taken to follow its share."""
        if self.prior_shares is None:
            return self.stretches
        share = product(self.directions**2, 1 / np.square(factor[0, 0]))
        rate = (self.stretches**-2 - self.prior_shares).clip(0) / (1 - self.prior_shares).clip(1e-9)
        return (share + (1 - share) * rate) ** -0.5


def level_factor(precision: Floats, root: Triangle, weighted: Triangle) -> Triangle:
    """L, the Cholesky factor of I + rootᵀ W weighted, for all levels at once."""
    terms, factor = range(precision.shape[1]), Triangle()
    for i in terms:
        for j in range(i + 1):
            pairs = [(a, b) for a in terms for b in terms if (a, i) in root and (b, j) in root]
            left, right = concatenate([root[a, i] for a, _ in pairs]), concatenate([weighted[b, j] for _, b in pairs])
            columns = np.column_stack([precision[:, a, b] for a, b in pairs])
            entry = left * right * columns[:, 0] if len(pairs) == 1 else product(columns, left * right)
            entry = entry - sum(factor[i, k] * factor[j, k] for k in range(j))
            factor[i, j] = np.sqrt(1 + entry) if i == j else entry / factor[j, j]
    return factor


def effect_map(laplace: Laplace, mode: Mode, number: int) -> EffectMap:
    layout, around = laplace.layout, mode.integral.around
    stage, point = around.stages[number], around.point
    related = layout.blocks[number].related
    precision = stage.precision if related else block_diagonal(stage.data_blocks + stage.prior)
    couplings, score = stage.couplings, around.scores[number]
    directions, stretches = np.zeros((0, len(score))), np.zeros(0)
    penalised = number == 0 and len(layout.penalised) > 0
    shrunk = penalised and len(layout.local) > 0
    if stage.crossed and not related:
        # The map divides by the levels' own blocks, so undo that to get the whole conditional mean.
        couplings, score = [precision @ response for response in stage.responses], precision @ stage.solve(score)
        if not shrunk:  # Local scales turn the loose directions from draw to draw.
            root = laplace.roots(layout.named(mode.integral.hypers))[number]
            directions, stretches = loose_directions(stage, root, every=penalised)
    shares = directions**2 @ (stage.prior / (stage.prior + stage.data_blocks)).ravel() if penalised else None
    couplings = [couplings[0] @ laplace.basis[1], *couplings[1:]]
    coarser = [layout.coefficients.bound(point.coefficients), *point.effects]
    score = score + precision @ point.effects[number] + sum(c @ x for c, x in zip(couplings, coarser, strict=False))
    exact = laplace.exactly_normal and number == len(layout.blocks) - 1 and not stage.crossed
    exact = exact and not (related and layout.blocks[number].terms > 1)
    if exact:
        noise = normal_noise(layout, mode.integral)
    elif shrunk:  # With more columns than rows, a low sigma pins few of the coefficients.
        noise = Noise(np.zeros(0, int), np.zeros(0), np.zeros(0), np.zeros((1, 0)))
    else:
        noise = fit_noise(layout, mode, lambda at: np.einsum("jii->", at.around.stages[number].data_blocks)[None])
    return EffectMap(
        layout.blocks[number], stage.data_blocks, score, couplings, noise, directions, stretches, exact, shares
    )


def loose_directions(stage: Stage, root: Floats, every: bool) -> tuple[Floats, Floats]:
    """Directions of z that are much wider than each level alone suggests, and their sds.

    The mean of a crossed grouping is one: the other grouping's mean can make up for it. A basis has many, and
    narrow ones too, so `every` asks for all of both kinds.
    """
    from scipy.linalg import eigh

    factors = np.linalg.cholesky(np.eye(root.shape[1]) + root.swapaxes(1, 2) @ stage.data_blocks @ root)
    scale = block_diagonal(root.clip(1e-100) / factors if root.shape[1] == 1 else root @ np.linalg.inv(factors).mT)
    standardised = scale.T @ (scale.T @ stage.precision).T
    count = len(standardised) if every else min(MAX_DIRECTIONS, len(standardised))
    values, vectors = eigh(standardised, subset_by_index=(0, count - 1))
    used = (values < 0.6) | (every & (values > 1.7))
    return np.ascontiguousarray(vectors[:, used].T), values[used].clip(1e-8) ** -0.5
