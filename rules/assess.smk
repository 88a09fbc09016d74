# Checks of each analysis, and comparisons between analyses.

from priorline.plan.assessment import (
    CHECK_TABLES,
    check_inputs,
    check_settings,
    comparison_kfold,
    fitted_to,
    fold_scores,
    fold_settings,
    kfold_schemes,
    loo_scores,
    observations,
    refit_settings,
    split_settings,
)
from priorline.plan.calibration import calibration_targets


wildcard_constraints:
    scheme=one_of(kfold_schemes(plan)),
    fold=r"\d+",


def of_members(pattern):
    return lambda w: expand(pattern, analysis=plan.config.comparisons[w.comparison])


rule cross_validate:
    """How well the fit predicts each row when that row is left out, and its R²."""
    input:
        model=lambda w: fitted_to(plan, w.analysis),
        posterior=rules.sample.output.posterior,
    output:
        loo="results/analyses/{analysis}/loo.json",
        pointwise="results/work/{analysis}/loo.npz",
    log:
        "results/logs/{analysis}/cross_validate.log",
    threads: 4
    params:
        step=step("assess/cross_validate", lambda w: {"interval": plan.analysis(w.analysis).interval}),
    shell:
        "{params.step} --model {input.model:q} --posterior {input.posterior:q}"
        " --loo {output.loo:q} --pointwise {output.pointwise:q} --threads {threads}"
        " --log {log:q}"


rule check:
    """Whether the result can be trusted, and the tables that the figures of the checks are drawn from."""
    input:
        unpack(lambda w: check_inputs(plan, w.analysis)),
        posterior=rules.sample.output.posterior,
        summary=rules.sample.output.summary,
        calibration=lambda w: calibration_targets(plan, w.analysis)[:1],
    output:
        checks="results/analyses/{analysis}/checks.json",
        tables=[f"results/work/{{analysis}}/checks/{table}.parquet" for table in CHECK_TABLES],
    log:
        "results/logs/{analysis}/check.log",
    params:
        step=step("assess/check", lambda w: check_settings(plan, w.analysis)),
    shell:
        "{params.step} --model {input.model:q} --audit {input.audit:q} --posterior {input.posterior:q}"
        " --summary {input.summary:q} --pointwise {input.pointwise:q} --checks {output.checks:q}"
        " --calibration {input.calibration:q} --tables {output.tables:q} --log {log:q}"


rule split_rows:
    """Each row's fold, for K-fold cross-validation."""
    input:
        model=rules.prepare.output.model,
        source=lambda w: plan.table_input(plan.analysis(w.analysis).data),
    output:
        folds="results/work/{analysis}/kfold/{scheme}/folds.csv",
    log:
        "results/logs/{analysis}/kfold/{scheme}/split_rows.log",
    params:
        step=step("assess/split_rows", lambda w: split_settings(plan, w.analysis, w.scheme)),
    shell:
        "{params.step} --model {input.model:q} --folds {output.folds:q} --log {log:q}"


rule fit_fold:
    """A fit without one fold, and its score on that fold. Folds run side by side, on one core each."""
    input:
        model=rules.prepare.output.model,
        folds=rules.split_rows.output.folds,
        program=rules.compile.output.receipt,
    output:
        scores="results/work/{analysis}/kfold/{scheme}/{fold}.npz",
    log:
        "results/logs/{analysis}/kfold/{scheme}/{fold}.log",
    params:
        step=step("assess/fit_fold", lambda w: fold_settings(plan, w.analysis, w.fold)),
    shell:
        "{params.step} --model {input.model:q} --folds {input.folds:q} --scores {output.scores:q} --log {log:q}"


rule join_folds:
    """The K-fold score of an analysis that asks for one."""
    input:
        scores=lambda w: fold_scores([w.analysis], plan.analysis(w.analysis).kfold),
    output:
        summary="results/analyses/{analysis}/kfold.json",
    log:
        "results/logs/{analysis}/join_folds.log",
    wildcard_constraints:
        analysis=one_of([name for name, analysis in plan.config.analyses.items() if analysis.kfold]),
    params:
        step=step("assess/join_folds", lambda w: {"kfold": plan.analysis(w.analysis).kfold}),
    shell:
        "{params.step} --scores {input.scores:q} --summary {output.summary:q} --log {log:q}"


rule refit_rows:
    """Leave-one-out scores for a comparison, with a fit of its own for each of a few rows with a high Pareto k."""
    input:
        model=rules.prepare.output.model,
        pointwise=rules.cross_validate.output.pointwise,
        program=lambda w: plan.program_input(w.analysis),
    output:
        refitted="results/work/{analysis}/refitted.npz",
    log:
        "results/logs/{analysis}/refit_rows.log",
    wildcard_constraints:
        analysis=one_of(plan.having("formula")),
    threads: lambda w: plan.analysis(w.analysis).sampler.chains
    params:
        step=step("assess/refit_rows", lambda w: refit_settings(plan, w.analysis, "refit")),
    shell:
        "{params.step} --model {input.model:q} --pointwise {input.pointwise:q}"
        " --refitted {output.refitted:q} --threads {threads} --log {log:q}"


rule compare:
    """Which analysis predicts best, and whether that is clear."""
    input:
        models=lambda w: observations(plan, w.comparison),
        posteriors=of_members(rules.sample.output.posterior),
        summaries=of_members(rules.sample.output.summary),
        pointwise=lambda w: loo_scores(plan, w.comparison),
        scores=lambda w: fold_scores(plan.config.comparisons[w.comparison], comparison_kfold(plan, w.comparison)),
    output:
        table="results/comparisons/{comparison}/comparison.csv",
        conclusion="results/comparisons/{comparison}/comparison.json",
    log:
        "results/logs/_comparisons/{comparison}.log",
    params:
        step=step(
            "assess/compare",
            lambda w: {
                "analyses": plan.config.comparisons[w.comparison],
                "kfold": comparison_kfold(plan, w.comparison),
                "loo": loo_scores(plan, w.comparison),
            },
        ),
    shell:
        "{params.step} --models {input.models:q} --summaries {input.summaries:q} --pointwise {input.pointwise:q}"
        " --scores {input.scores:q} --table {output.table:q} --conclusion {output.conclusion:q}"
        " --posteriors {input.posteriors:q} --log {log:q}"
