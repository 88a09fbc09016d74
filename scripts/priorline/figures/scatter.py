"""The observed points against the predictors, over which other figures draw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from plotnine import aes, geom_blank, ggplot, labs

from priorline.design.rows import Floats, Ints
from priorline.figures.geoms import geom_cloud
from priorline.figures.layout import Grid, Panel, facet_panels, framed, stack
from priorline.figures.predictors import Predictor
from priorline.figures.response import CATEGORIES, ResponseAxis, jittered, response_axis, shown
from priorline.figures.results import Results
from priorline.figures.theme import DATA, literal

CENSORING = {
    0: ("o", ""),
    1: ("^", "Triangles that point up are right-censored."),
    -1: ("v", "Triangles that point down are left-censored."),
    2: ("s", "Squares are the lower ends of intervals."),
}


@dataclass(frozen=True)
class Scatter:
    results: Results
    predictors: list[Predictor]  # One for each panel.
    sparse: bool = False  # A quarter of the points, which leaves room for simulated ones.
    titles: list[str] | None = None  # For panels that all have the same predictor.

    @cached_property
    def grid(self) -> Grid:
        levels = max(len(predictor.levels or ()) for predictor in self.predictors)
        narrowest = 2.1 if len(self.predictors) <= 9 else 1.7
        width = self.results.settings.width
        roomy = min(0.11 * levels + 0.4, width) if len(self.predictors) <= 6 else 0
        return Grid(len(self.predictors), width, max(narrowest, roomy))

    @cached_property
    def panels(self) -> list[Panel]:
        panels = [predictor.panel(self.grid.inches) for predictor in self.predictors]
        return [replace(panels[0], title=title) for title in self.titles] if self.titles else panels

    @property
    def each(self) -> float:
        """A panel's height in inches."""
        return min(self.grid.inches, {1: 3.2, 2: 1.9}.get(self.grid.rows, 1.2))

    @cached_property
    def kept(self) -> Ints:
        """The rows that are drawn."""
        count, most = len(self.results.model.rows), self.results.settings.points // (4 if self.sparse else 1)
        return (
            np.sort(self.results.rng("rows").choice(count, most, replace=False)) if count > most else np.arange(count)
        )

    @cached_property
    def x(self) -> list[Floats]:
        return [predictor.scattered(self.results.rng("x"))[self.kept] for predictor in self.predictors]

    @property
    def point_size(self) -> float:
        return float(np.clip(11 * self.each**0.5 / len(self.kept) ** 0.4, 0.6, 2.2))

    def axis(self, others: Floats | None = None) -> ResponseAxis:
        return response_axis(self.results.model, self.grid.rows * self.each + 0.6, others)

    def observed(self) -> list[geom_cloud]:
        model = self.results.model
        rows = model.rows[self.kept]
        y = jittered(shown(rows.y, rows), model, self.results.rng("y"), (-1, -0.1 if self.sparse else 1))
        points = stack(pd.DataFrame({"x": x, "y": y, "side": rows.censoring}) for x in self.x).dropna()
        alpha = 0.7 if len(rows) <= 300 else 0.4
        return [
            geom_cloud(data=part, color=DATA, alpha=alpha, shape=shape, size=self.point_size * (1.5 if side else 1))
            for side, (shape, _) in CENSORING.items()
            if len(part := points[points["side"] == side])
        ]

    def plot(self, axis: ResponseAxis, layers: list, *notes: str, legend: bool = False) -> ggplot:
        """The panels with these layers, which read the columns x, y and panel."""
        spans = ((-0.5, len(p.levels) - 0.5) if p.levels else (np.nanmin(p.x), np.nanmax(p.x)) for p in self.predictors)
        corners = stack(pd.DataFrame({"x": span, "y": [axis.low, axis.high]}) for span in spans)
        single = len(self.panels) == 1
        plot = (
            ggplot(corners, aes("x", "y"))
            + geom_blank()
            + layers
            + facet_panels(self.panels, self.grid.columns, "free_x", titles=not single)
            + axis.parts()
            + labs(x=literal(self.predictors[0].name, 80) if single or self.titles else "")
        )
        height = self.grid.height(self.panels, self.each) + 0.3 * legend
        return framed(plot, self.results.settings.width, height, *notes, *self.notes())

    def notes(self) -> list[str]:
        model = self.results.model
        notes = [words for side, (_, words) in CENSORING.items() if side and (model.rows.censoring == side).any()]
        if len(self.kept) < len(model.rows):
            notes.append(f"The points are a random {len(self.kept):,} of the {len(model.rows):,} rows.")
        if model.family.support in CATEGORIES or any(predictor.crowded for predictor in self.predictors):
            notes.append("Points are jittered within categories.")
        if any(
            p.levels and len(panel.x or ()) < len(p.levels)
            for p, panel in zip(self.predictors, self.panels, strict=True)
        ):
            notes.append("Only some levels are labelled.")
        return notes
