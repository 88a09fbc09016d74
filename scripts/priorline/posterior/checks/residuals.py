"""Patterns that the residuals should not have: a curve, or a spread that changes."""

import numpy as np
from scipy import linalg

from priorline.design.rows import Floats
from priorline.posterior.checks.check import NO_EDIT, Check
from priorline.posterior.checks.columns import Column
from priorline.posterior.checks.curves import check_bends, smooth_edit
from priorline.posterior.checks.edits import argument_edit, free_argument, mean_edit, remedy
from priorline.posterior.checks.patterns import (
    FEWEST_ROWS,
    beyond_chance,
    is_curve,
    new_terms,
    scores,
    standardised,
    trend_of,
)
from priorline.posterior.checks.pit import normal_scores
from priorline.posterior.checks.remedies import piled_at_ends
from priorline.posterior.checks.replicates import Replicates


def residual_checks(replicates: Replicates, columns: list[Column], analysis: str) -> list[Check]:
    """`columns` are the predictors as the table has them, in the replicates' rows."""
    if len(x := replicates.rows.x[:, replicates.model.response.mean.places]) < FEWEST_ROWS:
        return []
    basis = linalg.orth(np.column_stack([np.ones(len(x)), standardised(x[:, x.std(axis=0) > 0])]))
    curve = curvature(replicates, basis, analysis)
    if not curve or curve.status == "pass":
        curve = check_bends(replicates.residual, basis, columns, replicates.model, analysis) or curve
    return [check for check in (curve, spread(replicates, analysis)) if check]


def curvature(replicates: Replicates, basis: Floats, analysis: str) -> Check | None:
    """A score test for the square of each numeric column, once the mean's own columns are taken out of it."""
    linear = replicates.model.response.mean.linear
    x, names = replicates.rows.x[:, linear.places], linear.columns
    terms = {part.label for part in linear.parts}  # A factor's contrasts are no terms of their own.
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
    z, correlations = scores(replicates.residual, curves[:, new])
    j = int(np.abs(z).argmax())
    name, correlation = names[np.array(numeric)[new][j]], float(correlations[j])
    number = "correlation of the residuals with a squared predictor", correlation
    if not beyond_chance(z, correlations, len(z))[j]:
        return Check("curvature", "pass", *number, "The residuals show no clear curve against any numeric predictor.")
    brief = f"the effect of {name} is curved"
    message = f"T{brief[1:]}, and the model misses it: the residuals correlate {correlation:.2f} with its square."
    square = f"I({name[1:] if name.startswith('I(') else name}^2)"
    part, values = next(part for part in linear.parts if part.label == name), np.unique(x[:, names.index(name)])
    edit = smooth_edit(replicates.model, name, [part], len(values), analysis)
    advice = (
        f"{edit}. Or add `{square}`, for a parabola."
        if edit
        else f"{mean_edit(replicates.model, [square], [], analysis)}."
    )
    return Check("curvature", "warn", *number, message, advice, brief)


def spread(replicates: Replicates, analysis: str) -> Check | None:
    """Whether the size of the normal scores goes with the prediction, or with a column."""
    model = replicates.model
    argument = free_argument(model, "spread")
    if model.family.discrete and not argument:  # Its mean decides its spread, which `overdispersion` judges.
        return None
    if not (trend := trend_of(np.abs(normal_scores(replicates.pit)), replicates)):
        return None
    number = "correlation of the residuals' size with a predictor", trend.correlation
    if not trend.clear:
        return Check("spread", "pass", *number, "The spread of the residuals changes with no predictor.")
    change = ("grows" if trend.correlation > 0 else "shrinks") if trend.directed else "changes"
    brief = f"the spread {change} with {trend.name}"
    message = (
        f"T{brief[1:]} (correlation {trend.correlation:.2f}) in a way that the model lacks, "
        "so intervals are too wide for some rows and too narrow for others."
    )
    edits = [f"Try {edit}." for misfit in piled_at_ends(model) if (edit := remedy(model, misfit, analysis))]
    if edits:  # A formula for the spread would only stand in the way of that family.
        return Check("spread", "warn", *number, message, edits[0], brief)
    if argument and (terms := new_terms(trend, model, argument)):
        edits.append(argument_edit(model, argument, terms, analysis))
    if trend.with_mean > 0 and (family := remedy(model, "growing spread", analysis)):
        edits.append(f"{'Or try' if edits else 'Try'} {family}. Its spread grows with the mean.")
    advice = " ".join(edits) or f"{NO_EDIT} Report that the intervals assume a spread that the data do not have."
    return Check("spread", "warn", *number, message, advice, brief)
