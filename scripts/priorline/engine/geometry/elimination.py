"""Gaussian elimination of group effects, from the finest grouping to the coarsest.

A grouping's precision is block diagonal, with a block for each level, until a grouping that crosses it is
eliminated. So nested designs cost time in proportion to their size, and crossed ones need one dense matrix.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from priorline.design.rows import Floats
from priorline.engine.layout import Matrix
from priorline.errors import UserError

MAX_CROSSED_EFFECTS = 10_000


def dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def block_diagonal(blocks: Floats) -> Matrix:
    """A sparse matrix from levels × terms × terms, with levels running fastest."""
    levels, terms, _ = blocks.shape
    columns = np.tile((np.arange(levels)[:, None] + levels * np.arange(terms)).ravel(), terms)
    starts = np.arange(0, blocks.size + 1, terms)
    return sparse.csr_array((blocks.transpose(1, 0, 2).ravel(), columns, starts), shape=(levels * terms,) * 2)


def by_level(blocks: Floats, right: Floats) -> Floats:
    """block_diagonal(blocks) @ right, where one block may stand for all."""
    if blocks.ndim == 2:  # The whole matrix, of levels that are related.
        return blocks @ right
    terms = blocks.shape[-1]
    parts = right.reshape(terms, len(right) // terms, int(np.prod(right.shape[1:])))
    return sum(blocks[:, :, j].T[..., None] * parts[j] for j in range(terms)).reshape(right.shape)  # type: ignore[union-attr]


def level_blocks(matrix: Matrix, terms: int) -> Floats:
    """The blocks that `block_diagonal` would place."""
    levels = matrix.shape[0] // terms
    blocks = np.empty((levels, terms, terms))
    for step in range(terms):
        diagonal = matrix.diagonal(step * levels).reshape(terms - step, levels)
        for i in range(terms - step):
            blocks[:, i, i + step] = blocks[:, i + step, i] = diagonal[i]
    return blocks


@dataclass(frozen=True)
class Stage:
    """One block of effects, with all finer ones integrated out."""

    data: Matrix  # The precision that the data give its effects: whole, or as levels × terms × terms.
    prior: Floats  # The prior precision of each level, or of one that stands for all.
    couplings: list[Matrix]  # With the coefficients and with each coarser grouping.

    @cached_property
    def data_blocks(self) -> Floats:
        return self.data if self.data.ndim == 3 else level_blocks(self.data, self.prior.shape[-1])

    @cached_property
    def crossed(self) -> bool:
        if not sparse.issparse(self.data):
            return self.data.ndim == 2
        levels, rows = len(self.data_blocks), np.repeat(np.arange(self.data.shape[0]), np.diff(self.data.indptr))
        return bool(((self.data.indices - rows) % levels).any())

    @cached_property
    def precision(self) -> Floats:
        """As a dense matrix."""
        if self.data.shape[0] > MAX_CROSSED_EFFECTS:
            raise UserError(
                f"of two crossed groupings, the smaller may have at most {MAX_CROSSED_EFFECTS:,} effects, and this "
                f"one has {self.data.shape[0]:,}. If one is nested in the other, write (1 | outer/inner)."
            )
        prior = np.broadcast_to(self.prior, self.data_blocks.shape)
        return dense(self.data) + (np.diag(prior.ravel()) if prior.shape[1] == 1 else block_diagonal(prior).toarray())

    @cached_property
    def factor(self) -> Floats:
        return np.asarray(np.linalg.cholesky(self.precision if self.crossed else self.data_blocks + self.prior))

    @cached_property
    def inverse(self) -> Floats:
        blocks = self.data_blocks + self.prior
        return 1 / blocks if blocks.shape[1] == 1 else np.asarray(np.linalg.inv(blocks))

    def solve(self, right: Matrix) -> Matrix:
        if not self.crossed:
            return block_diagonal(self.inverse) @ right if sparse.issparse(right) else by_level(self.inverse, right)
        from scipy.linalg import cho_solve

        return cho_solve((self.factor, True), dense(right), check_finite=False)

    @cached_property
    def responses(self) -> list[Matrix]:
        """How far its effects fall, for a unit rise in the coefficients and in each coarser grouping's."""
        return [self.solve(coupling) for coupling in self.couplings]

    def half_log_determinant(self) -> float:
        return float(np.log(np.diagonal(self.factor, axis1=-2, axis2=-1)).sum())


@dataclass(frozen=True)
class RelatedStage(Stage):
    """Its prior precision is a whole matrix, dense or sparse. `crossed` says whether the data's is more than blocks."""

    terms: int

    @cached_property
    def data_blocks(self) -> Floats:
        return self.data if self.data.ndim == 3 else level_blocks(self.data, self.terms)

    @cached_property
    def precision(self) -> Matrix:
        whole = (block_diagonal(self.data) if self.data.ndim == 3 else self.data) + self.prior
        return dense(whole) if sparse.issparse(whole) and whole.nnz > 0.1 * whole.shape[0] ** 2 else whole

    @cached_property
    def factor(self) -> Any:
        if not sparse.issparse(self.precision):
            return np.linalg.cholesky(self.precision)
        from scipy.sparse.linalg import splu

        try:
            return splu(self.precision.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        except RuntimeError as error:
            raise np.linalg.LinAlgError(str(error)) from None

    def solve(self, right: Matrix) -> Matrix:
        if isinstance(self.factor, np.ndarray):
            from scipy.linalg import cho_solve

            return cho_solve((self.factor, True), dense(right), check_finite=False)
        return self.solve_sparse(right.tocoo()) if sparse.issparse(right) else self.factor.solve(right)

    def solve_sparse(self, right: Matrix) -> Matrix:
        """Columns that touch different series share one solve, so that a panel costs no more than its size."""
        from scipy.sparse.csgraph import connected_components

        count, series = connected_components(self.precision, directed=False)
        pairs, pair = np.unique(series[right.row] * np.int64(right.shape[1]) + right.col, return_inverse=True)
        owner, column = np.divmod(pairs, right.shape[1])
        slot = np.arange(len(pairs)) - np.searchsorted(owner, owner)
        packed = sparse.coo_array((right.data, (right.row, slot[pair])), (len(series), slot.max(initial=0) + 1))
        columns = np.full((count, packed.shape[1]), -1)
        columns[owner, slot] = column
        solved, used = self.factor.solve(packed.toarray()), columns[series] >= 0
        return sparse.csr_array((solved[used], (np.nonzero(used)[0], columns[series][used])), shape=right.shape)

    def half_log_determinant(self) -> float:
        if isinstance(self.factor, np.ndarray):
            return super().half_log_determinant()
        return float(np.log(self.factor.U.diagonal()).sum() / 2)


def eliminate(precision: list[list[Matrix]], priors: list[Matrix], terms: list[int]) -> tuple[Floats, list[Stage]]:
    """The coefficients' precision once all effects are integrated out, and the stages from coarse to fine.

    `precision` is the data's, as a lower triangle of blocks: the coefficients, then each grouping.
    """
    left = [list(row) for row in precision]
    stages: list[Stage] = []
    for prior, count in zip(priors[::-1], terms[::-1], strict=True):
        *couplings, own = left.pop()
        stage = Stage(own, prior, couplings) if prior.ndim == 3 else RelatedStage(own, prior, couplings, count)
        stages.insert(0, stage)
        for i, row in enumerate(left):
            for j in range(i + 1):
                row[j] = (block_diagonal(row[j]) if row[j].ndim == 3 else row[j]) - couplings[i].T @ stage.responses[j]
    return left[0][0], stages


def reduce_scores(stages: list[Stage], scores: list[Floats]) -> list[Floats]:
    """Each part's gradient once the finer parts have followed it to their best."""
    scores = list(scores)
    for g, stage in reversed(list(enumerate(stages, 1))):
        for i, response in enumerate(stage.responses):
            scores[i] = scores[i] - response.T @ scores[g]
    return scores


def back_substitute(stages: list[Stage], scores: list[Floats], first: Floats) -> list[Floats]:
    """The Newton step of each grouping, given the reduced scores and the coefficients' step."""
    steps = [first]
    for stage, score in zip(stages, scores[1:], strict=True):
        steps.append(stage.solve(score) - sum(r @ step for r, step in zip(stage.responses, steps, strict=True)))
    return steps[1:]
