"""Splines with a penalty on their wiggliness (Wood 2017, Generalized Additive Models, chapter 5).

Each is parametrised as in mgcv, because the scale of `sds` depends on that.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from msgspec import Struct

from priorline.design.rows import Floats

MOST_KNOTS = 2_000  # A thin plate spline has one at each distinct point, up to so many.
BLOCK_CELLS = 250_000


class Cubic(Struct, frozen=True, tag=True):
    """Its coefficients are its values at the knots. Beyond them it goes straight on, or else repeats."""

    knots: list[float]
    cyclic: bool

    def equations(self) -> tuple[Floats, Floats]:
        """B and D of B f″ = D f, which make the slope continuous at the knots."""
        gaps, size = np.diff(self.knots), len(self.knots) - self.cyclic
        left, right = np.eye(size)[: len(gaps)], np.roll(np.eye(size), -1, axis=0)[: len(gaps)]
        b = (left.T * gaps @ (2 * left + right) + right.T * gaps @ (left + 2 * right)) / 6
        d = -(right - left).T / gaps @ (right - left)
        return (b, d) if self.cyclic else (b[1:-1, 1:-1], d[1:-1])

    def columns(self, points: Floats) -> Floats:
        knots, x, bends = np.array(self.knots), points[:, 0], np.linalg.solve(*self.equations())
        if self.cyclic:
            x = knots[0] + (x - knots[0]) % np.ptp(knots)
        else:
            bends = np.pad(bends, [(1, 1), (0, 0)])
        left = (np.searchsorted(knots, x) - 1).clip(0, len(knots) - 2)
        gap = np.diff(knots)[left]
        share, columns = (x - knots[left]) / gap, np.zeros((len(x), len(bends)))
        for knot, near in ((left, 1 - share), ((left + 1) % len(bends), share)):
            inside = near.clip(0, 1)
            cube = inside**3 + 3 * inside**2 * (near - inside)  # Its tangent, past the ends.
            columns += bends[knot] * (gap**2 * (cube - near) / 6)[:, None]
            columns[np.arange(len(x)), knot] += near
        return columns


class ThinPlate(Struct, frozen=True, tag=True):
    """Sums of radial functions around the knots, then a constant and each variable (Wood 2003)."""

    centre: list[float]
    knots: list[list[float]]  # Measured from the centre.
    weights: list[list[float]]  # (knots + 1 + variables) × columns

    def columns(self, points: Floats) -> Floats:
        knots, weights, points = np.array(self.knots), np.array(self.weights), points - self.centre
        return radial_sums(points, knots, weights[: len(knots)]) + planes(points) @ weights[len(knots) :]


@dataclass(frozen=True)
class Margin:
    """A spline with its columns in the fitted rows."""

    spline: Cubic | ThinPlate
    x: Floats
    penalty: Floats  # βᵀ penalty β is the wiggliness.
    flat: Floats  # In columns, the coefficients that have none: a constant, then each variable around its mean.


def cubic(points: Floats, knots: Floats, cyclic: bool) -> Margin:
    spline = Cubic(knots.tolist(), cyclic)
    b, d = spline.equations()
    flat = np.ones((len(d), 1)) if cyclic else planes(knots[:, None] - points.mean())
    return Margin(spline, spline.columns(points), d.T @ np.linalg.solve(b, d), flat)


def thin_plate(points: Floats, distinct: Floats, size: int) -> Margin:
    """The best approximation of rank `size` to the spline with a knot at each of the `distinct` points, in order."""
    centre, free = points.mean(axis=0), points.shape[1] + 1
    # Steps of the golden ratio spread evenly, and cannot fall in step with the rows of a grid.
    spread = np.argsort(np.arange(len(distinct)) * (5**0.5 - 1) / 2 % 1)
    knots = distinct[np.sort(spread[:MOST_KNOTS])] - centre
    values, vectors = leading_eigenvectors(radial(knots, knots), size)
    # The radial weights must be orthogonal to every plane. The reflections start from the last eigenvector.
    allowed = np.linalg.qr(vectors.T[::-1] @ planes(knots), mode="complete")[0][::-1, ::-1][:, :-free]
    weights = scipy.linalg.block_diag(vectors @ allowed, np.eye(free))
    x = ThinPlate(centre.tolist(), knots.tolist(), weights.tolist()).columns(points)
    sizes = np.sqrt(np.mean(x**2, axis=0))
    penalty = np.pad(allowed.T * values @ allowed, (0, free)) / np.outer(sizes, sizes)
    spline = ThinPlate(centre.tolist(), knots.tolist(), (weights / sizes).tolist())
    return Margin(spline, x / sizes, penalty, np.diag(sizes)[:, -free:])


def leading_eigenvectors(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Those whose eigenvalues are largest in size, from the most positive to the most negative."""
    if len(matrix) < max(400, 5 * count):
        values, vectors = np.linalg.eigh(matrix)
    else:
        values, vectors = scipy.sparse.linalg.eigsh(matrix, count, v0=np.sin(np.arange(len(matrix)) + 1.0))
    kept = np.argsort(-np.abs(values))[:count]
    kept = kept[np.argsort(-values[kept])]
    return values[kept], vectors[:, kept]


def planes(points: Floats) -> Floats:
    return np.column_stack([np.ones(len(points)), points])


def radial(points: Floats, knots: Floats) -> Floats:
    """r³ on a line and r² log r on a plane, up to a factor."""
    squares = sum(np.square(a[:, None] - b) for a, b in zip(points.T, knots.T, strict=True))
    return squares * (np.sqrt(squares) if knots.shape[1] == 1 else np.log(squares + 1e-300))


def radial_sums(points: Floats, knots: Floats, weights: Floats) -> Floats:
    """radial(points, knots) @ weights, without the whole matrix."""
    if knots.shape[1] > 1:
        blocks = np.array_split(points, 1 + len(points) * len(knots) // BLOCK_CELLS)
        return np.vstack([radial(block, knots) @ weights for block in blocks])
    # |x − knot|³ is ±(x − knot)³, so running sums over the sorted knots give the cubic between any two.
    below, sums = np.searchsorted(knots[:, 0], points[:, 0]), np.zeros((len(points), weights.shape[1]))
    for power, factor in enumerate((1, -3, 3, -1)):
        running = np.pad(np.cumsum(factor * knots**power * weights, axis=0), [(1, 0), (0, 0)])
        sums = sums * points + (2 * running - running[-1])[below]
    return sums
