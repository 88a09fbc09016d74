"""Imputed values beside the observed ones."""

import numpy as np
import pandas as pd
from plotnine import aes, element_blank, geom_point, geom_segment, ggplot, labs, scale_color_manual, theme

from priorline.figures.intervals import percent
from priorline.figures.layout import framed
from priorline.figures.results import Results, evenly
from priorline.figures.theme import DATA, POSTERIOR, literal
from priorline.posterior.joint.imputed import imputed_table

MOST_VALUES = 300


def imputed(results: Results) -> ggplot:
    """All rows in the order of their value, so that one sees where in the range the gaps are thought to lie."""
    whole, name = (results.whole or results).fit, results.model.response.name
    rows = whole.model.rows.observed(results.model.response.key)
    exact = rows.y[(rows.weights > 0) & (rows.given["latent"] == 0)]
    unknown = imputed_table(whole.thinned(1000), results.settings.interval).query("response == @name")
    table = pd.concat([unknown, pd.DataFrame({"measured": exact, "median": exact})]).sort_values(
        "median", kind="stable"
    )
    table["share"] = 100 * (np.arange(len(table)) + 0.5) / len(table)
    shown = table.iloc[evenly(len(table), MOST_VALUES)]
    size = 2.4 if len(shown) < 100 else 1.4
    kinds = {"Observed": DATA, f"Imputed: median, {percent(results)} interval": POSTERIOR}
    seen, drawn = (shown.dropna(subset=c).assign(kind=k) for c, k in zip(("measured", "lower"), kinds, strict=True))
    plot = (
        ggplot(mapping=aes("share", color="kind"))
        + geom_segment(aes(xend="share", y="lower", yend="upper"), drawn, size=0.4, alpha=0.5, show_legend=False)
        + geom_point(aes(y="median"), drawn, size=size, stroke=0)
        + geom_point(aes(y="measured"), seen, size=size, stroke=0)
        + scale_color_manual(kinds)
        + labs(x="Rows in the order of their value (%)", y=literal(name))
    )
    missing = int(unknown["measured"].isna().sum())
    tallies = {"missing": missing, "measured with error": len(unknown) - missing}
    counts = f"Of {len(table):,} values: {', '.join(f'{count:,} {kind}' for kind, count in tallies.items() if count)}."
    plot = framed(plot, results.settings.width, 3, counts, f"{len(shown)} are shown." * (len(shown) < len(table)))
    return plot + theme(legend_title=element_blank())
