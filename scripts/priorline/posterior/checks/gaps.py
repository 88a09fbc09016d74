"""The formula that keeps the rows in which a numeric predictor is missing."""

from priorline.design.audit import Audit
from priorline.design.families import FAMILIES
from priorline.design.formula import read_formula
from priorline.design.joint.writing import imputing, joint_formula, parts_of
from priorline.design.matrix import build_design
from priorline.design.model import Model, build_model
from priorline.design.tables.dataset import Table
from priorline.errors import UserError, listing
from priorline.posterior.checks.check import counted
from priorline.posterior.checks.edits import formula_setting

FEWEST_VALUES = 5  # A column with fewer is a code, for which a normal distribution will not do.
LEAST_SHARE = 0.25  # Of the dropped rows, that the formula must bring back.


def imputation_advice(model: Model, table: Table, audit: Audit, analysis: str) -> str:
    """Empty unless that formula can be fitted."""
    recipe, outcomes = model.recipe, {column for response in model.recipe.responses for column in response.columns}
    parts = parts_of(recipe)
    variables = list(dict.fromkeys(node for part in parts for node in read_formula(part.text).covariates()))
    within = {name for node in variables if node.kind != "name" for name in node.names()}
    numeric = [name for name in recipe.covariates if name not in (*recipe.categorical, *outcomes, *within)]
    gappy = [name for name in numeric if name in audit.dropped and table.column(name).nunique() >= FEWEST_VALUES]
    if not gappy:
        return ""
    others = [node.text for node in variables if not {*gappy, *outcomes} & set(node.names())]
    gappy.sort(key=lambda name: len(audit.dropped[name]))
    formula = joint_formula(imputing(parts, gappy, others, FAMILIES["gaussian"]), bool(recipe.residuals))
    try:
        design = build_design(formula, table, model.family)
        edits = prior_edits(model, build_model(design.recipe, design.rows, {}))
    except UserError:
        return ""
    if (regained := len(design.rows) - audit.rows_used) < LEAST_SHARE * audit.rows_dropped:
        return ""
    keys = f" Under its `priors`, {listing(edits, len(edits))}." * bool(edits)
    return (
        f"To keep {counted(regained, 'row')} more, and impute {listing(gappy)} within the model, set "
        f"{formula_setting(formula, analysis)}.{keys} That holds if the other columns, the response "
        "among them, explain which values are missing. Do not replace the gaps with a mean or an earlier value."
    )


def prior_edits(old: Model, new: Model) -> list[str]:
    """So that each of the user's keys covers what it did, and none of the added responses."""
    keys = [response.key for response in new.recipe.responses[: len(old.recipe.responses)]]
    counterparts = [parameter for parameter in new.parameters() if parameter.response in keys]
    groupings, edits = {f"sd_{grouping.name}" for grouping in old.recipe.groupings}, {}
    for before, after in zip((p for p in old.parameters() if p.role != "cor"), counterparts, strict=False):
        if not (key := before.key):
            continue
        if before.role in ("intercept", "threshold"):  # It would come to mean the intercept where mi() is zero.
            edits[key] = f"remove `{key}`"
        elif key == before.name != after.name:
            edits[key] = f"rename `{key}` to `{after.name}`"
        elif key != before.name and not (before.response and key.endswith(before.response)):
            wider = [f"`{key}{'__' if key in groupings else '_'}{own}`" for own in keys]
            edits[key] = f"rename `{key}` to {' and '.join(wider)}"
    return list(edits.values())
