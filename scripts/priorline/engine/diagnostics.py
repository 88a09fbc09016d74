"""Whether the chains converged, by ArviZ's rank-normalised diagnostics (Vehtari et al. 2021)."""

import importlib
import sys
import threading
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from priorline.store.draws import Draws, Variable

if TYPE_CHECKING:
    import pandas as pd

MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.001

SUSPECTS, BATCHES = 50, 8
_known: "WeakKeyDictionary[Draws, pd.DataFrame]" = WeakKeyDictionary()


def preload() -> None:
    """Importing ArviZ takes longer than a small fit, so it can go on while Stan runs."""
    import cmdstanpy  # noqa: F401  (first, so that Stan's start does not wait)

    sys.setswitchinterval(1e-4)  # cmdstanpy's threads need the interpreter for every line that Stan prints.
    threading.Thread(target=importlib.import_module, args=["arviz_stats.base"], daemon=True).start()


def convergence(draws: Draws) -> "pd.DataFrame":
    """mcse_mean, rhat, ess_bulk and ess_tail of each parameter; NaN for one that is constant or not finite."""
    import pandas as pd

    if draws not in _known:  # The sampler and the summary both ask.
        names = [name for variable in draws.variables.values() for name in suspects(variable)]
        rows = [diagnose(draws.named[name]) for name in names]
        columns = ["mcse_mean", "rhat", "ess_bulk", "ess_tail"]
        _known[draws] = pd.DataFrame(rows, pd.Index(names, name="parameter"), columns, dtype=float)
    return _known[draws]


def suspects(variable: Variable) -> list[str]:
    """All its numbers, unless it is unlisted and long: then those whose batches of draws agree least.

    A chain that is apart, drifts or is slow shows in the means or in the spreads of its batches.
    """
    chains, count = variable.values.shape[:2]
    if variable.listed or len(variable.names) <= 2 * SUSPECTS or count < 2 * BATCHES:
        return variable.names
    values = variable.values.reshape(chains, count, -1)
    batches = [batch for chain in values for batch in np.array_split(chain, BATCHES)]
    means, spreads = np.array([[batch.mean(axis=0), batch.std(axis=0)] for batch in batches]).swapaxes(0, 1)
    with np.errstate(all="ignore"):
        discord = [np.argsort(part.std(axis=0) / spreads.mean(axis=0))[-SUSPECTS:] for part in (means, spreads)]
    return [variable.names[place] for place in np.unique(discord)]


def diagnose(values: np.ndarray) -> tuple[float, ...]:
    from arviz_stats.base import array_stats

    if not np.isfinite(values).all() or values.min() == values.max():
        return (np.nan,) * 4
    # ArviZ takes tiny numbers for constants, so it gets them in units of their own sd.
    scale, axes = values.std(), {"chain_axis": 0, "draw_axis": 1}
    values = (values - values.mean()) / scale
    # It gives no R-hat for one chain, whose halves can still be compared.
    halves = values if len(values) > 1 else values[:, : values.size // 2 * 2].reshape(2, -1)
    return (
        scale * array_stats.mcse(values, method="mean", **axes),
        array_stats.rhat(halves, **axes),
        array_stats.ess(values, method="bulk", **axes),
        array_stats.ess(values, method="tail", prob=(0.05, 0.95), **axes),
    )


def faults(draws: Draws) -> list[str]:
    """In plain words, what shows that the chains cannot be trusted."""
    table, found = convergence(draws), []
    ess = table[["ess_bulk", "ess_tail"]].min(axis=1)
    if table.rhat.max() > MAX_RHAT:
        found.append(f"R-hat is {table.rhat.max():.3f} for {table.rhat.idxmax()}")
    if ess.min() < MIN_ESS:
        found.append(f"{ess.idxmin()} has only {ess.min():.0f} effective draws")
    if "diverging" in draws.statistics and (diverging := draws.statistics["diverging"]).mean() > MAX_DIVERGENT_SHARE:
        found.append(f"{diverging.sum()} of {diverging.size} draws diverged")
    if draws.attributes.get("unweighed_modes"):
        found.append("the chains saw too little of one of the posterior's modes")
    return found
