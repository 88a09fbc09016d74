"""Score tests for hazard ratios that change with time (Grambsch and Therneau 1994), as R's cox.zph makes them.

The alternative adds θ · x · g(t) to the log hazard, where g is one minus the Kaplan–Meier curve just before t. Scores
come from the partial likelihood, with Breslow's ties, so the shape of the baseline plays no part.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from priorline.design.rows import Floats, Rows
from priorline.posterior.survival.observed import kaplan_meier
from priorline.posterior.survival.times import before_event, events, sum_at_risk

NOTHING = 1e-9  # Information for each event, in a column whose sd is one.


@dataclass(frozen=True)
class TimeTrend:
    statistic: float
    df: int
    drift: float  # Of the log hazard ratio, from the first event to the last.
    unit: str  # What that ratio is for.

    @property
    def p_value(self) -> float:
        return float(special.chdtrc(self.df, self.statistic))


def time_trends(rows: Rows, risk: Floats, terms: list[Floats]) -> list[TimeTrend]:
    """`risk` is each row's log hazard up to the baseline, and each term is rows × its columns."""
    if not terms:
        return []
    x = np.hstack(terms)
    x = (x - x.mean(axis=0)) / np.maximum(x.std(axis=0), 1e-300)
    times, surviving = kaplan_meier(rows)
    g = 1 - np.r_[1, surviving[:-1]]
    g, strata = (g - g.mean()) / (np.ptp(g) or 1), rows.given.get("stratum", np.zeros(len(rows)))
    risk = np.exp(np.maximum(risk - risk.max(), -300))
    parts = [sums(rows[own], x[own], risk[own], times, g) for own in (strata == s for s in np.unique(strata))]
    (level, slope), (plain, mixed, squared) = (np.sum(own, axis=0) for own in zip(*parts, strict=True))
    # Whatever constant ratios could explain is taken out, so the risks need not be the partial likelihood's own.
    least = NOTHING * events(rows)[1].sum()
    explained = mixed @ inverse(plain, least)[0]
    score, information = slope - explained @ level, squared - explained @ mixed
    trends, start = [], 0
    for term in terms:
        own = slice(start, start := start + term.shape[1])
        precision, df = inverse(information[own, own], least)
        change = x[:, own] @ precision @ score[own]
        levels = len(np.unique(change.round(9))) <= term.shape[1] + 1
        drift, unit = (np.ptp(change), "between two levels") if levels else (change.std(), "for one sd")
        trends.append(TimeTrend(float(score[own] @ precision @ score[own]), df, float(drift), unit))
    return trends


def sums(rows: Rows, x: Floats, risk: Floats, all_times: Floats, all_g: Floats) -> tuple[Floats, Floats]:
    """In one stratum: Σ gᵏ (x − mean at risk) for k = 0, 1, and Σ gᵏ (covariance at risk) for k = 0, 1, 2."""
    (times, counts), weighted = events(rows), rows.weights * risk
    total = np.maximum(sum_at_risk(weighted, rows, times), 1e-300)
    means = sum_at_risk(x * weighted[:, None], rows, times) / total[:, None]
    entered, left = (np.searchsorted(times, ends, "right") for ends in (before_event(rows), rows.y))
    scores, informations = [], []
    for power in range(3):
        g = all_g[np.searchsorted(all_times, times)] ** power
        hazard = np.r_[0, np.cumsum(g * counts / total)]
        exposed = weighted * (hazard[left] - hazard[entered])
        scores.append((rows.weights * (rows.censoring == 0) * np.r_[0, g][left] - exposed) @ x)
        informations.append((x.T * exposed) @ x - (means.T * g * counts) @ means)
    return np.array(scores[:2]), np.array(informations)


def inverse(information: Floats, least: float) -> tuple[Floats, int]:
    """In the directions that have information, and their number."""
    values, axes = np.linalg.eigh(information)
    kept = values > least
    return (axes[:, kept] / values[kept]) @ axes[:, kept].T, int(kept.sum())
