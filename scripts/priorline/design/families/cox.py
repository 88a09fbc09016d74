"""hazard(y) = mu · baseline(y), with the baseline of design/baseline.py"""

import numpy as np

from priorline.algebra.vectors import Vector, concatenate, length, log1m_exp, product
from priorline.design.baseline import Baseline
from priorline.design.family import LIMITED, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support

NODES = 32  # Of the quadrature for the mean.
HALVINGS = 12  # Of the knots' span, down to pieces in which a simulation takes the hazard for constant.


def baseline(at: Likelihood) -> Baseline:
    assert at.baseline
    return at.baseline


def shares(at: Likelihood) -> list[Vector]:
    return [at[f"share {k}"] for k in range(baseline(at).df)]


def mixture(splines: Floats, at: Likelihood) -> Vector:
    """Of rows × splines, by each row's shares."""
    if length((own := shares(at))[0]) == 1:
        return product(splines, concatenate(own))
    return sum(share * column for share, column in zip(own, splines.T, strict=True))


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    log_survival = -at.mu * mixture(baseline(at).cumulative_hazards(y), at)
    return log_survival if upper else log1m_exp(log_survival)


def log_density(y: Floats, at: Likelihood) -> Vector:
    return at.log("mu") + np.log(mixture(baseline(at).hazards(y), at)) + log_tail(y, at, True)


def restricted_moment(at: Likelihood, power: int) -> Floats:
    """E min(y, horizon)ᵖ = startᵖ + ∫ p tᵖ⁻¹ P(y > t) dt, from the start to the horizon, within any truncation."""
    own, (low, high) = baseline(at), at.rows.window(at.support)
    low, high = (limit if (limit != limit[:1]).any() else limit[:1] for limit in (low, high))
    start = np.clip(low, own.knots[0], own.horizon)
    span, entry = np.clip(high, start, own.horizon) - start, log_tail(start, at, True)
    total = start**power
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    for u, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        time = start + span * u**3  # This crowds the nodes at the start, where a high hazard ends.
        width = 3 * u**2 * span * weight
        total = total + width * power * time ** (power - 1) * np.exp(log_tail(time, at, True) - entry)
    if np.isinf(high).all():
        return total
    lost = np.where(np.isinf(high), 0, np.exp(log_tail(high, at, True) - entry))
    return (total - lost * (start + span) ** power) / (1 - lost)


def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
    """The time at which the cumulative hazard reaches a standard exponential draw."""
    own, wanted = baseline(at), rng.standard_exponential(at.shape) / at.mu
    grid = np.interp(np.linspace(0, 1, 2**HALVINGS), np.linspace(0, 1, len(own.knots)), own.knots)
    grid = np.r_[grid, 2 * grid[-1]]  # The last piece is straight, and is carried on.
    table = np.ascontiguousarray(own.cumulative_hazards(grid).T)

    def reached(place: np.ndarray) -> Vector:
        return sum(share * spline[place] for share, spline in zip(shares(at), table, strict=True))

    place = np.zeros(at.shape, np.int64)
    for step in 2 ** np.arange(HALVINGS)[::-1]:
        place += step * (reached(place + step) <= wanted)
    before, after = reached(place), reached(place + 1)
    return grid[place] + np.diff(grid)[place] * np.maximum(wanted - before, 0) / np.maximum(after - before, 1e-17)


FAMILY = Family(
    name="cox",
    spellings=(("cox", "Cox"),),
    support=Support.POSITIVE,
    links=("log",),
    notation="Hazard(μ · baseline(t))",
    meaning="The hazard at time t is μ times a baseline, so a larger μ means an earlier event. "
    "The baseline is a mixture of cubic M-splines, whose shares are sbhaz.",
    log_density=log_density,
    log_tail=log_tail,
    mean=lambda at: restricted_moment(at, 1),
    variance=lambda at: np.maximum(restricted_moment(at, 2) - restricted_moment(at, 1) ** 2, 0),
    simulate=simulate,
    response_terms=(*LIMITED, "bhaz"),
    hazard_power=lambda at: 1.0,
)
