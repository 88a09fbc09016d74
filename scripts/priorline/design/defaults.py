"""The scales that make default priors free of units. A row counts as often as its weight says."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from priorline.design.family import Argument
from priorline.design.links import LINKS
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.design.triangular import triangular_factor
from priorline.errors import UserError
from priorline.plan.schema.prior import Prior

if TYPE_CHECKING:
    from priorline.design.recipe import Response


@dataclass(frozen=True)
class Setting:
    """What a term needs to know of its predictor, to choose its priors."""

    rows: Rows
    prefix: str  # In the names of its parameters.
    is_mean: bool
    location: float  # Where the linear predictor lies,
    scale: float  # and how far it may spread.
    given: frozenset[str]  # The keys under `priors:`.
    intercept: Prior | None = None  # A default that the family asks for.
    shrunk: bool = False  # The slopes have a shrinking prior, so their columns need not be independent.

    def keys(self, name: str, kind: str) -> tuple[str, ...]:
        """A bare class covers means, and no other parameter's predictor."""
        return name, *[f"{kind}_{self.prefix}"] * bool(self.prefix), *[kind] * self.is_mean


def weak(location: float, scale: float) -> Prior:
    return Prior("student_t", (3, float(location), 2.5 * float(scale)))


def spread_starts(scale: float) -> tuple[float, ...]:
    """For an sd. Its term can explain nothing, or all that it can, and each may be a mode."""
    return 0.5 * float(scale), 0.002 * float(scale), 3 * float(scale)


def standard_deviation(values: Floats, weights: Floats) -> float:
    count = max(weights.sum(), np.count_nonzero(weights))
    variance = np.average((values - np.average(values, weights=weights)) ** 2, weights=weights)
    return float(np.sqrt(variance * count / max(count - 1, 1)))


def mean_scale(response: "Response", rows: Rows) -> tuple[float, float]:
    """Where the linear predictor of mu lies, and how far it spreads."""
    family, link, intercept = response.family, response.mean.link, response.mean.linear.intercept
    intercept = intercept or bool(response.mean.curve)
    rows = informative(response, rows)
    weights, exposure = rows.weights, rows.given.get("rate", 1.0)
    if response.baseline:
        return response.baseline.level(rows) - np.average(rows.offset, weights=weights), 1.0
    if family.support is Support.COUNT:
        total = np.log(weights @ rows.y + 0.5)
        if link.name == "log":
            return total - np.logaddexp.reduce(rows.offset + np.log(weights * exposure)), 1.0
        mean = np.exp(total) / np.sum(weights * exposure)
        spread = max(mean, standard_deviation(rows.y / exposure, weights))
        location = link.apply(mean)
        return location - np.average(rows.offset, weights=weights), link.apply(mean + spread) - location
    if link.name == "identity":
        y = (logged(response, rows, rows.y) if family.logs_response else rows.y) - rows.offset
        # A shift that is not known leaves the scale of what lies above it open.
        shifted = any(argument.below_response for argument in family.arguments)
        return np.average(y, weights=weights), max(response_spread(response, rows, y, intercept), float(shifted))
    if link.name == "log":
        size = np.average(np.abs(rows.y), weights=weights)
        return np.log(size) - np.average(rows.offset, weights=weights), 1.0
    return 0.0, 1.0


def logged(response: "Response", rows: Rows, y: Floats) -> Floats:
    """The log of what lies above the family's shift, if it has one, at a likely value of that."""
    for shift in (argument.given(rows) for argument in response.family.arguments if argument.below_response):
        y = np.maximum(y, shift.bounds[1]) - response.fixed.get(shift.name, shift.usual)
    return np.log(y)


def informative(response: "Response", rows: Rows) -> Rows:
    """Those that tell of mu."""
    used = (rows.weights > 0) & ~np.isin(rows.y, response.family.support.atoms)
    return rows if used.all() else rows[used]


def response_spread(response: "Response", rows: Rows, y: Floats, centred: bool) -> float:
    weights = rows.weights
    spread = standard_deviation(y, weights) if centred and len(y) > 1 else np.sqrt(np.average(y**2, weights=weights))
    if spread > 1e-14 * np.abs(y).max():
        return spread
    if "se" in response.terms:
        return np.average(rows.se, weights=weights)
    raise UserError(f'the response "{response.name}" is the same in every row, so there is nothing to explain.')


def response_unit(response: "Response", rows: Rows, scale: float) -> float:
    """Of parameters such as sigma. It is the `scale` of mu's linear predictor, unless a link lies between them."""
    if response.family.support is not Support.REAL or response.mean.link_name == "identity":
        return scale
    return response_spread(response, used := informative(response, rows), used.y, True)


def usual_value(argument: Argument, unit: float) -> float:
    """`unit` is the spread of the response."""
    return float(argument.usual * (1.0 if argument.default or argument.intercept else unit))


def argument_scale(argument: Argument, unit: float) -> tuple[float, float]:
    """Where the linear predictor of another parameter lies, and how far it spreads."""
    return float(LINKS[argument.link].apply(usual_value(argument, unit))), 1.0


def column_scales(x: Floats, weights: Floats) -> Floats:
    """The root mean square of each column's residual on the others; for two-valued columns, times range over sd."""
    if not x.size:
        return np.zeros(0)
    x, weights = (x, weights) if weights.all() else (x[weights > 0], weights[weights > 0])
    inverse = np.linalg.inv(triangular_factor(x if (weights == 1).all() else x * np.sqrt(weights)[:, None]))
    scales = 1 / np.sqrt(weights.sum() * (inverse**2).sum(axis=1))
    # Most columns show a third value at once.
    for j in [j for j in range(x.shape[1]) if len(set(x[:50, j])) <= 2]:
        low, high = x[:, j].min(), x[:, j].max()
        if low < high and ((x[:, j] == low) | (x[:, j] == high)).all():
            scales[j] *= (high - low) / standard_deviation(x[:, j], weights)
    return scales
