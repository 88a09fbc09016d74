"""Figures that end a paper's analysis: the user's questions, and the forest plot of a meta-analysis."""

import numpy as np
import pandas as pd
import plotnine as p9
from scipy import special

from priorline.figures.effects import ENDS, bars, reading
from priorline.figures.layout import CHARACTER, Panel, facet_panels, framed, stack
from priorline.figures.response import response_name
from priorline.figures.results import Results, evenly
from priorline.figures.theme import DATA, FONT_SIZE, GUIDE, POSTERIOR, literal, literals
from priorline.figures.ticks import linear_ticks, log_ticks
from priorline.posterior.effects.statements import UNIT
from priorline.posterior.expectation import quantiles

MOST_QUESTIONS, MOST_STUDIES = 20, 80
SUMMARIES = {"pooled": "Pooled effect", "prediction_interval": "A new study's true effect"}


def asked(results: Results) -> pd.DataFrame:
    """The questions and statements that have an interval."""
    table = results.effects[results.effects["kind"].isin(["quantity", "statement"])]
    return table[np.isfinite(table[ENDS].astype(float)).all(axis=1)]


def questions(results: Results) -> p9.ggplot:
    """Each on its own axis, since their units differ. A ratio's is logarithmic."""
    every, width = asked(results), results.settings.width
    tables, panels = [], []
    for _, row in every.head(MOST_QUESTIONS).iterrows():
        ends, ratio = row[ENDS].to_numpy(float), row["unit"] == "ratio" and row["lower"] > 0
        ends = np.log10(ends) if ratio else ends
        compared = ratio or row["kind"] == "statement" or pd.notna(row["p_increase"])
        low, high = min([*ends, *[0] * compared]), max([*ends, *[0] * compared])
        low, high = low - (margin := 0.1 * (high - low) or 1), high + margin
        ticks = log_ticks(low, high, 8) if ratio else linear_ticks(low, high, int(width))
        if ratio and len(ticks) < 3:
            ticks = {np.log10(at): text for at, text in linear_ticks(10**low, 10**high).items() if at > 0}
        unit = "left side minus right" if row["kind"] == "statement" else row["unit"] * (row["unit"] != UNIT)
        name = literal(row["term"] + f" ({unit})" * bool(unit), int(0.35 * width / CHARACTER), 3)
        panels.append(Panel("", ticks, {0: name}))
        null = 0 if compared else np.nan
        tables.append(pd.DataFrame([[*ends, low, high, null, 0]], columns=[*ENDS, "low", "high", "null", "y"]))
    table = stack(tables)
    plot = (
        p9.ggplot(table, p9.aes("median", "y"))
        + [p9.geom_blank(p9.aes(x=side)) for side in ("low", "high")]
        + [p9.geom_vline(p9.aes(xintercept="null"), table.dropna(), color=GUIDE, size=0.5)] * len(table.dropna()[:1])
        + bars()
        + facet_panels(panels, 1)
        + p9.labs(x="", y="")
    )
    notes = [
        reading(results.settings.interval),
        "A grey line marks no difference." * bool(table["null"].count()),
        f"The first {MOST_QUESTIONS} of {len(every)} are shown." * (len(every) > MOST_QUESTIONS),
    ]
    look = p9.theme(strip_text=p9.element_blank(), panel_grid_major_y=p9.element_blank())
    return framed(plot, width, 0.62 * len(panels) - 0.1, *notes) + look


def standard_errors(results: Results) -> np.ndarray | None:
    rows = results.model.rows
    return rows.se if "se" in results.model.response.terms else rows.given.get("se_sigma")


def studies(results: Results) -> pd.DataFrame:
    """Each row's estimate with its confidence interval, and the fit's own, in the order of the table."""
    rows, interval, groupings = results.model.rows, results.settings.interval, results.model.recipe.groupings
    kept = np.sort(np.argsort(rows.y, kind="stable")[evenly(len(rows), MOST_STUDIES)])
    se, own = np.asarray(standard_errors(results))[kept], rows[kept]
    names = pd.Series([f"Row {number}" for number in own.number])
    if named := [(g, member) for g, member in zip(groupings, own.groups, strict=True) if g.name in results.table]:
        levels = pd.Series(named[0][0].levels).iloc[named[0][1].level].reset_index(drop=True)
        names = levels.mask(levels.duplicated(keep=False), levels + ", " + names.str.lower())
    reach = special.ndtri((1 + interval) / 2) * se
    fit = dict(
        zip(["fit", "fit_lower", "fit_upper"], quantiles(results.fit.likelihood(own).centre(), interval), strict=True)
    )
    return pd.DataFrame(
        {"name": names, "median": own.y, "lower": own.y - reach, "upper": own.y + reach, "se": se, **fit}
    )


def forest(results: Results) -> p9.ggplot:
    width, model, level = results.settings.width, results.model, f"{100 * results.settings.interval:g}%"
    table = studies(results)
    table["y"] = -np.arange(len(table))
    found = results.effects[results.effects["kind"].isin(SUMMARIES)].drop_duplicates("kind")
    summary = found.assign(name=found["kind"].map(SUMMARIES), y=-len(table) - 0.5 - np.arange(len(found)))
    both = pd.concat([table, summary[["name", "y", *ENDS]]] if len(summary) else [table], ignore_index=True)
    low, high = min(0, *both["lower"], *table["fit_lower"]), max(0, *both["upper"], *table["fit_upper"])
    places = max(0, 1 - int(np.floor(np.log10((both["upper"] - both["lower"]).quantile(0.2)))))
    both["text"] = [
        "{:z.{p}f} ({:z.{p}f} to {:z.{p}f})".format(*ends, p=places).replace("-", "−") for ends in both[ENDS].to_numpy()
    ]
    labels = literals(list(both["name"]), int(0.3 * width / CHARACTER), 1)
    text = CHARACTER * both["text"].str.len().max() * (width >= 5)
    room = (high - low) * text / max(width - 0.4 - text - CHARACTER * max(map(len, labels)), 1)
    ticks, varied = linear_ticks(low, high, int(width)), bool(model.recipe.groupings or model.recipe.covariates)
    plot = (
        p9.ggplot(table, p9.aes("median", "y"))
        + p9.geom_vline(xintercept=0, color=GUIDE, size=0.4)
        + p9.geom_segment(p9.aes(x="lower", xend="upper", yend="y"), color=DATA, size=0.5)
        + p9.geom_point(p9.aes(size="1.8 + 2.2 * se.min() / se"), color=DATA, shape="s", stroke=0)
        + [p9.geom_segment(p9.aes("fit_lower", "y - 0.3", xend="fit_upper", yend="y - 0.3"), color=POSTERIOR)] * varied
        + [p9.geom_point(p9.aes("fit", "y - 0.3"), color=POSTERIOR, size=0.7)] * varied
        + [summary_mark(row) for _, row in summary.iterrows()]
        + [p9.geom_text(p9.aes(label="text"), both, x=high + room, ha="right", size=FONT_SIZE - 1.5)] * bool(text)
        + p9.scale_size_identity()
        + p9.scale_x_continuous(breaks=list(ticks), labels=list(ticks.values()), expand=(0.02, 0))
        + p9.expand_limits(x=[low, high + room])
        + p9.scale_y_continuous(breaks=list(both["y"]), labels=labels, expand=(0, 0.7))
        + p9.labs(x=literal(response_name(model), 50, 2), y="")
    )
    notes = [
        f"Grey: each study's estimate and {level} confidence interval, with a larger square where it is more precise.",
        f"Blue, below it: what the fit expects of that study, with its {level} credible interval." * varied,
        f"The diamond spans the pooled effect's {level} credible interval." * bool(len(summary)),
        f"{len(table)} evenly ranked of {len(model.rows):,} rows are shown." * (len(table) < len(model.rows)),
    ]
    return framed(plot, width, 0.23 * len(both) + 0.4, *notes) + p9.theme(panel_grid_major_y=p9.element_blank())


def summary_mark(row: pd.Series) -> p9.geoms.geom.geom:
    """A diamond for the pooled effect, and a bar for the prediction interval."""
    median, lower, upper = row[ENDS]
    diamond = [(lower, 0), (median, 0.35), (upper, 0), (median, -0.35)]
    bar = [(lower, -0.1), (lower, 0.1), (upper, 0.1), (upper, -0.1)]
    corners = pd.DataFrame(diamond if row["kind"] == "pooled" else bar, columns=["median", "y"])
    return p9.geom_polygon(data=corners.assign(y=corners["y"] + row["y"]), fill=POSTERIOR)
