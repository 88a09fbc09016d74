"""A draw from a normal with a sparse precision, in steps on whole vectors.

Each round eliminates nodes that have few neighbours, no two of them adjacent, which is Cholesky's method in an order
that suits vectors. A chain or a tree of n nodes takes about log n rounds, and work in proportion to n.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse

from priorline.algebra.vectors import Vector, assemble, product, total
from priorline.design.rows import Ints
from priorline.engine.layout import Matrix


@dataclass(frozen=True)
class Round:
    """Nodes and edges are numbered afresh in each round. A spoke is an edge from a node that goes."""

    gone: Ints
    kept: Ints
    spokes: Ints  # Their places among the edges,
    hubs: Ints  # their ends among those that go,
    rims: Ints  # and their ends among those that are kept.
    pairs: Ints  # 2 × pairs of spokes with one hub, whose rims become neighbours.
    carried: Matrix  # The next round's edges × this round's,
    filled: Matrix  # and × the pairs.


def adder(targets: Ints, size: int) -> Matrix:
    """Adds each element of a vector to its target."""
    return sparse.csr_array((np.ones(len(targets)), (targets, np.arange(len(targets)))), shape=(size, len(targets)))


def distinct_edges(ends: Ints, size: int) -> tuple[Ints, Ints]:
    """Of edges × 2: each once, and where each lies among those."""
    keys, index = np.unique(ends.min(axis=1) * size + ends.max(axis=1), return_inverse=True)
    return np.column_stack(np.divmod(keys, max(size, 1))), index


def plan_rounds(size: int, edges: Ints) -> list[Round]:
    rounds = []
    while size:
        neighbours: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        for place, (a, b) in enumerate(edges.tolist()):
            neighbours[a].append((place, b))
            neighbours[b].append((place, a))
        degrees, free, going = np.array([len(own) for own in neighbours]), np.ones(size, bool), np.zeros(size, bool)
        for node in np.argsort(degrees, kind="stable")[: (degrees <= max(2, np.median(degrees))).sum()]:
            if free[node]:
                going[node], free[[other for _, other in neighbours[node]]] = True, False
        gone, kept, renumbered = np.flatnonzero(going), np.flatnonzero(~going), np.cumsum(~going) - 1
        spokes, rims = np.array([spoke for node in gone for spoke in neighbours[node]], np.int64).reshape(-1, 2).T
        ends, rims = np.cumsum(degrees[gone]), renumbered[rims]
        joined = [
            pair
            for node, end in zip(gone, ends, strict=True)
            for pair in combinations(range(end - degrees[node], end), 2)
        ]
        pairs, staying = np.array(joined, np.int64).reshape(-1, 2), np.flatnonzero(~going[edges].any(axis=1))
        after, index = distinct_edges(np.vstack([renumbered[edges[staying]], rims[pairs]]), len(kept))
        carried = adder(index[: len(staying)], len(after)) @ adder(staying, len(edges)).T
        hubs, filled = np.repeat(np.arange(len(gone)), degrees[gone]), adder(index[len(staying) :], len(after))
        rounds.append(Round(gone, kept, spokes, hubs, rims, pairs.T, carried, filled))
        size, edges = len(kept), after
    return rounds


def sparse_draw(
    rounds: list[Round], diagonal: Vector, edges: Vector, score: Vector, z: Vector
) -> tuple[Vector, Vector]:
    """With the precision Q = L Lᵀ: Q⁻¹ score + L⁻ᵀ z, and log |Q|."""
    log_determinant: Vector = np.zeros(1)
    steps, used = [], 0
    for own in rounds:
        pivot, own_score, spokes = diagonal[..., own.gone], score[..., own.gone], edges[..., own.spokes]
        inverse, noise = 1 / pivot, z[..., used : (used := used + len(own.gone))]
        mean, slopes = own_score * inverse, spokes * inverse[..., own.hubs]
        steps.append((own, mean + noise * np.sqrt(inverse), slopes))
        log_determinant = log_determinant + total(np.log(pivot))
        to_rims, (left, right) = adder(own.rims, len(own.kept)), own.pairs
        diagonal = diagonal[..., own.kept] - product(to_rims, spokes * slopes)
        score = score[..., own.kept] - product(to_rims, spokes * mean[..., own.hubs])
        edges = product(own.carried, edges) - product(own.filled, spokes[..., left] * slopes[..., right])
    nodes: Vector = np.zeros(0)
    for own, drawn, slopes in reversed(steps):
        drawn = drawn - product(adder(own.hubs, len(own.gone)), slopes * nodes[..., own.rims])
        nodes = assemble(len(own.gone) + len(own.kept), [(own.gone, drawn), (own.kept, nodes)])
    return nodes, log_determinant
