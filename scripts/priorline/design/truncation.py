"""Moments and draws of any family within limits, from its density and tails alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from priorline.design.rows import Floats, Rows

if TYPE_CHECKING:
    from priorline.design.likelihood import Likelihood

STEP = 0.125
NODES = np.arange(-3, 3.01, STEP)
NEGLIGIBLE = 1e-13
EXACT_COUNTS, STRIDE = 100, 1.03  # Further off than so many counts, one stands for a run that grows at this rate.
RETRIES = 30


def cells(at: "Likelihood") -> "Likelihood":
    """With one row for each draw and row, so that each can have a y of its own."""
    lean = replace(at.rows, x=at.rows.x[:, :0], groups=())
    rows: Rows = lean[np.broadcast_to(np.arange(len(lean)), at.shape).ravel()]
    return replace(at.changed(lambda _, p: np.broadcast_to(p.eta, at.shape).ravel()), rows=rows)


def run_edges(longest: float) -> Floats:
    """Whole numbers from 0 to past `longest`: each at first, and then ever further apart."""
    strides = np.log(max(longest + 2, EXACT_COUNTS) / EXACT_COUNTS) / np.log(STRIDE)
    far = np.round(EXACT_COUNTS * STRIDE ** np.arange(strides + 1))
    return np.r_[np.arange(min(longest + 2, EXACT_COUNTS)), far]


def moments(at: "Likelihood") -> tuple[Floats, Floats]:
    """The mean and variance under truncation."""
    family, (low, high) = at.family, at.rows.window(at.support)
    if family.discrete and (low <= 0).all() and np.isinf(high).all():  # At most the zeros are gone.
        whole, mass = family.mean(at), np.exp(at.log_between(low, high))
        return whole / mass, np.maximum((family.variance(at) + whole**2) / mass - (whole / mass) ** 2, 0)
    flat = cells(at)
    low, high = flat.rows.window(at.support)
    log_mass = at.filled(at.log_between(*at.rows.window(at.support))).ravel()
    least, most = np.maximum(low + family.discrete, at.support.bounds[0]), np.minimum(high, flat.greatest)
    centre = np.clip(np.round(family.mean(flat)) if family.discrete else family.mean(flat), least, most)

    def density(y: Floats) -> Floats:
        return np.nan_to_num(np.exp(family.log_density(y, flat) - log_mass), posinf=0)

    sums = np.zeros((3, len(centre)))

    def add(y: Floats, mass: Floats) -> Floats:
        terms = np.nan_to_num([mass, mass * (y - centre), mass * (y - centre) ** 2])
        sums[:] += terms
        return terms[2]

    for atom in at.support.atoms:
        add(y := np.full(len(centre), atom), density(y) * (least <= atom) * (atom <= most))
    scale = 1 / density(centre)  # About the sd, whether the limits leave the middle or only a far tail.
    for sign, start, end in ((-1, centre - family.discrete, least), (1, centre, most)):
        room = sign * (end - start)
        for distance, width in _counts(room) if family.discrete else _nodes(room, scale):
            y = np.clip(start + sign * distance, least, most)
            added = add(y, density(y) * width * ~np.isin(y, at.support.atoms))
            if family.discrete and distance.max() > 1 and (added <= NEGLIGIBLE * sums[2]).all():
                break
    shift = sums[1] / sums[0]
    return (centre + shift).reshape(at.shape), np.maximum(sums[2] / sums[0] - shift**2, 0).reshape(at.shape)


def _nodes(room: Floats, scale: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Distances up to `room` with their weights, by the double exponential rule (Takahasi and Mori 1974)."""
    for node in NODES:
        distance = 1 / (1 / (free := np.fmin(scale, room) * np.exp(np.pi / 2 * np.sinh(node))) + 1 / room)
        yield distance, np.nan_to_num(STEP * np.pi / 2 * np.cosh(node) * distance**2 / free)


def _counts(room: Floats) -> Iterator[tuple[Floats, Floats]]:
    """The middle of each run of whole distances up to `room`, and its length."""
    for first, after in pairwise(run_edges(min(np.nanmax(room, initial=0), 1e15))):
        width = np.clip(room + 1 - first, 0, after - first)
        yield first + np.maximum(width - 1, 0) / 2, width


def draw_between(at: "Likelihood", low: Floats, high: Floats, rng: np.random.Generator) -> Floats:
    """A draw of the untruncated family, given low < y ≤ high: by trying again while that pays, then by inversion."""
    flat, (low, high) = cells(at), (at.filled(limit).ravel() for limit in (low, high))
    y, missing = np.empty(len(low)), np.arange(len(low))
    for _ in range(RETRIES):
        y[missing] = drawn = at.family.simulate(flat.select(missing), rng)
        outside = (drawn <= low[missing]) | (drawn > high[missing])
        missing = missing[outside]
        if not len(missing) or outside.mean() > 0.98:
            break
    if len(missing):
        y[missing] = quantile(flat.select(missing), low[missing], high[missing], rng.random(len(missing)))
    return y.reshape(at.shape)


def quantile(flat: "Likelihood", low: Floats, high: Floats, share: Floats) -> Floats:
    """Of each of the cells, given low < y ≤ high. Each is solved in the tail that has the digits."""
    result, upper = np.empty(len(share)), flat.filled(flat.log_tail(low, True) < flat.log_tail(high, False))
    for side in np.unique(upper).tolist():
        at = flat.select(own := np.flatnonzero(upper == side))
        first, last = (at.log_tail(limit[own], side) for limit in (low, high))
        wanted = np.logaddexp(np.log1p(-share[own]) + first, np.log(share[own]) + last)
        result[own] = _bisect(at, low[own], high[own], wanted, side)
    return result


def _bisect(at: "Likelihood", low: Floats, high: Floats, wanted: Floats, upper: bool) -> Floats:
    """Where the log tail is as wanted. Counts gallop up from `low`, and other numbers are bisected by their bits."""
    counts = at.family.discrete
    below, above = (
        np.clip(y, -1, 2.0**53).astype(np.int64) if counts else _rank(np.clip(y, -1e150, 1e150).view(np.int64))
        for y in (low, high)
    )

    def number(rank: np.ndarray) -> Floats:
        return rank.astype(float) if counts else _rank(rank).view(float)

    stride = 1
    while len(own := np.flatnonzero(below + 1 < above)):
        middle = (below[own] >> 1) + (above[own] >> 1) + (below[own] & above[own] & 1)
        if counts:
            middle, stride = np.minimum(middle, below[own] + stride), min(2 * stride, 2**53)
        tail = at.select(own).log_tail(number(middle), upper)
        short = tail > wanted[own] if upper else tail < wanted[own]
        below[own], above[own] = np.where(short, middle, below[own]), np.where(short, above[own], middle)
    return number(above)


def _rank(bits: np.ndarray) -> np.ndarray:
    """From a float's bits to an integer that sorts as the float does, and back."""
    return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)
