"""The density that Stan samples, and the way from its draws to the model's unknowns.

Each mode k has its own change of variables T_k, and a smooth share r_k of the space, with Σ r_k = 1. Stan samples

    q(z) = Σ_k p(T_k z) r_k(T_k z) |det T_k′(z)|.

Drawing k in proportion to its term then makes T_k z an exact draw from the posterior p. Every term is nearly standard
normal, so a chain never has to cross the valley between two modes, and each mode gets its true weight.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
from msgspec import structs
from scipy import sparse

from priorline.algebra.expressions import Expression
from priorline.algebra.vectors import Vector, product, total
from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.geometry.local import with_sites
from priorline.engine.geometry.modes import find_modes
from priorline.engine.geometry.whitening import Image, Whitening, whiten
from priorline.engine.layout import Layout, Matrix, Unknowns
from priorline.engine.tape import Tape, write_tape

BLOCK_CELLS = 1_000_000  # draws × coordinates or rows, held at once
ROUNDING = 0.7
GOLDEN = (5**0.5 - 1) / 2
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

    def log_share(self, k: int, image: Image) -> Vector:
        """log r_k, which follows the modes' masses and how readily their maps reach a place."""
        if len(self.maps) == 1:
            return np.zeros(1)
        masses = [mode.log_mass - self.modes[0].log_mass for mode in self.modes]
        claims = [mass + whitening.log_chance(image) for mass, whitening in zip(masses, self.maps, strict=True)]
        return -reduce(np.logaddexp, [claim - claims[k] for claim in claims[:k] + claims[k + 1 :]], np.zeros(1))

    def log_terms(self, z: Vector) -> list[Vector]:
        """The log of each mode's term of q, up to one constant."""
        terms, times = [], quick_product if isinstance(z, Expression) else product
        for k, whitening in enumerate(self.maps):
            image = whitening(z)
            etas = self.layout.predictors(image.unknowns.coefficients, image.unknowns.effects, times)
            pointwise = self.layout.likelihood(etas, self.layout.named(image.unknowns.hypers)).pointwise()
            terms.append(total(pointwise) + image.log_density + self.log_share(k, image))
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
        if len(self.maps) == 1:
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
        # Each is uniform, but together they are evenly spread, so a small mode gets nearly its exact share.
        uniform = (rng.random() + GOLDEN * np.arange(len(z))) % 1
        chosen = (uniform[:, None] > np.cumsum(chances[:, :-1], axis=1)).sum(axis=1)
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
    laplace = with_sites(Laplace(rounded(layout)))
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
    return Layout(replace(model, specification=structs.replace(model.specification, recipe=recipe)))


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
