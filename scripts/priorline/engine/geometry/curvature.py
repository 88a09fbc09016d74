"""Each row's slope and curvature in its linear predictors, and the precision that those give the unknowns."""

from contextlib import suppress
from functools import reduce
from itertools import combinations
from operator import add

import numpy as np
from scipy import sparse

from priorline.algebra.jets import Jet, as_jet
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.engine.layout import Block, Layout, Matrix, Piece, by_places

Weights = dict[tuple[int, int], Floats]  # For each pair of linear parts, a number for each row.


def row_derivatives(layout: Layout, parts: list[Floats], values: Named) -> tuple[list[Floats], Weights]:
    """In the linear parts. With J the predictors' Jacobian in them, that is Jᵀ g and Jᵀ W J (Gauss–Newton)."""
    seeds = [Jet(part, {a: 1.0}) for a, part in enumerate(parts)]
    etas = {prefix: as_jet(eta) for prefix, eta in layout.combined(seeds, values).items()}
    jets = list(etas.values())
    first, weights = predictor_derivatives(layout, {prefix: jet.value for prefix, jet in etas.items()}, values)
    if len(jets) == len(seeds) and all(jet is seed for jet, seed in zip(jets, seeds, strict=True)):
        return first, weights
    zero = np.zeros(len(parts[0]))
    slopes = [[(p, jet.first[a]) for p, jet in enumerate(jets) if a in jet.first] for a in range(len(parts))]
    slopes = [[(p, np.nan_to_num(d, posinf=0, neginf=0)) for p, d in own] for own in slopes]
    return [sum((d * first[p] for p, d in own), zero) for own in slopes], {
        (a, b): sum((d * e * weights[p, q] for p, d in left for q, e in right), zero)
        for a, left in enumerate(slopes)
        for b, right in enumerate(slopes)
    }


def predictor_derivatives(layout: Layout, etas: dict[str, Floats], values: Named) -> tuple[list[Floats], Weights]:
    """The gradient of each row's log-likelihood, and minus its Hessian, made positive semidefinite."""
    seeds = {prefix: Jet(eta, {p: 1.0}) for p, (prefix, eta) in enumerate(etas.items())}
    jet = as_jet(layout.model.joint(seeds, values, layout.model.rows).pointwise())

    def finite(derivative: Floats | float) -> Floats:
        return np.where(np.isfinite(derivative), derivative, np.zeros(len(layout.model.rows)))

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
    with suppress(np.linalg.LinAlgError):  # Far quicker than eigenvalues, where no row needs them.
        np.linalg.cholesky(correlations + (1 + 1e-9) * np.eye(len(diagonal)))
        return mixed
    excess = np.maximum(1, -np.linalg.eigvalsh(correlations)[:, 0])
    return {pair: weight / excess for pair, weight in mixed.items()}


def cross_product(left: list[Piece], right: list[Piece], weights: Weights) -> Matrix:
    """Σ Aᵀ W B over the pairs of pieces. Those of `left` are transposed already."""
    if not (left and right):
        return np.zeros([max((piece.places.stop for piece in side), default=0) for side in (left, right)])

    def weighted(a: Piece, others: list[Piece]) -> Matrix:
        return a.matrix @ reduce(add, (scale_rows(b.matrix, weights[a.predictor, b.predictor]) for b in others))

    rows = [[reduce(add, (weighted(a, b) for a in own)) for b in by_places(right)] for own in by_places(left)]
    if len(rows) == len(rows[0]) == 1:
        return rows[0][0]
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
