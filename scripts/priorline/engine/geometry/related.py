"""The maps to effects whose levels are correlated a priori. Each is the usual one, with another square root."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy import sparse

from priorline.algebra.vectors import Vector, concatenate, product, total
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.geometry.elimination import Stage, block_diagonal, dense
from priorline.engine.geometry.group_effects import EffectMap
from priorline.engine.geometry.rounds import Round, adder, distinct_edges, plan_rounds, sparse_draw
from priorline.engine.layout import Matrix


@dataclass(frozen=True)
class MarkovMap(EffectMap):
    """The prior's sparse precision plus W is factored in each gradient."""

    @cached_property
    def pattern(self) -> tuple[list[Round], Matrix, Matrix]:
        """With the matrices that add each node's products of weights to the diagonal, and to the edges."""
        assert self.block.markov
        size = len(self.block.markov)
        members = [np.arange(size), *self.block.markov.parents.T]
        ends = np.vstack([np.column_stack(pair) for pair in combinations(members, 2)])
        real = np.flatnonzero(np.concatenate([b != members[0] for _, b in combinations(members, 2)]))
        edges, index = distinct_edges(ends[real], size)
        to_edges = adder(index, len(edges)) @ adder(real, len(ends)).T
        return plan_rounds(size, edges), adder(np.concatenate(members), size), to_edges

    def draw(self, z: Vector, hypers: Vector, values: Named, coarser: list[Vector]) -> tuple[Vector, Vector]:
        assert self.block.markov
        (rounds, to_diagonal, to_edges), (weights, variance) = self.pattern, self.block.markov.law(values)
        sd, weight = self.block.root(values)[0, 0], 1 / self.noise(hypers)
        inverse, signed = 1 / variance, [np.ones(self.block.levels), *(-own for own in weights)]
        diagonal = product(to_diagonal, concatenate([np.square(own) * inverse for own in signed]))
        edges = product(to_edges, concatenate([a * b * inverse for a, b in combinations(signed, 2)]))
        diagonal = diagonal + self.precision[:, 0, 0] * (np.square(sd) * weight)
        v, log_determinant = sparse_draw(rounds, diagonal, edges, self.shifted_score(coarser) * (sd * weight), z)
        own = np.square(self.block.markov.innovations(v, weights)) * inverse + np.log(variance)
        return sd * v, -0.5 * (total(own) + log_determinant)


@dataclass(frozen=True)
class RotatedMap(EffectMap):
    """The effects are B v, where B Bᵀ = A makes the v independent a priori, and Bᵀ W B is diagonal too."""

    basis: Floats

    def draw(self, z: Vector, hypers: Vector, values: Named, coarser: list[Vector]) -> tuple[Vector, Vector]:
        (v, log_density), size = super().draw(z, hypers, values, coarser), self.block.levels
        parts = [product(self.basis, v[..., i * size : (i + 1) * size]) for i in range(self.block.terms)]
        return concatenate(parts), log_density


def related_map(plain: EffectMap, stage: Stage, root: Floats) -> EffectMap:
    """From a map whose score and couplings go with the stage's whole precision."""
    block = plain.block
    if block.markov:
        if stage.crossed:  # The map knows only the diagonal of W, so it needs the score that gives the same mean.
            known = block_diagonal(stage.data_blocks) + stage.prior
            score, *couplings = (known @ stage.solve(part) for part in (plain.score, *plain.couplings))
            plain = replace(plain, score=score, couplings=couplings)
        return MarkovMap(**vars(plain))
    assert block.covariance
    terms, size, factor = block.terms, block.levels, block.covariance.factor
    data = dense(block_diagonal(stage.data) if stage.data.ndim == 3 else stage.data).reshape(terms, size, terms, size)
    basis = factor @ np.linalg.eigh(factor.T @ np.einsum("ij,iajb->ab", root[0] @ root[0].T, data) @ factor)[1]
    precision = np.einsum("iajb,ab->bij", np.tensordot(data, basis, (3, 0)), basis)
    known = block_diagonal(precision + np.linalg.inv(root[0] @ root[0].T))
    back = sparse.block_diag([sparse.csr_array(np.linalg.inv(basis))] * terms) if terms > 1 else np.linalg.inv(basis)
    score, *couplings = (known @ (back @ stage.solve(dense(part))) for part in (plain.score, *plain.couplings))
    return RotatedMap(**vars(replace(plain, precision=precision, score=score, couplings=couplings)), basis=basis)
