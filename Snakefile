# priorline: table → model → draws → checks and effects → figures → report.

import sys

sys.path.insert(0, str(workflow.current_basedir.join("scripts")))

from priorline.cli.session import plan_project, settle_project, start_run
from priorline.plan.project import one_of
from priorline.plan.report import targets
from priorline.runtime.fingerprints import Steps

plan = plan_project(workflow, config)
step = Steps()


wildcard_constraints:
    analysis=one_of(plan.config.analyses),
    comparison=one_of(plan.config.comparisons),
    lesson=one_of(plan.config.lessons),


rule all:
    """Everything that the config asks for."""
    input:
        targets(plan),


rule download:
    """A dataset that is given by `url`, checked against its `sha256`."""
    output:
        table="results/downloads/{file}",
    log:
        "results/logs/downloads/{file}.log",
    params:
        step=step("fit/download", lambda w: plan.download(w.file)),
    shell:
        "{params.step} --table {output.table:q} --log {log:q}"


rule prepare:
    """The model: the formula's numbers, and a prior for every parameter."""
    input:
        source=lambda w: plan.table_input(plan.analysis(w.analysis).data),
    output:
        model="results/work/{analysis}/model.npz",
        table="results/work/{analysis}/table.parquet",
        extract="results/work/{analysis}/extract.parquet",
        audit="results/analyses/{analysis}/audit.json",
    log:
        "results/logs/{analysis}/prepare.log",
    wildcard_constraints:
        analysis=one_of(plan.having("formula")),
    params:
        step=step("fit/prepare", lambda w: plan.model(w.analysis)),
    shell:
        "{params.step} --model {output.model:q} --table {output.table:q} --audit {output.audit:q}"
        " --extract {output.extract:q} --log {log:q}"


def compile_settings(w):
    """`compile_program` has the same step, and a step has one function for its settings."""
    return plan.own_program(w.program) if hasattr(w, "program") else plan.program()


rule compile:
    """The Stan program of all formulas, in the user's cache. The output is only a receipt."""
    output:
        receipt="results/work/_programs/model.json",
    log:
        "results/logs/_programs/model.log",
    params:
        step=step("fit/compile", compile_settings),
    shell:
        "{params.step} --receipt {output.receipt:q} --log {log:q}"


rule sample:
    """Posterior draws and their summary. The fit is stored as a version, or found among the stored ones."""
    input:
        model=rules.prepare.output.model,
        extract=rules.prepare.output.extract,
        program=lambda w: plan.program_input(w.analysis),
    output:
        posterior="results/analyses/{analysis}/posterior.nc",
        summary="results/analyses/{analysis}/summary.csv",
        manifest="results/analyses/{analysis}/manifest.json",
    log:
        "results/logs/{analysis}/sample.log",
    wildcard_constraints:
        analysis=one_of(plan.having("formula")),
    threads: lambda w: plan.analysis(w.analysis).sampler.chains
    params:
        step=step("fit/sample", lambda w: plan.sampling(w.analysis)),
    shell:
        "{params.step} --model {input.model:q} --posterior {output.posterior:q} --summary {output.summary:q}"
        " --extract {input.extract:q} --manifest {output.manifest:q} --threads {threads} --log {log:q}"


include: "rules/programs.smk"
include: "rules/assess.smk"
include: "rules/estimate.smk"
include: "rules/figures.smk"
include: "rules/lessons.smk"
include: "rules/calibrate.smk"
include: "rules/report.smk"
include: "rules/fanout.smk"


settle_project(workflow, plan, step)


onstart:
    start_run(workflow)
