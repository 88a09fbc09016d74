"""The expected response along one predictor, in a colour for each value of a second and a panel for each of a third."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import plotnine as p9

from priorline.design.formula import read_formula
from priorline.design.rows import Floats, Rows
from priorline.errors import listing
from priorline.figures.geoms import geom_curves
from priorline.figures.layout import Grid, facet_panels, framed, notice
from priorline.figures.lines import UNREADABLE, expected
from priorline.figures.predictors import STEPS, Predictor, read_predictor, readable_rows, typical_row
from priorline.figures.response import CATEGORIES, response_axis, shown
from priorline.figures.results import Results
from priorline.figures.scatter import CENSORING, Scatter
from priorline.figures.strata import Stratum, group_columns, strata
from priorline.figures.theme import DATA, PALETTE, literal, literals
from priorline.figures.ticks import log_ticks
from priorline.posterior.effects.covariates import with_values
from priorline.posterior.expectation import quantiles

MOST_COLOURS, MOST_PANELS, DRAWS, BINS = 7, 24, 1000, 8
ENDS = ["y", "lower", "upper"]


def conditional(results: Results) -> p9.ggplot:
    model, width = results.model, results.settings.width
    name, by, across = (*results.curve, "", "")[:3]
    along = read_predictor(results.table[name], name in model.recipe.categorical)
    (colours, about_colours), (parts, about_parts) = (
        strata(results, by, MOST_COLOURS),
        strata(results, across, MOST_PANELS),
    )
    grouped = across in group_columns(results)
    curves, points = [], []
    for (panel, part), (c, colour) in product(enumerate(parts), enumerate(colours)):
        cell = Stratum("", part.values | colour.values, part.member & colour.member)
        shift = 0.5 * ((c + 0.5) / len(colours) - 0.5) * bool(along.levels)
        tags = {"panel": panel, "series": c, "shift": shift}
        if cell.member.any():
            curves.append(fitted(results, along, cell, grouped).assign(**tags))
            points.append(pd.DataFrame({"place": np.flatnonzero(cell.member)}).assign(**tags))
    lines = pd.concat(curves, ignore_index=True)
    if lines.empty:
        return notice(UNREADABLE, width)
    grid = Grid(len(parts), width, 1.15 if grouped and not along.levels else 2.1)
    each = min(3.0, 0.75 * grid.inches)
    axis, logged = response_axis(model, grid.rows * each + 0.6), is_logged(results, along)
    rows, means = observed(results, along, pd.concat(points, ignore_index=True), 0.2 / len(colours))
    lines[[*ENDS, "typical"]] = axis.tamed(lines[[*ENDS, "typical"]].to_numpy(float))
    for table in (lines, rows, means):
        table["x"] = np.log10(table["x"]) if logged else table["x"] + table["shift"]
        table["series"] = pd.Categorical(table["series"], range(len(colours)))
    base = along.panel(grid.inches)
    if logged:
        base = replace(base, x=log_ticks(lines["x"].min(), lines["x"].max(), 2 + int(grid.inches)))
    panels = [replace(base, title=literal(f"{across} = " * (not grouped) + p.label, grid.characters)) for p in parts]
    span = (-0.5, len(along.levels) - 0.5) if along.levels else (lines["x"].min(), lines["x"].max())
    corners = pd.DataFrame({"x": span, "y": [axis.low, axis.high]})
    labels = literals([colour.label for colour in colours], 20, 2)
    plot = (
        p9.ggplot(lines, p9.aes("x", "y"))
        + p9.geom_blank(data=corners)
        + layers(lines, rows, means, bool(along.levels), grouped)
        + p9.scale_color_manual(PALETTE, labels=labels, drop=False, guide="legend" if by else None)
        + p9.scale_fill_manual(PALETTE, drop=False, guide=None)
        + facet_panels(panels, grid.columns, "fixed", titles=bool(across))
        + axis.parts()
        + p9.labs(x=literal(name, 70) + " (log axis)" * logged, color=literal(by, 24, 2))
    )
    others = [
        c for c in dict.fromkeys([*model.recipe.covariates, *model.recipe.offset_columns]) if c not in results.curve
    ]
    notes = [
        f"The {expected(model)}, with {100 * results.settings.interval:g}% credible intervals.",
        "Points are the rows." * bool(len(rows)),
        "Diamonds are observed means." * bool(len(means)),
        f"Held at the median or commonest level: {listing(others, 6)}. The data are not adjusted." * bool(others),
        f"Each panel is one {across}, and the dashed line a typical one." * grouped,
        "Group effects are set to zero." * bool(model.recipe.groupings and not grouped),
        about_colours,
        about_parts,
        *(note for note in Scatter(results, [along]).notes() if len(rows)),
    ]
    look = p9.theme(axis_text_x=p9.element_text(rotation=90 * base.upright))
    return framed(plot, width, grid.height(panels, each) - 0.25 * (grid.rows - 1) + 0.35 * bool(by), *notes) + look


def layers(lines: pd.DataFrame, rows: pd.DataFrame, means: pd.DataFrame, levels: bool, grouped: bool) -> list:
    colour, alpha = p9.aes(color="series"), 0.35 if levels or len(rows) > 500 else 0.7
    size = 2.6 if len(rows) <= 60 else 1.5
    drawn: list = [
        p9.geom_point(colour, part, shape=shape, size=size, stroke=0, alpha=alpha, show_legend=False)
        for side, (shape, _) in CENSORING.items()
        if len(part := rows[rows["side"] == side])
    ]
    if grouped:
        drawn.append(p9.geom_path(p9.aes(y="typical", group="series"), color=DATA, size=0.4, linetype="dashed"))
    if levels:
        drawn += [p9.geom_linerange(p9.aes(ymin="lower", ymax="upper", color="series"), size=0.9, show_legend=False)]
        drawn += [p9.geom_point(colour, size=1.6, show_legend=False)]
    else:
        drawn.insert(0, p9.geom_ribbon(p9.aes(ymin="lower", ymax="upper", fill="series"), alpha=0.2))
    drawn.append(geom_curves(p9.aes(color="series", group="series"), size=0.7))
    return drawn + [p9.geom_point(colour, means, shape="D", fill="none", size=2.6, show_legend=False)] * bool(
        len(means)
    )


def fitted(results: Results, along: Predictor, cell: Stratum, grouped: bool) -> pd.DataFrame:
    """A number goes only as far as the cell's own rows do. A group keeps its own values of the other columns."""
    column, x = results.table[along.name], along.x[cell.member]
    nothing = pd.DataFrame(columns=["x", *ENDS, "typical"], dtype=float)
    if not len(seen := np.unique(x[np.isfinite(x)])):
        return nothing
    if along.levels:
        places, first = np.unique(along.x, return_index=True)
        values = column.iloc[first].to_numpy()
    else:
        space = np.geomspace if is_logged(results, along) else np.linspace
        values = places = np.union1d(space(seen[0], seen[-1], STEPS), seen if len(seen) <= STEPS else [])
    typical = with_values(typical_row(results, cell.member if grouped else None), cell.values)
    frame = with_values(typical.iloc[np.zeros(len(places), int)].reset_index(drop=True), {along.name: values})
    if not len(rows := readable_rows(results, frame)):
        return nothing
    fit = results.fit.thinned(DRAWS)
    draws = usual = fit.likelihood(rows, "zero").centre()
    if grouped:
        draws = fit.likelihood(in_own_groups(rows, results.model.rows[cell.member]), "known").centre()
    ends = dict(zip(ENDS, quantiles(draws, results.settings.interval), strict=True))
    return pd.DataFrame({"x": places[rows.number], **ends, "typical": np.median(usual, axis=0)})


def in_own_groups(rows: Rows, cell: Rows) -> Rows:
    """Without the effects of any grouping in which the cell's rows differ, such as a crossed one."""
    pairs = zip(rows.groups, cell.groups, strict=True)
    return replace(rows, groups=tuple(replace(new, z=new.z * (np.ptp(own.level) == 0)) for new, own in pairs))


def observed(
    results: Results, along: Predictor, cells: pd.DataFrame, jitter: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Single rows unless they are categories, and means where single rows say little. Censored rows have no mean."""
    rows, categories = results.model.rows, results.model.family.support in CATEGORIES
    own = {"x": along.x, "y": shown(rows.y, rows), "side": rows.censoring, "weight": rows.weights * rows.trials}
    table = cells.join(pd.DataFrame(own), on="place").dropna()
    table = table[table["weight"] > 0]
    means = table[:0].copy()
    if (categories or along.levels) and not rows.censoring.any():
        few = along.levels or table["x"].nunique() <= 2 * BINS
        bins = table["x"] if few else pd.qcut(table["x"], BINS, labels=False, duplicates="drop")
        weighted = table.assign(x=table["x"] * table["weight"], y=table["y"] * table["weight"], bin=bins)
        means = weighted.groupby(["panel", "series", "shift", "bin"], as_index=False)[["x", "y", "weight"]].sum()
        means[["x", "y"]] = means[["x", "y"]].div(means["weight"], axis=0)
    single = table[table["place"].isin(Scatter(results, [along]).kept) & (not categories)]
    noise: Floats = results.rng("x").uniform(-jitter, jitter, len(single)) * bool(along.levels)
    return single.assign(x=single["x"] + noise), means


def is_logged(results: Results, along: Predictor) -> bool:
    """Whether the formula takes the logarithm of the number itself."""
    nodes = (node for variable in read_formula(results.model.recipe.formula).covariates() for node in variable.walk())
    logs = (node for node in nodes if any(node.calls(log) for log in ("log", "log2", "log10")))
    named = any(node.children[0].kind == "name" and node.names() == [along.name] for node in logs)
    return named and not along.levels and bool(np.nanmin(along.x) > 0)
