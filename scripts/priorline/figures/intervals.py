"""Intervals: credible beside confidence, and the caterpillar plot of group effects."""

import numpy as np
import pandas as pd
from plotnine import (
    aes,
    element_blank,
    geom_blank,
    geom_point,
    geom_segment,
    geom_text,
    geom_vline,
    ggplot,
    labs,
    scale_color_manual,
    scale_shape_manual,
    scale_y_continuous,
    theme,
)

from priorline.design.naming import group_effects_variable
from priorline.design.term import prefixed
from priorline.figures.geoms import geom_cloud
from priorline.figures.layout import CHARACTER, LINE, Grid, Panel, facet_panels, framed, notice, stack
from priorline.figures.results import Results, evenly
from priorline.figures.theme import CLASSICAL, GUIDE, POSTERIOR, literal, literals
from priorline.figures.ticks import linear_ticks, number_labels

MOST_ROWS = 100
SIZE_RATIO = 15  # Parameters share an axis while the smallest reaches this part of the largest.
NAMED_LEVELS = 100
MOST_LEVELS = 300
MOST_EFFECTS = 12


def intervals(results: Results) -> ggplot:
    width, level = results.settings.width, percent(results)
    summary = results.summary[np.isfinite(results.summary[["lower", "upper"]].astype(float)).all(axis=1)]
    classical = pd.DataFrame(columns=["estimate", "lower", "upper", "note"])
    if results.has_model:
        summary, classical = summary[~summary.index.str.startswith("r_")], results.classical
    if summary.empty:
        return notice("No parameter has an interval.", width)
    shown = summary.head(MOST_ROWS).rename(columns={"median": "estimate"})
    characters = int(0.36 * width / CHARACTER)
    labels = dict(zip(shown.index, literals(list(shown.index), characters, 1 if len(shown) > 30 else 2), strict=True))
    sets = like_sized(shown, results.has_model)
    table = stack(side_by_side(shown.loc[names], classical) for names in sets)
    kinds = {True: f"Posterior median, {level} credible", False: f"Classical estimate, {level} confidence"}
    table["kind"] = pd.Categorical(table["bayesian"].map(kinds), list(kinds.values())).remove_unused_categories()
    ends = table.groupby("panel")[["left", "right"]].first()
    panels = [
        Panel(
            "",
            linear_ticks(ends.at[at, "left"], ends.at[at, "right"], int(width)),
            {-row: labels[name] for row, name in enumerate(names)},
            height=len(names) + 0.2,
        )
        for at, names in enumerate(sets)
    ]
    corners = [table.assign(x=table[side], y=table["row"] + step) for side, step in (("left", -0.6), ("right", 0.6))]
    cut = table[table["remark"] != ""]
    plot = (
        ggplot(table, aes(y="y", color="kind"))
        + geom_blank(aes("x", "y"), data=pd.concat(corners))
        + geom_vline(xintercept=0, color=GUIDE, size=0.4)
        + geom_segment(aes(x="lower", xend="upper", yend="y"), size=0.7, na_rm=True)
        + geom_point(aes(x="estimate", shape="kind"), size=1.6, na_rm=True)
        + [
            geom_cloud(aes(x=side), data=table[table[f"past_{side}"]], color=CLASSICAL, shape=shape, size=2.5)
            for side, shape in (("left", "<"), ("right", ">"))
            if table[f"past_{side}"].any()
        ]
        + (
            geom_text(aes("left", "y - 0.1", label="remark"), cut, color=CLASSICAL, size=6.5, ha="left", va="top")
            if len(cut)
            else None
        )
        + facet_panels(panels, 1)
        + scale_color_manual(values=dict(zip(kinds.values(), (POSTERIOR, CLASSICAL), strict=True)))
        + scale_shape_manual(values=dict(zip(kinds.values(), "os", strict=True)))
        + scale_y_continuous(expand=(0, 0))
        + labs(x="Value", y="", color="", shape="")
    )
    notes = [
        "Parameters of unlike size have separate axes." if len(sets) > 1 else "",
        "An arrow marks a classical result that lies beyond the axis." if len(cut) else "",
        f"The first {MOST_ROWS} of {len(summary):,} parameters are shown." if len(summary) > MOST_ROWS else "",
    ]
    row = 0.36 if len(cut) else 0.28 if len(shown) <= 20 or "\n" in "".join(labels.values()) else 0.19
    look = theme(
        strip_text=element_blank(),
        panel_grid_major_y=element_blank(),
        legend_justification="right",
        legend_direction="horizontal" if width >= 6 else "vertical",
    )
    return framed(plot, width, row * len(shown) + 0.42 * len(sets) + 0.3 + 0.2 * (width < 6), *notes) + look


def percent(results: Results) -> str:
    return f"{100 * results.settings.interval:g}%"


def like_sized(summary: pd.DataFrame, by_class: bool) -> list[list[str]]:
    """The names in sets that can share an axis, in the order of the summary. Coefficients keep to themselves."""
    reach = summary[["lower", "upper"]].abs().max(axis=1).sort_values(ascending=False, kind="stable")
    widths = summary["upper"] - summary["lower"]
    largest: dict[object, float] = {}
    narrowest: dict[object, float] = {}
    member = {}
    for name, size in reach.items():
        kind = (name.startswith("b_"), name.startswith("cor_")) if by_class else None
        # One that is merely near zero, with an interval as wide as the others', stays with them.
        if size * SIZE_RATIO < largest.setdefault(kind, size) and 3 * widths[name] < narrowest[kind]:
            largest[kind] = size
        narrowest[kind] = min(narrowest.get(kind, np.inf), widths[name])
        member[name] = (kind, largest[kind])
    sets: dict[object, list[str]] = {}
    for name in summary.index:
        sets.setdefault(member[name], []).append(name)
    return list(sets.values())


def side_by_side(bayesian: pd.DataFrame, classical: pd.DataFrame) -> pd.DataFrame:
    """One axis's intervals. A classical one that would dwarf the credible ones is cut, and its numbers are written."""
    ends = ["estimate", "lower", "upper"]
    rows = pd.Series(-np.arange(len(bayesian)), bayesian.index)
    other = classical[classical.index.isin(bayesian.index)]
    values = other[ends].astype(float)
    values.loc[other["note"].str.startswith("separation"), "estimate"] *= np.inf
    low, high = min(bayesian["lower"].min(), 0), max(bayesian["upper"].max(), 0)
    span = high - low or 1
    near = values.where((values >= low - span) & (values <= high + span)).stack().dropna()
    left, right = min([low, *near]) - 0.04 * span, max([high, *near]) + 0.04 * span
    past_left, past_right = values.min(axis=1) < left, values.max(axis=1) > right
    gap = 0.16 if len(classical) else 0
    cut = values.clip(left, right).assign(
        estimate=values["estimate"].where(values["estimate"].between(left, right)),
        y=rows[other.index] - gap,
        past_left=past_left,
        past_right=past_right,
        remark=[remark(other.loc[name]) if past else "" for name, past in (past_left | past_right).items()],
        bayesian=False,
    )
    own = bayesian[ends].assign(y=rows + gap, past_left=False, past_right=False, remark="", bayesian=True)
    both = pd.concat([own, cut]) if len(cut) else own
    return both.assign(left=left, right=right, row=both["y"].round())


def remark(classical: pd.Series) -> str:
    estimate, lower, upper = (number_labels([classical[end]])[0] for end in ("estimate", "lower", "upper"))
    if classical["note"].startswith("separation"):
        return "    separation: no finite estimate"
    return f"    {estimate} ({lower} to {upper})"


def group_effects(results: Results) -> ggplot:
    width, tail = results.settings.width, (1 - results.settings.interval) / 2
    every = [
        (grouping, prefix, c, prefixed(prefix, name))
        for grouping in results.model.recipe.groupings
        for prefix in dict.fromkeys(grouping.prefixes)
        if not grouping.latent
        for c, name in enumerate(grouping.reported(prefix))
    ]
    effects = every[:MOST_EFFECTS]
    named = [grouping.levels for grouping, *_ in effects if len(grouping.levels) <= NAMED_LEVELS]
    longest = min(28, max((len(level) for levels in named for level in levels), default=0))
    grid = Grid(len(effects), width, 1.5 + longest * CHARACTER)
    panels, tables = [], []
    for grouping, prefix, c, name in effects:
        draws = results.draws.pooled(group_effects_variable(grouping, prefix))[:, :, c]
        kept = np.argsort(np.median(draws, axis=0), kind="stable")[evenly(draws.shape[1], MOST_LEVELS)]
        lower, median, upper = np.quantile(draws[:, kept], [tail, 0.5, 1 - tail], axis=0)
        tables.append(pd.DataFrame({"y": np.arange(len(kept)), "x": median, "lower": lower, "upper": upper}))
        title = f"{grouping.name}: {name}"
        names: dict[float, str] = dict(enumerate(literals([grouping.levels[at] for at in kept], 28, 1)))
        if (count := len(grouping.levels)) > NAMED_LEVELS:
            share = f"{len(kept)} evenly ranked of " if count > len(kept) else ""
            title, names = f"{title}, {share}{count:,} levels", {}
        ticks = linear_ticks(lower.min(), upper.max(), 4)
        panels.append(Panel(literal(title, grid.characters - longest, 4), ticks, names))
    crowded = max(map(len, tables)) > 40
    plot = (
        ggplot(stack(tables), aes("x", "y"))
        + geom_vline(xintercept=0, color=GUIDE, size=0.4)
        + geom_segment(aes(x="lower", xend="upper", yend="y"), color=POSTERIOR, size=0.3 if crowded else 0.6, alpha=0.7)
        + geom_cloud(color=POSTERIOR, size=0.8 if crowded else 1.8)
        + facet_panels(panels, grid.columns)
        + scale_y_continuous(expand=(0.005, 0.6))
        + labs(x="Difference from the typical group", y="")
    )
    notes = [
        f"Posterior medians and {percent(results)} credible intervals on the scale of their linear predictor.",
        "Each panel has its own order." if len(effects) > 1 else "",
        f"The first {MOST_EFFECTS} of {len(every)} kinds of effect are shown." if len(every) > MOST_EFFECTS else "",
    ]
    each = max(3.0 if crowded else 1.5, (0.8 if crowded else 1.1) * LINE * max(map(len, named), default=0))
    return framed(plot, width, grid.height(panels, each), *notes) + theme(panel_grid_major_y=element_blank())
