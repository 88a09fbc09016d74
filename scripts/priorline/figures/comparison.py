"""The figure of comparison.csv."""

from pathlib import Path

import numpy as np
import pandas as pd
import plotnine as p9

from priorline.figures.layout import CHARACTER, Panel, facet_panels, framed, stack
from priorline.figures.theme import CLASSICAL, GUIDE, POSTERIOR, literals
from priorline.figures.ticks import linear_ticks
from priorline.posterior.comparison import SMALL_DIFFERENCE, STANDARD_ERRORS
from priorline.store.files import read_csv


def read_comparison(path: Path) -> pd.DataFrame:
    return read_csv(path, ["analysis"])


def comparison(table: pd.DataFrame, width: float) -> p9.ggplot:
    """The best model stands on top. A score that is not finite has no point."""
    table = table.assign(y=-np.arange(len(table)), panel=0).replace([np.inf, -np.inf], np.nan)
    names = literals(list(table["analysis"]), int(0.3 * width / CHARACTER), 1)
    labels = [name + "\n(unreliable)" * (not sound) for name, sound in zip(names, table["reliable"], strict=True)]
    table["look"] = np.where(table["reliable"], "reliable", "unreliable")
    reach = STANDARD_ERRORS * table["se_diff"].fillna(0)
    low, high = min((table["elpd_diff"] - reach).min(), -SMALL_DIFFERENCE), max((table["elpd_diff"] + reach).max(), 0)
    weights = table.assign(panel=1, text=[f" {weight:.0%}" for weight in table["weight"]])
    panels = [
        Panel(
            "Difference from the best (elpd)", linear_ticks(low, high, 4), dict(zip(table["y"], labels, strict=True))
        ),
        Panel("Stacking weight", {0: "0%", 0.5: "50%", 1: "100%"}, {}),
    ]
    corners = [pd.DataFrame({"x": ends, "y": [0.5, 0.5 - len(table)]}) for ends in ([low, high], [0, 1.2])]
    plot = (
        p9.ggplot(table, p9.aes(y="y"))
        + p9.geom_blank(p9.aes("x"), stack(corners))
        + p9.geom_vline(xintercept=0, color=GUIDE, size=0.4)
        + [
            p9.geom_segment(
                p9.aes(
                    x=f"elpd_diff - {count} * se_diff", xend=f"elpd_diff + {count} * se_diff", yend="y", color="look"
                ),
                size=size,
                na_rm=True,
            )
            for count, size in ((STANDARD_ERRORS, 0.5), (1, 1.6))
        ]
        + p9.geom_point(p9.aes("elpd_diff", color="look"), size=2.4, fill="white", stroke=0.7, na_rm=True)
        + p9.geom_rect(p9.aes(xmin=0, xmax="weight", ymin="y - 0.25", ymax="y + 0.25", fill="look"), weights, alpha=0.7)
        + p9.geom_text(p9.aes("weight", label="text"), weights, ha="left", size=7.5)
        + facet_panels(panels, 2)
        + [
            scale({"reliable": POSTERIOR, "unreliable": CLASSICAL}, guide=None)
            for scale in (p9.scale_color_manual, p9.scale_fill_manual)
        ]
        + p9.scale_y_continuous(expand=(0, 0))
        + p9.labs(x="", y="")
    )
    method = "K-fold" if table["method"].iloc[0] == "kfold" else "leave-one-out"
    notes = [
        f"By {method} cross-validation. Thick lines reach one standard error of the difference, and thin lines two.",
        f"A model is not clearly worse if its thin line reaches zero, or if it trails by under {SMALL_DIFFERENCE}.",
        "The weights give the mixture of models that predicts best; they are not probabilities.",
        "An unreliable score never wins, and puts the differences and weights in doubt."
        * (not table["reliable"].all()),
    ]
    return framed(plot, width, 0.45 * len(table) + 0.3, *notes) + p9.theme(panel_grid_major_y=p9.element_blank())
