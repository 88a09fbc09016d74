# Analyses that run the user's own Stan program. After sampling, they share the rules for formulas.

from priorline.plan.programs import program_name


def of_program(file):
    return lambda w: f"results/work/_programs/{program_name(plan.analysis(w.analysis))}/{file}"


wildcard_constraints:
    program=one_of(plan.programs),


rule describe_program:
    """What a program reads and writes. stanc's errors come here, before anything is compiled."""
    output:
        interface="results/work/_programs/{program}/interface.json",
    log:
        "results/logs/_programs/{program}/describe.log",
    params:
        step=step("programs/describe_program", lambda w: plan.own_program(w.program)),
    shell:
        "{params.step} --interface {output.interface:q} --log {log:q}"


rule compile_program:
    """The program's executable, in the user's cache. The output is only a receipt."""
    input:
        interface=rules.describe_program.output.interface,
    output:
        receipt="results/work/_programs/{program}/compiled.json",
    log:
        "results/logs/_programs/{program}/compile.log",
    params:
        step=step("fit/compile", compile_settings),
    shell:
        "{params.step} --receipt {output.receipt:q} --log {log:q}"


rule prepare_program:
    """The program's data, checked against its data block."""
    input:
        interface=of_program("interface.json"),
        source=lambda w: plan.table_input(data) if (data := plan.analysis(w.analysis).data) else [],
    output:
        data="results/work/{analysis}/data.json",
        observations="results/work/{analysis}/observed.npz",
        extract="results/work/{analysis}/extract.parquet",
        mapping="results/analyses/{analysis}/mapping.json",
    log:
        "results/logs/{analysis}/prepare.log",
    wildcard_constraints:
        analysis=one_of(plan.having("stan")),
    params:
        step=step("programs/prepare_program", lambda w: plan.model(w.analysis)),
    shell:
        "{params.step} --interface {input.interface:q} --data {output.data:q}"
        " --observations {output.observations:q} --mapping {output.mapping:q} --extract {output.extract:q} --log {log:q}"


rule sample_program:
    """Posterior draws and their summary. The fit is stored as a version, or found among the stored ones."""
    input:
        interface=of_program("interface.json"),
        data=rules.prepare_program.output.data,
        extract=rules.prepare_program.output.extract,
        program=lambda w: plan.program_input(w.analysis),
    output:
        posterior="results/analyses/{analysis}/posterior.nc",
        summary="results/analyses/{analysis}/summary.csv",
        manifest="results/analyses/{analysis}/manifest.json",
    log:
        "results/logs/{analysis}/sample.log",
    wildcard_constraints:
        analysis=one_of(plan.having("stan")),
    threads: lambda w: plan.analysis(w.analysis).sampler.chains
    params:
        step=step("programs/sample_program", lambda w: plan.sampling(w.analysis)),
    shell:
        "{params.step} --interface {input.interface:q} --data {input.data:q} --extract {input.extract:q}"
        " --posterior {output.posterior:q} --summary {output.summary:q} --manifest {output.manifest:q}"
        " --threads {threads} --log {log:q}"
