"""Smooths and Gaussian processes, each alone on its predictor's scale, and shrunken coefficients."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import plotnine as p9
from scipy.spatial import KDTree

from priorline.design.curves.curve import Curve
from priorline.design.language.syntax import Node
from priorline.design.language.values import number
from priorline.design.rows import Floats, Rows
from priorline.design.tables.dataset import from_frame
from priorline.design.variables import Variables
from priorline.figures.effects import bars, reading
from priorline.figures.layout import CHARACTER, Grid, Panel, Ticks, facet_panels, framed, stack
from priorline.figures.results import Results, evenly
from priorline.figures.theme import CLASSICAL, DATA, GUIDE, POSTERIOR, literal, literals
from priorline.figures.ticks import linear_ticks, number_labels
from priorline.posterior.smooths import Scores, curves_of, degrees_of_freedom, picked, variables_in

MOST_PANELS, MOST_LEVELS, MOST_SLOPES = 12, 30, 40
STEPS = {1: 150, 2: 45}  # By the number of variables.
DRAWS = 1000
TOO_FAR = 0.12  # From any row, as a share of the ranges. A surface is not drawn there.


@dataclass(frozen=True)
class Shown:
    """One curve, with some of its rows."""

    results: Results
    curve: Curve

    @cached_property
    def rows(self) -> Rows:
        rows = self.results.model.rows
        own = np.flatnonzero(rows.x[:, self.curve.places].any(axis=1) & (rows.weights > 0))
        return rows[own[evenly(len(own), max(self.results.settings.points, 2))]]

    @cached_property
    def variables(self) -> Variables:
        model = self.results.model
        return variables_in(self.rows, self.curve, model, from_frame(self.results.table))

    @cached_property
    def points(self) -> Floats:
        return np.column_stack([self.variables[node].data for node in self.curve.axes])

    @cached_property
    def grid(self) -> Floats:
        sides = np.linspace(self.points.min(axis=0), self.points.max(axis=0), STEPS[len(self.curve.axes)]).T
        return np.column_stack([side.ravel() for side in np.meshgrid(*sides)])

    @cached_property
    def multiplier(self) -> Node | None:
        """A number in `by`, whose slope the curve is."""
        return None if self.curve.by.levels else self.curve.parsed.settings.get("by")

    @cached_property
    def examples(self) -> np.ndarray:
        """One row for each level of the curve's own factor."""
        factors = [self.variables[node].data for node in self.curve.parsed.inputs if node not in self.curve.axes]
        return np.unique(factors[0], return_index=True)[1][:MOST_LEVELS] if factors else np.zeros(1, int)

    @cached_property
    def centre(self) -> Floats | float:
        """A single curve is shown around its mean, whose uncertainty belongs with the intercept's."""
        single = len(self.examples) == 1 and not self.multiplier
        return self.rows.x[:, self.curve.places].mean(axis=0) if single else 0.0

    def ends(self, example: int) -> pd.DataFrame:
        """The curve over the grid, with any factor as in one row."""
        variables, settings = picked(self.variables, np.full(len(self.grid), example)), self.results.settings
        values = {self.multiplier: number(np.ones(len(self.grid)))} if self.multiplier else {}
        values |= dict(zip(self.curve.axes, map(number, self.grid.T), strict=True))
        x = self.curve.basis(self.curve.parsed.node, replace(variables, values=variables.values | values))
        x -= self.centre
        draws = self.results.fit.coefficients[evenly(len(self.results.fit), DRAWS), self.curve.places] @ x.T
        ends = np.quantile(draws, [0.5, (1 - settings.interval) / 2, (1 + settings.interval) / 2], axis=0)
        return pd.DataFrame({"x": self.grid[:, 0], "level": example}).assign(
            median=ends[0], lower=ends[1], upper=ends[2]
        )

    def partial_residuals(self) -> pd.DataFrame:
        fit, places = self.results.fit, self.curve.places
        residuals = Scores(fit, self.rows, self.curve.prefix).working_residuals(self.results.rng(self.curve.name))
        y = (self.rows.x[:, places] - self.centre) @ fit.coefficients[:, places].mean(axis=0) + residuals
        return pd.DataFrame({"x": self.points[:, 0], "y": np.nan if self.multiplier else y})

    def ticks(self, axis: int, grid: Grid) -> Ticks:
        return linear_ticks(self.grid[0, axis], self.grid[-1, axis], 3 + int(grid.inches))

    def title(self, characters: int) -> str:
        return literal(f"{self.curve.name}, {degrees_of_freedom(self.results.fit, self.curve):.1f} edf", characters)


def with_axes(results: Results, count: int) -> list[Curve]:
    return [curve for curve in curves_of(results.model) if len(curve.axes) == count]


def first_few(results: Results, count: int) -> tuple[list[Shown], str]:
    every = with_axes(results, count)
    note = f"The first {MOST_PANELS} of {len(every)} are shown." * (len(every) > MOST_PANELS)
    return [Shown(results, curve) for curve in every[:MOST_PANELS]], note


def smooths(results: Results) -> p9.ggplot:
    (shown, note), settings = first_few(results, 1), results.settings
    grid = Grid(len(shown), settings.width, 2.1)
    panels = [Panel(own.title(grid.characters), own.ticks(0, grid)) for own in shown]
    lines = stack(pd.concat(map(own.ends, own.examples)).assign(alone=len(own.examples) == 1) for own in shown)
    points = stack(own.partial_residuals() for own in shown).replace([-np.inf, np.inf], np.nan).dropna()
    # A rare event has an enormous residual, which would flatten its curve.
    low, high = (points.groupby("panel").y.transform("quantile", share) for share in (0.05, 0.95))
    near = points.y.between(2 * low - high, 2 * high - low)
    plot = (
        p9.ggplot(lines, p9.aes("x", "median", group="level"))
        + p9.geom_hline(yintercept=0, color=GUIDE, size=0.3)
        + p9.geom_point(p9.aes("x", "y"), points[near], inherit_aes=False, color=DATA, size=1, stroke=0, alpha=0.45)
        + p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper"), lines[lines.alone], fill=POSTERIOR, alpha=0.25)
        + p9.geom_line(color=POSTERIOR, size=0.6)
        + facet_panels(panels, grid.columns)
        + p9.scale_y_continuous(labels=number_labels)
        + p9.labs(x=axis_title(shown, 0), y="Added to the linear predictor")
    )
    notes = [
        reading(settings.interval),
        "Points are partial residuals: the curve, plus what the fit leaves of a row." * bool(len(points)),
        f"{(~near).sum():,} far points are left out." * (not near.all()),
        "A curve with a number in `by` is that number's slope." * any(own.multiplier for own in shown),
        f"A curve for each level is drawn without a band, for up to {MOST_LEVELS} levels." * (not lines.alone.all()),
    ]
    return framed(plot, settings.width, grid.height(panels, 1.8 if shown[1:] else 2.8), *notes, note)


def surfaces(results: Results) -> p9.ggplot:
    (shown, note), settings = first_few(results, 2), results.settings
    grid, tiles = Grid(len(shown), settings.width, 3), []
    for own in shown:
        ranges = np.ptp(own.points, axis=0)
        near = KDTree(own.points / ranges).query(own.grid / ranges)[0] < TOO_FAR
        width, height = ranges / (STEPS[2] - 1)
        tiles.append(own.ends(0).assign(y=own.grid[:, 1], width=width, height=height)[near])
    panels = [Panel(own.title(grid.characters), own.ticks(0, grid), own.ticks(1, grid)) for own in shown]
    points, reach = (
        stack(pd.DataFrame(own.points, columns=["x", "y"]) for own in shown),
        stack(tiles)["median"].abs().max(),
    )
    plot = (
        p9.ggplot(stack(tiles), p9.aes("x", "y"))
        + p9.geom_tile(p9.aes(fill="median", width="width", height="height"))
        + p9.geom_point(data=points, color=DATA, size=0.8, stroke=0, alpha=0.6)
        + p9.scale_fill_gradient2(
            low=POSTERIOR, mid="#F4F4F4", high=CLASSICAL, limits=(-reach, reach), labels=number_labels
        )
        + facet_panels(panels, grid.columns)
        + p9.labs(x=axis_title(shown, 0), y=axis_title(shown, 1), fill="Added to the linear predictor   ")
    )
    notes = ["Posterior medians. Points are rows, and the surface is left blank far from them.", note]
    return framed(plot, settings.width, grid.height(panels, 2.6 if shown[1:] else 4) + 0.6, *notes)


def axis_title(shown: list[Shown], axis: int) -> str:
    names = {own.curve.axes[axis].text for own in shown}
    which = ("first ", "second ")[axis] * (len(shown[0].curve.axes) > 1)
    return literal(names.pop(), 50, 1) if len(names) == 1 else f"The term's {which}variable"


def shrinkage(results: Results) -> p9.ggplot:
    """Of many, those that are largest in size."""
    names = [name for own in results.model.specification.shrinkages for name in own.coefficients]
    every, width = results.summary.loc[names].reset_index(), results.settings.width
    table = every.loc[every["mean"].abs().nlargest(MOST_SLOPES).index].sort_values("median")
    labels = literals([name.removeprefix("b_") for name in table.parameter], int(0.35 * width / CHARACTER), 1)
    plot = (
        p9.ggplot(table.assign(y=range(len(table))), p9.aes("median", "y"))
        + p9.geom_vline(xintercept=0, color=GUIDE, size=0.4)
        + bars()
        + p9.scale_x_continuous(labels=number_labels)
        + p9.scale_y_continuous(breaks=list(range(len(table))), labels=labels, expand=(0, 0.7))
        + p9.labs(x="Coefficient", y="")
    )
    note = f"The {len(table)} largest of {len(every):,} are shown." * (len(every) > len(table))
    figure = framed(plot, width, 0.16 * len(table) + 0.4, reading(results.settings.interval), note)
    return figure + p9.theme(panel_grid_major_y=p9.element_blank())
