# An analysis with `by` is planned as one analysis for each value. These rules bring their results together.

from priorline.plan.fanout import combined_drawing, combining


wildcard_constraints:
    fanout=one_of(plan.fanouts),


rule combine_fits:
    """The summaries of all values in one table."""
    input:
        summaries=lambda w: expand(rules.sample.output.summary, analysis=plan.fanouts[w.fanout].members.values()),
    output:
        table="results/analyses/{fanout}/summary.csv",
    log:
        "results/logs/{fanout}/combine_fits.log",
    params:
        step=step("fanout/combine_fits", lambda w: combining(plan, w.fanout)),
    shell:
        "{params.step} --summaries {input.summaries:q} --table {output.table:q} --log {log:q}"


rule draw_fits:
    """Each parameter's interval for every value, as PNG, SVG or PDF."""
    input:
        table=rules.combine_fits.output.table,
    output:
        figure="results/analyses/{fanout}/summary.{suffix}",
    log:
        "results/logs/{fanout}/summary.{suffix}.log",
    wildcard_constraints:
        suffix="png|svg|pdf",
    params:
        step=step("fanout/draw_fits", lambda w: combined_drawing(plan, w.fanout)),
    shell:
        "{params.step} --table {input.table:q} --figure {output.figure:q} --log {log:q}"
