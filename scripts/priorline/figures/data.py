"""The data alone: the response against each predictor, and totals by category."""

import numpy as np
import pandas as pd
from plotnine import aes, geom_blank, geom_rect, geom_text, ggplot, labs, scale_y_continuous

from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.figures.geoms import geom_cloud
from priorline.figures.layout import CHARACTER, Grid, facet_panels, framed, stack
from priorline.figures.predictors import MOST_PANELS, Predictor, all_predictors, chosen_predictors, groups
from priorline.figures.response import CATEGORIES, response_name, shown
from priorline.figures.results import Results
from priorline.figures.scatter import Scatter
from priorline.figures.theme import DATA, LIKELIHOOD, literal
from priorline.figures.ticks import number_labels

MOST_BARS = 100


def data(results: Results) -> ggplot:
    predictors, note = chosen_predictors(results)
    scatter, model = Scatter(results, predictors), results.model
    # Means show what thinned or two-valued points cannot; censored values have no honest mean.
    binned = model.family.support in CATEGORIES or len(scatter.kept) < len(model.rows)
    weights = model.rows.weights * model.rows.trials
    y = np.nan_to_num(shown(model.rows.y, model.rows))
    means = stack(local_means(p, y, weights * (p.crowded or (binned and not p.levels))) for p in predictors)
    if means.empty or model.rows.censoring.any() or model.family.support is Support.NOMINAL:
        return scatter.plot(scatter.axis(), scatter.observed(), note)
    where = "each level or bin" if binned else "each level"
    diamonds = geom_cloud(data=means, color=LIKELIHOOD, shape="D", size=2.4 if len(means) < 50 else 1.7)
    return scatter.plot(
        scatter.axis(), [*scatter.observed(), diamonds], f"Diamonds are means of all rows in {where}.", note
    )


def bins(predictor: Predictor, count: int) -> np.ndarray:
    """Each row's level, or its bin among `count` of about equal size; -1 where the value is missing."""
    x = predictor.x
    distinct = np.unique(x[np.isfinite(x)])
    few = predictor.levels or len(distinct) <= count
    edges = distinct if few else np.unique(np.nanquantile(x, np.arange(count) / count, method="lower"))
    return np.where(np.isfinite(x), np.searchsorted(edges, x, side="right") - 1, -1)


def local_means(predictor: Predictor, y: Floats, weights: Floats) -> pd.DataFrame:
    place = bins(predictor, int(np.clip(len(y) // 30, 3, 10)))
    parts = pd.DataFrame({"x": predictor.x * weights, "y": y * weights, "weight": weights})
    sums = parts[(place >= 0) & (weights > 0)].groupby(place[(place >= 0) & (weights > 0)]).sum()
    return sums[["x", "y"]].div(sums["weight"], axis=0)


def totals(results: Results) -> ggplot:
    """By category and grouping, or else by ranges of each predictor, or else the rows that have each count."""
    model, width = results.model, results.settings.width
    chosen = [p for p in chosen_predictors(results)[0] if p.modelled]
    candidates = (chosen if results.settings.predictors else all_predictors(results)) + groups(results)
    categories = [p for p in candidates if p.levels and len(p.levels) <= MOST_BARS][:MOST_PANELS]
    title, amounts = f"Total {response_name(model)}", model.rows.y * model.rows.weights
    if not categories and not (categories := [in_ranges(p) for p in chosen if not p.levels]):
        title, amounts = "Rows", model.rows.weights
        categories = [in_ranges(Predictor(response_name(model), model.rows.y), 12)]
    longest = max(len(p.levels or ()) for p in categories)
    grid = Grid(len(categories), width, max(2.1, min(0.15 * longest + 0.4, width)))
    panels = [p.panel(grid.inches) for p in categories]
    bars = stack(bar_heights(p, amounts, grid.inches) for p in categories)
    plot = (
        ggplot(bars, aes("x", "y"))
        + geom_blank(aes(y="np.maximum(1.12 * y, 1)"))
        + geom_rect(aes(xmin="x - 0.4", xmax="x + 0.4", ymin=0, ymax="y"), fill=LIKELIHOOD)
        + geom_text(aes(label="label"), va="bottom", size=7, color=DATA)
        + facet_panels(panels, grid.columns)
        + scale_y_continuous(expand=(0.02, 0), labels=number_labels)
        + labs(x="", y=literal(title, 30))
    )
    notes = [
        "Totals are not adjusted for the offset." if model.response.mean.offsets else "",
        "Totals are not adjusted for the exposure." if "rate" in model.response.terms else "",
        "Each row counts by its weight." if "weights" in model.response.terms else "",
    ]
    return framed(plot, width, grid.height(panels, 2.2 if grid.rows == 1 else 1.4), *notes)


def in_ranges(predictor: Predictor, count: int = 5) -> Predictor:
    """A number as a category."""
    place = bins(predictor, count)
    ranges = pd.Series(predictor.x).groupby(place).agg(["min", "max"])
    levels = [" to ".join(dict.fromkeys(number_labels(ends))) if at >= 0 else "NA" for at, *ends in ranges.itertuples()]
    return Predictor(predictor.name, ranges.index.get_indexer(place).astype(float), levels)


def bar_heights(category: Predictor, amounts: Floats, inches: float) -> pd.DataFrame:
    """Totals are written above the bars where they fit, and a zero always is, since it has no bar."""
    sums = np.bincount(category.x.astype(int), amounts, len(category.levels or ()))
    labels = np.array([f"{total:,.0f}" if total == round(total) else f"{total:,.1f}" for total in sums])
    fit = max(map(len, labels)) * CHARACTER < inches / len(sums)
    return pd.DataFrame({"x": np.arange(len(sums)), "y": sums, "label": np.where(fit | (sums == 0), labels, "")})
