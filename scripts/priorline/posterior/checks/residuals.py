"""Patterns that the residuals should not have: a curve, or a spread that changes."""

import numpy as np
from scipy import special

from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check, family_edit
from priorline.posterior.checks.columns import Column
from priorline.posterior.checks.curves import check_bends
from priorline.posterior.checks.pit import normal_scores
from priorline.posterior.checks.replicates import Replicates

CORRELATION = 0.1  # The weakest pattern that is worth a warning.
FEWEST_ROWS = 20


def residual_checks(replicates: Replicates, columns: list[Column], analysis: str) -> list[Check]:
    """`columns` are the predictors as the table has them, in the replicates' rows."""
    if len(x := replicates.rows.x) < FEWEST_ROWS:
        return []
    basis = np.linalg.qr(np.column_stack([np.ones(len(x)), standardised(x[:, x.std(axis=0) > 0])]))[0]
    curve = curvature(replicates, basis, analysis)
    if not curve or curve.status == "pass":
        curve = check_bends(replicates.residual, basis, columns, replicates.model.recipe.terms, analysis) or curve
    return [check for check in (curve, spread(replicates, analysis)) if check]


def curvature(replicates: Replicates, basis: Floats, analysis: str) -> Check | None:
    """A score test for the square of each numeric column, once the model's own columns are taken out of it."""
    x, names = replicates.rows.x, replicates.model.recipe.columns
    terms = {term.label for term in replicates.model.recipe.terms}  # A factor's contrasts are no terms of their own.
    numeric = [
        j for j, name in enumerate(names) if name in terms and len(np.unique(x[:, j])) > 2 and not is_curve(name)
    ]
    if not numeric:
        return None
    squares = standardised(x[:, numeric]) ** 2
    curves = squares - basis @ (basis.T @ squares)
    new = curves.std(axis=0) > 1e-6
    if not new.any():
        return None
    j, correlation, clear = strongest(replicates.residual, curves[:, new])
    name = names[np.array(numeric)[new][j]]
    number = "correlation of the residuals with a squared predictor", correlation
    if not clear:
        return Check("curvature", "pass", *number, "The residuals show no clear curve against any numeric predictor.")
    brief = f"the effect of {name} is curved"
    message = f"T{brief[1:]}, and the model misses it: the residuals correlate {correlation:.2f} with its square."
    base = name[1:] if name.startswith("I(") else name
    advice = f'Add `+ I({base}^2)` to the formula of "{analysis}", or replace the term with `ns({name}, 3)`.'
    return Check("curvature", "warn", *number, message, advice, brief)


def is_curve(column: str) -> bool:
    """Squares of bases, powers and interactions would be no term that a user could add."""
    return any(mark in column for mark in ("poly(", "ns(", "bs(", "^", ":"))


def spread(replicates: Replicates, analysis: str) -> Check | None:
    """Whether the size of the normal scores goes with the prediction, or with a column."""
    model, x = replicates.model, replicates.rows.x
    if model.family.discrete:
        return None
    candidates = np.column_stack([replicates.population_predictor(), x])
    varying = np.flatnonzero(np.ptp(candidates, axis=0) > 1e-10 * np.abs(candidates).max(axis=0))
    if not len(varying):
        return None
    size = np.abs(normal_scores(replicates.pit))
    j, correlation, clear = strongest(size - size.mean(), standardised(candidates[:, varying]))
    number = "correlation of the residuals' size with a predictor", correlation
    if not clear:
        return Check("spread", "pass", *number, "The spread of the residuals changes with no predictor.")
    name = ["the predicted value", *model.recipe.columns][varying[j]]
    brief = f"the spread {'grows' if correlation > 0 else 'shrinks'} with {name}"
    if is_curve(name):  # One column of a basis has no direction that a user knows.
        term = next(term for term in model.recipe.terms if varying[j] - 1 in term.columns)
        brief = f"the spread changes with {' and '.join(term.predictors)}"
    message = (
        f"T{brief[1:]} (correlation {correlation:.2f}) in a way that the model lacks, "
        "so intervals are too wide for some rows and too narrow for others."
    )
    advice = (
        f"{NO_EDIT} Where the spread differs between the levels of a factor, `by` fits each with its own. "
        "Otherwise report that the intervals assume a spread that the data do not have."
    )
    could_log = model.family.support is Support.REAL and model.rows.y.min() > 0
    if could_log and size @ standardised(candidates[:, :1]) > 0 and (edit := family_edit(model, "lognormal", analysis)):
        advice = f"Try {edit}. Its spread grows with the mean."
    return Check("spread", "warn", *number, message, advice, brief)


def standardised(columns: Floats) -> Floats:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-300)


def strongest(residual: Floats, patterns: Floats) -> tuple[int, float, bool]:
    """The centred column that the residuals follow most clearly, their correlation, and whether it is a finding."""
    products = residual[:, None] * patterns
    pooled = (residual**2).mean() * (patterns**2).sum(axis=0)
    # The sandwich variance allows for unequal spreads, and the pooled one for a column that few rows decide.
    z = products.sum(axis=0) / np.sqrt(np.maximum((products**2).sum(axis=0), pooled / 2) + 1e-300)
    j = int(np.abs(z).argmax())
    correlation = float(products[:, j].sum() / np.sqrt(len(residual) * pooled[j] + 1e-300))
    return j, correlation, bool(2 * special.ndtr(-abs(z[j])) * len(z) < ALPHA and abs(correlation) > CORRELATION)
