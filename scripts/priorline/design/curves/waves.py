"""A stationary Gaussian process as a sum of waves (Solin and Särkkä 2020; Riutort-Mayol et al. 2023).

In a box of half-width L, wave m is sin(ω x + m π/2) / √L, with ω = m π / 2L. Its coefficient's variance is the kernel's
spectral density at ω. In two dimensions, waves are multiplied.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from msgspec import Struct

from priorline.algebra.vectors import Vector, product, total
from priorline.design.rows import Floats

MARGIN, LOWEST = 3.0, 0.5  # Found by comparing with exact covariances.
FLOOR = 1e-6  # An sd that underflows to zero would have no precision.


@dataclass(frozen=True)
class Kernel:
    name: str
    smoothness: float  # Matérn's ν
    highest: float  # The waves must reach this frequency times the length scale,
    clearance: float  # and the box must be so many length scales wide on each side.

    def correlation(self, distance: Floats) -> Floats:
        """The distance is in length scales."""
        if math.isinf(self.smoothness):
            return np.exp(-0.5 * distance**2)
        r = np.sqrt(2 * self.smoothness) * distance
        return np.exp(-r) * (1 + r * (self.smoothness > 1) + r**2 / 3 * (self.smoothness > 2))

    def spectral_root(self, lengths: Vector, frequencies: Floats) -> Vector:
        """The root of the spectral density for an sd of 1, given a length scale for each variable."""
        nu, half = self.smoothness, frequencies.shape[1] / 2
        squares = product(frequencies**2, np.square(lengths))
        if math.isinf(nu):
            decay, factor = -0.25 * squares, (2 * np.pi) ** half
        else:
            decay = -(nu + half) / 2 * np.log1p(squares / (2 * nu))
            factor = (2 * np.pi / nu) ** half * math.gamma(nu + half) / math.gamma(nu)
        return (np.exp(decay) + FLOOR) * (np.sqrt(factor) * np.exp(0.5 * total(np.log(lengths))))


KERNELS = {
    "exp_quad": Kernel("squared-exponential", math.inf, 3.0, 1.6),
    "matern52": Kernel("Matérn 5/2", 2.5, 4.5, 2.1),
    "matern32": Kernel("Matérn 3/2", 1.5, 6.0, 2.3),
    "exponential": Kernel("exponential", 0.5, 25.0, 2.5),
}


class Waves(Struct, frozen=True):
    """Each field is waves × variables."""

    numbers: list[list[int]]  # m
    frequencies: list[list[float]]
    boxes: list[list[float]]  # L

    def columns(self, points: Floats) -> Floats:
        x = np.tile(np.prod(self.boxes, axis=1) ** -0.5, (len(points), 1))
        for values, numbers, frequencies in zip(
            points.T, np.array(self.numbers).T, np.array(self.frequencies).T, strict=True
        ):
            _, first, again = np.unique(numbers, return_index=True, return_inverse=True)
            x *= np.sin(values[:, None] * frequencies[first] + numbers[first] * np.pi / 2)[:, again]
        return x


def grid(count: int, variables: int) -> np.ndarray:
    return np.indices([count] * variables).reshape(variables, -1).T[:, ::-1] + 1


def boxed_waves(count: int, boxes: Floats) -> Waves:
    """brms's: `count` for each variable, all in one box."""
    numbers = grid(count, len(boxes))
    return Waves(numbers.tolist(), (numbers * np.pi / 2 / boxes).tolist(), (0 * numbers + boxes).tolist())


def graded_waves(most: int, highest: float, reach: Floats, span: float) -> Waves:
    """The slowest waves up to a frequency, in a box that narrows towards ±`reach` as the frequency rises.

    Only long length scales need a wide box, and only slow waves carry them. With L(ω) = reach + MARGIN / √(ω² + ω₀²),
    wave m lies where (2/π) ∫ L dω = m, so the covariance is still a trapezoid rule for its Fourier integral.
    """
    numbers, lowest = grid(most, len(reach)), LOWEST / span
    steps = np.linspace(0, np.arcsinh(most * np.pi / reach.min() / lowest), 4000)
    counts = 2 / np.pi * (reach[:, None] * lowest * np.sinh(steps) + MARGIN * steps)
    frequencies = lowest * np.sinh([np.interp(m, own, steps) for m, own in zip(numbers.T, counts, strict=True)]).T
    speeds = np.linalg.norm(frequencies, axis=1)
    kept = np.argsort(speeds, kind="stable")[: min(most, np.sum(speeds <= highest))]
    boxes = reach + MARGIN / np.hypot(frequencies[kept], lowest)
    return Waves(numbers[kept].tolist(), frequencies[kept].tolist(), boxes.tolist())


def distances(distinct: Floats) -> tuple[float, float]:
    """The least and the greatest between two of the points."""
    if distinct.shape[1] == 1:
        return float(np.diff(np.unique(distinct)).min()), float(np.ptp(distinct))
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    rim = distinct[[np.argmax(distinct @ [np.cos(angle), np.sin(angle)]) for angle in angles]]
    nearest = scipy.spatial.KDTree(distinct).query(distinct, k=2)[0][:, 1]
    return float(nearest.min()), float(np.linalg.norm(rim[:, None] - rim, axis=2).max())


def inverse_gamma_between(low: float, high: float) -> tuple[float, float]:
    """The shape and scale that leave 1% on each side, which is brms's prior for a length scale."""
    shapes = np.geomspace(0.5, 1e4, 2000)[::-1]
    ratios = scipy.special.gammaincinv(shapes, 0.99) / scipy.special.gammaincinv(shapes, 0.01)
    shape = np.interp(high / low, ratios, shapes)
    return float(shape), float(low * scipy.special.gammaincinv(shape, 0.99))
