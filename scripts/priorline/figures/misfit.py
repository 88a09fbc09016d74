"""Predictive checks: the data beside what the fit predicts for them."""

import numpy as np
import pandas as pd
import plotnine as p9

from priorline.figures.layout import (
    CHARACTER,
    Grid,
    Panel,
    category_panel,
    facet_panels,
    framed,
    label_height,
    stack,
)
from priorline.figures.response import response_name
from priorline.figures.results import Results
from priorline.figures.theme import CLASSICAL, DATA, GUIDE, POSTERIOR, literal
from priorline.figures.ticks import linear_ticks, number_labels, percent_labels
from priorline.posterior.checks.check import BAND
from priorline.posterior.checks.pit import BAND_LEVEL
from priorline.posterior.checks.replicates import MOST_ROWS

INSIDE, OUTSIDE = "Observed", "Observed, outside the range"
HEIGHTS = ["observed", "lower", "median", "upper"]
STATISTICS = {"dispersion": "Variance, as a multiple of the model's", "zeros": "Rows with zero"}
BINS = 40


def distribution(results: Results) -> p9.ggplot:
    table, width = results.check("distribution"), results.settings.width
    note, ordinal = checked_rows(results), results.has_model and results.model.family.support.categorical
    if results.has_model and (atoms := results.model.family.support.atoms):
        note = (
            f"Values of exactly {' or '.join(f'{atom:g}' for atom in atoms)} have no density, and are not drawn. {note}"
        )
    if results.has_model and results.model.family.quantile:
        note = f"The likelihood only serves to locate a quantile, so the two need not agree. {note}"
    plot = rootogram(table, width, not ordinal, note) if any(table["label"]) else density(table, width, note)
    return plot + p9.labs(x=literal(results.observed.response.replace("`", ""), int(0.7 * width / CHARACTER), 2))


def density(table: pd.DataFrame, width: float, note: str) -> p9.ggplot:
    curves = {"Observed": table["observed"], "Simulated from the fit": table["median"]}
    lines = pd.concat(table.assign(kind=kind, height=height) for kind, height in curves.items())
    ticks = linear_ticks(table["value"].min(), table["value"].max(), int(width))
    plot = (
        p9.ggplot(table, p9.aes("value"))
        + p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper"), fill=POSTERIOR, alpha=0.2)
        + p9.geom_line(p9.aes(y="height", color="kind"), lines, size=0.7)
        + p9.scale_color_manual([DATA, POSTERIOR])
        + p9.scale_x_continuous(breaks=list(ticks), labels=list(ticks.values()))
        + p9.scale_y_continuous(labels=number_labels)
        + p9.labs(y="Density", color="")
    )
    return framed(plot, width, 2.9, f"The band holds {BAND:.0%} of the simulated densities at each value.", note)


def rootogram(table: pd.DataFrame, width: float, root: bool, note: str) -> p9.ggplot:
    """Square roots let rare counts be seen beside common ones (Kleiber and Zeileis 2016)."""
    table, power = judged(table).assign(x=range(len(table))), 2 if root else 1
    table[HEIGHTS] **= 1 / power
    top = table[HEIGHTS].max(axis=None)
    breaks = sorted({round(at**power) for at in linear_ticks(0, top, 6)})
    panel = category_panel("", list(table["label"]), width - 0.6)
    plot = (
        p9.ggplot(table, p9.aes("x"))
        + p9.geom_rect(p9.aes(xmin="x - 0.3", xmax="x + 0.3", ymin="lower", ymax="upper"), fill=POSTERIOR, alpha=0.25)
        + p9.geom_segment(p9.aes(x="x - 0.3", xend="x + 0.3", y="median", yend="median"), color=POSTERIOR, size=0.6)
        + observed_points()
        + p9.scale_x_continuous(breaks=list(panel.x or {}), labels=list((panel.x or {}).values()), expand=(0.01, 0.1))
        + p9.scale_y_continuous(breaks=[at ** (1 / power) for at in breaks], labels=number_labels(breaks))
        + p9.expand_limits(y=0)
        + p9.labs(y="Rows" + " (square-root axis)" * root)
    )
    notes = [
        f"Blue bars show the median and the {BAND:.0%} range of data simulated from the fit.",
        "Larger counts are pooled in ranges that widen." * bool(root and table["label"].str.contains("–").any()),
    ]
    look = p9.theme(axis_text_x=p9.element_text(rotation=90 * panel.upright), panel_grid_major_x=p9.element_blank())
    return framed(plot, width, 2.8 + label_height(panel), *notes, note) + look


def statistics(results: Results) -> p9.ggplot:
    table, width = results.check("statistics"), results.settings.width
    parts = list(table.groupby("statistic", sort=False))
    grid, panels, bars, seen = Grid(len(parts), width, 2.5), [], [], []
    for name, rows in parts:
        observed, whole = rows["observed"].iloc[0], name == "zeros"
        bars.append(histogram(rows["replicated"].dropna().to_numpy(), whole))
        seen.append(pd.DataFrame({"x": [observed]}))
        ticks = linear_ticks(min(bars[-1]["left"].min(), observed), max(bars[-1]["right"].max(), observed))
        ticks = {at: label for at, label in ticks.items() if not whole or (at >= 0 and at % 1 == 0)}
        title = literal(STATISTICS.get(str(name), str(name)), grid.characters)
        panels.append(Panel(f"{title}\nobserved: {number_labels([observed], 3)[0]}", ticks, {}))
    plot = (
        p9.ggplot(stack(bars))
        + p9.geom_rect(p9.aes(xmin="left", xmax="right", ymin=0, ymax="count"), fill=POSTERIOR, alpha=0.5)
        + p9.geom_vline(p9.aes(xintercept="x"), stack(seen), color=DATA, size=0.9)
        + facet_panels(panels, grid.columns)
        + p9.scale_x_continuous(expand=(0.12, 0))
        + p9.labs(x="", y="Simulated data sets")
    )
    note = "Blue: data simulated from the fit. Dark line: the data."
    return framed(plot, width, grid.height(panels, 1.5), note, checked_rows(results))


def histogram(values: np.ndarray, whole: bool) -> pd.DataFrame:
    """Without the wildest values, which would squeeze all others into one bar."""
    low, high = np.quantile(values, [0.002, 0.998], method="nearest")
    step = np.ceil((high - low + 1) / BINS)
    edges = np.arange(low - 0.5, high + step, step) if whole else np.histogram_bin_edges([low, high], BINS)
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "count": np.histogram(values, edges)[0]})


def calibration(results: Results) -> p9.ggplot:
    table, width = judged(results.check("calibration")), results.settings.width
    parts = list(table.groupby("outcome", sort=False))
    grid, panels = Grid(len(parts), width, 2.1), []
    for outcome, rows in parts:
        ends = rows[["predicted", "observed", "lower", "upper"]]
        ticks = linear_ticks(ends.min(axis=None), ends.max(axis=None) + 1e-6, 2 + int(grid.inches))
        ticks = dict(zip(ticks, percent_labels(ticks), strict=True))
        name = response_name(results.model)
        panels.append(Panel(literal(name if outcome == name else f"{name}: {outcome}", grid.characters), ticks, ticks))
    data = stack(rows for _, rows in parts)
    plot = (
        p9.ggplot(data, p9.aes("predicted"))
        + [p9.geom_blank(p9.aes(end, end)) for end in ("observed", "lower", "upper")]
        + p9.geom_abline(color=GUIDE, size=0.4)
        + p9.geom_segment(p9.aes(xend="predicted", y="lower", yend="upper"), color=POSTERIOR, alpha=0.3, size=2.5)
        + observed_points()
        + facet_panels(panels, grid.columns)
        + p9.labs(x="Predicted share", y="Observed share")
    )
    note = (
        f"Each point pools rows with like predictions. Blue bars are {BAND:.0%} ranges of data simulated from the fit."
    )
    return framed(plot, width, grid.height(panels, min(2.8, grid.inches)) + 0.3, note)


def loo_pit(results: Results) -> p9.ggplot:
    table, grouped = results.check("loo_pit"), results.has_model and bool(results.model.rows.groups)
    gaps = table[["ecdf", "lower", "upper"]].sub(table["pit"], axis=0).assign(pit=table["pit"])
    plot = (
        p9.ggplot(gaps, p9.aes("pit", "ecdf"))
        + p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper"), fill=POSTERIOR, alpha=0.2)
        + p9.geom_hline(yintercept=0, color=GUIDE, size=0.4)
        + p9.geom_line(color=DATA, size=0.7)
        + p9.scale_x_continuous(labels=percent_labels)
        + p9.scale_y_continuous(labels=percent_labels)
        + p9.labs(x="Percentile of a row's own prediction (PIT)", y="Share of rows up to it:\nobserved minus expected")
    )
    notes = [
        f"Under a right model the whole line stays in the band {BAND_LEVEL:.0%} of the time.",
        "Up and then down: predictions are too narrow. Down and then up: too wide.",
        "Ties are broken at random." * results.observed.discrete,
        "Where groups are too small to leave a row out, one posterior draw predicts." * grouped,
    ]
    return framed(plot, results.settings.width, 2.6, *notes, checked_rows(results))


def judged(table: pd.DataFrame) -> pd.DataFrame:
    inside = table["observed"].between(table["lower"], table["upper"])
    return table.assign(kind=np.where(inside, INSIDE, OUTSIDE))


def observed_points() -> list:
    return [
        p9.geom_point(p9.aes(y="observed", color="kind", shape="kind"), size=1.8),
        p9.scale_color_manual({INSIDE: DATA, OUTSIDE: CLASSICAL}, name=" "),
        p9.scale_shape_manual({INSIDE: "o", OUTSIDE: "D"}, name=" "),
    ]


def checked_rows(results: Results) -> str:
    """How the rows that were checked differ from the user's."""
    sampled = f"At most {MOST_ROWS:,} rows are checked." * (len(results.observed.y) > MOST_ROWS)
    if not results.has_model:
        return sampled
    rows = results.model.rows
    notes = [
        "Censored values are drawn from the fit beyond their limits, which flatters it." * bool(rows.censoring.any()),
        "Rows are sampled in proportion to their weights." * bool(np.ptp(rows.weights)),
        sampled,
    ]
    return " ".join(filter(None, notes))
