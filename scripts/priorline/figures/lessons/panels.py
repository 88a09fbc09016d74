"""What the lessons' figures share: panels along θ, and Beta curves."""

import math
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator
from plotnine import aes, element_text, facet_wrap, geom_blank, labs, scale_x_continuous, theme
from scipy.special import betaincinv, betaln, xlog1py, xlogy

from priorline.figures.theme import WIDTH, literal, theme_priorline

THETA = "θ, the chance of heads"
TAIL = 1e-4  # The probability left out at each end of a curve.
NARROW = 0.1  # A distribution that spans less than this is hard to see on an axis from 0 to 1.
MOST_FLATTENING = 15  # On a shared axis, the tallest panel may be this many times as tall as the lowest.
ZOOM_NOTE = "Panels with a narrow distribution are zoomed in: mind their axes."

Scales = Literal["fixed", "free", "free_x", "free_y"]
Span = tuple[float, float]
WHOLE = (0.0, 1.0)


def beta_span(alpha: float, beta: float) -> Span:
    """Where a Beta distribution has nearly all of its mass, and never too short for an axis."""
    low, high = betaincinv(alpha, beta, [TAIL, 1 - TAIL])
    return min(low, 1 - 1e-5), max(high, 1e-5)


def view_of(span: Span) -> Span:
    return span if span[1] - span[0] < NARROW else WHOLE


def beta_curve(alpha: float, beta: float, span: Span) -> pd.DataFrame:
    """The density. It stops just short of an end at which it is infinite."""
    theta = np.linspace(*span, 301)
    log_density = xlogy(alpha - 1, theta) + xlog1py(beta - 1, -theta) - betaln(alpha, beta)
    return pd.DataFrame({"theta": theta, "density": np.exp(log_density)})[slice(int(alpha < 1), 301 - (beta < 1))]


def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, in which `panel` says which of the tables a row came from."""
    return pd.concat([table.assign(panel=panel) for panel, table in enumerate(tables)], ignore_index=True)


def panels(titles: list[str], columns: int, scales: Scales, row_height: float = 1.7) -> list:
    """Titled facets on `panel`, and the theme at the height that they need."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    letters = int(WIDTH * 14 / columns)
    wrapped = [
        "\n".join(literal(line, letters) for line in title.replace(" (", "\n(").splitlines()) for title in titles
    ]
    return [
        facet_wrap("panel", ncol=columns, scales=scales, labeller=lambda panel: wrapped[int(panel)]),  # type: ignore[arg-type]
        theme_priorline(height=0.9 + rows * row_height)
        + theme(
            strip_text=element_text(size=8),
            panel_spacing_x=0.025,
            panel_spacing_y=0.025,
            plot_margin_top=0.015,
            plot_margin_right=0.025,
        ),
    ]


def theta_axes(views: list[Span], *notes: str) -> list:
    """Each panel's axis of θ, with heights from zero, and a caption that says if any is zoomed."""
    ends = stack([pd.DataFrame({"theta": view, "floor": 0}) for view in views])
    lines = [*notes, *([ZOOM_NOTE] if zoomed(views) else [])]
    return [
        geom_blank(aes("theta", "floor"), ends, inherit_aes=False),
        scale_x_continuous(breaks=theta_breaks, labels=lambda values: [f"{value:.8g}" for value in values]),
        labs(x=THETA, caption="\n".join(literal(line, 120) for line in lines)),
    ]


def theta_breaks(limits: Span) -> list[float]:
    """Round values, and few enough in a zoomed panel for their long labels to stay apart."""
    count = 5 if limits[1] - limits[0] > 0.5 else 4 if limits[1] - limits[0] > 0.01 else 3
    values = MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(*limits)
    return [value for value in np.round(values, 12) + 0.0 if 0 <= value <= 1]


def zoomed(views: list[Span]) -> bool:
    return any(view != WHOLE for view in views)


def shared_scales(views: list[Span], peaks: pd.Series) -> Scales:
    """Panels share the axes on which all of them can be read."""
    if zoomed(views):
        return "free"
    return "fixed" if peaks.max() < MOST_FLATTENING * peaks.min() else "free_y"
