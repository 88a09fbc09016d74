"""The table of summary.csv."""

import numpy as np
import pandas as pd

from priorline.engine.diagnostics import convergence
from priorline.store.draws import Draws


def summarise(draws: Draws, interval: float) -> pd.DataFrame:
    """One row for each parameter, with an equal-tailed interval."""
    probabilities = [0.5, (1 - interval) / 2, (1 + interval) / 2]
    listed = [name for variable in draws.variables.values() if variable.listed for name in variable.names]
    rows = [(v.mean(), v.std(ddof=1), *np.quantile(v, probabilities)) for v in map(draws.named.__getitem__, listed)]
    diagnostics = convergence(draws).loc[listed]
    estimates = pd.DataFrame(rows, diagnostics.index, ["mean", "sd", "median", "lower", "upper"], dtype=float)
    return pd.concat([estimates, diagnostics], axis=1).reset_index()
