"""What sways the fit: single rows, and the priors."""

import numpy as np
import pandas as pd
import plotnine as p9

from priorline.design.support import Support
from priorline.figures.geoms import geom_cloud
from priorline.figures.layout import CHARACTER, Panel, facet_panels, framed
from priorline.figures.response import response_name
from priorline.figures.results import Results, evenly
from priorline.figures.theme import CLASSICAL, DATA, GUIDE, LIKELIHOOD, POSTERIOR, PRIOR, literal, literals
from priorline.figures.ticks import linear_ticks, log_breaks, number_labels
from priorline.posterior.checks.prior_predictive import averaged
from priorline.posterior.checks.sensitivity import THRESHOLD

MOST_NAMED, LARGEST_K = 8, 3.0
MOST_PARAMETERS = 30
REACH = 1_000_000  # Times the data. Beyond it the data would shrink to a dot.
SINGLE = {"prior": "Priors: one value", "observed": "Data: one value"}
MEANS = {"prior_mean": "Priors: the mean", "observed_mean": "Data: the mean"}
RANGES = {(0.025, 0.975): 0.6, (0.25, 0.75): 2.4}  # Each range's ends, and the thickness of its line.


def pareto_k(results: Results) -> p9.ggplot:
    table, settings = results.check("pareto_k"), results.settings
    limit, k = table["threshold"].iloc[0], table["pareto_k"].fillna(np.inf)
    table = table.assign(k=k.clip(-1, LARGEST_K)).sort_values("k", ascending=False, kind="stable")
    high, low = table[table["k"] > limit], table[table["k"] <= limit]
    ticks = linear_ticks(table["row"].min(), table["row"].max(), int(settings.width))
    ticks = {at: label for at, label in ticks.items() if at % 1 == 0}
    in_file = results.has_model or len(results.observed.number) == len(table)
    plot = (
        p9.ggplot(table.iloc[[0, -1]], p9.aes("row", "k"))
        + p9.geom_hline(yintercept=limit, color=GUIDE, size=0.5, linetype="dashed")
        + [
            geom_cloud(data=rows.iloc[evenly(len(rows), settings.points)], color=colour, shape=shape, size=size)
            for rows, colour, shape, size in (
                (low, POSTERIOR, "o", 1.3 - 0.6 * (len(low) > 500)),
                (high, CLASSICAL, "D", 1.6),
            )
            if len(rows)
        ]
        + p9.expand_limits(y=[0, 1.12 * max(limit, table["k"].max())])
        + p9.scale_x_continuous(breaks=list(ticks), labels=list(ticks.values()))
        + p9.scale_y_continuous(labels=number_labels)
        + p9.labs(x="Row in your file" if in_file else "Element of log_lik", y="Pareto k")
    )
    if len(high):
        plot += p9.geom_text(
            p9.aes(label="text"),
            labelled(high, table, settings.width),
            size=7,
            va="bottom",
            nudge_y=0.03 * table["k"].max(),
        )
    notes = [
        f"The dashed line is the limit, {limit:.2g}. Rows above it: {len(high):,} of {len(table):,}.",
        f"Values above {LARGEST_K:g} are drawn at {LARGEST_K:g}." * bool((k > LARGEST_K).any()),
        f"At most {settings.points:,} rows are drawn on either side." * (max(len(low), len(high)) > settings.points),
    ]
    return framed(plot, settings.width, 2.4, *notes)


def labelled(high: pd.DataFrame, table: pd.DataFrame, width: float) -> pd.DataFrame:
    """The highest rows. Those whose labels would run into each other share one."""
    label = CHARACTER * (len(str(table["row"].max())) + 0.5) / (width - 0.8)
    room = np.ptp(table[["row", "k"]].to_numpy(), axis=0) * [label, 0.06]
    named = high.head(MOST_NAMED)
    places = named[["row", "k"]].to_numpy()
    nearest = (np.abs(places[:, None] - places) <= room).all(axis=2).argmax(axis=1)
    for at in range(len(nearest)):
        nearest[at] = nearest[nearest[at]]
    return named.groupby(nearest).agg(
        row=("row", "mean"), k=("k", "max"), text=("row", lambda rows: ", ".join(map(str, sorted(rows))))
    )


def prior_sensitivity(results: Results) -> p9.ggplot:
    every, width = results.check("prior_sensitivity"), results.settings.width
    table = every.sort_values("prior", ascending=False, kind="stable").head(MOST_PARAMETERS)
    table = table.assign(y=-np.arange(len(table)))
    kinds = {"prior": "To the priors", "likelihood": "To the data"}
    points = table.melt("y", list(kinds), "kind", "x")
    points["kind"] = pd.Categorical(points["kind"].map(kinds), list(kinds.values()))
    labels = literals(list(table["parameter"]), int(0.4 * width / CHARACTER), 1)
    plot = (
        p9.ggplot(points, p9.aes("x", "y"))
        + p9.geom_vline(xintercept=THRESHOLD, color=GUIDE, size=0.5, linetype="dashed")
        + p9.geom_point(p9.aes(color="kind", shape="kind"), size=2, na_rm=True)
        + p9.scale_color_manual([PRIOR, LIKELIHOOD])
        + p9.scale_shape_manual(["o", "^"])
        + p9.expand_limits(x=0)
        + p9.scale_x_continuous(labels=number_labels)
        + p9.scale_y_continuous(breaks=list(table["y"]), labels=labels, expand=(0, 0.6))
        + p9.labs(x="Sensitivity", y="", color="", shape="")
    )
    notes = [
        f"From the dashed line, {THRESHOLD}, a sensitivity is notable. Both beyond it: priors and data both pull.",
        "Only the priors beyond it: the data say little.",
        f"The {len(table)} most sensitive of {len(every):,} parameters are shown." * (len(every) > len(table)),
    ]
    return framed(plot, width, 0.19 * len(table) + 0.7, *notes)


def prior_ranges(results: Results) -> p9.ggplot:
    model, width = results.model, results.settings.width
    table = results.check("prior_predictive").set_index("probability")
    support, name, rows = model.family.support, response_name(model), SINGLE | MEANS
    if what := averaged(model):
        rows, name = MEANS, what.removeprefix("the ").replace("`", "")
        name = name[0].upper() + name[1:]
    true, size = table.loc[0.025:0.975, list(rows)], table["observed"].abs().max() or 1
    floor = table["observed"].min() / REACH if support is Support.POSITIVE else -REACH * size
    values = true.clip(floor, REACH * size)
    cut = (values != true).any(axis=None)
    low, high = values.min(axis=None), values.max(axis=None)
    if support in (Support.COUNT, Support.POSITIVE, Support.NONNEGATIVE) and high > 30 * size:
        shift, name = int(support is not Support.POSITIVE), f"{name} (log axis)"
        breaks = [0.0] * shift + log_breaks(max(low, 10 * shift), high, int(width))
        values = np.log10(values + shift)
        ticks = dict(zip(np.log10(np.add(breaks, shift)).tolist(), number_labels(breaks), strict=True))
    else:
        ticks = linear_ticks(low, high, int(width))
    source = [column.removesuffix("_mean") for column in rows]
    data = pd.DataFrame({"x": values.loc[0.5], "y": -np.arange(len(rows)), "source": source, "panel": 0})
    plot = p9.ggplot(data, p9.aes("x", "y", color="source"))
    for (start, end), thickness in RANGES.items():
        ends = data.assign(x=values.loc[start], end=values.loc[end])
        plot += p9.geom_segment(p9.aes(xend="end", yend="y"), ends, size=thickness)
    plot += [
        p9.geom_point(size=2.4, fill="white", stroke=0.7),
        facet_panels([Panel("", ticks, dict(zip(data["y"], rows.values(), strict=True)))], 1),
        p9.scale_color_manual({"prior": PRIOR, "observed": DATA}, guide=None),
        p9.scale_y_continuous(expand=(0, 0.6)),
        p9.labs(x=literal(name, int(0.6 * width / CHARACTER), 2), y=""),
    ]
    notes = [
        "Circles are medians, thick lines hold 50% and thin lines 95%. The mean is that of a whole data set.",
        f"Values more than a factor of {REACH:,} beyond the data are drawn at that limit." * bool(cut),
    ]
    look = p9.theme(strip_text=p9.element_blank(), panel_grid_major_y=p9.element_blank())
    return framed(plot, width, 0.3 * len(rows) + 0.2, *notes) + look
