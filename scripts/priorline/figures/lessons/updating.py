"""Figures of Bayes' rule at work: flip by flip, on a few values of θ, and on a grid."""

import numpy as np
import pandas as pd
from plotnine import (
    aes,
    geom_area,
    geom_col,
    geom_line,
    geom_segment,
    geom_text,
    ggplot,
    labs,
    scale_color_identity,
    scale_fill_identity,
    scale_x_continuous,
    scale_y_continuous,
)

from priorline.figures.lessons.panels import (
    TAIL,
    THETA,
    Span,
    beta_curve,
    beta_span,
    panels,
    shared_scales,
    stack,
    theta_axes,
    view_of,
)
from priorline.figures.theme import DATA, LIKELIHOOD, POSTERIOR, PRIOR
from priorline.lessons.coin import tally

MOST_LABELLED_BARS = 4
MOST_NEEDLES = 101
SCALED_NOTE = "The likelihood is scaled to add up to 1, which leaves the posterior as it is."


def plot_updating(updating: pd.DataFrame, most_panels: int) -> ggplot:
    total = len(updating) - 1
    steps = list(updating.iloc[choose_flips(total, most_panels)].itertuples())
    views = [view_of(beta_span(step.alpha, step.beta)) for step in steps]
    curves = stack([beta_curve(step.alpha, step.beta, view) for step, view in zip(steps, views, strict=True)])
    curves["colour"] = np.where(curves["panel"] == 0, PRIOR, POSTERIOR)
    every_flip = len(steps) > total
    titles = []
    for step in steps:
        event = f"Flip {step.flip}: {step.outcome}" if every_flip else f"Heads: {step.heads:,} in {step.flip:,}"
        titles.append(f"{event if step.flip else 'Prior'}\nbeta({step.alpha:.10g}, {step.beta:.10g})")
    notes = ["The flips are simulated."] if updating["simulated"].any() else []
    if not every_flip:
        notes.append(f"The figure shows {len(steps) - 1} of the {total:,} updates.")
    scales = shared_scales(views, curves.groupby("panel")["density"].max())
    return (
        ggplot(curves, aes("theta", "density"))
        + geom_area(aes(fill="colour"), alpha=0.25, position="identity")
        + geom_line(aes(color="colour"), size=0.7)
        + scale_fill_identity()
        + scale_color_identity()
        + labs(y="Density")
        + theta_axes(views, *notes)
        + panels(titles, 3, scales)
    )


def choose_flips(total: int, most_panels: int) -> list[int]:
    """The prior and every flip if they fit, or else flips at equal ratios, since the first ones change the most."""
    chosen = [0]
    for left in range(min(most_panels - 1, total), 0, -1):
        following = chosen[-1] * (total / chosen[-1]) ** (1 / left) if chosen[-1] else 1
        chosen.append(total if left == 1 else min(max(round(following), chosen[-1] + 1), total - left + 1))
    return chosen


def plot_probabilities(probabilities: pd.DataFrame) -> ggplot:
    # The likelihood of many flips is too small for an axis of probabilities.
    plain = probabilities["likelihood"].max() > 0.01
    tables, titles = [], []
    for number, case in probabilities.groupby("prior", sort=False):
        tables += three_parts(case.assign(position=range(len(case))), "likelihood" if plain else "scaled_likelihood")
        titles += [f"Prior {number}", f"Likelihood\n{case['data'].iloc[0]}", f"Posterior {number}"]
    bars, values = stack(tables), probabilities["theta"].unique()
    bars["label"] = bars["height"].map(probability_label).mask(bars["underflows"], "< 1e-300")
    ticks = range(0, len(values), -(-len(values) // 5))
    plot = (
        ggplot(bars, aes("position", "height", fill="colour"))
        + geom_col(width=0.7)
        + scale_fill_identity()
        + scale_x_continuous(breaks=list(ticks), labels=[f"{values[tick]:.4g}" for tick in ticks])
        + scale_y_continuous(expand=(0, 0, 0.14, 0))
        + labs(x=THETA, y="Probability", caption="" if plain else SCALED_NOTE)
        + panels(titles, 3, "free_x")
    )
    if len(values) <= MOST_LABELLED_BARS:
        plot += geom_text(aes(label="label"), va="bottom", size=7, color=DATA, nudge_y=0.015 * bars["height"].max())
    return plot


def probability_label(value: float) -> str:
    """Three digits, or as many as it takes to tell a near certainty from 1."""
    if 0.9995 <= value < 1:
        return f"{value:.{min(int(-np.log10(1 - value)) + 1, 7)}f}"
    return f"{value:.3g}" if value >= 0.001 else f"{value:.2g}"


def plot_grid(grid: pd.DataFrame) -> ggplot:
    tables, titles = [], []
    for (prior, data), case in grid.groupby(["prior", "data"], sort=False):
        tables += three_parts(case, "scaled_likelihood")
        mean = case["theta"] @ case["posterior_probability"]
        flips = tally(*case[["heads", "flips"]].iloc[0])
        evidence = data if flips in str(data) else f"{flips}\n{data}"
        titles += [f"Prior\n{prior}", f"Likelihood\n{evidence}", f"Posterior\nmean {probability_label(mean)}"]
    views = [view_of(grid_span(table)) for table in tables]
    shown = stack([table[table["theta"].between(*view)] for table, view in zip(tables, views, strict=True)])
    few = shown.groupby("panel")["theta"].transform("size") <= MOST_NEEDLES
    scales = shared_scales(views, shown.groupby("panel")["height"].max())
    plot = ggplot(shown, aes("theta", "height"))
    if few.any():
        plot += geom_segment(aes(xend="theta", color="colour"), shown[few], yend=0, size=0.5)
    if not few.all():
        plot += geom_area(aes(fill="colour"), shown[~few], position="identity")
        plot += geom_line(aes(color="colour"), shown[~few], size=0.5)  # A spike has too little area to be seen.
    return (
        plot
        + scale_fill_identity()
        + scale_color_identity()
        + labs(y="Probability")
        + theta_axes(views, SCALED_NOTE)
        + panels(titles, 3, scales)
    )


def three_parts(case: pd.DataFrame, likelihood: str) -> list[pd.DataFrame]:
    parts = [
        ("prior_probability", "log_prior", PRIOR),
        (likelihood, "log_likelihood", LIKELIHOOD),
        ("posterior_probability", "log_posterior", POSTERIOR),
    ]
    return [
        case.assign(height=case[column], underflows=(case[column] == 0) & np.isfinite(case[log]), colour=colour)
        for column, log, colour in parts
    ]


def grid_span(table: pd.DataFrame) -> Span:
    """Where the mass is, with one more point on each side."""
    first, last = np.searchsorted(table["height"].cumsum(), [TAIL, 1 - TAIL])
    return table["theta"].iloc[max(first - 1, 0)], table["theta"].iloc[min(last + 1, len(table) - 1)]
