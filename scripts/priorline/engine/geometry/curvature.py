"""Each row's slope and curvature in its linear predictors, and the precision that those give the unknowns."""

from itertools import combinations

import numpy as np
from scipy import sparse

from priorline.algebra.jets import Jet, as_jet
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.layout import Block, Layout, Matrix, Piece

Weights = dict[tuple[int, int], Floats]  # For each pair of predictors, a number for each row.


def row_derivatives(layout: Layout, etas: list[Floats], values: Named) -> tuple[list[Floats], Weights]:
    """The gradient of each row's log-likelihood, and minus its Hessian, made positive semidefinite."""
    jet = as_jet(layout.likelihood([Jet(eta, {p: 1.0}) for p, eta in enumerate(etas)], values).pointwise())

    def finite(derivative: Floats | float) -> Floats:
        return np.where(np.isfinite(derivative), derivative, np.zeros(len(etas[0])))

    count = range(len(etas))
    weights = {(p, p): finite(-jet.second.get((p, p), 0.0)).clip(0) for p in count}
    mixed = {pair: finite(-jet.second.get(pair, 0.0)) for pair in combinations(count, 2)}
    for (p, q), weight in within_bounds(mixed, [weights[p, p] for p in count]).items():
        weights[p, q] = weights[q, p] = weight
    return [finite(jet.first.get(p, 0.0)) for p in count], weights


def within_bounds(mixed: Weights, diagonal: list[Floats]) -> Weights:
    """Shrink each row's mixed derivatives until its matrix is semidefinite. That leaves the diagonal unbiased."""
    if not mixed:
        return mixed
    limits = {(p, q): np.sqrt(diagonal[p] * diagonal[q]) for p, q in mixed}
    mixed = {pair: weight.clip(-limits[pair], limits[pair]) for pair, weight in mixed.items()}
    if len(diagonal) == 2:
        return mixed
    correlations = np.zeros((len(diagonal[0]), len(diagonal), len(diagonal)))
    for (p, q), weight in mixed.items():
        correlations[:, q, p] = weight / (limits[p, q] + 1e-300)
    excess = np.maximum(1, -np.linalg.eigvalsh(correlations)[:, 0])
    return {pair: weight / excess for pair, weight in mixed.items()}


def cross_product(left: list[Piece], right: list[Piece], weights: Weights) -> Matrix:
    """Σ Aᵀ W B over the pairs of pieces. Those of `left` are transposed already."""
    rows = [[a.matrix @ scale_rows(b.matrix, weights[a.predictor, b.predictor]) for b in right] for a in left]
    if len(left) == len(right) == 1:
        return rows[0][0]
    if not (left and right):
        return np.zeros((left[-1].places.stop if left else 0, right[-1].places.stop if right else 0))
    return sparse.block_array(rows, format="csr") if sparse.issparse(rows[0][0]) else np.block(rows)


def level_products(block: Block, weights: Weights) -> Floats:
    """A grouping's own precision, as levels × terms × terms, since each row lies in one level."""
    assert block.membership
    level, z = block.membership.level, block.membership.z
    owner = [piece.predictor for piece in block.pieces for _ in range(piece.matrix.shape[1] // block.levels)]
    products = np.empty((block.levels, block.terms, block.terms))
    for i in range(block.terms):
        for j in range(i + 1):
            weighted = weights[owner[i], owner[j]] * z[:, i] * z[:, j]
            products[:, i, j] = products[:, j, i] = np.bincount(level, weighted, block.levels)
    return products


def scale_rows(matrix: Matrix, weight: Floats) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return matrix * weight[:, None]
    data = matrix.data * np.repeat(weight, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
