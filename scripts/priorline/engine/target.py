"""The density that Stan samples, and the way from its draws to the model's unknowns.

Each mode k has its own change of variables T_k, and a smooth share r_k of the space, with Σ r_k = 1. Stan samples

    q(z) = Σ_k p(T_k z) r_k(T_k z) |det T_k′(z)|.

Drawing k in proportion to its term then makes T_k z an exact draw from the posterior p. Every term is nearly standard
normal, so a chain never has to cross the valley between two modes, and each mode gets its true weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
from msgspec import structs
from scipy import sparse

from priorline.algebra.expressions import Expression
from priorline.algebra.vectors import Vector, concatenate, product, softplus, total
from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.geometry.local import with_local_scales
from priorline.engine.geometry.modes import find_modes
from priorline.engine.geometry.whitening import Image, Whitening, whiten
from priorline.engine.layout import Layout, Matrix, Unknowns
from priorline.engine.tape import Tape, write_tape

BLOCK_CELLS = 1_000_000  # draws × coordinates or rows, held at once
ROUNDING = 0.7
SPARSE_SHARE = 0.04  # A sparse entry costs about as much as twenty dense ones.
SPARSE_COLUMNS = 20  # Fewer do not pay for a sparse product.


@dataclass(frozen=True)
class Target:
    layout: Layout
    modes: list[Mode]
    maps: list[Whitening]

    @property
    def size(self) -> int:
        """Of the coordinates that Stan samples."""
        return sum(self.maps[0].sizes) - self.maps[0].integrated

    @cached_property
    def borders(self) -> dict[tuple[int, int], tuple[Floats, float]]:
        return {(a, b): border(self.modes[a], self.modes[b]) for a, b in combinations(range(len(self.modes)), 2)}

    def log_share(self, k: int, image: Image) -> Vector:
        """log r_k. A mode's claim is the product of its chances against each other mode, by a logistic border."""
        place = concatenate([self.maps[k].searched(image), image.free_coefficients])
        claims: list[Vector] = [0.0] * len(self.modes)
        for (a, b), (slope, level) in self.borders.items():
            log_odds = total(slope * place) - level
            claims[a], claims[b] = claims[a] - softplus(log_odds), claims[b] - softplus(-log_odds)
        return claims[k] - reduce(np.logaddexp, claims)

    def log_terms(self, z: Vector) -> list[Vector]:
        """The log of each mode's term of q, up to one constant."""
        terms, times = [], quick_product if isinstance(z, Expression) else product
        for k, whitening in enumerate(self.maps):
            image = whitening(z)
            etas = self.layout.predictors(image.unknowns.coefficients, image.unknowns.effects, times)
            pointwise = self.layout.likelihood(etas, self.layout.named(image.unknowns.hypers)).pointwise()
            terms.append(total(pointwise) + image.log_density + (self.log_share(k, image) if self.borders else 0))
        return terms

    def log_density(self, z: Vector) -> Vector:
        return total(reduce(np.logaddexp, self.log_terms(z)))

    def tape(self) -> Tape:
        z = Expression("coordinates", self.size)
        return write_tape(self.log_density(z), z)

    def blocks(self, z: np.ndarray, width: int) -> list[np.ndarray]:
        return np.array_split(z, min(len(z), 1 + len(z) * width // BLOCK_CELLS))

    @np.errstate(all="ignore")
    def chances(self, z: Floats) -> Floats:
        """draws × modes: the probability of each mode, given z."""
        if not self.borders:
            return np.ones((len(z), 1))
        width = len(self.layout.model.rows) + sum(self.maps[0].sizes) + self.joined_cells
        logs = np.vstack([np.hstack(self.log_terms(block)) for block in self.blocks(z, width)])
        chances = np.nan_to_num(np.exp(logs - np.nanmax(logs, axis=1, keepdims=True)))
        return chances / chances.sum(axis=1, keepdims=True)

    @property
    def joined_cells(self) -> int:
        coefficients = self.maps[0].coefficients
        return coefficients.size**2 * bool(coefficients.joined)

    @np.errstate(all="ignore")
    def unknowns(self, z: Floats, chances: Floats, rng: np.random.Generator) -> Unknowns:
        """One draw of the unknowns for each of z. Integrated effects come from their exact conditional distribution."""
        layout = self.layout
        chosen = (rng.random((len(z), 1)) > np.cumsum(chances[:, :-1], axis=1)).sum(axis=1)
        sizes = [
            len(layout.local),
            len(layout.hypers),
            len(layout.coefficients),
            *(block.size for block in layout.blocks),
        ]
        drawn = [np.empty((len(z), size)) for size in sizes]
        for k, whitening in enumerate(self.maps):
            own = np.flatnonzero(chosen == k)
            for at in self.blocks(own, sum(sizes) + self.joined_cells) if len(own) else ():
                found = whitening(np.hstack([z[at], rng.standard_normal((len(at), whitening.integrated))])).unknowns
                for whole, part in zip(
                    drawn, [found.local, found.hypers, found.coefficients, *found.effects], strict=True
                ):
                    whole[at] = part
        return Unknowns(drawn[1], drawn[2], drawn[3:], drawn[0])


@np.errstate(all="ignore")
def find_target(layout: Layout) -> Target:
    layout = with_local_scales(layout)
    laplace = Laplace(rounded(layout))
    modes = find_modes(laplace)
    return Target(layout, modes, [whiten(laplace, mode) for mode in modes])


def rounded(layout: Layout) -> Layout:
    """Newton's method needs curvature, so the search sees a kink rounded off, over about a fitted value's error."""
    model = layout.model
    if not any(response.family.kinked for response in model.recipe.responses):
        return layout
    unknowns = len(layout.coefficients) + sum(block.size for block in layout.blocks)
    width = {"rounding": ROUNDING * min(1, np.sqrt(unknowns / model.rows.weights.sum()))}
    responses = [structs.replace(r, fixed=r.fixed | width) if r.family.kinked else r for r in model.recipe.responses]
    recipe = structs.replace(model.recipe, responses=responses)
    return replace(layout, model=replace(model, specification=structs.replace(model.specification, recipe=recipe)))


def border(a: Mode, b: Mode) -> tuple[Floats, float]:
    """slope · place − level is the log odds of b against a. It is zero where both are equally many sds away.

    It is linear, because the quadratic odds of two normals would give the far tail of one mode to the other.
    """
    spreads, move = (a.spread, b.spread), b.place - a.place
    size = np.sqrt(np.diag(spreads[0] + spreads[1]))
    direction = np.linalg.lstsq((spreads[0] + spreads[1]) / np.outer(size, size), move / size)[0] / size
    sd_a, sd_b = (np.sqrt(direction @ spread @ direction) for spread in spreads)
    distance = direction @ move / (sd_a + sd_b)
    steepness = max(distance, 2) * (1 / sd_a + 1 / sd_b)
    return steepness * direction, steepness * (direction @ a.place + distance * sd_a)


def quick_product(matrix: Matrix, vector: Vector) -> Vector:
    """Columns that mostly hold one value, as those of a factor with many levels do, go into a sparse matrix."""
    if not isinstance(matrix, np.ndarray) or matrix.shape[1] < SPARSE_COLUMNS:
        return product(matrix, vector)
    usual = np.sort(matrix[:: 1 + len(matrix) // 100], axis=0)
    usual = usual[len(usual) // 2]
    rare = np.count_nonzero(matrix != usual, axis=0) < SPARSE_SHARE * len(matrix)
    if rare.sum() < SPARSE_COLUMNS:
        return product(matrix, vector)
    few, many = vector[..., np.flatnonzero(rare)], vector[..., np.flatnonzero(~rare)]
    eta = product(sparse.csr_array(matrix[:, rare] - usual[rare]), few) + total(usual[rare] * few)
    return eta if rare.all() else eta + product(np.ascontiguousarray(matrix[:, ~rare]), many)
