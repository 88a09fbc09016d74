"""gr(g, cov = A): levels whose covariance is a known matrix, or follows from a tree."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from priorline.design.dependence.structure import Floats, Markov, Structure

if TYPE_CHECKING:
    from priorline.design.parameters import Named

SHORTEST = 1e-10  # Of a branch, as a share of its depth. A shorter one is none, since its precision would drown others.


class Known(Structure, frozen=True, kw_only=True, dict=True):
    """A labelled matrix. A new level's code is its place among the labels, from 1."""

    name: str  # Under `matrices:`.
    labels: list[str] = []
    cells: bytes = b""  # The lower triangle, row by row.

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: place for place, label in enumerate(self.labels)}

    def places(self, levels: list[str]) -> np.ndarray:
        return np.array([self.index[level] for level in levels], np.int64)

    def between(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        high, low = np.maximum.outer(rows, columns), np.minimum.outer(rows, columns)
        return np.asarray(np.frombuffer(self.cells, "<f8")[high * (high + 1) // 2 + low])

    def variances(self, places: np.ndarray) -> Floats:
        return np.asarray(np.frombuffer(self.cells, "<f8")[places * (places + 3) // 2])

    def matrix(self, levels: list[str]) -> Floats:
        return self.between(places := self.places(levels), places)

    @cached_property
    def inverse(self):  # type: ignore[no-untyped-def]
        return lru_cache(maxsize=1)(lambda *levels: np.linalg.inv(self.matrix(list(levels))))

    def typical_variance(self, levels: list[str], values: "Named") -> Floats:
        return self.variances(self.places(levels)).mean(keepdims=True)

    def correlate(self, levels: list[str], values: "Named", effects: Floats) -> Floats:
        return across_levels(np.linalg.cholesky(self.matrix(levels)), effects)

    def given_others(self, levels: list[str], values: "Named", effects: Floats) -> tuple[Floats, Floats]:
        precision = self.inverse(*levels)
        return effects - across_levels(precision / np.diag(precision)[:, None], effects), 1 / np.diag(precision)[None]

    def beyond(self, levels: list[str], values: "Named", effects: Floats, codes: np.ndarray) -> tuple[Floats, Floats]:
        weights = (shared := self.between(codes - 1, self.places(levels))) @ self.inverse(*levels)
        return across_levels(weights, effects), (self.variances(codes - 1) - (weights * shared).sum(1)).clip(0)[None]

    def explanation(self, name: str) -> str:
        return f"Between the levels of {name}, the effects have a covariance in proportion to the matrix {self.name}."


class Tree(Known, frozen=True, kw_only=True, dict=True):
    """Brownian motion from the root, scaled to a variance of 1 at each tip, as ape's vcv(tree, corr = TRUE).

    Nodes are in preorder, with the root first, and the labels are the tips' in that order.
    """

    parents: list[int]
    depths: list[float]
    tips: list[int]

    def variances(self, places: np.ndarray) -> Floats:
        return np.ones(len(places))

    @cached_property
    def forks(self) -> Floats:
        """The depth at which each tip's way from the root leaves that of the next."""
        return np.array(self.depths)[np.array(self.parents)[np.array(self.tips[:-1], np.int64) + 1]]

    def between(self, rows: np.ndarray, columns: np.ndarray) -> Floats:
        """Two tips share their way down to the shallowest fork between them."""
        depths, shared = np.array(self.depths)[self.tips], np.empty((len(rows), len(columns)))
        for i, tip in enumerate(rows):
            before, after = np.minimum.accumulate(self.forks[:tip][::-1])[::-1], np.minimum.accumulate(self.forks[tip:])
            shared[i] = np.concatenate([before, depths[[tip]], after])[columns]
        return shared / np.sqrt(np.outer(depths[rows], depths[columns]))

    def markov(self, levels: list[str]) -> Markov:
        """Of the tree that is left of these tips: their own nodes, and those where their ways part."""
        tips, depths = np.array(self.tips)[self.places(levels)], np.array(self.depths)
        ways = np.bincount(tips, minlength=len(depths)) * 2  # How many ways lead on from each node. A tip is kept.
        for node in range(len(depths) - 1, 0, -1):
            ways[self.parents[node]] += ways[node] > 0
        nearest = np.full(len(depths), -1)  # The nearest kept node on each one's way to the root, which is zero.
        parents: list[int] = []
        reached: list[float] = []
        lengths: list[float] = []
        for node in np.flatnonzero(ways)[1:]:
            above = nearest[node] = nearest[self.parents[node]]
            length = depths[node] - (reached[above] if above >= 0 else 0)
            if ways[node] > 1 and length > SHORTEST * depths[node]:
                nearest[node] = len(parents)
                parents.append(above if above >= 0 else len(parents))
                reached.append(depths[node])
                lengths.append(length)
        unit, shape = depths[tips].mean(), (len(tips), len(parents))
        to_levels = sparse.csr_array((np.sqrt(unit / depths[tips]), (np.arange(len(tips)), nearest[tips])), shape=shape)
        law = [1.0 * (parents != np.arange(len(parents)))], np.array(lengths) / unit
        return Markov(np.array(parents)[:, None], lambda values: law, to_levels)

    def explanation(self, name: str) -> str:
        return f"The levels of {name} are correlated as under Brownian motion along the tree {self.name}."


def across_levels(matrix: np.ndarray, effects: Floats) -> Floats:
    return np.moveaxis(np.tensordot(matrix, effects, (1, 1)), 0, 1)
