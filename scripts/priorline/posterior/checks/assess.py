"""Every check of a model's fit and priors, with the tables that their figures need."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from priorline.design.model import Model
from priorline.design.support import Support
from priorline.posterior.checks.check import Check
from priorline.posterior.checks.columns import Column
from priorline.posterior.checks.counts import count_checks
from priorline.posterior.checks.dependence import FEWEST_ROWS, Residuals, Usage, autoregression_of, check_dependence
from priorline.posterior.checks.distribution import density_table, frequency_table
from priorline.posterior.checks.edits import own_priors
from priorline.posterior.checks.hazards import hazard_checks
from priorline.posterior.checks.nonlinear import check_identification, check_shape
from priorline.posterior.checks.pit import check_pit, pit_table
from priorline.posterior.checks.prior_predictive import prior_predictive
from priorline.posterior.checks.quantile import check_quantile
from priorline.posterior.checks.replicates import Replicates, is_frequency_table, replicate, residuals_of
from priorline.posterior.checks.residuals import residual_checks
from priorline.posterior.checks.rows import check_influence, check_separation, pareto_table
from priorline.posterior.checks.sensitivity import check_sensitivity, sensitivity_table
from priorline.posterior.checks.shares import share_checks
from priorline.posterior.fit import Fit
from priorline.posterior.loo import Loo


def assess(
    fit: Fit, loo: Loo, seed: int, analysis: str, columns: Sequence[Column] = ()
) -> tuple[list[Check], dict[str, pd.DataFrame]]:
    """A check that does not apply to the model is left out, and its table has no rows.

    `columns` are those of the table, in the fitted rows, whether the formula uses them or not.
    """
    (*first, last), frames = assess_response(fit, seed, analysis, columns)
    whole, more = assess_whole(fit, loo, analysis, fit.model)
    return [*first, *whole, last], frames | more


def assess_whole(fit: Fit, loo: Loo, analysis: str, advised: Model) -> tuple[list[Check], dict[str, pd.DataFrame]]:
    """The checks that concern all responses together. Advice on influential rows is for the `advised` one."""
    if len(loo.log_likelihood) < len(fit):
        fit = fit.thinned(len(loo.log_likelihood))
    sensitivity = sensitivity_table(fit, loo.log_likelihood)
    checks = [check_influence(fit, loo, analysis, advised), check_sensitivity(fit, sensitivity, analysis)]
    checks[:0] = filter(None, [check_identification(fit, analysis)])
    return checks, {"pareto_k": pareto_table(loo), "prior_sensitivity": sensitivity}


def assess_response(
    fit: Fit, seed: int, analysis: str, columns: Sequence[Column]
) -> tuple[list[Check], dict[str, pd.DataFrame]]:
    model, rng = fit.model, np.random.default_rng(seed)
    replicates = replicate(fit, rng)
    counts, statistics = count_checks(replicates, analysis)
    about_shares, shares = share_checks(replicates, analysis)
    pit = pit_table(replicates.pit)
    prior_check, prior_quantiles = prior_predictive(model, replicates.rows, rng, analysis)
    checks = [*counts, *about_shares]
    if (model.family.discrete or model.family.support.atoms or model.rows.censoring.any()) and not model.recipe.curved:
        checks.append(check_separation(model, analysis))
    checks += dependence_checks(fit, columns, analysis)  # Early, since mending it often mends what follows.
    checks += hazard_checks(fit, list(columns), analysis)
    if model.family.support not in (Support.BINARY, Support.NOMINAL):  # These have no shape.
        checks.append(check_pit(replicates, pit, analysis))
    predictors = [column.within(replicates.index) for column in columns if column.name in model.response.mean.reads]
    checks += filter(None, [check_shape(replicates, columns)])
    checks += residual_checks(replicates, predictors, analysis)
    checks += filter(None, [check_quantile(fit, analysis)])
    return [*checks, prior_check], {
        "distribution": distribution_table(replicates),
        "statistics": statistics,
        "calibration": shares,
        "loo_pit": pit,
        "prior_predictive": prior_quantiles,
    }


def dependence_checks(fit: Fit, columns: Sequence[Column], analysis: str) -> list[Check]:
    recipe, used = fit.model.recipe, np.flatnonzero((fit.model.rows.weights > 0) & (fit.model.rows.trials > 0))
    if len(used) < FEWEST_ROWS:
        return []
    rows = fit.model.rows[used]
    residual, expected = residuals_of(fit, rows)
    residual *= rows.weights / rows.weights.mean()  # Only so has it mean zero where weights count or sample cases.
    seen = Residuals(residual, expected, rows.y / rows.trials, rows.censoring, not is_frequency_table(fit.model))
    groups = [name for names in recipe.grouping_columns.values() for name in names]
    usage = Usage(
        recipe.formula,
        list(recipe.column_types),
        recipe.response.columns,
        groups,
        own_priors(fit.model),
        autoregression_of(fit.model),
        int(np.ptp(fit.model.rows.number)) + 1,
    )
    return [check_dependence(seen, [column.within(used) for column in columns], usage, analysis)]


def distribution_table(replicates: Replicates) -> pd.DataFrame:
    model, y, simulated = replicates.model, replicates.rows.y, replicates.simulated
    if not model.family.discrete:
        bounds = min(y.min(), simulated.min()), max(y.max(), simulated.max())
        return density_table(y, simulated, bounds, model.family.support.atoms)
    labels, thresholds = model.response.levels, model.response.mean.linear.thresholds
    if thresholds:
        labels = labels or [str(k + 1) for k in range(thresholds + 1)]
    return frequency_table(y, simulated, labels, first=int(model.family.support.categorical))
