"""Effects along ordered categories, and residuals along time."""

from dataclasses import replace

import numpy as np
import pandas as pd
from plotnine import aes, geom_blank, geom_hline, geom_point, geom_ribbon, geom_segment, geom_step, ggplot, labs

from priorline.design.rows import Floats, Ints, Rows
from priorline.figures.layout import Grid, Panel, facet_panels, framed, stack
from priorline.figures.results import Results, evenly
from priorline.figures.theme import GUIDE, POSTERIOR, literal, literals
from priorline.figures.ticks import linear_ticks
from priorline.posterior.fit import Fit

MOST_PANELS, MOST_LAGS, DRAWS = 12, 24, 50


def monotonic(results: Results) -> ggplot:
    width, tail, values = results.settings.width, (1 - results.settings.interval) / 2, results.fit.values
    every = [(term, *steps) for term in results.model.recipe.terms if (steps := term.staircase(values))]
    grid, panels, tables = Grid(min(len(every), MOST_PANELS), width, 2.2), [], []
    for term, levels, draws in every[:MOST_PANELS]:
        lower, median, upper = np.quantile(draws, [tail, 0.5, 1 - tail], axis=0)
        tables.append(pd.DataFrame({"x": np.arange(len(levels)), "y": median, "lower": lower, "upper": upper}))
        shown = evenly(len(levels), max(2, grid.characters // (2 + min(12, max(map(len, levels))))))
        names = dict(zip(shown.tolist(), literals([levels[at] for at in shown], 12, 1), strict=True))
        title = literal(term.label + f" on {term.prefix}" * bool(term.prefix), grid.characters, 2)
        panels.append(Panel(title, names, linear_ticks(lower.min(), upper.max(), 4)))
    plot = (
        ggplot(stack(tables), aes("x", "y"))
        + geom_hline(yintercept=0, color=GUIDE, size=0.4)
        + geom_step(direction="mid", color=POSTERIOR, alpha=0.5)
        + geom_segment(aes(xend="x", y="lower", yend="upper"), color=POSTERIOR, size=0.7)
        + geom_point(color=POSTERIOR, size=2)
        + facet_panels(panels, grid.columns)
        + labs(x="", y="Change from the lowest category")
    )
    notes = [
        f"Posterior medians and {results.settings.interval * 100:g}% credible intervals, on the link's scale.",
        "An interaction is shown for one unit of its other variables." * any(":" in term.label for term, *_ in every),
        f"The first {MOST_PANELS} of {len(every)} terms are shown." * (len(every) > MOST_PANELS),
    ]
    return framed(plot, width, grid.height(panels, 2.2), *notes)


def autocorrelation(results: Results) -> ggplot:
    fit, rows, recipe = results.fit.thinned(DRAWS), results.model.rows, results.model.recipe
    series, time = next(places for term in recipe.terms if (places := term.times(rows)))
    groups = (
        replace(own, z=0 * own.z) if g.latent else own for g, own in zip(recipe.groupings, rows.groups, strict=True)
    )
    stages = {"Without ar()": replace(rows, earlier=(), groups=tuple(groups)), "With ar()": rows}
    tables = [correlogram(standardised(fit, own), series, time) for own in stages.values()]
    grid, least = Grid(2, results.settings.width, 2.0), min(-0.3, *(table["y"].min() for table in tables))
    lags = {float(lag): str(lag) for lag in range(1, len(tables[0]) + 1, 1 + len(tables[0]) // 8)}
    panels = [Panel(title, lags, linear_ticks(least, 1, 5)) for title in stages]
    plot = (
        ggplot(stack(tables), aes("x", "y"))
        + geom_blank(aes(y=1))
        + geom_blank(aes(y=least))
        + geom_ribbon(aes(ymin="-band", ymax="band"), fill=GUIDE, alpha=0.3)
        + geom_segment(aes(xend="x", yend=0), color=POSTERIOR, size=0.7)
        + geom_point(color=POSTERIOR, size=1.5)
        + facet_panels(panels, grid.columns)
        + labs(x="Steps apart, within a series", y="Correlation of the residuals")
    )
    note = "Both panels are of this fit. Independent residuals stay within the grey band at about 19 lags in 20."
    latent = "A latent process has seen each row, which leaves the first lags on the right a little below zero."
    return framed(plot, results.settings.width, grid.height(panels, 2.4), note, latent * (not rows.earlier))


def standardised(fit: Fit, rows: Rows) -> Floats:
    """Each row's residual over its sd, as the median of some draws."""
    with np.errstate(all="ignore"):
        blocks = ((at.rows.y - at.mean()) / np.sqrt(at.variance()) for at in fit.blocks(rows))
        return np.nan_to_num(np.concatenate([np.median(block, axis=0) for block in blocks]), posinf=0, neginf=0)


def correlogram(residual: Floats, series: Ints, time: Ints) -> pd.DataFrame:
    """Between times that are truly so far apart. Rows at one time count by their mean."""
    means = pd.Series(residual).groupby(series * 2**32 + time).mean()
    centred, lags = means - means.mean(), np.arange(1, min(MOST_LAGS, max(2, (time.max() + 1) // 3)) + 1)
    products = [(centred * centred.reindex(centred.index - lag).to_numpy()).dropna() for lag in lags]
    counts = np.array([max(len(own), 1) for own in products])
    correlations = np.array([own.sum() for own in products]) / counts / (centred.var(ddof=0) or 1)
    return pd.DataFrame({"x": lags, "y": correlations.clip(-1, 1), "band": (1.96 / np.sqrt(counts)).clip(max=1)})
