"""The fit's survival curves over those of the data alone."""

import numpy as np
import pandas as pd
import plotnine as p9

from priorline.design.rows import Rows
from priorline.figures.layout import CHARACTER, LINE, Grid, Panel, facet_panels, framed
from priorline.figures.results import Results, evenly
from priorline.figures.theme import DATA, FONT_SIZE, GUIDE, PALETTE, literal, literals
from priorline.figures.ticks import linear_ticks, percent_labels
from priorline.posterior.expectation import quantiles
from priorline.posterior.survival.curves import groups_of, last_time, survival_curve
from priorline.posterior.survival.observed import observed_curve

DRAWS, MOST_STEPS = 400, 400
HEIGHT = 2.1  # Of a panel, in inches.


def survival(results: Results) -> p9.ggplot:
    model, settings, fit = results.model, results.settings, results.fit.thinned(DRAWS)
    groups = groups_of(model, results.table)
    terms, last = list(dict.fromkeys(group.term for group in groups)), last_time(model.rows)
    grid = Grid(len(terms), settings.width, 3.0)
    bands, steps, keys, estimator = [], [], [], ""
    for panel, term in enumerate(terms):
        own = [group for group in groups if group.term == term]
        labels = literals([group.level for group in own], grid.characters // 2, 1)
        for place, (group, label) in enumerate(zip(own, labels, strict=True)):
            rows, marks = model.rows[group.places], {"panel": panel, "colour": PALETTE[place]}
            times, surviving = survival_curve(fit, rows)
            median, lower, upper = quantiles(surviving, settings.interval)
            bands.append(pd.DataFrame({"time": times, "share": median, "lower": lower, "upper": upper} | marks))
            if observed := observed_curve(rows):
                estimator = observed[0]
                steps.append(stairs(rows, *observed[1:]).assign(**marks))
            keys.append({"label": f"{label or 'All'} ({len(rows):,})", "place": place, "count": len(own)} | marks)
    curves = pd.concat(bands, ignore_index=True)
    ticks = linear_ticks(0, last, int(2 * grid.inches) + 1)
    panels = [Panel(literal(term or "All rows", grid.characters, 2), ticks) for term in terms]
    swatches, names = legends(pd.DataFrame(keys), curves, last)
    plot = (
        p9.ggplot(curves, p9.aes("time", "share", color="colour", group="colour"))
        + p9.geom_hline(yintercept=0.5, color=GUIDE, linetype="dotted")
        + p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper", fill="colour"), alpha=0.18, color="none")
        + ([p9.geom_path(data=pd.concat(steps, ignore_index=True), size=0.35)] if steps else [])
        + p9.geom_line(size=0.8)
        + swatches
        + names
        + facet_panels(panels, grid.columns)
        + p9.scale_color_identity()
        + p9.scale_fill_identity()
        + p9.scale_y_continuous(limits=(0, 1), labels=percent_labels)
        + p9.expand_limits(x=(0, last))
        + p9.labs(x=literal(model.response.name, int(0.7 * settings.width / CHARACTER), 2), y="Without the event")
    )
    what = f"Thick lines are the fit, with {100 * settings.interval:g}% credible bands."
    seen = f"Thin steps are the {estimator} estimate." * bool(estimator)
    note = "Each group keeps its own values of the other predictors. Its number of rows is in brackets."
    return framed(plot, settings.width, grid.height(panels, HEIGHT), what, seen, note)


def stairs(rows: Rows, times: np.ndarray, surviving: np.ndarray) -> pd.DataFrame:
    kept = evenly(len(times), MOST_STEPS)
    corners = np.repeat(np.r_[0, times[kept], last_time(rows)], 2)[1:-1]
    return pd.DataFrame({"time": corners, "share": np.repeat(np.r_[1, surviving[kept]], 2)})


def legends(keys: pd.DataFrame, curves: pd.DataFrame, last: float) -> tuple[p9.geom_point, p9.geom_text]:
    """Each panel names its own groups, in a corner that the curves leave free."""
    step, high = LINE / HEIGHT, curves[curves["time"] > 0.55 * last]["share"].max() > 0.6
    keys["share"] = 0.04 + (keys["count"] - 1 - keys["place"]) * step if high else 0.96 - keys["place"] * step
    edge, inset, side = (0, 0.045 * last, "left") if high else (last, 0.955 * last, "right")
    return (
        p9.geom_point(data=keys.assign(time=edge), shape="s", size=2),
        p9.geom_text(p9.aes(label="label"), keys.assign(time=inset), ha=side, color=DATA, size=FONT_SIZE - 1.5),
    )
