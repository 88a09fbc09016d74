from priorline.plan.estimation import effect_settings, has_questions, predicted_dataset, prediction_settings
from priorline.plan.estimation import question_inputs, question_settings


rule fit_classical:
    """The same model without priors, as R would fit it."""
    input:
        model=rules.prepare.output.model,
    output:
        table="results/analyses/{analysis}/frequentist.csv",
        statistics="results/analyses/{analysis}/frequentist.json",
    log:
        "results/logs/{analysis}/fit_classical.log",
    params:
        step=step("estimate/fit_classical", lambda w: {"interval": plan.analysis(w.analysis).interval}),
    shell:
        "{params.step} --model {input.model:q} --table {output.table:q} --statistics {output.statistics:q}"
        " --log {log:q}"


rule compare_estimates:
    """Classical and Bayesian estimates side by side."""
    input:
        summary=rules.sample.output.summary,
        classical=rules.fit_classical.output.table,
        statistics=rules.fit_classical.output.statistics,
    output:
        estimates="results/analyses/{analysis}/estimates.csv",
    log:
        "results/logs/{analysis}/compare_estimates.log",
    params:
        step=step("estimate/compare_estimates", lambda w: {}),
    shell:
        "{params.step} --summary {input.summary:q} --classical {input.classical:q}"
        " --statistics {input.statistics:q} --estimates {output.estimates:q} --log {log:q}"


rule check_questions:
    """Tells of a misspelt question, statement or region before sampling starts."""
    input:
        model=rules.prepare.output.model,
        table=rules.prepare.output.table,
        sources=lambda w: question_inputs(plan, w.analysis),
    output:
        receipt="results/work/{analysis}/questions.json",
    log:
        "results/logs/{analysis}/check_questions.log",
    priority: 1
    params:
        step=step("estimate/check_questions", lambda w: question_settings(plan, w.analysis)),
    shell:
        "{params.step} --model {input.model:q} --table {input.table:q} --receipt {output.receipt:q} --log {log:q}"


rule estimate_effects:
    """What the fit says in the units of the data, and the curves behind the figure of it."""
    input:
        model=rules.prepare.output.model,
        table=rules.prepare.output.table,
        posterior=rules.sample.output.posterior,
        questions=lambda w: rules.check_questions.output.receipt if has_questions(plan, w.analysis) else [],
        sources=lambda w: question_inputs(plan, w.analysis),
    output:
        effects="results/analyses/{analysis}/effects.csv",
        curves="results/work/{analysis}/curves.csv",
    log:
        "results/logs/{analysis}/estimate_effects.log",
    params:
        step=step("estimate/estimate_effects", lambda w: effect_settings(plan, w.analysis)),
    shell:
        "{params.step} --model {input.model:q} --table {input.table:q} --posterior {input.posterior:q}"
        " --effects {output.effects:q} --curves {output.curves:q} --log {log:q}"


rule impute:
    """The missing and noisy values that a formula with mi() estimated."""
    input:
        model=rules.prepare.output.model,
        posterior=rules.sample.output.posterior,
    output:
        imputed="results/analyses/{analysis}/imputed.csv",
    log:
        "results/logs/{analysis}/impute.log",
    params:
        step=step("estimate/impute", lambda w: {"interval": plan.analysis(w.analysis).interval}),
    shell:
        "{params.step} --model {input.model:q} --posterior {input.posterior:q} --imputed {output.imputed:q}"
        " --log {log:q}"


rule predict:
    """Predictions for the rows of the dataset that `predict` names."""
    input:
        model=rules.prepare.output.model,
        table=rules.prepare.output.table,
        posterior=rules.sample.output.posterior,
        source=lambda w: plan.table_input(predicted_dataset(plan, w.analysis)),
    output:
        predictions="results/analyses/{analysis}/predictions.csv",
    log:
        "results/logs/{analysis}/predict.log",
    wildcard_constraints:
        analysis=one_of(plan.having("formula")),
    params:
        step=step("estimate/predict", lambda w: prediction_settings(plan, w.analysis)),
    shell:
        "{params.step} --model {input.model:q} --table {input.table:q} --posterior {input.posterior:q}"
        " --predictions {output.predictions:q} --log {log:q}"
