"""Whether each predictor moves all the splits of an ordinal scale alike, as one slope for all of them assumes."""

from collections.abc import Callable

import numpy as np
from scipy import special

from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check
from priorline.posterior.checks.edits import mean_edit, remedy

FEWEST_CASES = 10  # On each side of a split.
GAP = 0.3  # In log odds, for one sd of a number or between two levels: the least that is worth a warning.


def check_odds(
    above: Floats, chance: Floats, x: Floats, terms: list[str], advise: Callable[[list[str]], str]
) -> Check | None:
    """`above` and `chance` are rows × splits: whether a row lies above the split, and the model's chance of that.

    `terms` names the term of each column of x, and `advise` gives the remedy for some of those.
    """
    used = np.minimum(above.sum(axis=0), (1 - above).sum(axis=0)) >= FEWEST_CASES
    varying = np.flatnonzero(np.ptp(x, axis=0))
    if used.sum() < 2 or not len(varying):
        return None
    scores, gaps = np.transpose([unequal_slopes(above[:, used], chance[:, used], x[:, j]) for j in varying])
    clear = (special.chdtrc(used.sum() - 1, scores) * len(varying) < ALPHA) & (gaps > GAP)
    number = "difference between the splits' slopes, in log odds", float(gaps[scores.argmax()])
    if not clear.any():
        return Check("proportional_odds", "pass", *number, "No predictor clearly acts differently along the scale.")
    ranked = list(dict.fromkeys(terms[varying[j]] for j in np.argsort(-scores) if clear[j]))[:3]
    names = " and ".join(ranked)
    brief = f"the effect of {names} differs along the scale"
    message = (
        f"T{brief[1:]}: the slopes at its splits are about {gaps[clear].max():.1f} apart in log odds. "
        "The model gives all splits one slope (proportional odds), which is only their average."
    )
    return Check("proportional_odds", "warn", *number, message, advise(ranked), brief)


def own_slopes(model: Model, labels: list[str], analysis: str) -> str:
    """Advice to put these terms in cs(). Terms that share a column move together, to keep their coding."""
    parts, family = model.response.mean.linear.parts, remedy(model, "unequal slopes", analysis)
    if not (family or model.family.stepwise):
        return f"{NO_EDIT} Report that the slope is an average over the scale."
    for _ in parts:
        reads = {name for part in parts if part.label in labels for name in part.reads}
        labels = [part.label for part in parts if reads.intersection(part.reads)]
    edit = mean_edit(model, [f"cs({' + '.join(labels)})"], labels, analysis)
    return f"{edit}." + f" Also set {family}, which allows a slope at each threshold." * bool(family)


def unequal_slopes(above: Floats, chance: Floats, column: Floats) -> tuple[float, float]:
    """The score statistic for a slope at each split against one for all, and the range of those slopes.

    For splits k ≤ l, a row's two indicators have the covariance pₗ (1 − pₖ).
    """
    z = (column - column.mean()) / (np.ptp(column) if len(np.unique(column)) == 2 else column.std())
    score, upper = z @ (above - chance), np.triu(((1 - chance).T * z**2) @ chance)
    information = np.diag(upper) + 0.5 * (z**2).max()  # The addition calms cells with hardly a case.
    precision = np.linalg.inv(np.triu(upper, 1) + np.triu(upper, 1).T + np.diag(information))
    rest = score - information * (information @ precision @ score) / (information @ precision @ information)
    return float(rest @ precision @ rest), float(np.ptp(score / information))
