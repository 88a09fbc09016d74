# Simulation-based calibration, for analyses that have a `calibration` section.

from priorline.plan.calibration import CALIBRATION_FIGURES, batch_files, batch_settings, calibrated, figure_settings


rule design_simulations:
    """The rows that responses are simulated for, with the priors as the real data resolved them."""
    input:
        model=rules.prepare.output.model,
    output:
        design="results/work/{analysis}/calibration/design.npz",
    log:
        "results/logs/{analysis}/calibration/design.log",
    params:
        step=step("calibrate/design_simulations", lambda w: {}),
    shell:
        "{params.step} --model {input.model:q} --design {output.design:q} --log {log:q}"


rule simulate_batch:
    """Draw from the priors, simulate, refit and rank. Batches run side by side, on one core each."""
    input:
        design=rules.design_simulations.output.design,
        program=rules.compile.output.receipt,
    output:
        ranks="results/work/{analysis}/calibration/{first}-{last}.parquet",
    log:
        "results/logs/{analysis}/calibration/{first}-{last}.log",
    wildcard_constraints:
        first=r"\d+",
        last=r"\d+",
    params:
        step=step("calibrate/simulate_batch", lambda w: batch_settings(plan, w.analysis, w.first, w.last)),
    shell:
        "{params.step} --design {input.design:q} --ranks {output.ranks:q} --log {log:q}"


rule calibrate:
    """Whether true values rank uniformly among the draws of the refits."""
    input:
        batches=lambda w: batch_files(plan, w.analysis),
    output:
        table="results/analyses/{analysis}/calibration.csv",
        ranks="results/analyses/{analysis}/calibration_ranks.csv",
        record="results/analyses/{analysis}/calibration.json",
    log:
        "results/logs/{analysis}/calibration/calibrate.log",
    wildcard_constraints:
        analysis=one_of(calibrated(plan)),
    params:
        step=step("calibrate/calibrate", lambda w: {"analysis": w.analysis, "asked": batch_files(plan, w.analysis)}),
    shell:
        "{params.step} --batches {input.batches:q} --table {output.table:q} --ranks {output.ranks:q}"
        " --record {output.record:q} --log {log:q}"


rule draw_calibration:
    """The PNGs of ranks, coverage and recovery."""
    input:
        table=rules.calibrate.output.table,
        ranks=rules.calibrate.output.ranks,
    output:
        figures=[f"results/analyses/{{analysis}}/figures/{figure}.png" for figure in CALIBRATION_FIGURES],
    log:
        "results/logs/{analysis}/calibration/draw.log",
    params:
        step=step("calibrate/draw_calibration", lambda w: figure_settings(plan, w.analysis)),
    shell:
        "{params.step} --table {input.table:q} --ranks {input.ranks:q} --figures {output.figures:q} --log {log:q}"


use rule draw_calibration as export_calibration with:
    output:
        figures="results/analyses/{analysis}/figures/{calibration_figure}.{suffix}",
    log:
        "results/logs/{analysis}/calibration/{calibration_figure}.{suffix}.log",
    wildcard_constraints:
        calibration_figure=one_of(CALIBRATION_FIGURES),
        suffix="svg|pdf",
