"""The shifts that new groups give the linear predictors, and means over them."""

from collections.abc import Callable
from itertools import product

import numpy as np
import scipy

from priorline.design.rows import Floats, Ints, Rows
from priorline.posterior.fit import Fit

REACH = 6  # In standard deviations.
TOLERANCE = 1e-3  # Between two rules. The error falls geometrically, so the finer one's is about the square of this.
MOST_HALVINGS = {1: 7, 2: 3}  # Of the step, by the number of dimensions. More dimensions take Sobol's points.
SOBOL_POINTS = 256

# From the places of some draws and their shifts, draws × rows × predictors, to draws × rows × categories.
Integrand = Callable[[Ints | slice, Floats], Floats]


def group_covariance(fit: Fit, rows: Rows, prefixes: list[str], given_others: bool = False) -> Floats:
    """draws × rows × predictors × predictors: that of the shifts which new groups give these predictors.

    With `given_others`, a related level is not new, and is as unsure as the effects of all other levels leave it.
    """
    total = np.zeros((len(fit), len(rows), len(prefixes), len(prefixes)))
    for g, (grouping, factor) in enumerate(zip(fit.model.recipe.groupings, fit.covariance_factors, strict=True)):
        left = fit.given_others[g][1][:, rows.groups[g].level, None] if given_others and grouping.structure else 1
        places = [grouping.places(prefix) for prefix in prefixes]
        for member, column in product(rows.groups[g].members, np.moveaxis(factor, 2, 0) if any(places) else ()):
            shift = np.stack([column[:, own] @ member.z[:, own].T for own in places], axis=-1) * left
            total += shift[..., :, None] * shift[..., None, :]
    return total


def square_root(covariance: Floats) -> Floats:
    """Cholesky factors, also where a shift has no variance, as a slope's has none at zero."""
    root = np.zeros_like(covariance)
    for j in range(covariance.shape[-1]):
        column = covariance[..., j:, j] - np.einsum("...ik,...k->...i", root[..., j:, :j], root[..., j, :j])
        positive = column[..., :1] > 1e-12 * covariance[..., j, j, None]
        root[..., j:, j] = column / np.sqrt(np.where(positive, column[..., :1], np.inf))
    return root


def normal_mean(function: Integrand, root: Floats, widest: Floats, reach: float = REACH) -> Floats:
    """The mean of a function of the shift root @ z, for standard normal z.

    The trapezoid rule converges geometrically once its step is within the function's own scale, where Gauss-Hermite
    nodes are too far apart. Each draw and row halves its step until two rules agree, and no shift moves by more than
    `widest` from node to node. The mean is infinite where the integrand has not died away at the outermost nodes.
    """
    size = root.shape[-1]

    def total(draws: Ints | slice, nodes: Floats, weights: Floats) -> Floats:
        own = root[draws]
        shifts = (own[..., 0] * node if size == 1 else own @ node for node in nodes)
        return np.asarray(sum(weight * function(draws, shift) for shift, weight in zip(shifts, weights, strict=True)))

    if size not in MOST_HALVINGS:
        nodes = scipy.special.ndtri(scipy.stats.qmc.Sobol(size, seed=0).random(SOBOL_POINTS))
        nodes = nodes @ np.linalg.inv(np.linalg.cholesky(nodes.T @ nodes / len(nodes))).T
        return total(slice(None), np.vstack([nodes, -nodes]), np.full(2 * len(nodes), 0.5 / len(nodes)))
    steepness = (np.linalg.norm(root, axis=-1) / widest).max(axis=-1)
    nodes, weights = grid(size, 2.0, reach)
    outer = np.abs(nodes).max(axis=1) == np.abs(nodes).max()
    edge, mass = total(slice(None), nodes[outer], weights[outer]), weights.sum()
    sums = edge + total(slice(None), nodes[~outer], weights[~outer])
    mean, rough = sums / mass, np.ones(root.shape[:2], bool)
    for step in 0.5 ** np.arange(MOST_HALVINGS[size] + 1):
        draws, (nodes, weights) = np.flatnonzero(rough.any(axis=1)), grid(size, step, reach)
        added = (nodes % (2 * step)).any(axis=1)
        sums[draws] += total(draws, nodes[added], weights[added])
        finer = sums[draws] / weights.sum()
        apart = np.abs(finer - mean[draws]).max(axis=-1) > TOLERANCE * np.abs(finer).max(axis=-1)
        mean[draws] = np.where(rough[draws, :, None], finer, mean[draws])
        rough[draws] &= apart | (step * steepness[draws] > 1)
        if not rough.any():
            break
    return np.where((edge / mass > TOLERANCE * np.abs(mean)) & (edge > 1), np.inf, mean)


def grid(size: int, step: float, reach: float) -> tuple[Floats, Floats]:
    """The multiples of `step` within `reach` of the origin, and the normal density at each, up to a factor."""
    line = step * np.arange(-(reach // step), reach // step + 1)
    nodes = np.array(list(product(line, repeat=size)))
    squares = (nodes**2).sum(axis=1)
    return nodes[squares <= reach**2], np.exp(-squares[squares <= reach**2] / 2)
