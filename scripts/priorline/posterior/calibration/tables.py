"""What the simulations say about each quantity: uniformity, coverage and recovery."""

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from priorline.posterior.calibration.quantities import LOG_LIKELIHOOD, RANKS
from priorline.posterior.checks.check import ALPHA, BAND
from priorline.posterior.uniformity import UniformRanks, cumulative_counts

INTERVALS = (50, 90)  # Percent. Both end on whole ranks, so their expected coverage is exact.
COLUMNS = [
    "parameter",
    "simulations",
    "p_value",
    "p_adjusted",
    *(f"coverage_{percent}" for percent in INTERVALS),
    "recovery",
    "median_error",
    "median_width",
]


def ranked(simulations: pd.DataFrame) -> pd.DataFrame:
    """Refits that did not converge stay in: they are part of what is on trial."""
    return simulations.dropna(subset="rank").astype({"rank": int})


def calibration_table(simulations: pd.DataFrame) -> pd.DataFrame:
    """calibration.csv. It has no rows if no simulation could be fitted."""
    kept = ranked(simulations)
    uniform = UniformRanks(kept["simulation"].nunique(), RANKS)
    rows = [
        {"parameter": name, "simulations": len(own), "p_value": uniform.p_value(own["rank"].to_numpy())}
        | {f"coverage_{percent}": coverage(own["rank"], percent) for percent in INTERVALS}
        | (recovery(own) if name != LOG_LIKELIHOOD else {})
        for name, own in kept.groupby("parameter", sort=False)
    ]
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(p_adjusted=multipletests(table["p_value"], method="holm")[1] if rows else np.nan)


def coverage(ranks: pd.Series, percent: int) -> float:
    """The share of central intervals that hold the true value."""
    outside = RANKS * (100 - percent) // 200
    return float(ranks.between(outside, RANKS - 1 - outside).mean())


def recovery(own: pd.DataFrame) -> dict[str, float]:
    """By ranks and medians, since the default priors have heavy tails."""
    return {
        "recovery": own[["truth", "median"]].corr("spearman").iloc[0, 1],
        "median_error": (own["median"] - own["truth"]).abs().median(),
        "median_width": (own["upper"] - own["lower"]).median(),
    }


def ecdf_table(simulations: pd.DataFrame) -> pd.DataFrame:
    """Each quantity's rank ECDF less the uniform one, with two simultaneous bands.

    One curve stays within `lower` and `upper` with chance BAND. The check fails if any leaves `least` and `most`.
    """
    kept, position = ranked(simulations), np.arange(RANKS + 1) / RANKS
    size = kept["simulation"].nunique()
    if not size:
        return pd.DataFrame(columns=["parameter", "position", "difference", "lower", "upper", "least", "most"])

    def difference(counts: np.ndarray) -> np.ndarray:
        return np.r_[0, counts, size] / size - position

    uniform = UniformRanks(size, RANKS)
    edges = [*uniform.band(1 - BAND), *uniform.band(ALPHA / kept["parameter"].nunique())]
    bands = dict(zip(["lower", "upper", "least", "most"], map(difference, edges), strict=True))
    curves = {
        name: difference(cumulative_counts(own["rank"].to_numpy(), RANKS))
        for name, own in kept.groupby("parameter", sort=False)
    }
    return pd.concat(
        [
            pd.DataFrame({"parameter": name, "position": position, "difference": c} | bands)
            for name, c in curves.items()
        ],
        ignore_index=True,
    )
