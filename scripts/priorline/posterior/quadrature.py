"""The mean of a likelihood over a normal shift of its linear predictors, however narrow or lopsided it is.

With shift = root @ z and z standard normal, each integral is ∫ exp(log_density(root @ z)) φ(z) dz. Its nodes are
placed around the integrand's own peak, and are refined until two rules agree.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, product

import numpy as np

from priorline.design.rows import Floats

# From shifts, draws × integrals × dimensions, to draws × integrals.
LogDensity = Callable[[Floats], Floats]
TOLERANCE = 3e-4  # Between the logarithms from two rules, on average over the draws. The finer rule errs far less.
MOST_NODES, MOST_STEPS = 1200, 40
REACH = 7.0  # φ has no mass worth a node beyond this.


def integrate_normal(log_density: LogDensity, root: Floats) -> tuple[Floats, Floats]:
    """The logarithms, draws × integrals, and a bound on each integral's error.

    `root` is draws × integrals × dimensions × dimensions, and root @ root.T is the covariance of the shift.
    """

    def at(z: Floats) -> Floats:
        return np.fmax(log_density(times(root, z)), -np.inf)  # NaN comes of an overflow, where there is no mass.

    with np.errstate(all="ignore"):
        # A heavy-tailed likelihood can give two peaks. Under a wider normal the search finds the narrow one,
        # and nodes that spread out from there cover the broad one too.
        peak, width = np.zeros(root.shape[:-1]), np.full(root.shape[:-2], 0.1)
        for precision in (0.01, 1):
            peak, axes, scales = climb(at, peak, width, precision)
            width = difference_width(scales, width)
        log_mean, error = np.full(width.shape, np.inf), np.full(root.shape[1], np.inf)
        for rule in rules(times(axes.swapaxes(-1, -2), peak), scales):
            total = np.full(width.shape, -np.inf)
            for node, log_weight in rule:
                total = np.logaddexp(total, at(times(axes, node)) + log_weight)
            error = np.where(total == log_mean, 0, np.abs(total - log_mean)).mean(axis=0)
            log_mean = total
            if (error < TOLERANCE).all():
                break
    return log_mean, error


def times(matrices: Floats, vectors: Floats) -> Floats:
    return sum((matrices[..., j] * vectors[..., j, None] for j in range(vectors.shape[-1])), np.zeros(()))


def squared(vectors: Floats) -> Floats:
    return np.einsum("...i,...i->...", vectors, vectors)


def climb(at: LogDensity, z: Floats, width: Floats, precision: float) -> tuple[Floats, Floats, Floats]:
    """Newton's method for the peak of at(z) − precision |z|² / 2. Gives it, its principal axes and their scales."""
    value = at(z)
    for _ in range(MOST_STEPS):
        gradient, curvature = derivatives(at, z, value, width)
        one = z.shape[-1] == 1
        bends, axes = (curvature[..., 0], np.ones_like(curvature)) if one else np.linalg.eigh(curvature)
        scales = (np.abs(bends) + precision) ** -0.5
        distance = scales * times(axes.swapaxes(-1, -2), gradient - precision * z)  # To the peak, in its scales.
        before, width = width, difference_width(scales, width)
        far = squared(distance) > 0.01
        if not (far | (width < before / 4)).any():
            break
        step = times(axes, scales * distance)
        step /= np.maximum(np.sqrt(squared(step)) / 4, 1)[..., None]
        start, moved = z, ~far
        # Newton's step is too short on the steep side of an exponential, and too long on its flat side.
        for factor in 4.0 ** np.array([0, *[1, 2] * bool((squared(distance) > 25).any()), *range(-1, -8, -1)]):
            trial = start + factor * step
            reached = at(trial)
            better = reached - precision * squared(trial) / 2 > value - precision * squared(z) / 2
            z, value, moved = np.where(better[..., None], trial, z), np.where(better, reached, value), moved | better
            if factor < 1 and moved.all():
                break
        if not (moved & far).any() and not (width < before / 4).any():
            break
    return z, axes, scales


def difference_width(scales: Floats, before: Floats) -> Floats:
    """A tenth of the peak's least scale, approached by degrees, since the scale was measured with `before`."""
    return np.clip(0.1 * scales.min(axis=-1), np.maximum(before / 100, 1e-7), 0.1)


def derivatives(at: LogDensity, z: Floats, value: Floats, width: Floats) -> tuple[Floats, Floats]:
    """The gradient and the Hessian by central differences, or zero where the density overflows."""
    size = z.shape[-1]
    gradient, hessian = np.empty_like(z), np.empty((*z.shape, size))
    steps = [width[..., None] * unit for unit in np.eye(size)]
    for i, step in enumerate(steps):
        above, below = at(z + step), at(z - step)
        gradient[..., i], hessian[..., i, i] = (above - below) / (2 * width), (above + below - 2 * value) / width**2
    for i, j in combinations(range(size), 2):
        along = (at(z + steps[i] + steps[j]) + at(z - steps[i] - steps[j]) - 2 * value) / width**2
        hessian[..., i, j] = hessian[..., j, i] = (along - hessian[..., i, i] - hessian[..., j, j]) / 2
    return np.nan_to_num(gradient, posinf=0, neginf=0), np.nan_to_num(hessian, posinf=0, neginf=0)


def rules(peak: Floats, scales: Floats) -> Iterator[Iterator[tuple[Floats, Floats]]]:
    """Ever finer product rules along the peak's axes, each as its nodes and their log weights, φ included."""
    size = peak.shape[-1]
    ladder = [(hermite, count) for count in (3, 5, 9)] + [(stretched, 2**power + 1) for power in range(5, 11)]
    for line, count in ladder[:1] + [rung for rung in ladder[1:] if rung[1] ** size <= MOST_NODES]:
        points = line(peak, scales, count)
        yield joined(points if size == 1 else product_of(list(points), size))


def hermite(peak: Floats, scales: Floats, count: int) -> Iterator[tuple[Floats, Floats]]:
    """Adaptive Gauss-Hermite (Liu and Pierce 1994), which needs few nodes where the peak is nearly normal."""
    log_scales = np.log(scales)
    for node, weight in zip(*np.polynomial.hermite_e.hermegauss(count), strict=True):
        yield peak + scales * node, log_scales + (np.log(weight) + node**2 / 2)


def stretched(peak: Floats, scales: Floats, count: int) -> Iterator[tuple[Floats, Floats]]:
    """The trapezoid rule in t, where z = peak + 2 scale sinh t: dense at the peak, and spanning all of φ."""
    low = np.arcsinh((np.minimum(-peak, 0) - REACH) / (2 * scales))
    spacing = (np.arcsinh((np.maximum(-peak, 0) + REACH) / (2 * scales)) - low) / (count - 1)
    for i in range(count):
        t = low + i * spacing
        yield peak + 2 * scales * np.sinh(t), np.log(2 * scales * spacing * np.cosh(t))


def product_of(points: list[tuple[Floats, Floats]], size: int) -> Iterator[tuple[Floats, Floats]]:
    """Every choice of one point on each axis."""
    for chosen in product(points, repeat=size):
        node, log_weights = (np.stack([point[k][..., j] for j, point in enumerate(chosen)], axis=-1) for k in (0, 1))
        yield node, log_weights


def joined(points: Iterator[tuple[Floats, Floats]]) -> Iterator[tuple[Floats, Floats]]:
    for node, log_weights in points:
        yield node, log_weights.sum(axis=-1) - (squared(node) + node.shape[-1] * np.log(2 * np.pi)) / 2
