"""Figures of the Metropolis–Hastings lesson."""

import numpy as np
import pandas as pd
from plotnine import (
    aes,
    geom_line,
    geom_point,
    geom_rect,
    geom_segment,
    geom_step,
    geom_vline,
    ggplot,
    labs,
    scale_x_continuous,
    scale_y_discrete,
)

from priorline.figures.lessons.panels import (
    THETA,
    Span,
    beta_curve,
    beta_span,
    panels,
    shared_scales,
    stack,
    theta_axes,
    theta_breaks,
    view_of,
)
from priorline.figures.theme import CLASSICAL, DATA, GUIDE, POSTERIOR, PRIOR

BINS = 40
TRACE_LENGTH = 500
METHODS = {"exact": "Exact", "grid": "Grid", "metropolis": "Metropolis", "nuts": "NUTS"}


def plot_priors(cases: pd.DataFrame, prior_draws: pd.DataFrame) -> ggplot:
    priors = cases.drop_duplicates("prior")
    samples = [draws["theta"].to_numpy() for _, draws in prior_draws.groupby("prior", sort=False)]
    shapes = list(zip(priors["prior_alpha"], priors["prior_beta"], strict=True))
    note = f"Bars: {len(samples[0]):,} independent draws. Curve: the exact density."
    titles = [f"Prior {prior}" for prior in priors["prior"]]
    return histograms(samples, shapes, np.full(len(titles), np.nan), titles, PRIOR, note, 2 if len(titles) < 5 else 3)


def plot_posteriors(cases: pd.DataFrame, metropolis_draws: pd.DataFrame) -> ggplot:
    samples = [draws["theta"].to_numpy() for _, draws in metropolis_draws.groupby(["prior", "data"], sort=False)]
    shapes = list(zip(cases["alpha"], cases["beta"], strict=True))
    observed = (cases["heads"] / (cases["heads"] + cases["tails"])).to_numpy()
    note = (
        f"Bars: {len(samples[0]):,} Metropolis–Hastings draws. Curve: the exact posterior. "
        "Dashed line: the observed frequency of heads."
    )
    return histograms(samples, shapes, observed, case_titles(cases), POSTERIOR, note, case_columns(cases))


def histograms(
    samples: list[np.ndarray],
    shapes: list[tuple[float, float]],
    marks: np.ndarray,
    titles: list[str],
    colour: str,
    note: str,
    columns: int,
) -> ggplot:
    """Each sample under the Beta density that it should follow, with a line at its mark unless that is NaN."""
    spans = [including(beta_span(*shape), sample) for sample, shape in zip(samples, shapes, strict=True)]
    views = [view_of(including(span, np.array([mark]))) for span, mark in zip(spans, marks, strict=True)]
    bars = stack([histogram(sample, span) for sample, span in zip(samples, spans, strict=True)])
    curves = stack([beta_curve(*shape, span) for shape, span in zip(shapes, spans, strict=True)])
    lines = pd.DataFrame({"panel": range(len(marks)), "theta": marks}).dropna()
    return (
        ggplot()
        + geom_rect(
            aes(xmin="left", xmax="right", ymax="density"),
            bars,
            ymin=0,
            fill=colour,
            alpha=0.5,
            color="white",
            size=0.15,
        )
        + geom_line(aes("theta", "density"), curves, color=DATA, size=0.6)
        + (geom_vline(aes(xintercept="theta"), lines, color=CLASSICAL, linetype="dashed") if len(lines) else None)
        + labs(y="Density")
        + theta_axes(views, note)
        + panels(titles, columns, shared_scales(views, bars.groupby("panel")["density"].max()), row_height=2)
    )


def including(span: Span, values: np.ndarray) -> Span:
    return np.nanmin([span[0], *values]), np.nanmax([span[1], *values])


def histogram(sample: np.ndarray, span: Span) -> pd.DataFrame:
    density, edges = np.histogram(sample, BINS, span, density=True)
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "density": density})


def plot_traces(metropolis_draws: pd.DataFrame) -> ggplot:
    chains = [draws for _, draws in metropolis_draws.groupby(["prior", "data"], sort=False)]
    titles = [
        f"{title}\n{chain['accepted'].mean():.1%} of proposals accepted"
        for title, chain in zip(case_titles(metropolis_draws), chains, strict=True)
    ]
    caption = f"The first {min(TRACE_LENGTH, len(chains[0]))} of {len(chains[0]):,} iterations after the warm-up."
    return (
        ggplot(stack([chain.head(TRACE_LENGTH) for chain in chains]), aes("iteration", "theta"))
        + geom_step(color=POSTERIOR, size=0.3)
        + labs(x="Iteration", y=THETA, caption=caption)
        + panels(titles, case_columns(metropolis_draws), "free_y", row_height=2)
    )


def plot_methods(methods: pd.DataFrame, interval: float) -> ggplot:
    table = stack([rows for _, rows in methods.groupby(["prior", "data"], sort=False)])
    caption = f"Posterior means with {interval * 100:g}% intervals. The vertical line is the exact mean."
    return (
        ggplot(table, aes("mean", "method"))
        + geom_vline(aes(xintercept="mean"), table[table["method"] == "exact"], color=GUIDE, size=0.4)
        + geom_segment(aes(x="lower", xend="upper", yend="method"), color=POSTERIOR, size=0.7)
        + geom_point(color=POSTERIOR, size=1.8)
        + scale_x_continuous(breaks=theta_breaks)
        + scale_y_discrete(limits=list(METHODS)[::-1], labels=METHODS)
        + labs(x=THETA, y="", caption=caption)
        + panels(case_titles(methods), case_columns(methods), "free_x")
    )


def case_titles(table: pd.DataFrame) -> list[str]:
    return [f"Prior {prior}\n{data}" for prior, data in table[["prior", "data"]].drop_duplicates().to_numpy()]


def case_columns(table: pd.DataFrame) -> int:
    """A row for each prior, where its sets of flips fit into one."""
    return 2 if table["data"].nunique() in (1, 2, 4) else 3
