"""The response's distribution in the data and in the replicates: a density, or frequencies for a rootogram."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from priorline.design.rows import Floats
from priorline.posterior.checks.check import BAND

POINTS, MOST_BARS = 200, 30


def density_table(
    y: Floats, simulated: Floats, bounds: tuple[float, float] = (-np.inf, np.inf), atoms: tuple[float, ...] = ()
) -> pd.DataFrame:
    """One kernel, by Silverman's rule, smooths the data and every replicate alike. The `atoms` have no density."""
    count, y, simulated = len(y), y[~np.isin(y, atoms)], np.where(np.isin(simulated, atoms), np.nan, simulated)
    quartile_sd = np.subtract(*np.quantile(y, [0.75, 0.25])) / 1.34
    width = 0.9 * (min(y.std(), quartile_sd or np.inf) or abs(y[0]) or 1) * len(y) ** -0.2
    ends = np.concatenate([np.nanquantile(values, [0.005, 0.995], method="nearest") for values in (y, simulated[:50])])
    # Wild replicates must not squeeze the data into a corner.
    reach = np.ptp(ends[:2]) + width
    low, high = max(ends.min(), ends[0] - reach) - 2 * width, min(ends.max(), ends[1] + reach) + 2 * width
    edges = np.linspace(max(low, bounds[0]), min(high, bounds[1]), POINTS + 1)
    step = edges[1] - edges[0]
    densities = gaussian_filter1d(frequencies(y, simulated, edges) / (count * step), max(width / step, 1), axis=1)
    return banded(edges[:-1] + step / 2, "", densities)


def frequency_table(y: Floats, simulated: Floats, labels: list[str] | None = None, first: int = 0) -> pd.DataFrame:
    """One bar for each value or, where there are many, for ranges that widen. The last bar has no upper end."""
    if labels:
        starts = first + np.arange(len(labels), dtype=float)
    else:
        ends = np.quantile(simulated[:50], [0.005, 0.995], method="nearest")
        low, high = min(y.min(), ends[0]), max(y.max(), min(ends[1], 10 * y.max() + 10))
        spaced = np.geomspace(low + 1, high + 1, MOST_BARS).round() - 1
        starts = np.arange(low, high + 1) if high - low < MOST_BARS else np.unique(spaced)
        labels = [f"{a:.0f}" if b == a + 1 else f"{a:.0f}–{b - 1:.0f}" for a, b in pairwise(starts)]
        labels.append(f"{starts[-1]:.0f}" + "+" * bool(simulated.max() > starts[-1]))
    return banded(starts, labels, frequencies(y, simulated, np.append(starts, np.inf) - 0.5))


def frequencies(y: Floats, simulated: Floats, edges: Floats) -> Floats:
    """The data's histogram, then each replicate's."""
    return np.array([np.histogram(values, edges)[0] for values in (y, *simulated)], dtype=float)


def banded(value: Floats, label: list[str] | str, heights: Floats) -> pd.DataFrame:
    lower, median, upper = np.quantile(heights[1:], [(1 - BAND) / 2, 0.5, (1 + BAND) / 2], axis=0)
    return pd.DataFrame(
        {"value": value, "label": label, "observed": heights[0], "lower": lower, "median": median, "upper": upper}
    )
