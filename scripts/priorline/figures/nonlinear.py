"""The curve of a non-linear formula over the data, with a panel for each group."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from plotnine import aes, geom_blank, geom_point, geom_ribbon, ggplot, labs

from priorline.design.recipe import Recipe
from priorline.design.rows import Floats, Ints
from priorline.errors import listing
from priorline.figures.geoms import geom_cloud, geom_curves
from priorline.figures.intervals import percent
from priorline.figures.layout import CHARACTER, Grid, Panel, Ticks, facet_panels, framed, stack
from priorline.figures.lines import expected
from priorline.figures.predictors import MOST_PANELS, read_predictor, readable_rows, typical_row
from priorline.figures.response import jittered, response_axis, shown
from priorline.figures.results import Results, evenly
from priorline.figures.theme import DATA, POSTERIOR, literal
from priorline.figures.ticks import linear_ticks, log_breaks, number_labels
from priorline.posterior.expectation import quantiles

STEPS, DRAWS = 80, 1000
LOG_RANGE = 10  # Doses must span this factor for a log axis.


@dataclass(frozen=True)
class DoseAxis:
    """Where it is logarithmic, a dose of zero stands apart on the left."""

    doses: Floats  # The distinct ones, in order.

    @property
    def positive(self) -> Floats:
        return self.doses[self.doses > 0]

    @property
    def logarithmic(self) -> bool:
        """Whether that spreads them more evenly, as it does a series of dilutions."""
        if self.doses[0] < 0 or len(x := self.positive) < 3 or x[-1] < LOG_RANGE * x[0]:
            return False
        plain, logged = (np.abs((v - v[0]) / np.ptp(v) - np.linspace(0, 1, len(x))).mean() for v in (x, np.log(x)))
        return bool(logged < plain)

    def place(self, x: Floats) -> Floats:
        if not self.logarithmic:
            return x
        low, high = self.positive[[0, -1]]
        return np.log10(np.where(x > 0, x, low * (low / high) ** 0.18))

    def steps(self) -> Floats:
        if not self.logarithmic:
            return np.linspace(self.doses[0], self.doses[-1], STEPS)
        return np.r_[self.doses[self.doses == 0], np.geomspace(self.positive[0], self.positive[-1], STEPS)]

    def ticks(self, most: int) -> Ticks:
        if not self.logarithmic:
            return linear_ticks(self.doses[0], self.doses[-1], most)
        doses = np.r_[self.doses[self.doses == 0], log_breaks(self.positive[0], self.positive[-1], most)]
        return dict(zip(self.place(doses).tolist(), number_labels(doses), strict=True))


def dose_of(results: Results) -> str:
    """The number along which the curve runs: one that the config names, or else one that an expression reads."""
    recipe, table = results.model.recipe, results.table
    if not results.model.response.mean.curve:
        return ""
    direct = {name for predictor in recipe.predictors if predictor.curve for name in predictor.reads}
    numbers = [name for name in recipe.covariates if not read_predictor(table[name], name in recipe.categorical).levels]
    return max(numbers, key=lambda n: (n in results.settings.predictors, n in direct, table[n].nunique()), default="")


def panel_columns(recipe: Recipe, table: pd.DataFrame) -> list[str]:
    """The categories among the covariates, and the first grouping."""
    categories = [name for name in recipe.covariates if name in recipe.categorical or table[name].nunique() <= 2]
    grouping = recipe.grouping_columns.get(recipe.groupings[0].name, []) if recipe.groupings else []
    return list(dict.fromkeys([*categories, *grouping]))


def band(results: Results, settings: pd.DataFrame, dose: str, axis: DoseAxis) -> pd.DataFrame:
    """`settings` is one row of the table."""
    doses = axis.steps()
    rows = readable_rows(results, settings.iloc[[0] * len(doses)].reset_index(drop=True).assign(**{dose: doses}))
    rows = replace(rows, groups=tuple(replace(group, z=group.z * (g == 0)) for g, group in enumerate(rows.groups)))
    if not len(rows):
        return pd.DataFrame(columns=["x", "y", "lower", "upper", "apart"], dtype=float)
    y, lower, upper = quantiles(results.fit.thinned(DRAWS).likelihood(rows).centre(), results.settings.interval)
    apart = (doses[rows.number] == 0) & axis.logarithmic
    return pd.DataFrame({"x": axis.place(doses[rows.number]), "y": y, "lower": lower, "upper": upper, "apart": apart})


def fitted_curves(results: Results) -> ggplot:
    model, table, dose = results.model, results.table.reset_index(drop=True), dose_of(results)
    axis, by = DoseAxis(np.unique(table[dose].dropna())), panel_columns(model.recipe, table)
    labels = [read_predictor(table[name], True) for name in by]
    cells, cell = np.unique(np.column_stack([0 * table.index, *(c.x for c in labels)]), axis=0, return_inverse=True)
    members: list[Ints] = [np.flatnonzero(cell.ravel() == k) for k in evenly(len(cells), MOST_PANELS)]
    grid = Grid(len(members), results.settings.width, 2.1 if len(members) <= 9 else 1.7)
    titles = [", ".join(f"{c.name} = {(c.levels or [])[int(c.x[own[0]])]}" for c in labels) for own in members]
    ticks = axis.ticks(min(8, max(4, int(2.5 * grid.inches))))
    panels = [Panel(literal(title, int(grid.inches / (1.1 * CHARACTER)), 2), ticks) for title in titles]
    each = min(grid.inches, {1: 3.2, 2: 1.9}.get(grid.rows, 1.3))
    upright, typical = response_axis(model, grid.rows * each + 0.6), typical_row(results)

    settings = [typical.assign(**{name: table[name].iloc[own[:1]].array for name in by}) for own in members]
    bands = stack(band(results, own, dose, axis) for own in settings).dropna().astype({"apart": bool})
    bands[["y", "lower", "upper"]] = upright.tamed(bands[["y", "lower", "upper"]].to_numpy(float))
    x, y = axis.place(table[dose].to_numpy()), jittered(shown(model.rows.y, model.rows), model, results.rng("y"))
    kept = [own[evenly(len(own), max(1, results.settings.points // len(members)))] for own in members]
    points = stack(pd.DataFrame({"x": x[own], "y": y[own]}) for own in kept).dropna()
    corners = stack(
        pd.DataFrame({"x": axis.place(axis.doses[[0, -1]]), "y": [upright.low, upright.high]}) for _ in kept
    )
    joined, apart = bands[~bands["apart"]], bands[bands["apart"]]
    plot = (
        ggplot(corners, aes("x", "y"))
        + geom_blank()
        + geom_ribbon(aes(ymin="lower", ymax="upper"), joined, fill=POSTERIOR, alpha=0.25)
        + geom_cloud(data=points, color=DATA, alpha=0.7, size=1.8 if len(points) <= 300 else 0.9)
        + geom_curves(aes(group="panel"), joined, color=POSTERIOR, size=0.7)
        + [geom_point(data=apart, color=POSTERIOR, shape="_", size=4, stroke=0.9)] * (not apart.empty)
        + facet_panels(panels, grid.columns, "free_x", titles=bool(by))
        + upright.parts()
        + labs(x=literal(dose + " (log axis)" * axis.logarithmic, 80))
    )
    held = [name for name in model.recipe.covariates + model.recipe.offset_columns if name not in (dose, *by)]
    notes = [
        f"The median {expected(model)}, with its {percent(results)} interval.",
        "Zero stands apart, with a dash for its fitted value." * (not apart.empty),
        f"Held at the median: {listing(held, 6)}." * bool(held),
        "The effects of other groupings are set to zero." * bool(model.recipe.groupings[1:]),
        "Censored rows are drawn at their limits." * bool(model.rows.censoring.any()),
        f"{len(members)} of {len(cells):,} groups are shown." * (len(members) < len(cells)),
        "Not every point is drawn." * (sum(map(len, kept)) < sum(map(len, members))),
    ]
    return framed(plot, results.settings.width, grid.height(panels, each), *notes)
