"""All the checks of a fit: of the sampler, the model and the table."""

from dataclasses import replace

import pandas as pd

from priorline.design.audit import Audit
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.design.tables.dataset import Table
from priorline.posterior.checks.assess import assess
from priorline.posterior.checks.bases import basis_checks
from priorline.posterior.checks.check import NO_EDIT, Check
from priorline.posterior.checks.columns import read_columns
from priorline.posterior.checks.gaps import imputation_advice
from priorline.posterior.checks.patterns import is_curve
from priorline.posterior.checks.programs import assess_program
from priorline.posterior.checks.responses import assess_joint, in_context
from priorline.posterior.checks.rows import check_dropped
from priorline.posterior.checks.sampling import advise_centring, sampling_checks
from priorline.posterior.fit import Fit
from priorline.posterior.loo import Loo
from priorline.posterior.pointwise import ProgramFit


def check_analysis(
    fit: Fit, summary: pd.DataFrame, loo: Loo, table: Table, audit: Audit, seed: int, analysis: str
) -> tuple[list[Check], dict[str, pd.DataFrame]]:
    model = fit.model
    about_sampler = advise_centring(sampling_checks(fit.draws, summary, analysis), varying_slopes(model), analysis)
    assessing = assess_joint if model.recipe.parts else assess
    about_model, frames = assessing(fit, loo, seed, analysis, read_columns(table, model.rows.number))
    about_model = [
        in_context(check, model.recipe, view.model.response.name, analysis) if model.recipe.parts else check
        for view in fit.views()
        for check in basis_checks(view, table, seed, analysis)
    ] + about_model
    dropped = check_dropped(audit, analysis, response=outcome_columns(model))
    if dropped.status != "pass":
        dropped = replace(dropped, advice=imputation_advice(model, table, audit, analysis) or dropped.advice)
    return [*about_sampler, *edits_first(about_model), dropped], frames


def check_program(
    fit: ProgramFit, summary: pd.DataFrame, loo: Loo | None, audit: Audit | None, seed: int, analysis: str
) -> tuple[list[Check], dict[str, pd.DataFrame]]:
    about_model, frames = assess_program(fit, loo, seed, analysis)
    dropped = [check_dropped(audit, analysis, "`stan_data`")] if audit else []
    return [*sampling_checks(fit.draws, summary, analysis), *about_model, *dropped], frames


def edits_first(checks: list[Check]) -> list[Check]:
    """One fault shows in several checks, so none is the last word while another still has an edit."""
    if any(check.name == "spread" and NO_EDIT not in check.advice and check.status != "pass" for check in checks):
        # A spread that changes looks like heavy tails, and a family with those would only hide it.
        checks = sorted(checks, key=lambda check: check.name == "loo_pit" and "heavier in the tails" in check.brief)
    if all(NO_EDIT in check.advice for check in checks if check.status != "pass"):
        return checks
    wait = "Make the edits of the other findings first, and see whether this one stays."
    return [replace(check, advice=check.advice.replace(NO_EDIT, f"{wait} No other edit is known.")) for check in checks]


def varying_slopes(model: Model) -> dict[str, Floats]:
    """The numbers whose slopes vary by group beside an intercept. Without one, centring would change the model."""
    return {
        name: group.z[:, place]
        for grouping, group in zip(model.recipe.groupings, model.rows.groups, strict=True)
        for prefix in dict.fromkeys(grouping.prefixes)
        if "Intercept" in map(grouping.column, grouping.places(prefix))
        for place in grouping.places(prefix)
        if group.z[:, place].all() and not is_curve(name := grouping.column(place))
    }


def outcome_columns(model: Model) -> list[str]:
    lists = (([r.name], r.columns, *r.term_columns.values()) for r in model.recipe.responses)
    return [name for own in lists for names in own for name in names]
