"""Starts for a non-linear formula. Least squares says nothing there, and modes may lie anywhere in the priors."""

from collections.abc import Iterator

import numpy as np

from priorline.design.rows import Floats
from priorline.engine.geometry.climbing import Site, visit
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.geometry.starts import Start, least_squares, start
from priorline.engine.scalars import Scalars

DRAWS, BLOCK_CELLS = 2000, 200_000
STARTS_A_PEAK, MOST_STARTS = 8, 120  # The more peaks have been found, the more are likely to be left.
HOPELESS, ROUGH = 30.0, 0.01
GRID = np.sinh(np.linspace(-8, 8, 2001)) / 50  # In prior scales: fine in the middle, and out to 30.


def prior_draws(scalars: Scalars, rng: np.random.Generator) -> Floats:
    """On the free scale, from each prior's density on a grid. Vague ones hide small values, so half are drawn in."""
    location, scale = scalars.location_and_scale
    grid = location + scale * GRID[:, None]
    heights = np.nan_to_num(scalars.log_prior(grid), nan=-np.inf)
    masses = np.cumsum(np.exp(heights - heights.max(axis=0)) * np.gradient(GRID)[:, None], axis=0)
    shares = np.vstack([np.full(len(scalars), 0.5), rng.random((DRAWS, len(scalars)))])
    drawn = np.column_stack([np.interp(u * m[-1], m, x) for u, m, x in zip(shares.T, masses.T, grid.T, strict=True)])
    factors = 10 ** rng.uniform(-3, 0, drawn.shape)
    nearer = np.where(scalars.kind == "none", location + (drawn - location) * factors, drawn + np.log(factors))
    return np.where((np.arange(len(drawn)) % 2)[:, None] & (rng.random(drawn.shape) < 0.7), nearer, drawn)


def candidates(laplace: Laplace) -> Iterator[Floats]:
    """Coefficients at which the density is above zero: the most probable draws, in turn with others."""
    layout, rng = laplace.layout, np.random.default_rng(0)
    inner = [layout.prefixes.index(p.prefix) for p in layout.model.recipe.predictors if p.inner]
    drawn, fitted = layout.coefficients.bound(prior_draws(layout.coefficients, rng)), least_squares(layout, slice(None))
    usual = np.tile(layout.coefficients.bound(layout.coefficients.inside(fitted)), (len(drawn), 1))
    for piece in (
        piece for piece in layout.pieces if layout.prefixes.index(layout.parts[piece.predictor].prefix) in inner
    ):
        usual[:, piece.places] = drawn[:, piece.places]
        if piece.matrix.shape[1] > 1 and (piece.matrix[:, 0] == 1).all():  # Wild slopes would spoil a good intercept.
            usual[rng.random(len(usual)) < 0.7, piece.places.start + 1 : piece.places.stop] *= 1e-3
        elif piece.matrix.shape[1] > 1:  # Likewise for levels that each have their own value.
            alike = rng.random(len(usual)) < 0.5
            usual[alike, piece.places] = drawn[alike, piece.places.start, None]
    usual = usual[: max(200, 100 * BLOCK_CELLS // len(layout.model.rows))]
    free, point = start(layout, fitted)
    values = layout.named(layout.hypers.bound(free))
    heights = np.concatenate(
        [
            layout.likelihood(layout.predictors(block, point.effects), values).pointwise().sum(axis=-1)
            for block in np.array_split(usual, min(len(usual), 1 + len(usual) * len(layout.model.rows) // BLOCK_CELLS))
        ]
    )
    possible = np.flatnonzero(np.isfinite(heights))
    pairs = zip(possible[np.argsort(-heights[possible])], possible, strict=True)
    return (usual[k] for k in dict.fromkeys(k for pair in pairs for k in pair))


def descend(laplace: Laplace, coefficients: Floats) -> Site:
    """The nearest peak of the coefficients, with hyperparameters that roughly suit it."""
    layout, site = laplace.layout, visit(laplace, *start(laplace.layout, coefficients), ROUGH)
    if not site.integral:
        return site
    point = site.integral.around.point
    again = visit(laplace, start(layout, layout.coefficients.bound(point.coefficients))[0], point, ROUGH)
    return max(site, again, key=lambda site: site.height)


def scattered_starts(laplace: Laplace) -> list[Start]:
    """Distinct peaks, the highest first."""
    peaks: list[Site] = []
    for count, coefficients in enumerate(candidates(laplace)):
        if count >= min(MOST_STARTS, STARTS_A_PEAK * (1 + len(peaks))):
            break
        if (site := descend(laplace, coefficients)).integral and not any(is_near(site, peak) for peak in peaks):
            peaks.append(site)
    peaks.sort(key=lambda site: -site.height)
    return [(s.free, s.integral.around.point) for s in peaks if s.integral and s.height > peaks[0].height - HOPELESS]


def is_near(a: Site, b: Site) -> bool:
    assert a.integral and b.integral
    apart = a.integral.around.point.coefficients - b.integral.around.point.coefficients
    return all(np.linalg.norm(integral.around.factor @ apart) < 2 for integral in (a.integral, b.integral))
