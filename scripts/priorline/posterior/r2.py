"""Bayesian R² (Gelman, Goodrich, Gabry and Vehtari 2019), from sums over blocks of rows."""

import numpy as np

from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support


def variance_sums(block: Likelihood, centre: float) -> Floats:
    """For each draw, weighted sums of the fitted values, the residuals, the squares of both, and the variances."""
    rows = block.rows
    if block.support is Support.NOMINAL:  # Its numbers are only labels, so it has no R².
        return np.full((5, block.shape[0]), np.nan)
    with np.errstate(all="ignore"):
        fitted = block.mean() - centre
        residuals = np.where(rows.censoring, np.nan, rows.y - centre) - fitted
        parts = fitted, residuals, fitted**2, residuals**2, block.variance()
        return np.stack([part @ rows.weights for part in parts])


def bayesian_r2(sums: Floats, weights: Floats) -> Floats:
    """var(fitted) / (var(fitted) + the model's mean variance), in each draw. Weights count as repeats.

    Where tails are so heavy that the model has no variance, that of the residuals stands in.
    """
    means, count = sums / weights.sum(), max(weights.sum(), np.count_nonzero(weights))
    with np.errstate(all="ignore"):
        explained, observed = np.maximum(means[2:4] - means[:2] ** 2, 0) * count / (count - 1)
        r2 = explained / (explained + (means[4] if np.isfinite(means[4]).all() else observed))
    return r2[np.isfinite(r2)]
