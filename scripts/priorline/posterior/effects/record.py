"""An effect's draws, and its row in effects.csv."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from priorline.design.rows import Floats
from priorline.engine.diagnostics import diagnose
from priorline.posterior.expectation import quantiles

COLUMNS = ["kind", "term", "change", "within", "category", "median", "lower", "upper"]
COLUMNS += ["p_increase", "probability", "unit", "conditions", "parameter", "rhat", "ess_bulk", "ess_tail"]
CHANGES = ("ratio", "marginal_effect", "contrast")


@dataclass(frozen=True)
class Effect:
    kind: str
    term: str  # A covariate, grouping or statement.
    draws: Floats | None  # A ratio's are logarithms. None where there is no number to give.
    unit: str
    conditions: str  # What it averages over or holds fixed.
    change: str = ""  # "per unit", "GB2 vs GB1", or the level of an average.
    within: str = ""  # "wool = A", where the covariate interacts with another.
    category: str = ""  # Of a response that has categories.
    probability: float = np.nan  # Of a statement, or of lying in a region.
    parameter: str = ""  # "sigma", where the effect is on that and not on the expected response.
    response: str = ""  # Where the model has several.
    null: float | None = None  # What a question's answer is compared with: 0 for a difference, and 1 for a ratio.
    more: Mapping[str, str | float] = field(default_factory=dict)  # Columns that only some tables have.


def effects_table(effects: list[Effect], interval: float, chains: int = 1) -> pd.DataFrame:
    """Medians and no means, since a ratio's posterior mean need not exist."""
    rows = []
    for effect in effects:
        row = {**vars(effect), **effect.more}
        if effect.draws is not None:
            with np.errstate(over="ignore"):
                ends = quantiles(effect.draws, interval)
                row["median"], row["lower"], row["upper"] = np.exp(ends) if effect.kind == "ratio" else ends
            if effect.kind == "median_survival":  # Among draws that never reach it, there is nothing to interpolate.
                latest = effect.draws.max(where=np.isfinite(effect.draws), initial=0)
                row |= {end: np.inf for end in ("median", "lower", "upper") if row[end] > latest}
            directed = effect.kind in CHANGES and effect.draws.any()  # Zero in every draw is no decrease.
            row["p_increase"] = np.mean(effect.draws > 0) if directed else np.nan
            if effect.null is not None and (effect.draws != effect.null).any():
                row["p_increase"] = np.mean(effect.draws > effect.null)
            with np.errstate(all="ignore"):
                row["rhat"], row["ess_bulk"], row["ess_tail"] = diagnose(effect.draws.reshape(chains, -1))[1:]
        rows.append(row)
    more = list(dict.fromkeys(name for effect in effects for name in effect.more))
    return pd.DataFrame(rows, columns=COLUMNS + ["response"] * any(effect.response for effect in effects) + more)
