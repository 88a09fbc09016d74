"""Newton's method over the hyperparameters, with differences of the Laplace integral for derivatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from priorline.design.rows import Floats
from priorline.engine.geometry.laplace import TOLERANCE, Integral, Laplace, Point

MAX_STEPS = 40
MAX_MOVE = 2.0  # Of one step, on the log or logit scale.
PROBE = 0.3  # The length of a difference, in posterior sds.


@dataclass(frozen=True)
class Site:
    """The hyperparameters on their free scale, with their log marginal posterior."""

    free: Floats
    height: float
    integral: Integral | None


@dataclass(frozen=True)
class Mode:
    """A peak of the marginal posterior of the hyperparameters."""

    site: Site
    integral: Integral
    covariance: Floats
    neighbours: list[tuple[Site, Site]]  # A little below and above, in each hyperparameter.
    peaked: bool  # The search ended, at a positive definite Hessian.

    @property
    def log_mass(self) -> float:
        return self.site.height + 0.5 * np.linalg.slogdet(self.covariance)[1]

    def holds(self, site: Site) -> bool:
        """Whether a site is within two sds."""
        assert site.integral
        move, around = site.free - self.site.free, self.integral.around
        distance = np.sum((around.factor @ (site.integral.around.point.coefficients - around.point.coefficients)) ** 2)
        return bool(distance + move @ np.linalg.solve(self.covariance, move) <= 4)


def visit(laplace: Laplace, free: Floats, start: Point, tolerance: float = TOLERANCE) -> Site:
    hypers = laplace.layout.hypers
    integral = laplace.integrate(hypers.bound(free), start, tolerance)
    height = integral.log_mass + hypers.log_prior(free).sum() if integral else np.nan
    return Site(free, height, integral) if np.isfinite(height) else Site(free, -np.inf, None)


def climb(laplace: Laplace, free: Floats, start: Point, known: Sequence[Mode] = ()) -> Mode | None:
    """The mode uphill of a start. None if the density there cannot be computed, or the way leads to a `known` mode."""
    here = visit(laplace, free, start)
    size = len(free)
    lengths, correlation = np.full(size, 0.05), np.eye(size)
    for count in range(MAX_STEPS):
        if not here.integral or any(mode.holds(here) for mode in known):
            return None
        probes = np.diag(lengths)
        neighbours = [(beside(laplace, here, -probe), beside(laplace, here, probe)) for probe in probes]
        down, up = (
            np.array([[max(site.height - here.height, -50) for site in pair] for pair in neighbours]).reshape(-1, 2).T
        )
        gradient, bends = (up - down) / 2, -(up + down)
        # Mixed derivatives cost the most and change the least, so they are refreshed only now and then.
        step, curvatures = newton_step(gradient, bends, correlation)
        if count % 3 == 2 or gradient @ step < 0.05:
            correlation = mixed_derivatives(laplace, here, probes, bends)
            step, curvatures = newton_step(gradient, bends, correlation)
        ahead = None if gradient @ step < 0.05 else search_line(laplace, here, lengths * step)
        wanted = np.minimum(PROBE * lengths / np.sqrt(np.abs(bends) + 1e-12), 0.5)
        if (ahead is None and (np.abs(np.log(wanted / lengths)) < 2).all()) or count == MAX_STEPS - 1:
            break
        here, lengths = ahead or here, wanted
    assert here.integral
    inverse = np.column_stack([newton_step(unit, bends, correlation)[0] for unit in np.eye(size)] or [np.eye(0)])
    peaked = bool((curvatures > 0).all() and (bends > 0).all() and gradient @ step < 1)
    return Mode(here, here.integral, inverse * np.outer(lengths, lengths), neighbours, peaked)


def beside(laplace: Laplace, site: Site, move: Floats) -> Site:
    assert site.integral
    return visit(laplace, site.free + move, site.integral.around.point)


def mixed_derivatives(laplace: Laplace, here: Site, probes: Floats, bends: Floats) -> Floats:
    """Minus the Hessian, scaled to a unit diagonal."""
    scaled = np.eye(len(bends))
    for i, j in combinations(range(len(bends)), 2):
        both = sum(here.height - beside(laplace, here, sign * (probes[i] + probes[j])).height for sign in (-1, 1))
        mixed = (both - bends[i] - bends[j]) / 2 / np.sqrt(abs(bends[i] * bends[j]) + 1e-24)
        scaled[i, j] = scaled[j, i] = np.clip(mixed, -2, 2)
    return scaled


def newton_step(gradient: Floats, bends: Floats, correlation: Floats) -> tuple[Floats, Floats]:
    """A step that leads uphill even away from a peak, and the Hessian's scaled eigenvalues."""
    scale = np.sqrt(np.abs(bends) + 1e-12)
    values, vectors = np.linalg.eigh(correlation)
    return vectors @ (vectors.T @ (gradient / scale) / np.maximum(np.abs(values), 0.01)) / scale, values


def search_line(laplace: Laplace, here: Site, step: Floats) -> Site | None:
    step = step * min(1, MAX_MOVE / np.abs(step).max())
    best = beside(laplace, here, step)
    # Far below a scale's mode the surface is an exponential wall, down which Newton's steps are too short.
    while best.height > here.height + 10 and (further := beside(laplace, best, step)).height > best.height:
        best = further
    shorter = (beside(laplace, here, step / 3**count) for count in range(1, 7))
    return best if best.height > here.height else next((site for site in shorter if site.height > here.height), None)
