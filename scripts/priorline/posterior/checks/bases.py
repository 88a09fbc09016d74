"""Whether each smooth and Gaussian process has a basis that is large enough for the data."""

import numpy as np
from scipy import linalg

from priorline.design.curves.curve import Curve
from priorline.design.language.syntax import Node
from priorline.design.rewriting import with_terms
from priorline.design.rows import Floats, Rows
from priorline.design.tables.dataset import Table
from priorline.errors import UserError
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check
from priorline.posterior.checks.curves import CORRELATION, score_test
from priorline.posterior.checks.edits import formula_setting
from priorline.posterior.checks.patterns import standardised
from priorline.posterior.checks.replicates import checked_rows
from priorline.posterior.fit import Fit
from priorline.posterior.smooths import Scores, curves_of, degrees_of_freedom, informed_shares, variables_in


def basis_checks(fit: Fit, table: Table, seed: int, analysis: str) -> list[Check]:
    if not (curves := curves_of(fit.model)):
        return []
    rows = fit.model.rows[np.unique(checked_rows(fit.model, rng := np.random.default_rng(seed)))]
    used = [(curve, degrees_of_freedom(fit, curve)) for curve in curves]
    number = "largest share of a basis that is used", max(count / len(curve.columns) for curve, count in used)
    counts = ", ".join(f"{count:.1f} of {len(curve.columns)} for {curve.name}" for curve, count in used)
    message = f"The effective degrees of freedom are {counts}."
    faults: dict[tuple[str, str], tuple[Curve, str, Node | None]] = {}  # One for each call.
    for curve in curves:
        if (curve.prefix, curve.call) not in faults and (
            fault := curve.shortfall(fit.values, informed_shares(fit, curve))
            or missed_detail(fit, curve, rows, table, ALPHA / len(curves), rng)
        ):
            faults[curve.prefix, curve.call] = curve, *fault
    if not faults:
        return [Check("basis", "pass", *number, f"{message} Each basis is large enough.")]
    formula, parameters = fit.model.recipe.formula, {p.prefix: p.parameter for p in fit.model.recipe.predictors}
    for curve, _, call in faults.values():
        formula = with_terms(formula, parameters[curve.prefix], [call.text], [curve.call]) if call else formula
    advice = f"Set {formula_setting(formula, analysis)}."
    if formula == fit.model.recipe.formula:
        advice = f"{NO_EDIT} The basis is at its limit, so trust only the broad shape, or fit a narrower range."
    found = " ".join(f"The basis of {curve.name} is too small: {reason}." for curve, reason, _ in faults.values())
    brief = f"the basis of {next(iter(faults.values()))[0].name} is too small"
    return [Check("basis", "warn", *number, f"{found} {message}", advice, brief)]


def missed_detail(
    fit: Fit, curve: Curve, rows: Rows, table: Table, alpha: float, rng: np.random.Generator
) -> tuple[str, Node] | None:
    """Score tests for what each larger basis adds to the one before. The largest that adds anything is advised."""
    variables = variables_in(rows, curve, fit.model, table)
    if not (calls := list(curve.finer(variables))):
        return None
    own = np.flatnonzero(rows.x[:, curve.places].any(axis=1))
    predictor = next(p for p in fit.model.recipe.predictors if p.prefix == curve.prefix)
    residual, x, found = Scores(fit, rows[own], curve.prefix).ranks(rng), rows.x[own, predictor.places], None
    for call in calls:
        try:
            larger = next(term for term in type(curve).learn(call, variables) if term.label == curve.label)
        except (UserError, StopIteration):  # It is past a limit, or these rows lack the level.
            break
        columns = standardised(larger.basis(call, variables)[own])
        if x.shape[1] + columns.shape[1] > 2 * len(x):
            break
        chance, correlation = score_test(residual, columns, span(x))
        if chance < alpha / len(calls) and correlation > CORRELATION:
            found = f"the residuals correlate {correlation:.2f} with detail that it cannot follow", call
        x = np.hstack([x, columns])
    return found


def span(x: Floats) -> Floats:
    return linalg.orth(np.column_stack([np.ones(len(x)), standardised(x[:, np.ptp(x, axis=0) > 0])]), 1e-9)
