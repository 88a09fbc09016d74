"""A row's likelihood in each draw, with the group effects that the other rows say little about integrated out.

A drawn effect seldom lands where a precise row needs it, and importance sampling cannot undo one that was fitted
to the row. Both are mended by p(y | the other parameters) = ∫ p(y | effect) p(effect | the other rows) d effect.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from priorline.design.rows import Floats, Ints, Rows
from priorline.posterior.fit import Fit
from priorline.posterior.joint import density
from priorline.posterior.population import group_covariance, square_root
from priorline.posterior.quadrature import integrate_normal

BLOCK_CELLS = 20_000  # draws × rows. A block is refined until its hardest row is done, so it is small.
LARGEST_ERROR = 0.02
MOST_DIMENSIONS, MOST_NEIGHBOURS = 3, 20_000
NODES = 5  # Each further dimension multiplies the work by about this.

# The places of some rows, their log-likelihood as draws × rows, and whether each row's integral is accurate.
Block = tuple[Ints, Floats, np.ndarray]


def company(fitted: Rows, rows: Rows, among: bool) -> Ints:
    """groupings × rows: how many other fitted rows inform each row's level. `among`: the rows were fitted too."""
    counts = np.zeros((len(rows.groups), len(rows)), np.int64)
    for g, (known, group) in enumerate(zip(fitted.groups, rows.groups, strict=True)):
        sizes = np.bincount(known.level[fitted.weights > 0], minlength=group.level.max(initial=0) + 1)
        counts[g] = sizes[group.level] - among * (rows.weights > 0)
        if group.others or rows.earlier:  # The row reads several levels, so no integral over one is of use.
            counts[g] = MOST_NEIGHBOURS
    return counts


def only(rows: Rows, kept: np.ndarray) -> Rows:
    """With no effects but those in `kept`, which is groupings × rows, or groupings × 1."""
    pairs = zip(rows.groups, kept, strict=True)
    return replace(rows, groups=tuple(replace(g, z=g.z * keep[:, None]) for g, keep in pairs))


def reached(fit: Fit, chosen: np.ndarray) -> list[str]:
    """The prefixes of the predictors that some `chosen` effects, groupings × rows, add to."""
    groupings = compress(fit.model.recipe.groupings, map(np.any, chosen))
    return list(dict.fromkeys(prefix for grouping in groupings for prefix in grouping.prefixes))


def shifted(fit: Fit, rows: Rows, kept: np.ndarray) -> Callable[[Iterable[tuple[str, Floats]]], Floats]:
    """The rows' log-likelihood with the `kept` effects, as a function of shifts, each with its predictor's prefix."""
    etas = fit.linear_predictors(only(rows, kept))
    for g, (means, _) in fit.given_others.items():  # A related level falls back to where the others put it.
        for c, prefix in enumerate(fit.model.recipe.groupings[g].prefixes):
            etas[prefix] = etas[prefix] + means[:, rows.groups[g].level, c] * (rows.groups[g].z[:, c] * ~kept[g])

    def log_likelihood(shifts: Iterable[tuple[str, Floats]]) -> Floats:
        moved = dict(etas)
        for prefix, shift in shifts:
            moved[prefix] = moved[prefix] + shift
        return density.log_density(fit, moved, rows)

    return log_likelihood


def alone(fit: Fit, rows: Rows, others: Ints, places: Ints) -> Iterator[Block]:
    """For the rows at `places`, without the effects of levels that have no `others`.

    Those effects add up to one normal shift of each predictor, whatever the number of slopes and groupings.
    """

    def block(part: Ints) -> Block:
        lone = others[:, part] == 0
        log_density, prefixes = shifted(fit, rows[part], ~lone), reached(fit, lone)
        root = square_root(group_covariance(fit, only(rows[part], lone), prefixes, given_others=True))
        values, error = integrate_normal(lambda u: log_density(zip(prefixes, np.moveaxis(u, -1, 0), strict=True)), root)
        return part, values, error < LARGEST_ERROR

    step = max(1, BLOCK_CELLS // len(fit))
    return (block(places[start : start + step]) for start in range(0, len(places), step))


def in_company(fit: Fit, rows: Rows, others: Ints, places: Ints) -> Iterator[Block]:
    """Also without the effects of each row's smallest shared level, which are conditioned on its other rows.

    `places` come in order of need, and those past a bounded cost are left out.
    """
    sizes = np.where(others[:, places] > 0, others[:, places], np.inf)
    if not sizes.size:
        return
    smallest, lone = sizes.argmin(axis=0), (others[:, places] == 0).any(axis=0)
    dimensions = np.array([group.z.shape[1] for group in rows.groups])[smallest]
    dimensions += lone * len(reached(fit, others[:, places] == 0))
    cost = (sizes.min(axis=0) + 1) * float(NODES) ** (dimensions - 1)
    chosen = (dimensions <= MOST_DIMENSIONS) & (cost <= MOST_NEIGHBOURS / 10)
    chosen &= np.cumsum(np.where(chosen, cost, 0)) <= MOST_NEIGHBOURS
    for g, has_lone in sorted(set(zip(smallest[chosen], lone[chosen], strict=True))):
        alike = places[chosen & (smallest == g) & (lone == has_lone)]
        blocks = np.cumsum(others[g, alike] + 1) * len(fit) // BLOCK_CELLS
        for part in np.split(alike, np.flatnonzero(np.diff(blocks)) + 1):
            yield part, *given_neighbours(fit, rows[part], others[:, part] == 0, g)


def given_neighbours(fit: Fit, rows: Rows, lone: np.ndarray, g: int) -> tuple[Floats, np.ndarray]:
    """p(row | neighbours) = ∫ p(row, neighbours | effects) p(effects) / ∫ p(neighbours | effects) p(effects)"""
    fitted, group = fit.model.rows, rows.groups[g]
    near = np.flatnonzero(np.isin(fitted.groups[g].level, group.level))
    levels, numbers = fitted.groups[g].level[near], fitted.number[near]
    members = [near[(levels == level) & (numbers != own)] for level, own in zip(group.level, rows.number, strict=True)]
    neighbours, counts = fitted[np.concatenate(members)], np.array([len(places) for places in members])
    elsewhere, size = (np.arange(len(lone)) != g)[:, None], group.z.shape[1]
    of_neighbours, of_row = shifted(fit, neighbours, elsewhere), shifted(fit, rows, elsewhere & ~lone)

    prefixes, own = fit.model.recipe.groupings[g].prefixes, reached(fit, lone)

    def without_row(effects: Floats) -> Floats:
        shifts = np.repeat(effects[..., :size], counts, axis=1) * neighbours.groups[g].z
        values = of_neighbours(zip(prefixes, np.moveaxis(shifts, -1, 0), strict=True))
        return np.add.reduceat(values, counts.cumsum() - counts, axis=1)

    def with_row(effects: Floats) -> Floats:
        shifts = effects * np.pad(group.z, [(0, 0), (0, len(own))], constant_values=1)
        return without_row(effects) + of_row(zip(prefixes + own, np.moveaxis(shifts, -1, 0), strict=True))

    root = np.zeros((len(fit), len(rows), *[size + len(own)] * 2))
    root[..., :size, :size] = fit.covariance_factors[g][:, None]
    if g in fit.given_others:
        root *= fit.given_others[g][1][:, group.level, None, None]
    root[..., size:, size:] = square_root(group_covariance(fit, only(rows, lone), own, given_others=True))
    joint, joint_error = integrate_normal(with_row, root)
    rest, rest_error = integrate_normal(without_row, root[..., :size, :size])
    return joint - rest, joint_error + rest_error < LARGEST_ERROR
