"""Fitted lines over the data: the classical one with its band, and draws from the posterior."""

import numpy as np
import pandas as pd
from plotnine import aes, geom_ribbon, ggplot
from scipy import special

from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.rows import Floats, Rows
from priorline.errors import listing
from priorline.figures.geoms import geom_curves
from priorline.figures.layout import notice, stack
from priorline.figures.predictors import Sweep, chosen_predictors, held_note, sweep, typical_row
from priorline.figures.response import is_ordinal
from priorline.figures.results import Results
from priorline.figures.scatter import Scatter
from priorline.figures.theme import CLASSICAL, POSTERIOR
from priorline.posterior.expectation import response_unit

UNREADABLE = "No line can be drawn, since the formula is not defined where the predictors have their typical values."


def swept(results: Results) -> tuple[Scatter, list[Sweep], str]:
    predictors, note = chosen_predictors(results)
    typical = typical_row(results)
    sweeps = [sweep(results, predictor, typical) for predictor in predictors]
    return Scatter(results, predictors), sweeps, f"{held_note(results, typical)} {note}".strip()


def expected(model: Model) -> str:
    if model.family.quantile:
        return response_unit(model)
    return "mean category" if is_ordinal(model) else "expected response"


def lines(results: Results) -> ggplot:
    scatter, sweeps, note = swept(results)
    fit = results.fit.thinned(results.settings.lines)
    curves = stack(posterior_curves(fit.likelihood(s.rows, "zero").centre(), s) for s in sweeps)
    if curves.empty:
        return notice(UNREADABLE, results.settings.width)
    axis = scatter.axis()
    curves["y"] = axis.tamed(curves["y"].to_numpy())
    drawn = geom_curves(aes(group="curve"), curves, color=POSTERIOR, size=0.4, alpha=min(1, 1.8 / len(fit) ** 0.5))
    what = f"Each line is the {expected(results.model)} in one of {len(fit)} posterior draws."
    return scatter.plot(axis, [*scatter.observed(), drawn], what, note)


def posterior_curves(means: Floats, along: Sweep) -> pd.DataFrame:
    curve = np.arange(len(means))[:, None] + len(means) * along.piece
    return pd.DataFrame({"x": np.tile(along.x, len(means)), "y": means.ravel(), "curve": curve.ravel()})


def classical(results: Results) -> ggplot:
    described, model, width = results.classical_statistics, results.model, results.settings.width
    scatter, sweeps, note = swept(results)
    if not any(len(s.rows) for s in sweeps):
        return notice(UNREADABLE, width)
    bands = stack(
        confidence_band(model, s.rows, described).assign(x=s.x, curve=s.piece) if len(s.rows) else pd.DataFrame()
        for s in sweeps
    )
    axis = scatter.axis()
    bands[["y", "lower", "upper"]] = axis.tamed(bands[["y", "lower", "upper"]].to_numpy())
    layers = [
        geom_ribbon(aes(ymin="lower", ymax="upper", group="curve"), bands, fill=CLASSICAL, alpha=0.22),
        *scatter.observed(),
        geom_curves(aes(group="curve"), bands, color=CLASSICAL, size=0.8),
    ]
    fixed = listing(held_fixed(model, described))
    what = f"The classical {expected(model)} with its {100 * described['interval']:g}% confidence band" + (
        f", taking {fixed} as known." if fixed else "."
    )
    separated = "Separation leaves part of the band without bounds." if described["separated"] else ""
    return scatter.plot(axis, layers, what, separated, note)


def classical_mean(model: Model, rows: Rows, eta: Floats, values: dict[str, float]) -> Floats:
    named = Named.of(list(values), np.array(list(values.values()), float))
    return model.likelihood({model.response.mean.prefix: eta}, named, rows).centre()


def classical_values(model: Model, described: dict) -> dict[str, float]:
    """The estimates of all that is not in the linear predictor."""
    linear = model.response.mean.linear
    return described["auxiliary"] | dict(
        zip(linear.intercepts[: linear.thresholds], described["estimates"], strict=False)
    )


def held_fixed(model: Model, described: dict) -> list[str]:
    """The family's other parameters on which the mean depends. The band leaves their uncertainty out."""
    rows, eta, values = model.rows[:1], np.ones(1), classical_values(model, described)
    mean = classical_mean(model, rows, eta, values)
    changed = {name: values | {name: values[name] / 2} for name in map(model.response.named, model.response.unknowns)}
    return [name for name, other in changed.items() if (classical_mean(model, rows, eta, other) != mean).any()]


def confidence_band(model: Model, rows: Rows, described: dict) -> pd.DataFrame:
    """A Wald interval for the linear predictor, carried to the response's scale as in R."""
    estimates, covariance = np.array(described["estimates"]), np.array(described["covariance"])
    linear, values = model.response.mean.linear, classical_values(model, described)
    contrast = rows.x[:, bool(linear.thresholds) :]
    eta = contrast @ estimates[linear.thresholds :] + rows.offset
    if linear.thresholds:
        # By the delta method, each threshold counts by its share in the slope of the mean category.
        def moved(name: str, step: float) -> Floats:
            return classical_mean(model, rows, eta, values | {name: values[name] + step})

        slopes = np.stack([np.abs(moved(name, 1e-4) - moved(name, -1e-4)) + 1e-300 for name in linear.intercepts], 1)
        contrast = np.hstack([-slopes / slopes.sum(axis=1, keepdims=True), contrast])
    se = np.sqrt(np.maximum(((contrast @ covariance) * contrast).sum(axis=1), 0))
    level = (1 + described["interval"]) / 2
    reach = special.stdtrit(described["df_residual"], level) if described["statistic"] == "t" else special.ndtri(level)
    ends = eta + np.array([[0], [-1], [1]]) * reach * se
    if model.link.name != "identity":
        ends = np.clip(ends, -300, 300)  # Under separation they would overflow.
    middle, *others = classical_mean(model, rows, ends, values)
    return pd.DataFrame({"y": middle, "lower": np.minimum(*others), "upper": np.maximum(*others)})
