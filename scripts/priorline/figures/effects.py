"""Figures of effects.csv and curves.csv."""

from typing import Any

import numpy as np
import pandas as pd
import plotnine as p9
from matplotlib import colormaps
from matplotlib.colors import to_hex

from priorline.figures.intervals import like_sized
from priorline.figures.layout import CHARACTER, Grid, Panel, category_panel, facet_panels, framed, stack
from priorline.figures.theme import GUIDE, PALETTE, POSTERIOR, literal
from priorline.figures.ticks import linear_ticks, log_ticks, number_labels, percent_labels

ENDS = ["median", "lower", "upper"]
MOST_ROWS = 60
MOST_PANELS = 24
MOST_LEVELS = 40


def ratios(effects: pd.DataFrame, width: float, interval: float) -> p9.ggplot:
    table = effects[effects.kind == "ratio"].copy()
    with np.errstate(divide="ignore"):
        table[ENDS] = np.log10(table[ENDS].astype(float)).clip(-300, 300)
    table["axis"] = [f"{sentence_case(unit)} (log scale)" for unit in table.unit]
    return forest(table, width, interval, log=True)


def marginal_effects(effects: pd.DataFrame, width: float, interval: float) -> p9.ggplot:
    table = effects[effects.kind.isin(["marginal_effect", "contrast"])]
    return forest(table.assign(axis="Average change in " + table.unit), width, interval)


def variance_shares(effects: pd.DataFrame, width: float, interval: float) -> p9.ggplot:
    table = effects[effects.kind == "variance_share"].reset_index(drop=True)
    plot = (
        p9.ggplot(table.assign(y=-table.index), p9.aes("median", "y"))
        + bars()
        + p9.scale_x_continuous(limits=(0, 1), labels=percent_labels)
        + p9.scale_y_continuous(breaks=list(-table.index), labels=list(map(literal, table.term)), expand=(0, 0.6))
        + p9.labs(x="Share of variance", y="")
    )
    figure = framed(plot, width, 0.3 * len(table) + 0.3, reading(interval), table.conditions.iloc[0])
    return figure + p9.theme(panel_grid_major_y=p9.element_blank())


def forest(table: pd.DataFrame, width: float, interval: float, log: bool = False) -> p9.ggplot:
    """One line for each effect. Effects that have one `axis` title and are of like size share an axis."""
    # Too many lines are thinned evenly over the predictors, each keeping its first: those against the reference.
    rank = table.groupby(["axis", "term"], sort=False).cumcount().sort_values(kind="stable")
    shown = table.loc[rank.index[:MOST_ROWS].sort_values()]
    sets, panels, mixed = [], [], shown["axis"].nunique() > 1
    for _, alike in shown.groupby("axis", sort=False):
        reach = alike.groupby("term", sort=False).agg({"lower": "min", "upper": "max"})
        sets += [alike[alike.term.isin(terms)].reset_index(drop=True) for terms in like_sized(reach, by_class=False)]
    for rows in sets:
        low, high = min(rows.lower.min(), 0), max(rows.upper.max(), 0)
        ticks = log_ticks(low, high, 8) if log else linear_ticks(low, high, int(width))
        if log and len(ticks) < 3:
            ticks = {np.log10(at): text for at, text in linear_ticks(10**low, 10**high).items() if at > 0}
        labels = {-row.Index: literal(label(row), int(0.42 * width / CHARACTER), 2) for row in rows.itertuples()}
        title = literal(rows["axis"][0], int(0.55 * width / CHARACTER), 1 if mixed else 2)
        panels.append(Panel(title, ticks, labels, height=len(rows) + 0.2))
    plot = (
        p9.ggplot(stack(rows.assign(y=-rows.index) for rows in sets), p9.aes("median", "y"))
        + p9.geom_vline(xintercept=0, color=GUIDE, size=0.4)
        + p9.geom_blank(p9.aes(x=0, y="y + 0.6"))
        + p9.geom_blank(p9.aes(x=0, y="y - 0.6"))
        + bars()
        + facet_panels(panels, 1, titles=mixed)
        + p9.scale_y_continuous(expand=(0, 0))
        + p9.labs(x="" if mixed else panels[0].title, y="")
    )
    distinct = shown.conditions[shown.within == ""].unique()
    notes = [
        reading(interval),
        distinct[0] if len(distinct) == 1 else "effects.csv says what each line averages over or holds fixed.",
        "Effects of unlike size have separate axes." * (len(sets) > shown["axis"].nunique()),
        f"{len(shown)} of {len(table):,} are shown." * (len(table) > len(shown)),
    ]
    line = 0.28 if any("\n" in text for panel in panels for text in (panel.y or {}).values()) else 0.2
    look = p9.theme(panel_grid_major_y=p9.element_blank(), panel_spacing_y=(0.1 + 0.15 * mixed) / width)
    look += p9.theme() if mixed else p9.theme(strip_text=p9.element_blank())
    return framed(plot, width, line * len(shown) + (0.35 + 0.4 * mixed) * len(sets), *notes) + look


def parameter_curves(table: pd.DataFrame, width: float, interval: float) -> p9.ggplot:
    return curve_panels(table[table.parameter != ""], width, interval)


def curves(table: pd.DataFrame, width: float, interval: float) -> p9.ggplot:
    return curve_panels(table[table.parameter == ""], width, interval)


def curve_panels(table: pd.DataFrame, width: float, interval: float) -> p9.ggplot:
    """Panels share their vertical axis, unless their units differ. Few levels of other factors share a panel."""
    overlaid = not any(table.category) and 1 < table.within.nunique() <= len(PALETTE)
    if overlaid:
        table = table.assign(category=table.within, within="")
    every = [rows for _, rows in table.groupby(["unit", "term", "within"], sort=False)]
    mixed = table.unit.nunique() > 1
    grid, panels, tables = Grid(min(len(every), MOST_PANELS), width, 2.1), [], []
    categories = list(table.category.unique())
    for rows in every[:MOST_PANELS]:
        what = f"{rows.unit.iloc[0]} against " * mixed + rows.term.iloc[0]
        title = literal(", where ".join(filter(None, [what, rows.within.iloc[0]])), grid.characters)
        if rows.value.notna().all():
            panels.append(Panel(title, linear_ticks(rows.value.min(), rows.value.max(), 3 + int(grid.inches))))
            tables.append(rows.assign(x=rows.value))
        else:
            codes, levels = pd.factorize(rows.level)
            title += f" ({MOST_LEVELS} of {len(levels)})" * (len(levels) > MOST_LEVELS)
            panels.append(category_panel(title, list(levels[:MOST_LEVELS]), grid.inches))
            dodge = 0.7 * ((pd.factorize(rows.category)[0] + 0.5) / rows.category.nunique() - 0.5)
            tables.append(rows.assign(x=codes + dodge, place=codes)[codes < MOST_LEVELS])
    data = stack(tables)
    data["category"] = pd.Categorical(data.category, categories)
    tamed = pd.concat(within_reach(rows[ENDS]) for _, rows in data.groupby("unit")).sort_index()
    cut = ((data.lower < tamed.lower) | (data.upper > tamed.upper)).any()
    data[ENDS] = tamed
    lines, points = data[data.value.notna()], data[data.value.isna()]
    plot = p9.ggplot(data, p9.aes("x", "median", color="category"))
    if len(lines):
        plot += p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper", fill="category"), lines, color=None, alpha=0.2)
        plot += p9.geom_line(data=lines, size=0.7)
    if len(points):
        plot += [p9.geom_blank(p9.aes(x=f"place + {side}"), points) for side in (-0.4, 0.4)]
        plot += p9.geom_segment(p9.aes(y="lower", yend="upper", xend="x"), points, size=0.6)
        plot += p9.geom_point(data=points, size=1.4)
    ordinal = len(categories) > 1
    shades = colormaps["viridis"](np.linspace(0, 0.85, len(categories)))
    colours, names = list(map(to_hex, shades)) if ordinal else [POSTERIOR], [literal(c, 16, 2) for c in categories]
    if overlaid:
        colours, names = list(PALETTE), [literal(c or "overall", 24, 2) for c in categories]
    plot += p9.scale_color_manual(colours, labels=names, guide="legend" if ordinal else None)
    plot += [p9.scale_fill_manual(colours, guide=None), p9.scale_y_continuous(labels=number_labels)]
    unit, height = table.unit.iloc[0], grid.height(panels, 1.6 if len(panels) > 1 else 2.6)
    expected = (
        sentence_case(unit) if unit.startswith("probability of") or " quantile of " in unit else f"Expected {unit}"
    )
    axis = "Value" if mixed else unit if table.parameter.iloc[0] else expected
    plot += facet_panels(panels, grid.columns, "free" if mixed else "free_x", titles=len(panels) > 1)
    plot += p9.labs(
        x=panels[0].title * (len(panels) == 1),
        y=literal(axis, int(0.8 * height / CHARACTER), 3),
        color="Where" if overlaid else "Category",
    )
    held = "Other numbers are held at their medians, and factors at their commonest levels."
    typical = " For a typical group, whose effects are zero." * bool(
        table.conditions.str.contains("typical group").any()
    )
    notes = [
        reading(interval),
        table.conditions.iloc[0] if table.term.nunique() == 1 and not mixed else held + typical,
        "The widest intervals are cut off." * bool(cut),
        f"The first {MOST_PANELS} of {len(every)} panels are shown." * (len(every) > MOST_PANELS),
    ]
    return framed(plot, width, height + 0.4 * ordinal, *notes)


def within_reach(ends: pd.DataFrame) -> pd.DataFrame:
    """One wide interval must not flatten every curve."""
    low, high = ends["median"].min(), ends["median"].max()
    reach = 2 * max(high - low, (ends.upper - ends.lower).median())
    return ends.clip(*np.clip([low - reach, high + reach], -1e100, 1e100))  # The search for ticks squares their range.


def bars() -> list:
    return [
        p9.geom_segment(p9.aes(x="lower", xend="upper", yend="y"), color=POSTERIOR, size=0.7),
        p9.geom_point(color=POSTERIOR, size=1.6),
    ]


def label(row: Any) -> str:
    where, category = f", where {row.within}" * bool(row.within), f", category {row.category}" * bool(row.category)
    return f"{row.term}: {row.change}{where}{category}"


def reading(interval: float) -> str:
    return f"Posterior medians and {100 * interval:g}% credible intervals."


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
