"""Which other family or link to advise. Where two could each point to the other, the data choose between them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import optimize

from priorline.design.families import FAMILIES
from priorline.design.family import Family, Misfit
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.links import LINKS
from priorline.design.model import Model
from priorline.design.rewriting import with_logged_response
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.posterior.checks.check import NO_EDIT, setting
from priorline.posterior.checks.edits import family_edit, formula_setting, remedy
from priorline.posterior.checks.hazards import freer_baseline
from priorline.posterior.checks.replicates import Replicates
from priorline.posterior.survival.times import is_survival

CLEARLY_BETTER = 3  # In log-likelihood.


def other_family(replicates: Replicates, shape: str, analysis: str) -> str:
    model = replicates.model
    edits = [remedy(model, misfit, analysis) for misfit in misfits_of(replicates, shape)]
    rivals = [name for name in model.family.remedies.get("shape", ()) if family_edit(model, name, analysis)]
    if rivals and (best := best_rival(over_means(replicates.rows, amounts(replicates)), model.family, rivals)):
        edits.append(family_edit(model, best, analysis))
    edits += [freer_baseline(model, analysis)] if is_survival(model) else []
    if edit := next(filter(None, edits), ""):
        return f"Try {edit}."
    if shape == "heavier in the tails" and (edit := student_on_logs(model, analysis)):
        return edit
    return (
        f"{NO_EDIT} No other family suits that shape, though a predictor that is left out can cause it. "
        "Trust the averages more than the predictions for single rows."
    )


def student_on_logs(model: Model, analysis: str) -> str:
    """A normal logarithm with heavier tails. Its parameters keep their meaning, and so its priors do."""
    family, response = model.family, model.response
    if not (family.logs_response and family.normal) or family.support.atoms or response.terms or response.key:
        return ""
    if any(term.times(model.rows) for term in model.recipe.terms):  # A latent ar() would become one of residuals.
        return ""
    edit = formula_setting(with_logged_response(model.recipe.formula), analysis)
    return (
        f"Set {edit}. Also set {setting('family: student', analysis)}. The coefficients and priors keep their "
        "meaning; ratios are then of medians, and averages of logarithms."
    )


def misfits_of(replicates: Replicates, shape: str) -> list[Misfit]:
    """What the values and their shape suggest, the most telling first."""
    y = replicates.model.rows.y
    if replicates.model.family.discrete:
        return ["heavy tails"] if shape != "lighter in the tails" and replicates.pit.var() > 1 / 12 else []
    if piled := piled_at_ends(replicates.model):  # No family with a density alone can mend that.
        return piled
    categories = len(np.unique(y)) if (y % 1 == 0).all() and y.min() > 0 else np.inf
    signs: list[tuple[Misfit, bool]] = [
        ("two values", bool(np.isin(y, (0, 1)).all())),
        ("scores", categories <= 7),
        ("heavy tails", shape == "heavier in the tails"),
        ("shares", y.min() > 0 and y.max() < 1),
        ("right skew", shape == "more skewed to the right"),
        ("scores", categories <= 11),
        ("left skew", shape == "more skewed to the left"),
    ]
    return [misfit for misfit, shown in signs if shown]


def piled_at_ends(model: Model) -> list[Misfit]:
    """Where a continuous response lies exactly at 0, or at 0 or 1, too often for chance, and the family cannot."""
    y = model.rows.y
    ends = np.isin(y, (0, 1) if y.max() <= 1 else 0).sum()
    if model.family.support is not Support.REAL or y.min() < 0 or not (y % 1).any() or ends < max(3, 0.05 * len(y)):
        return []
    return ["shares"] if y.max() <= 1 else ["exact zeros"]


def amounts(replicates: Replicates) -> Floats:
    """Each row's expected response; under a hurdle, given that it is not zero."""
    if not replicates.model.family.support.atoms:
        return replicates.expected
    at = replicates.fit.thinned(20).likelihood(replicates.rows)
    return np.median(at.mean() / (1 - at.probability(0)), axis=0)


def over_means(rows: Rows, means: Floats) -> Rows:
    bounds = {name: rows.given[name] / means for name in ("lb", "ub") if name in rows.given}
    return replace(rows, y=rows.y / means, given=rows.given | bounds)


def best_rival(ratios: Rows, current: Family, rivals: list[str]) -> str | None:
    """The family that fits the responses over their means best, if it clearly beats the current one."""
    if not (np.isfinite(ratios.y) & ((ratios.y > 0) | np.isin(ratios.y, current.support.atoms))).all():
        return None
    extra = {
        name: len(FAMILIES[name].arguments) - len(current.arguments) for name in rivals
    }  # Each must earn its place.
    heights = pd.Series(
        {n: greatest_likelihood(FAMILIES[n], ratios) - CLEARLY_BETTER * max(extra[n], 0) for n in rivals}
    )
    return str(heights.idxmax()) if heights.max() > greatest_likelihood(current, ratios) + CLEARLY_BETTER else None


def greatest_likelihood(family: Family, rows: Rows) -> float:
    """Its logarithm, with one value of each parameter for all rows, whose mean is about 1."""
    links = {"mu": LINKS[family.links[0]]} | {argument.name: LINKS[argument.link] for argument in family.arguments}
    usual = [float(not family.logs_response), *(argument.given(rows).usual for argument in family.arguments)]

    def loss(etas: Floats) -> float:
        parameters = {name: Linked(etas[[i]], link) for i, (name, link) in enumerate(links.items())}
        total = Likelihood(family, parameters, rows).unweighted().sum()
        return -float(total) if np.isfinite(total) else 1e300

    start = np.array([link.apply(value) for link, value in zip(links.values(), usual, strict=True)])
    simplex = np.vstack([start, start + np.eye(len(start)) / 2])
    return -float(optimize.minimize(loss, start, method="Nelder-Mead", options={"initial_simplex": simplex}).fun)


def best_link(table: pd.DataFrame, current: str, links: tuple[str, ...]) -> str | None:
    """The link that removes at least half the misfit of the calibration table, with a new slope and intercepts."""
    eta = LINKS[current].apply(table["predicted"].to_numpy().clip(1e-6, 1 - 1e-6))
    outcome, observed, cases = (
        pd.factorize(table["outcome"])[0],
        table["observed"].to_numpy(),
        table["cases"].to_numpy(),
    )

    def misfit(link: str) -> float:
        def errors(line: Floats) -> Floats:  # On the arcsine scale, where a share has the variance 1 / (4 cases).
            fitted = LINKS[link].inverse(line[outcome] + line[-1] * eta).clip(1e-12, 1 - 1e-12)
            return 2 * np.sqrt(cases) * (np.arcsin(np.sqrt(observed)) - np.arcsin(np.sqrt(fitted)))

        return float(optimize.least_squares(errors, np.r_[np.zeros(outcome.max() + 1), 1]).cost)

    misfits = pd.Series({link: misfit(link) for link in links})
    clear = misfits.min() < min(misfits[current] / 2, misfits[current] - CLEARLY_BETTER)
    return str(misfits.idxmin()) if clear else None
