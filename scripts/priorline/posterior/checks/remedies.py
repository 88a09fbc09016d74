"""Which other family or link to advise. Where two could each point to the other, the data choose between them."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

from priorline.design.links import LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.posterior.checks.check import NO_EDIT, family_edit
from priorline.posterior.checks.replicates import Replicates

CLEARLY_BETTER = 3  # In log-likelihood.
POSITIVE = {"lognormal": stats.lognorm, "gamma": stats.gamma, "weibull": stats.weibull_min}
HEAVIER = {"gaussian": "student", "poisson": "negbinomial", "zero_inflated_poisson": "zero_inflated_negbinomial"}


def other_family(replicates: Replicates, shape: str, analysis: str) -> str:
    model = replicates.model
    family, y = model.family, model.rows.y
    whole = bool((y % 1 == 0).all() and y.min() >= 0)
    better = None
    if family.support is Support.REAL:
        if np.isin(y, (0, 1)).all():
            better = "bernoulli"
        elif whole and len(np.unique(y)) <= 7 and y.min() > 0:
            better = "cumulative"
        elif shape == "heavier in the tails":
            better = "student"
        elif y.min() > 0 and y.max() < 1:
            better = "beta"
        elif shape == "more skewed to the right" and (whole or y.min() > 0):
            better = "lognormal" if y.min() > 0 else "negbinomial"
        elif whole and len(np.unique(y)) <= 11 and y.min() > 0:
            better = "cumulative"
    elif family.support is Support.POSITIVE:
        better = best_positive(replicates.rows.y / replicates.expected, family.name)
    elif family.support is Support.COUNT and shape != "lighter in the tails" and replicates.pit.var() > 1 / 12:
        better = HEAVIER.get(family.name)
    if better and (edit := family_edit(model, better, analysis)):
        return f"Try {edit}."
    return (
        f"{NO_EDIT} No other family suits that shape, though a predictor that is left out can cause it. "
        "Trust the averages more than the predictions for single rows."
    )


def best_positive(ratios: Floats, current: str) -> str | None:
    """The family that fits the responses over their means best, if it clearly beats the current one."""
    if current not in POSITIVE or not (np.isfinite(ratios) & (ratios > 0)).all():
        return None
    with np.errstate(all="ignore"):
        heights = pd.Series({name: -law.nnlf(law.fit(ratios, floc=0), ratios) for name, law in POSITIVE.items()})
    return str(heights.idxmax()) if heights.max() > heights[current] + CLEARLY_BETTER else None


def best_link(table: pd.DataFrame, current: str, links: tuple[str, ...]) -> str | None:
    """The link that removes at least half the misfit of the calibration table, with a new slope and intercepts."""
    eta = LINKS[current].apply(table["predicted"].to_numpy().clip(1e-6, 1 - 1e-6))
    outcome, observed, cases = (
        pd.factorize(table["outcome"])[0],
        table["observed"].to_numpy(),
        table["cases"].to_numpy(),
    )

    def misfit(link: str) -> float:
        def errors(line: Floats) -> Floats:  # On the arcsine scale, where a share has the variance 1 / (4 cases).
            fitted = LINKS[link].inverse(line[outcome] + line[-1] * eta).clip(1e-12, 1 - 1e-12)
            return 2 * np.sqrt(cases) * (np.arcsin(np.sqrt(observed)) - np.arcsin(np.sqrt(fitted)))

        return float(optimize.least_squares(errors, np.r_[np.zeros(outcome.max() + 1), 1]).cost)

    misfits = pd.Series({link: misfit(link) for link in links})
    clear = misfits.min() < min(misfits[current] / 2, misfits[current] - CLEARLY_BETTER)
    return str(misfits.idxmin()) if clear else None
