# The report of each analysis, and the index of all results.

from priorline.plan.calibration import calibration_figures
from priorline.plan.report import (
    INDEX,
    STRICT_RECEIPT,
    analysis_tables,
    index_settings,
    indexed_files,
    report_settings,
)


def work_files(w):
    """What the report reads of a formula's intermediate files."""
    files = [rules.prepare.output.model, rules.prepare.output.table, *rules.check.output.tables]
    return expand(files, analysis=w.analysis) if plan.analysis(w.analysis).formula else []


rule write_report:
    """One page with all of an analysis. It is stored with the fit, as are the tables and figures."""
    input:
        manifest="results/analyses/{analysis}/manifest.json",
        tables=lambda w: analysis_tables(plan, w.analysis),
        gallery=rules.draw_figures.output.gallery,
        figures=lambda w: list(calibration_figures(plan, w.analysis)),
        work=work_files,
    output:
        page="results/analyses/{analysis}/report.html",
    log:
        "results/logs/{analysis}/write_report.log",
    params:
        step=step("report/write_report", lambda w: report_settings(plan, w.analysis)),
    shell:
        "{params.step} --manifest {input.manifest:q} --tables {input.tables:q} --figures {input.figures:q}"
        " --gallery {input.gallery:q} --work {input.work:q} --page {output.page:q} --log {log:q}"


rule write_index:
    """The page that leads to every analysis, comparison and lesson."""
    input:
        results=indexed_files(plan),
    output:
        page=INDEX,
    log:
        "results/logs/_project/write_index.log",
    params:
        step=step("report/write_index", lambda w: index_settings(plan)),
    shell:
        "{params.step} --page {output.page:q} --log {log:q}"


rule enforce_verdicts:
    """Under `strict: true`, the last job. It leaves no receipt if a verdict is `fail`, so every run fails again."""
    input:
        checks=expand("results/analyses/{analysis}/checks.json", analysis=plan.config.analyses),
        page=rules.write_index.output.page,
    output:
        receipt=STRICT_RECEIPT,
    log:
        "results/logs/_project/enforce_verdicts.log",
    params:
        step=step("report/strict", lambda w: {}),
    shell:
        "{params.step} --checks {input.checks:q} --receipt {output.receipt:q} --log {log:q}"
