"""The user's own rows as a design on which responses can be simulated."""

from dataclasses import replace

import numpy as np

from priorline.design.model import Model
from priorline.design.response import LARGEST_COUNT
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.errors import UserError

MOST_WEIGHTED_ROWS = 2_000_000
SMALLEST = np.finfo(float).tiny  # Below this a number has lost digits.


def unweighted(model: Model) -> Model:
    """A row of weight w becomes w rows. No other weights make the likelihood a distribution of data."""
    rows = model.rows
    if model.recipe.parts and any("weights" in response.terms for response in model.recipe.responses):
        raise UserError("calibration of several responses needs a formula without weights(). Remove one of the two.")
    if (rows.weights == 1).all():
        return model
    if rows.earlier:
        raise UserError("no series can be simulated under weights(). Remove `calibration`, or calibrate without them.")
    if len(fractional := np.flatnonzero(rows.weights % 1)):
        raise UserError(
            f"calibration needs weights() that count repeated rows, but row {rows.number[fractional[0]]} has weight "
            f"{rows.weights[fractional[0]]:g}. No data can be simulated from such a likelihood. "
            "Remove `calibration`, or calibrate the formula without weights()."
        )
    if rows.weights.sum() > MOST_WEIGHTED_ROWS:
        raise UserError(
            f"calibration simulates a row for each unit of weights(), at most {MOST_WEIGHTED_ROWS:,}, and these add "
            f"up to {rows.weights.sum():,.0f}. Remove `calibration`, or calibrate the formula without weights()."
        )
    repeated = rows[np.repeat(np.arange(len(rows)), rows.weights.astype(int))]
    return replace(model, rows=replace(repeated, weights=np.ones(len(repeated))))


def censoring_limits(rows: Rows, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each row's lower and upper limit, from the real data alone, so that no simulated parameter bears on them.

    A censored row keeps its limit. Any other draws one of the limits that it did not reach, if there are any.
    """

    def upper(y: Floats, censored: np.ndarray) -> Floats:
        known = np.sort(y[censored])
        first = np.searchsorted(known, y)
        drawn = first + (rng.random(len(y)) * (len(known) - first)).astype(int)
        return np.where(censored, y, np.append(known, np.inf)[drawn])

    return -upper(-rows.y, rows.censoring == -1), upper(rows.y, rows.censoring == 1)


def recorded(rows: Rows, y: Floats, rng: np.random.Generator) -> Rows:
    """The rows with the response `y`, censored as the real ones were. For counts, right means > and left means ≤."""
    spans = rows.censoring == 2  # Such a row was looked at twice, and nothing else is known of it.
    low, high = np.where(spans, rows.interval(), censoring_limits(rows, rng))
    side = np.select([(y <= low) & np.isfinite(low), y > high, spans], [-1, 1, 2], 0)
    y = np.choose(side + 1, [low, y, high, low])
    ends = {"y2": np.where(side == 2, high, y)} if "y2" in rows.given else {}
    return replace(rows, y=y, censoring=side, given=rows.given | ends)


def overflows(y: Floats, support: Support) -> bool:
    """Whether a response is beyond what can be held. Leaving data out by a rule on the data keeps ranks uniform."""
    largest = np.finfo(float).max
    if support.atoms:  # Other draws are kept just off them.
        return bool(not np.isfinite(y).all() or np.isin(y, (SMALLEST, np.nextafter(support.bounds[1], 0))).any())
    low, high = {
        Support.COUNT: (0, LARGEST_COUNT),
        Support.POSITIVE: (SMALLEST, largest),
        Support.UNIT: (SMALLEST, np.nextafter(1, 0)),
        Support.UNIT_WITH_ZERO: (0, np.nextafter(1, 0)),
    }.get(support, (-largest, largest))
    return not ((y >= low) & (y <= high)).all()
