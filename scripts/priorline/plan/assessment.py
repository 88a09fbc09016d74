"""What the rules for checks and comparisons ask of the config."""

from priorline.plan.programs import per_row_outputs
from priorline.plan.project import Plan
from priorline.plan.schema.kfold import KFold, shared_kfold

CHECK_TABLES = (
    "distribution",
    "statistics",
    "calibration",
    "loo_pit",
    "pareto_k",
    "prior_predictive",
    "prior_sensitivity",
)


def fitted_to(plan: Plan, analysis: str) -> str:
    """A formula's model, or a program's observations."""
    return f"results/work/{analysis}/{'model' if plan.analysis(analysis).formula else 'observed'}.npz"


def check_inputs(plan: Plan, analysis: str) -> dict[str, str | list[str]]:
    """Those that differ between a formula and a program."""
    own = plan.analysis(analysis)
    scored = bool(own.formula) or "log_lik" in per_row_outputs(own)
    return {
        "model": fitted_to(plan, analysis),
        "audit": f"results/analyses/{analysis}/{'audit' if own.formula else 'mapping'}.json",
        "pointwise": [f"results/work/{analysis}/loo.npz"] * scored,
        "source": plan.table_input(own.data or "") if own.formula else [],
    }


def check_settings(plan: Plan, analysis: str) -> dict[str, object]:
    """The checks read the table itself, so that the columns which the formula leaves out are copied nowhere."""
    own = plan.analysis(analysis)
    settings = {"analysis": analysis, "seed": plan.seed(analysis), "calibrated": bool(own.calibration)}
    return settings | (plan.source(own.data or "") if own.formula else {})


def kfold_schemes(plan: Plan) -> dict[str, KFold]:
    """Every way of splitting rows that some analysis asks for, by its folder's name."""
    return {analysis.kfold.scheme: analysis.kfold for analysis in plan.config.analyses.values() if analysis.kfold}


def comparison_kfold(plan: Plan, comparison: str) -> KFold | None:
    members = plan.config.comparisons[comparison]
    return shared_kfold(comparison, {name: plan.config.analyses[name].kfold for name in members})


def observations(plan: Plan, comparison: str) -> list[str]:
    """For each member, the file that says what it was fitted to."""
    return [fitted_to(plan, name) for name in plan.config.comparisons[comparison]]


def fold_scores(analyses: list[str], kfold: KFold | None) -> list[str]:
    """Every fold of the first analysis, then those of the next."""
    if not kfold:
        return []
    folds = range(1, kfold.folds + 1)
    return [f"results/work/{name}/kfold/{kfold.scheme}/{fold}.npz" for name in analyses for fold in folds]


def loo_scores(plan: Plan, comparison: str) -> list[str]:
    """Each member's leave-one-out scores. A pinned fit is never sampled again, and K-fold needs no refits."""
    members = {name: plan.analysis(name) for name in plan.config.comparisons[comparison]}
    wanted = not comparison_kfold(plan, comparison)
    return [
        f"results/work/{name}/{'refitted' if wanted and own.formula and not own.version else 'loo'}.npz"
        for name, own in members.items()
    ]


def split_settings(plan: Plan, analysis: str, scheme: str) -> dict[str, object]:
    """The seed leaves out the analysis's name, so that all analyses of the same rows get the same folds."""
    source = plan.source(plan.analysis(analysis).data or "")
    return {"kfold": kfold_schemes(plan)[scheme], "seed": plan.seed("/kfold"), **source}


def refit_settings(plan: Plan, analysis: str, part: str) -> dict[str, object]:
    own = plan.analysis(analysis)
    return {"sampler": own.sampler, "seed": plan.seed(f"{analysis}/{part}"), **plan.program()}


def fold_settings(plan: Plan, analysis: str, fold: str) -> dict[str, object]:
    return {"fold": int(fold), **refit_settings(plan, analysis, fold)}
