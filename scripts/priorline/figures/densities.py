"""Each prior's density, and each posterior's with its prior behind it."""

from collections import defaultdict

import numpy as np
import pandas as pd
from plotnine import (
    aes,
    element_text,
    geom_ribbon,
    ggplot,
    labs,
    scale_color_manual,
    scale_fill_manual,
    scale_y_continuous,
    theme,
)

from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats
from priorline.errors import listing
from priorline.figures.layout import CHARACTER, Grid, Panel, facet_panels, framed, notice, stack
from priorline.figures.marginals import Marginal, long_tailed, marginal_draws, prior_marginals, smoothed
from priorline.figures.results import Results
from priorline.figures.theme import FONT_SIZE, POSTERIOR, PRIOR, literal, literals
from priorline.figures.ticks import linear_ticks, log_ticks
from priorline.plan.schema.prior import Prior

MOST_PANELS = 80
COLOURS = {"Prior": PRIOR, "Posterior": POSTERIOR}


def priors(results: Results) -> ggplot:
    model = results.model
    alike: dict[object, list[Marginal]] = defaultdict(list)
    for marginal in prior_marginals(model):
        parameter = marginal.parameter
        together = (parameter.role, prior_text(parameter), marginal.bounds)
        alike[together if parameter.role in ("coefficient", "sd") else marginal.name].append(marginal)
    sharing = {group[0].name: len(group) - 1 for group in alike.values()}
    marginals, note = leading([group[0] for group in alike.values()])
    remarks = [f"and {sharing[m.name]} more" if sharing[m.name] else "" for m in marginals]
    curves = []
    for marginal in marginals:
        logged = long_tailed(marginal.bounds[0], *marginal.ppf(np.array([0.5, 0.95])))
        curves.append(prior_curve(marginal, *prior_range(marginal, logged), logged))
    return density_panels(results, marginals, remarks, curves, note) + theme(legend_position="none")


def posteriors(results: Results) -> ggplot:
    marginals, note = leading(prior_marginals(results.model))
    curves = list(map(both_curves, marginals, marginal_draws(results.fit, marginals)))
    scale = "Both curves have the same vertical scale, so a wide prior looks low and flat."
    return density_panels(results, marginals, [""] * len(marginals), curves, scale, note)


def leading(marginals: list[Marginal]) -> tuple[list[Marginal], str]:
    """As many as can be read. Coefficients give way first."""
    ranked = sorted(range(len(marginals)), key=lambda at: marginals[at].parameter.role in ("coefficient", "cor"))
    left_out = len(marginals) - MOST_PANELS
    note = f"{left_out:,} more are left out." if left_out > 0 else ""
    return [marginals[at] for at in sorted(ranked[:MOST_PANELS])], note


def prior_range(marginal: Marginal, logged: bool) -> tuple[float, float]:
    """The bulk of a prior, reaching to a bound that is near."""
    quantiles = marginal.ppf(np.array([0.002, 0.25, 0.75, 0.998]))
    low, first, third, high = np.log10(np.clip(quantiles, 1e-100, 1e100)) if logged else quantiles
    low, high = max(low, first - 3.5 * (third - first)), min(high, third + 3.5 * (third - first))
    return (low, high) if logged else widened(low, high, marginal.bounds, 0.02)


def widened(low: float, high: float, bounds: tuple[float, float], share: float) -> tuple[float, float]:
    margin = share * (high - low) or 1e-6 * (abs(low) or 1)
    return max(low - margin, bounds[0]), min(high + margin, bounds[1])


def prior_curve(marginal: Marginal, low: float, high: float, logged: bool) -> pd.DataFrame:
    # The extra points keep the shape of a prior that is much narrower than the panel.
    first, last = np.clip(prior_range(marginal, logged), low, high)
    x = np.union1d(np.linspace(low, high, 101), np.linspace(first, last, 101))
    with np.errstate(all="ignore"):
        density = marginal.pdf(10**x) * 10**x * np.log(10) if logged else marginal.pdf(x)
    curve = pd.DataFrame({"x": x, "density": density, "of": "Prior", "logged": logged})
    return curve[np.isfinite(density)]


def both_curves(marginal: Marginal, draws: Floats) -> pd.DataFrame:
    logged = draws.min() > 0 and long_tailed(marginal.bounds[0], *np.quantile(draws, [0.5, 0.95]))
    values, bounds = (np.log10(draws), (-300.0, 300.0)) if logged else (draws, marginal.bounds)
    low, high = widened(np.quantile(values, 0.002), np.quantile(values, 0.998), bounds, 0.12)
    x, density = smoothed(values, low, high)
    # The window opens towards the prior, but only so far that the posterior keeps a third of it.
    prior_low, prior_high = prior_range(marginal, logged)
    span = high - low
    prior = prior_curve(marginal, np.clip(prior_low, low - span, low), np.clip(prior_high, high, high + span), logged)
    prior["density"] = prior["density"].clip(upper=5 * density.max())  # Some priors are infinite at a bound.
    return pd.concat([prior, pd.DataFrame({"x": x, "density": density, "of": "Posterior", "logged": logged})])


def density_panels(
    results: Results, marginals: list[Marginal], remarks: list[str], curves: list[pd.DataFrame], *notes: str
) -> ggplot:
    width = results.settings.width
    if not marginals:
        return notice("This model has no parameters.", width)
    grid = Grid(len(curves), width, 2.1 if len(curves) <= 18 else 1.7)
    panels = []
    characters = int(grid.inches / (0.9 * CHARACTER))
    names = literals([marginal.name for marginal in marginals], characters, 2)
    for marginal, name, remark, curve in zip(marginals, names, remarks, curves, strict=True):
        logged = curve["logged"].iloc[0]
        title = [name, remark, literal(prior_text(marginal.parameter), characters), "log axis" * int(logged)]
        ticks = (log_ticks if logged else linear_ticks)(curve["x"].min(), curve["x"].max(), 4)
        panels.append(Panel("\n".join(filter(None, title)), ticks, {}))
    table = stack(curves).astype({"of": pd.CategoricalDtype(list(COLOURS))})
    plot = (
        ggplot(table, aes("x", ymin=0, ymax="density", fill="of", color="of"))
        + geom_ribbon(alpha=0.3, size=0.6)
        + facet_panels(panels, grid.columns)
        + scale_fill_manual(values=COLOURS)
        + scale_color_manual(values=COLOURS)
        + scale_y_continuous(expand=(0.03, 0))
        + labs(x="Value", y="Density", fill="", color="")
    )
    height = grid.height(panels, 1.6 if grid.rows == 1 else 0.9 if grid.rows <= 4 else 0.5)
    look = theme(strip_text=element_text(size=FONT_SIZE - 1.5))
    return framed(plot, width, height + 0.3, *notes, quantity_note(results.model)) + look


def prior_text(parameter: Parameter) -> str:
    prior = parameter.prior
    # Three digits are enough for a default; the user's own numbers stay as they are.
    if parameter.key is None:
        prior = Prior(prior.distribution, tuple(float(f"{value:.3g}") for value in prior.arguments))
    return str(prior)


def quantity_note(model: Model) -> str:
    """Which intercept is shown, since the one that has the prior may not be the one in the summary."""
    notes = ["The thresholds' priors are shown given their order."] * (len(model.parameters("threshold")) > 1)
    sloped = {p.linear.start for p in model.recipe.predictors if len(p.linear.columns) > 1}
    first = (p.name.partition("[")[0] for p in model.parameters("intercept", "threshold") if p.column in sloped)
    names = list(dict.fromkeys(first))
    centred, raw = ([name for name in names if name.startswith("b_") == reported] for reported in (False, True))
    for chosen, where in ((centred, "their means, whereas the summary has them at zero"), (raw, "zero")):
        if chosen:
            notes.append(f"{listing(chosen)} {'are' if chosen[1:] else 'is'} taken with all predictors at {where}.")
    return " ".join(notes)
