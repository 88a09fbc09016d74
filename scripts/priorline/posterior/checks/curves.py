"""Whether a numeric predictor's effect has more bends than its terms allow, where a square alone does not show it."""

import numpy as np
from scipy import special

from priorline.design.language.syntax import quote_name
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.design.terms.linear import Part
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check
from priorline.posterior.checks.columns import FEWEST_GROUPS, Column
from priorline.posterior.checks.edits import mean_edit

MORE_BENDS, MOST_BENDS = 3, 12  # Degrees of freedom: beyond the formula's, and in all.
USUAL_K = 10
CORRELATION = 0.15  # The weakest pattern that is worth a warning.


def check_bends(residual: Floats, basis: Floats, columns: list[Column], model: Model, analysis: str) -> Check | None:
    """A finding, or nothing. `basis` is orthonormal, and spans the model's own columns."""
    found, mean = [], model.response.mean
    terms, others = mean.linear.parts, {name for term in mean.terms[1:] for name in term.reads}
    for column in columns:
        own = [term for term in terms if term.reads == [column.name] and column.name not in others]
        if own and column.values is not None and column.levels >= FEWEST_GROUPS and (column.rank >= 0).all():
            degree = min(sum(len(term.columns) for term in own) + MORE_BENDS, column.levels - 1)
            if degree <= MOST_BENDS + MORE_BENDS:
                found.append(
                    (*score_test(residual, column.polynomials(degree)[column.rank], basis), degree, column, own)
                )
    clear = [test for test in found if test[0] * len(found) < ALPHA / 5 and test[1] > CORRELATION]
    if not clear:
        return None
    _, correlation, degree, column, own = min(clear, key=lambda test: test[0])
    name = quote_name(column.name)
    brief = f"the effect of {name} has bends that the model misses"
    message = f"T{brief[1:]}: the residuals correlate {correlation:.2f} with a curve in it."
    advice = f"{(edit := smooth_edit(model, name, own, column.levels, analysis, 2 * degree))}."
    if not edit:
        advice = f"{NO_EDIT} Trust the fit only on average over {name}, or fit a narrower range of it."
    return Check("curvature", "warn", "correlation of the residuals with a curve", correlation, message, advice, brief)


def smooth_edit(model: Model, name: str, own: list[Part], values: int, analysis: str, k: int = USUAL_K) -> str:
    """Advice to put s() in the place of a number's terms. Empty where that would be refused, or change the rest."""
    linear, reads = model.response.mean.linear, {column for part in own for column in part.reads}
    # An interaction with the plain column would repeat the smooth's slope, and a smooth needs an intercept.
    others = [part.reads for part in linear.parts if part not in own] + [t.reads for t in model.response.mean.terms[1:]]
    level = linear.intercept or any(part.label in model.recipe.levels for part in linear.parts)
    if values < FEWEST_GROUPS or not level or any(reads.intersection(columns) for columns in others):
        return ""
    k = min(max(k, USUAL_K), values)
    return mean_edit(model, [f"s({name}{f', k = {k}' * (k != USUAL_K)})"], [part.label for part in own], analysis)


def score_test(residual: Floats, curves: Floats, basis: Floats) -> tuple[float, float]:
    """The p-value and the multiple correlation of those parts of the curves that the model lacks.

    Each row's variance is its own squared residual or half the pooled one, whichever is larger, which errs safely.
    """
    axes, lengths, _ = np.linalg.svd(curves - basis @ (basis.T @ curves), full_matrices=False)
    axes, r = axes[:, lengths > 1e-6 * np.sqrt(len(curves))], residual - residual.mean()
    if not axes.size or r.var() < 1e-12:
        return 1.0, 0.0
    score, variance = r @ axes, (axes.T * np.maximum(r**2, r.var() / 2)) @ axes
    statistic = score @ np.linalg.solve(variance, score)
    return float(special.chdtrc(len(score), statistic)), float(np.sqrt(score @ score / (r @ r)))
