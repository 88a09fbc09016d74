"""Whether a user's program gains from a dense metric, and which.

Stan's own dense adaptation shrinks towards 0.001 I, which swamps the narrow direction of just those posteriors that
need it, such as a regression on calendar years. So the covariance comes from short runs of one chain.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from priorline.engine.nuts import Output, Settings, run_nuts

TRIAL_WARMUP, TRIAL_DRAWS = 250, 20
LONG_PATH = 40  # Steps for a draw, from which a dense metric is tried.
MOST_PARAMETERS, DRAWS_EACH = 100, 10

Inits = list[dict[str, Any]] | float | None


def dense_metric(
    executable: Path, data: dict[str, Any] | Path, settings: Settings, seed: int, inits: Inits
) -> np.ndarray | None:
    """The covariance, if it halves the paths without a divergence."""

    def trial(draws: int, covariance: np.ndarray | None = None) -> Output:
        short = replace(settings, chains=1, warmup=TRIAL_WARMUP, draws=draws, covariance=covariance)
        return run_nuts(
            executable, data, short, seed, 1, inits[:1] if isinstance(inits, list) else inits, unconstrained=True
        )

    first = trial(TRIAL_DRAWS)
    if (steps := first.statistics["n_steps"].mean()) < LONG_PATH or not 1 < len(first.names) <= MOST_PARAMETERS:
        return None
    draws = 100 + DRAWS_EACH * len(first.names)
    if (rough := covariance_of(trial(draws))) is None:
        return None
    dense = trial(2 * draws, rough)
    pays = dense.statistics["n_steps"].mean() < steps / 2 and not dense.statistics["diverging"].any()
    return covariance_of(dense) if pays else None


def covariance_of(output: Output) -> np.ndarray | None:
    """None where the chain was stuck in some direction."""
    with np.errstate(all="ignore"):
        correlation = np.nan_to_num(np.corrcoef(output.values[0].T))
    return np.cov(output.values[0].T) if np.linalg.eigvalsh(correlation)[0] > 1e-12 else None
