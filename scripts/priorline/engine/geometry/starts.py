"""Places from which the search climbs."""

from collections.abc import Iterator

import numpy as np

from priorline.design.defaults import logged, usual_value
from priorline.design.parts import with_curves
from priorline.design.recipe import Response
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.engine.geometry.climbing import Mode
from priorline.engine.geometry.laplace import Laplace, Point
from priorline.engine.layout import Layout

CONFLICT = 2.5  # A coefficient this many prior scales from the prior's centre may have a second mode there.
SUBSETS = 30

Start = tuple[Floats, Point]  # The hyperparameters on their free scale, and the rest.


def first_starts(layout: Layout) -> Iterator[Start]:
    """Least squares can overflow an exponential; the priors' centres and plain zeros are the ways back."""
    yield start(layout, fitted := least_squares(layout, slice(None)))
    yield start(layout, layout.coefficients.bound(layout.coefficients.location_and_scale[0]))
    yield start(layout, 0 * fitted)


def conflict_starts(layout: Layout, first: Mode) -> Iterator[Start]:
    """Where a prior that the data contradict would rather be."""
    scalars, around = layout.coefficients, first.integral.around
    found, (location, scale) = around.point.coefficients, scalars.location_and_scale
    distance = np.abs(found - location) / scale * (scalars.kind == "none")
    conflicts = [j for j in np.argsort(-distance) if distance[j] > CONFLICT]
    for moved in [[j] for j in conflicts[:3]] + [conflicts] * (len(conflicts) > 1):
        # The other coefficients make up for the move as well as they can.
        covariance = (inverse := np.linalg.inv(around.factor)) @ inverse[moved].T
        shift = covariance @ np.linalg.lstsq(covariance[moved], (location - found)[moved])[0]
        yield start(layout, scalars.bound(found + shift))


def rival_starts(layout: Layout) -> Iterator[Start]:
    """With a parameter of the family at another value. Where it may explain the zeros, the mean fits the other rows."""
    model, others = layout.model, layout.model.rows.y != 0
    for argument in model.family.arguments:
        for rival in argument.rivals if argument.name not in model.response.fixed else ():
            which = others if model.family.discrete and rival > argument.usual and others.any() else slice(None)
            yield start(layout, least_squares(layout, which, {argument.name: rival}), given={argument.name: rival})


def subset_starts(laplace: Laplace) -> Iterator[Start]:
    """A heavy-tailed likelihood can fit part of the rows closely and treat the rest as outliers."""
    layout, rows = laplace.layout, laplace.layout.model.rows
    if not (layout.model.family.robust and layout.pieces) or layout.model.recipe.parts:
        return
    rng, size = np.random.default_rng(0), min(len(rows), layout.pieces[0].matrix.shape[1] + 1)
    fits = [least_squares(layout, rng.choice(len(rows), size, replace=False)) for _ in range(SUBSETS)]
    misses = [np.abs(residuals(layout, layout.model.response, fit)) for fit in fits]
    spreads = [np.quantile(miss, 0.3) + 1e-9 * rows.y.std() for miss in misses]
    heavy = {argument.name: argument.rivals[0] for argument in layout.model.family.arguments if argument.rivals}
    tried: list[Floats] = []
    for i in np.argsort(spreads)[:10]:
        free, point = start(layout, fits[i], spreads[i], heavy)
        if len(tried) < 4 and (integral := laplace.integrate(layout.hypers.bound(free), point)):
            around = integral.around
            if all(np.linalg.norm(around.factor @ (around.point.coefficients - b)) > 4 for b in tried):
                tried.append(around.point.coefficients)
                yield free, around.point


def rough_mean(layout: Layout, response: Response) -> Floats:
    """The response on the scale of its linear predictor, nudged away from the ends of its range."""
    family, link, rows = response.family, response.mean.link, layout.model.rows.of(response.key)
    if response.mean.linear.thresholds:
        thresholds = layout.thresholds[response.key]
        return np.full(len(rows), -thresholds.rough[thresholds.anchor])
    if response.baseline:
        return np.full(len(rows), response.baseline.level(rows))
    if family.support is Support.NOMINAL:
        return np.zeros(len(rows))
    if family.support in (Support.BINARY, Support.SUCCESSES):
        return link.apply((rows.y + 0.5) / (rows.trials + 1))
    y, support = rows.y, family.support
    if support is Support.COUNT:
        y = (y + 0.5) / rows.given.get("rate", 1.0)
    elif support.atoms:  # Those rows say nothing of mu.
        y = np.where(exact := np.isin(y, support.atoms), np.median(y[~exact]) if not exact.all() else 0.5, y)
    elif support is Support.REAL and link.name == "log":
        y = np.maximum(y, 0.1 * np.abs(y).mean())
    return link.apply(logged(response, rows, y) if family.logs_response else y)


def residuals(layout: Layout, response: Response, coefficients: Floats) -> Floats:
    etas = layout.predictors(coefficients, no_effects(layout))
    by_prefix = with_curves(response, dict(zip(layout.prefixes, etas, strict=False)), layout.model.rows)
    wanted, eta = rough_mean(layout, response), by_prefix[response.mean.prefix]
    return wanted - np.where(np.abs(eta) < 1e100, eta, 0)


def no_effects(layout: Layout) -> list[Floats]:
    return [np.zeros(block.size) for block in layout.blocks]


def residual_spread(layout: Layout, response: Response, coefficients: Floats) -> float:
    """The unit of parameters such as sigma."""
    rows = layout.model.rows.observed(response.key)
    if response.mean.link.name != "identity":
        return float(rows.y.std() or 1) if response.family.support is Support.REAL else 1.0
    spread = np.sqrt(np.average(residuals(layout, response, coefficients) ** 2, weights=rows.weights))
    return spread + 1e-9 * np.abs(rough_mean(layout, response)).max() + 1e-300


def least_squares(layout: Layout, which: np.ndarray | slice, given: dict[str, float] | None = None) -> Floats:
    """The mean's coefficients fit some rows. Those of any other parameter give it its usual or `given` value."""
    model, coefficients = layout.model, np.zeros(len(layout.coefficients))
    responses = {response.key: response for response in model.recipe.responses}
    for piece in (piece for piece in layout.pieces if piece.predictor < len(layout.prefixes)):
        predictor = model.recipe.predictors[piece.predictor]
        response = responses[predictor.key]
        rows = np.flatnonzero(model.rows.observed(response.key).weights) if model.recipe.parts else slice(None)
        if predictor.parameter == "mu":
            wanted, rows = rough_mean(layout, response), rows if model.recipe.parts else which
        elif predictor.is_mean or predictor.inner:  # Of one category, one threshold, or a non-linear formula.
            continue
        else:
            unit = residual_spread(layout, response, coefficients)
            usual = usual_value(
                response.family.argument(predictor.parameter).given(model.rows.observed(response.key)), unit
            )
            wanted = np.full(len(model.rows), predictor.link.apply((given or {}).get(predictor.parameter, usual)))
        x, y = piece.matrix[rows], (wanted - layout.offsets[piece.predictor])[rows]
        scale = np.sqrt((x**2).sum(axis=0)) + 1e-300
        coefficients[piece.places] = np.linalg.lstsq(x / scale, y)[0] / scale
    return coefficients


def start(
    layout: Layout, coefficients: Floats, spread: float | None = None, given: dict[str, float] | None = None
) -> Start:
    """Hyperparameters that suit the given coefficients, with all effects at zero."""
    free, usual = layout.coefficients.inside(coefficients), {}
    for response in layout.model.recipe.responses:
        unit = spread or residual_spread(layout, response, layout.coefficients.bound(free))
        for name in response.unknowns:
            argument = response.family.argument(name).given(layout.model.rows.observed(response.key))
            value = (given or {}).get(argument.name, usual_value(argument, unit))
            usual[response.named(argument.name)] = value
    values = [usual.get(parameter.name, parameter.starts[0]) for parameter in layout.hyperparameters]
    return layout.hypers.inside(np.array(values, float)), Point(free, no_effects(layout))
