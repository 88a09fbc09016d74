"""Linear parts, and how they combine into predictors. The engine and a fit both go through here.

A linear part is fixed columns times coefficients. Most predictors are one part, which also holds their group effects
and offset. A term may keep its columns apart, and add any function of them and of the hyperparameters.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from priorline.algebra.vectors import Vector
from priorline.design.parameters import Named
from priorline.design.recipe import Predictor, Recipe, Response
from priorline.design.rows import Rows


@dataclass(frozen=True)
class LinearPart:
    prefix: str  # Of its predictor.
    start: int
    stop: int  # Its columns in Rows.x.
    main: bool  # It holds the predictor's group effects and offset.
    lag: int = 0  # It is that of the row so many steps earlier, which Rows.earlier holds.

    @property
    def places(self) -> slice:
        return slice(self.start, self.stop)


def main_part(predictor: Predictor, lag: int = 0) -> LinearPart:
    """The terms that are simply summed come first in a predictor."""
    stop = max(term.places.stop for term in predictor.terms if not term.apart())
    return LinearPart(predictor.prefix, predictor.places.start, stop, True, lag)


def own_parts(predictor: Predictor, number: int, lag: int = 0) -> list[LinearPart]:
    """Of one of its terms."""
    term = predictor.terms[number]
    return [LinearPart(predictor.prefix, term.start + a, term.start + b, False, lag) for a, b in term.apart()]


def linear_parts(recipe: Recipe, rows: Rows) -> list[LinearPart]:
    """Each predictor's main part, in the predictors' order, and then all others."""
    parts = [main_part(predictor) for predictor in recipe.predictors]
    for predictor in recipe.predictors:
        for lag in range(1 + len(rows.earlier) * any(term.lags for term in predictor.terms)):
            parts += [main_part(predictor, lag)] * (lag > 0)
            parts += [part for number in range(len(predictor.terms)) for part in own_parts(predictor, number, lag)]
    return parts


def is_linear(recipe: Recipe) -> bool:
    """Whether each predictor is its main part and nothing else."""
    return not recipe.curved and not any(term.apart() or term.lags for term in recipe.terms)


def combine(recipe: Recipe, parts: Mapping[LinearPart, Vector], values: Named, rows: Rows) -> dict[str, Vector]:
    """Each linear predictor, by its prefix. Stan runs this too. A row's value may read only that row's parts."""

    def regression(predictor: Predictor, lag: int) -> Vector:
        eta = parts[main_part(predictor, lag)]
        for number, term in enumerate(predictor.terms):
            if own := own_parts(predictor, number, lag):
                eta = eta + term.contribution([parts[part] for part in own], values, rows.of(predictor.key).lagged(lag))
        return eta

    etas = {}
    for predictor in recipe.predictors:
        etas[predictor.prefix] = regression(predictor, 0)
        for term in (term for term in predictor.terms if term.lags and rows.earlier):
            earlier = [regression(predictor, lag + 1) for lag in range(len(rows.earlier))]
            etas[predictor.prefix] = etas[predictor.prefix] + term.carried_over(earlier, values, rows)
    return etas


def with_curves(response: Response, etas: Mapping[str, Vector], rows: Rows) -> dict[str, Vector]:
    """Adds each non-linear expression to its predictor, unless its parameters are gone because that has been done.

    It comes after `combine`, so that a shift of a parameter, as by a new group, passes through the expression.
    """
    prefixes, done = {predictor.parameter: predictor.prefix for predictor in response.predictors}, dict(etas)
    waiting = {p.parameter: p.curve for p in response.predictors if p.curve}
    waiting = {name: curve for name, curve in waiting.items() if all(prefixes[own] in etas for own in curve.parameters)}
    while waiting:
        name = next(name for name, curve in waiting.items() if not waiting.keys() & curve.parameters)
        curve = waiting.pop(name)
        done[prefixes[name]] = etas[prefixes[name]] + curve.value(
            {n: done[prefixes[n]] for n in curve.parameters}, rows
        )
    return done
