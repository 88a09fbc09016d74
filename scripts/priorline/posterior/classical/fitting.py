"""Choose the classical fit that matches a model, and describe it or its absence."""

import logging
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from priorline.design.model import Model
from priorline.design.support import Support
from priorline.posterior.classical.record import COLUMNS, ClassicalFit, NoClassicalFit, coefficient_table
from priorline.posterior.separation import separated_columns
from priorline.posterior.survival.times import has_constant_ratios, is_survival

MOST_CELLS = 50_000_000  # statsmodels holds about ten copies of the model matrix.
PRECISION_WEIGHTS = (
    "Weights count as precisions here, as in R. In the Bayesian fit they count as repeats of a row, "
    "so the two uncertainties differ unless the weights average 1."
)


def classical_results(model: Model, interval: float) -> tuple[pd.DataFrame, dict[str, Any]]:
    """frequentist.csv and frequentist.json. Without a fit, the first is empty and the second says why."""
    linear, separated = model.response.mean.linear, [] if model.recipe.parts else separated_columns(model)
    names = linear.intercepts + model.coefficients[linear.intercept :]
    try:
        fit = fit_classical(model)
    except NoClassicalFit as reason:
        cause = " Separation leaves some coefficients without a finite estimate." if separated else ""
        return pd.DataFrame(columns=COLUMNS), {"available": False, "reason": f"{reason}{cause}", "separated": separated}
    names = fit.names or names
    weighted = fit.df is not None and (model.rows.weights != 1).any()
    return coefficient_table(fit, names, separated, interval), {
        "available": True,
        "method": fit.method,
        "statistic": "z" if fit.df is None else "t",
        "interval": interval,
        **fit.statistics,
        "auxiliary": fit.auxiliary,
        "separated": separated,
        "notes": fit.notes + [PRECISION_WEIGHTS] * bool(weighted),
        "parameters": names,
        "estimates": fit.estimates,
        "covariance": fit.covariance,
    }


def fit_classical(model: Model) -> ClassicalFit:
    if beyond := next(beyond_a_regression(model), ""):
        raise NoClassicalFit(f"The classical methods here take no model with {beyond}.")
    if model.rows.x.size > MOST_CELLS:
        raise NoClassicalFit(f"The classical fit is left out when rows × coefficients exceeds {MOST_CELLS:,}.")
    used = (model.rows.weights > 0) & (model.rows.trials > 0)
    rows = model.rows if used.all() else model.rows[used]
    if not model.coefficients:
        raise NoClassicalFit("The model has no population-level coefficients.")
    if rows.censoring.any() and not is_survival(model):
        raise NoClassicalFit("statsmodels has no matching fit for a censored response.")
    if model.local_scales and any(rank(x := rows.x[:, p.places]) < x.shape[1] for p in model.response.predictors):
        raise NoClassicalFit("The columns are aliased or outnumber the rows, so only the prior tells them apart.")
    if len(rows) < len(model.rows) and any(
        rank(rows.x[:, p.places]) < rank(model.rows.x[:, p.places]) for p in model.response.predictors
    ):
        raise NoClassicalFit("Some coefficients rest only on rows with no weight or no trials.")
    try:
        with warnings.catch_warnings(action="ignore"):
            fit = dispatch(replace(model, rows=rows))
    except (np.linalg.LinAlgError, ValueError, ArithmeticError) as error:
        logging.exception("The classical fit failed")
        raise NoClassicalFit(f"The classical fit failed: {str(error).rstrip('.')}.") from None
    if not (np.isfinite(fit.estimates).all() and np.isfinite(fit.covariance).all()):
        raise NoClassicalFit("The data are too few to give classical standard errors.")
    return fit


def rank(x: np.ndarray) -> int:
    return int(np.linalg.matrix_rank(x / np.abs(x).max(axis=0).clip(1e-300))) if x.size else 0


def beyond_a_regression(model: Model) -> Iterator[str]:
    """What the model has besides ordinary terms for its means and its zeros, in words."""
    response, usual = model.response, {argument.name: argument.fixed for argument in model.family.arguments}
    yield from ["several responses"] * bool(model.recipe.responses[1:])
    yield from ["a non-linear formula"] * model.recipe.curved
    yield from ["imputed values"] * (response.imputed or bool(response.mean.imputed))
    ends = [argument.name for argument in model.family.arguments if argument.governs in ("zeros", "ones")]
    yield from (f"a formula for {p.parameter}" for p in response.predictors if not (p.is_mean or p.parameter in ends))
    usual |= {"quantile": response.fixed.get("quantile")}
    yield from (f"{name} fixed at {value:g}" for name, value in response.fixed.items() if value != usual.get(name))
    special = (
        g.name
        for g, group in zip(model.recipe.groupings, model.rows.groups, strict=True)
        if g.by or group.others or (g.structure and not g.latent)
    )
    yield from (f"the structured grouping {name}" for name in special)
    yield from (f"the term {term.call}" for p in response.predictors for term in p.terms[1:] if not term.PER_THRESHOLD)


def fit_times(model: Model) -> ClassicalFit:
    """As R's coxph, or else as its survreg."""
    from priorline.posterior.classical.direct import fit_directly
    from priorline.posterior.classical.partial import cox_note, fit_partial

    if model.recipe.groupings or any(argument.below_response for argument in model.family.arguments):
        raise NoClassicalFit("statsmodels has no matching fit for event times with group effects or a shift.")
    if model.response.baseline:
        return fit_partial(model)
    fit = fit_directly(model)
    return replace(fit, notes=fit.notes + cox_note(model)) if has_constant_ratios(model) else fit


def dispatch(model: Model) -> ClassicalFit:
    """Each branch imports its own part of statsmodels, which takes longer than most fits."""
    family, groupings = model.family, model.recipe.groupings
    links = ("identity",) if family.normal else ("log", "logit", "probit", "cloglog")
    plain = model.link.name in links and not {"trunc", "rate", "se_sigma"} & {*model.response.terms}
    if is_survival(model):
        return fit_times(model)
    if groupings:
        if not (family.normal and plain) or len(groupings) > 1 or {"weights", "se"} & set(model.response.terms):
            raise NoClassicalFit(
                "statsmodels has no matching fit. Its mixed models are gaussian, "
                "with one grouping factor and without a link or response terms."
            )
        from priorline.posterior.classical.mixed import fit_mixed

        return fit_mixed(model)
    if family.normal and plain:
        from priorline.posterior.classical.linear import fit_linear

        return fit_linear(model)
    if family.quantile:
        from priorline.posterior.classical.quantile import fit_quantile

        return fit_quantile(model)
    if family.classical and plain:
        from priorline.posterior.classical.generalised import fit_generalised

        return fit_generalised(model)
    if family.classical or family.hazard_power or family.support not in (Support.REAL, Support.POSITIVE):
        from priorline.posterior.classical.direct import fit_directly

        return fit_directly(model)
    raise NoClassicalFit(f"statsmodels has no matching fit for the {family.name} family.")
