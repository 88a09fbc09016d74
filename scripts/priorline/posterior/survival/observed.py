"""The survival curve of the data alone."""

import numpy as np

from priorline.design.rows import Floats, Rows
from priorline.posterior.survival.times import events, is_followed, sum_at_risk

MOST_STEPS, SETTLED = 2000, 1e-6


def observed_curve(rows: Rows) -> tuple[str, Floats, Floats] | None:
    """The estimator's name, the times at which it steps, and the share that survives each."""
    if is_followed(rows):
        return "Kaplan–Meier", *kaplan_meier(rows)
    return None if rows.truncated else ("Turnbull", *turnbull(rows))


def kaplan_meier(rows: Rows) -> tuple[Floats, Floats]:
    times, counts = events(rows)
    return times, np.maximum(1 - counts / sum_at_risk(rows.weights, rows, times), 0).cumprod()


def turnbull(rows: Rows) -> tuple[Floats, Floats]:
    """Each row shares itself among the ends in its interval, by their masses, until those settle (Turnbull 1976)."""
    low, high = rows.interval()
    ends = np.unique(high)
    first = np.where(rows.censoring == 0, np.searchsorted(ends, low), np.searchsorted(ends, low, "right"))
    after, shares = np.searchsorted(ends, high, "right"), rows.weights / rows.weights.sum()
    mass = np.full(len(ends), 1 / len(ends))
    for _ in range(MOST_STEPS):
        below = np.r_[0, np.cumsum(mass)]
        claims = shares / (below[after] - below[first])
        gain = np.cumsum(np.bincount(first, claims, len(below)) - np.bincount(after, claims, len(below)))[:-1]
        mass *= gain
        if gain.max() < 1 + SETTLED:
            break
    return ends[np.isfinite(ends)], np.maximum(1 - np.cumsum(mass), 0)[np.isfinite(ends)]


def observed_median(times: Floats, surviving: Floats) -> float:
    """As in R, the middle of a step that lies at exactly one half. Infinite if the curve stays above that."""
    reached, passed = (times[surviving < 0.5 + margin] for margin in (1e-9, -1e-9))
    return float((reached[0] + (passed if len(passed) else reached)[0]) / 2) if len(reached) else np.inf
