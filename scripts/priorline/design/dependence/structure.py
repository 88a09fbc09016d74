"""What it takes for a grouping's levels to be correlated with each other.

The effects have the covariance Σ ⊗ A. Σ is the usual one of a level's coefficients, and a structure is A.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from scipy import sparse

from priorline.algebra.vectors import Vector

if TYPE_CHECKING:
    from priorline.design.parameters import Named

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Markov:
    """Each node is a weighted sum of some earlier ones, plus independent normal noise. Its precision is sparse."""

    parents: np.ndarray  # nodes × k. A node stands in for a parent that it lacks, with a weight of zero.
    law: Callable[["Named"], tuple[list[Vector], Vector]]  # The weight of each parent, and the noise's variance.
    to_levels: Any  # A sparse matrix, levels × nodes.

    def __len__(self) -> int:
        return len(self.parents)

    def innovations(self, nodes: Vector, weights: list[Vector]) -> Vector:
        return nodes - sum(weight * nodes[..., parent] for weight, parent in zip(weights, self.parents.T, strict=True))

    def precision(self, values: "Named") -> tuple[Any, float]:
        """For one value of the parameters: the sparse matrix, and the log of its determinant."""
        (weights, variance), size = self.law(values), len(self)
        entries = np.column_stack([np.ones(size), *(-weight for weight in weights)]) / np.sqrt(variance)[:, None]
        members = np.column_stack([np.arange(size), self.parents])
        starts = np.arange(0, entries.size + 1, entries.shape[1])
        root = sparse.csr_array((entries.ravel(), members.ravel(), starts), shape=(size, size))
        return (root.T @ root).tocsr(), -np.log(variance).sum()


class Structure(Struct, frozen=True, kw_only=True, tag_field="kind", tag=True):
    """`levels` are the grouping's, `values` have a row for each draw, and `effects` are draws × levels × coefficients.

    In Membership.level, the number len(levels) stands for a new level that is unrelated to all others. Higher numbers
    are new levels that the structure knows of, and how far above is their `code`.
    """

    def markov(self, levels: list[str]) -> Markov | None:
        """A, as a sparse precision."""
        return None

    def matrix(self, levels: list[str]) -> Floats:
        """A, if it has no parameters."""
        raise NotImplementedError

    def typical_variance(self, levels: list[str], values: "Named") -> Floats:
        """draws × 1, or a single number: the mean of A's diagonal."""
        raise NotImplementedError

    def correlate(self, levels: list[str], values: "Named", effects: Floats) -> Floats:
        """Effects with the covariance Σ ⊗ A, from ones with Σ ⊗ I."""
        raise NotImplementedError

    def given_others(self, levels: list[str], values: "Named", effects: Floats) -> tuple[Floats, Floats]:
        """Each level's mean given all other levels, and the factor on Σ that is left, as draws (or 1) × levels."""
        raise NotImplementedError

    def beyond(self, levels: list[str], values: "Named", effects: Floats, codes: np.ndarray) -> tuple[Floats, Floats]:
        """Likewise for new levels, each given all of the fitted ones."""
        raise NotImplementedError

    def explanation(self, name: str) -> str:
        """A sentence for the report, on the grouping of this name."""
        raise NotImplementedError
