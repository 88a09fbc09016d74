"""The swing, peak and trough of a curve that rises and falls, of which an average slope says nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from priorline.design.formula import read_formula
from priorline.design.rows import Floats
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.posterior.effects.covariates import describe_covariates, line_of, pieces, uses, with_values
from priorline.posterior.effects.curves import MOST_COVARIATES, conditions, curve_settings, typical_values
from priorline.posterior.effects.record import Effect
from priorline.posterior.expectation import SHAPING, Outcome, predictor_rows
from priorline.posterior.fit import Fit

POINTS = 201
CLEAR = 0.975  # The share of draws in which a peak must stand above both sides.
COVERED = 0.7  # The share of a cycle that the data must span.


@dataclass(frozen=True)
class Curve:
    """draws × points, over the observed range or over one cycle."""

    x: Floats
    y: Floats
    period: float
    start: float  # Places in a cycle are given from here on.

    def turn(self, sign: int) -> Floats | None:
        """Where each draw is highest, or lowest for a `sign` of -1. None unless the curve clearly turns there."""
        y, step = sign * self.y, self.x[1] - self.x[0]
        x, top = self.x, int(np.median(y, axis=0).argmax())
        if self.period:  # With the top in the middle, so that draws around New Year stay together.
            places = np.arange(len(x) - 1) + top - len(x) // 2
            first = self.start + (x[top] - self.start) % self.period
            x, y, top = first + (places - top) * step, y[:, places % (len(x) - 1)], len(x) // 2
        middle = np.median(y, axis=0)
        sides = middle[: top + 1].argmin(), top + middle[top:].argmin()
        if (y[:, [top]] > y[:, sides]).all(axis=1).mean() < CLEAR:
            return None
        best = y.argmax(axis=1)
        inner = np.clip(best, 1, len(x) - 2)
        before, at, after = (y[np.arange(len(y)), inner + k] for k in (-1, 0, 1))
        with np.errstate(all="ignore"):  # The vertex of the parabola through three points.
            return x[best] + step * np.nan_to_num((best == inner) * (before - after) / (2 * (before - 2 * at + after)))


def turning_points(fit: Fit, frame: pd.DataFrame) -> list[Effect]:
    """Under the conditions of curves.csv, so that they are what its figure shows."""
    outcome = Outcome(fit)
    if outcome.categories[1:]:
        return []
    covariates, typical = describe_covariates(outcome, frame), typical_values(fit.model.recipe, frame)
    effects: list[Effect] = []
    for covariate in [own for own in covariates.values() if own.smooth and bends(outcome, own.name)][:MOST_COVARIATES]:
        for within, held in curve_settings(covariate, covariates).items():
            try:
                curve = trace(outcome, frame, covariate.name, typical | held)
            except UserError:  # The formula has no value at some points.
                continue
            fixed = {name: value for name, value in typical.items() if name not in (covariate.name, *held)}
            effects += described(curve, covariate.name, within, outcome.unit, conditions(outcome, fixed))
    return effects


def bends(outcome: Outcome, name: str) -> bool:
    """Whether anything but a plain slope reads it."""
    variables = read_formula(outcome.fit.model.recipe.formula).covariates()
    special = any(name in part.reads and not part.label for part in pieces(outcome.predictors))
    return (
        special or outcome.predictors[1:] != [] or any(name in own.names() and own.kind != "name" for own in variables)
    )


def period_of(outcome: Outcome, name: str) -> float:
    """That of its slowest sine or cosine, if the others are its harmonics. Else 0."""
    variables = read_formula(outcome.fit.model.recipe.formula).covariates()
    waves = [node for own in variables for node in uses(name, own, ("sin", "cos")) if node.children]
    speeds = np.array([abs(line[1]) for wave in waves if (line := line_of(wave.children[0], name))])
    if not len(speeds) or not np.allclose(ratios := speeds / speeds.min(), ratios.round()):
        return 0.0
    return float(f"{2 * np.pi / speeds.min():.12g}")


def trace(outcome: Outcome, frame: pd.DataFrame, name: str, values: dict) -> Curve:
    fit, low, high, period = outcome.fit, frame[name].min(), frame[name].max(), period_of(outcome, name)
    period = period if high - low >= COVERED * period else 0.0
    x = np.linspace(-0.5, 0.5, POINTS) * (period or high - low) + (low + high) / 2
    x = x if period else np.clip(x, low, high)
    grid = with_values(frame.iloc[np.zeros(POINTS, int)].reset_index(drop=True), values | {name: x})
    rows = predictor_rows(fit.model.recipe, from_frame(grid), SHAPING)
    if len(rows) < POINTS:
        raise UserError("the formula has no value for some rows.")
    blocks, ramp = outcome.slices(fit, POINTS), np.linspace(-0.5, 0.5, POINTS)
    etas = fit.linear_predictors(rows, "zero")
    if period:  # A trend in the same column is taken out.
        etas = {prefix: eta - (eta[:, -1:] - eta[:, :1]) * ramp for prefix, eta in etas.items()}
    parts = (outcome.given({prefix: eta[:, b] for prefix, eta in etas.items()}, fit.values, rows[b]) for b in blocks)
    y = np.hstack([part[..., 0] for part in parts])
    # A cyclic smooth closes on itself. So does x² around zero, but as its own mirror image.
    closed = np.allclose(y[:, 0], y[:, -1], 1e-9, 0) and not np.allclose(y[:, 1], y[:, -2], 1e-9, 0)
    return Curve(x, y, period or closed * (high - low), 0.0 if period and high - low > period else min(low, x[0]))


def described(curve: Curve, name: str, within: str, unit: str, held: str) -> Iterator[Effect]:
    turns = {kind: found for kind, sign in (("peak", 1), ("trough", -1)) if (found := curve.turn(sign)) is not None}
    if not turns:
        return
    extent = f"over a cycle of {curve.period:g}" if curve.period else f"from {curve.x[0]:.6g} to {curve.x[-1]:.6g}"
    words = f"The curve's highest value minus its lowest, which is above zero in every draw. {held}"
    yield Effect("swing", name, np.ptp(curve.y, axis=1), unit, words.strip(), extent, within)
    for kind, draws in turns.items():
        words = f"Where the curve is {'highest' if kind == 'peak' else 'lowest'}. {held}"
        yield Effect(kind, name, draws, name, words.strip(), extent, within)
