"""Whether the data have the shape of the family: LOO-PIT values should be uniform."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special, stats

from priorline.design.rows import Floats, Ints
from priorline.posterior.checks.check import ALPHA, Check, rows_named
from priorline.posterior.checks.remedies import other_family
from priorline.posterior.checks.replicates import Replicates
from priorline.posterior.uniformity import UniformRanks, cumulative_counts

STEPS, BAND_LEVEL = 100, 0.99
FEWEST_ROWS = 20  # For the tests of skewness and kurtosis.
FEWEST_FOR_LIGHT_TAILS = 100  # They do little harm, and a small table has hardly any tail to judge.
MOST_OUTLIERS = 20  # More are a fault of the model, and not of some rows.
GAP, SKEWNESS, KURTOSIS = 0.04, 0.4, 0.8  # The smallest departures that are worth a warning.


def normal_scores(pit: Floats) -> Floats:
    return special.ndtri(pit.clip(1e-12, 1 - 1e-12))


def pit_table(pit: Floats) -> pd.DataFrame:
    """The empirical distribution function, and a band that holds all of a uniform sample's 99 times in 100."""
    size, ranks = len(pit), np.minimum(np.nan_to_num(pit) * STEPS, STEPS - 1).astype(int)
    counts = cumulative_counts(ranks, STEPS), *UniformRanks(size, STEPS).band(1 - BAND_LEVEL)
    ecdf, lower, upper = (np.r_[0, curve, size] / size for curve in counts)
    return pd.DataFrame({"pit": np.linspace(0, 1, STEPS + 1), "ecdf": ecdf, "lower": lower, "upper": upper})


def check_pit(replicates: Replicates, table: pd.DataFrame, analysis: str) -> Check:
    pit, numbers = replicates.pit, replicates.rows.number
    return judge_pit(pit, table, numbers, replicates.left_out, lambda shape: other_family(replicates, shape, analysis))


def judge_pit(pit: Floats, table: pd.DataFrame, numbers: Ints, left_out: bool, advise: Callable[[str], str]) -> Check:
    gaps = (table["ecdf"] - table["pit"]).abs()
    outside = ~table["ecdf"].between(table["lower"], table["upper"])
    number = "largest gap between the PIT values and a uniform distribution", float(gaps.max())
    scores = normal_scores(pit)
    shape = misshape(scores)
    if shape == "lighter in the tails" and scores.std() > 1.2:  # Many ranks lie at the very ends, which cuts the tails.
        shape = "more spread out"
    if not shape and (gaps[outside] > GAP).any():
        shape = "more spread out" if scores.std() > 1.2 else "distributed differently"
    given = "from the other rows" if left_out else "from one posterior draw"
    evidence = f"Their ranks within predictions {given} are at most {gaps.max():.1%} from uniform"
    if not shape:
        return Check("loo_pit", "pass", *number, f"The data have the shape that the model expects. {evidence}.")
    brief = f"the data are {shape} than the model expects"
    message = (
        f"T{brief[1:]}, so its predictions will mislead. {evidence}; as normal scores they have skewness "
        f"{stats.skew(scores):.1f} and excess kurtosis {stats.kurtosis(scores):.1f}, where 0 is right."
    )
    if not outside.any():
        message += " That shows in the most extreme rows, too few to take the LOO-PIT figure's line out of its band."
    advice = advise(shape)
    extreme = np.argsort(-np.abs(scores))[: (np.abs(scores) > -special.ndtri(0.025 / len(scores))).sum()]
    if 0 < len(extreme) <= MOST_OUTLIERS and stats.kurtosis(scores) > KURTOSIS:
        advice = f"Look for errors in {rows_named(dict.fromkeys(numbers[extreme]))}, and keep what is right. {advice}"
    return Check("loo_pit", "warn", *number, message, advice, brief)


def misshape(scores: Floats) -> str | None:
    """A fit matches the centre and the spread, so the distribution function hides faults that these moments show."""
    if len(scores) < FEWEST_ROWS or scores.std() < 1e-6:
        return None
    skewness, kurtosis = stats.skew(scores), stats.kurtosis(scores)
    skewed = stats.skewtest(scores).pvalue < ALPHA and abs(skewness) > SKEWNESS
    tailed = stats.kurtosistest(scores).pvalue < ALPHA and abs(kurtosis) > KURTOSIS
    # An outlier or two make the moments skewed too; in true skew the bulk leans the same way.
    low, middle, high = np.quantile(scores, [0.1, 0.5, 0.9])
    leaning = np.sign(skewness) * (high + low - 2 * middle) > 0.12 * (high - low)
    if skewed and (leaning or not tailed):
        return "more skewed to the right" if skewness > 0 else "more skewed to the left"
    if tailed and kurtosis > 0:
        return "heavier in the tails"
    return "lighter in the tails" if tailed and len(scores) >= FEWEST_FOR_LIGHT_TAILS else None
