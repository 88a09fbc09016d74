from priorline.plan.figures import EXPORTS, FILES, comparison_drawing, drawing, gallery_path, possible_figures


def drawn_from(w):
    """The files behind `priorline.figures.results.Results`."""
    files = {"posterior": rules.sample.output.posterior, "summary": rules.sample.output.summary}
    if plan.analysis(w.analysis).formula:
        files |= {
            "model": rules.prepare.output.model,
            "table": rules.prepare.output.table,
            "classical": rules.fit_classical.output.table,
            "statistics": rules.fit_classical.output.statistics,
            "effects": rules.estimate_effects.output.effects,
            "curves": rules.estimate_effects.output.curves,
            "checks": rules.check.output.tables,
        }
    else:
        files |= {"observed": rules.prepare_program.output.observations, "checks": rules.check.output.tables}
    return {key: expand(paths, analysis=w.analysis) for key, paths in files.items()}


def drawing_settings(w):
    work = f"results/work/{w.analysis}" if plan.analysis(w.analysis).formula else None
    return {"drawing": drawing(plan, w.analysis), "work": work}


rule draw_figures:
    """The PNGs and GIFs that have something to show. A rule's outputs are fixed, so its output is their list."""
    input:
        unpack(drawn_from),
    output:
        gallery=gallery_path("{analysis}"),
    log:
        "results/logs/{analysis}/draw_figures.log",
    threads: 2
    params:
        step=step("figures/draw_figures", drawing_settings, optional=lambda w: possible_figures(w.analysis)),
    shell:
        "{params.step} --posterior {input.posterior:q} --gallery {output.gallery:q} --threads {threads} --log {log:q}"


rule find_figure:
    """Makes each of those a target. It leaves the file as it is, or says why there is none."""
    input:
        gallery=ancient(rules.draw_figures.output.gallery),
    output:
        figure=update("results/analyses/{analysis}/figures/{figure_file}"),
    log:
        "results/logs/{analysis}/{figure_file}.log",
    wildcard_constraints:
        figure_file=one_of(FILES.values()),
    params:
        step=step("figures/find_figure", lambda w: {}),
    shell:
        "{params.step} --gallery {input.gallery:q} --figure {output.figure:q} --log {log:q}"


rule export_figure:
    """One figure as SVG or PDF. An animation becomes a panel for each frame, also as PNG."""
    input:
        unpack(drawn_from),
    output:
        figure="results/analyses/{analysis}/figures/{figure_file}",
    log:
        "results/logs/{analysis}/{figure_file}.log",
    wildcard_constraints:
        figure_file=one_of(EXPORTS),
    params:
        step=step("figures/export_figure", drawing_settings),
    shell:
        "{params.step} --posterior {input.posterior:q} --figure {output.figure:q} --log {log:q}"


rule draw_comparison:
    """Differences with their standard errors, and stacking weights."""
    input:
        table=rules.compare.output.table,
    output:
        figure="results/comparisons/{comparison}/comparison.{suffix}",
    log:
        "results/logs/_comparisons/{comparison}.{suffix}.log",
    wildcard_constraints:
        suffix="png|svg|pdf",
    params:
        step=step("figures/draw_comparison", lambda w: comparison_drawing(plan)),
    shell:
        "{params.step} --table {input.table:q} --figure {output.figure:q} --log {log:q}"
