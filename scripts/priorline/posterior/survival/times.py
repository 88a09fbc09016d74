"""Which models are of event times, and when each row was at risk."""

import numpy as np

from priorline.design.formula import read_formula
from priorline.design.model import Model
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support


def is_survival(model: Model) -> bool:
    """Amounts are censored too: from the left by a limit of detection, or from the right by one ceiling."""
    rows, family = model.rows, model.family
    if family.support is not Support.POSITIVE or model.response.baseline:
        return bool(model.response.baseline)
    limits, spans = np.unique(rows.y[rows.censoring == 1]), (rows.censoring == 2).any()
    if (rows.censoring == -1).any() and not spans:
        return False
    if read_formula(model.recipe.formula).survival or (family.hazard_power and "cens" in model.response.terms):
        return True
    return bool(spans or len(limits) > 1)


def is_followed(rows: Rows) -> bool:
    """Whether each row was watched from its entry until its event or its loss, so that those at risk are known."""
    return bool(np.isin(rows.censoring, (0, 1)).all()) and "ub" not in rows.given


def entries(rows: Rows) -> Floats:
    return np.maximum(rows.given.get("lb", np.zeros(len(rows))), 0)


def has_constant_ratios(model: Model) -> bool:
    """Whether a change in the mean's predictor multiplies the hazard by one factor, in all rows and at all times."""
    return bool(model.family.hazard_power) and not model.response.predictors[1:]


def stratifying(model: Model) -> list[str]:
    """The columns by which the baseline differs."""
    return model.response.term_columns.get("bhaz", [])


def sum_at_risk(values: Floats, rows: Rows, times: Floats) -> Floats:
    """For each of the rising times, the sum over the rows with entry < time ≤ y. Rows are the first axis."""

    def not_before(ends: Floats) -> Floats:
        sums = np.zeros((len(times) + 1, *values.shape[1:]))
        np.add.at(sums, np.searchsorted(times, ends, "right"), values)
        return np.cumsum(sums[::-1], axis=0)[-2::-1]

    return not_before(rows.y) - not_before(before_event(rows))


def before_event(rows: Rows) -> Floats:
    """The entries. A row whose event came on entry was at risk for an instant."""
    return np.minimum(entries(rows), np.nextafter(rows.y, 0))


def events(rows: Rows) -> tuple[Floats, Floats]:
    """The distinct times of events, and the weight of those at each."""
    exact = (rows.censoring == 0) & (rows.weights > 0)
    times, index = np.unique(rows.y[exact], return_inverse=True)
    return times, np.bincount(index, rows.weights[exact], len(times)).astype(float)
