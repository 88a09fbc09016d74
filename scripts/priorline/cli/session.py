"""What happens around a run: planning it, claiming the folder, and keeping Snakemake's records true."""

import logging
import os
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

from priorline.cli.cluster import equip_nodes
from priorline.cli.narration import narrate
from priorline.cli.splits import find_split
from priorline.cli.targets import explain_unknown_target
from priorline.errors import UserError
from priorline.plan.fanout import FannedPlan, fan_out
from priorline.plan.loading import convert, load_config
from priorline.plan.paths import CONFIG, WORKFLOW
from priorline.plan.project import STEP, Plan
from priorline.plan.schema.config import Config
from priorline.plan.toolchain import chosen_toolchain
from priorline.runtime.runs import begin_run, stop_if_superseded
from priorline.runtime.step import MachineFault, full_disk
from priorline.store import locks
from priorline.store.leftovers import clear_leftovers


def plan_project(workflow: Any, config: dict[str, Any]) -> FannedPlan:
    """What the Snakefile builds its rules from. A cluster's jobs plan again, each for itself."""
    logging.raiseExceptions = False  # On a full disk, each line for Snakemake's log would print a traceback.
    main = workflow.is_main_process
    if not main:
        stop_if_superseded()  # Before Snakemake deletes the job's old outputs.
    try:
        chosen_toolchain()
        given = read_plan(workflow, config)
        plan = fan_out(given, cache(partial(find_split, given, online=main)))
    except UserError as error:
        stop(error)
    dry = workflow.output_settings.dryrun
    for name, fanout in plan.fanouts.items() if main else ():
        for line in fanout.warnings + ([fanout.error] if dry and fanout.error else []):
            print(f"{name}: {line}", file=sys.stderr)
    if main and not (plan.embedded or dry or workflow.output_settings.verbose):
        narrate(workflow)
    if not plan.embedded:
        spare_pandas()
        logging.getLogger("snakemake.logging").addFilter(explain_unknown_target)
    return plan


def spare_pandas() -> None:
    """Snakemake imports pandas to ask whether a parameter is a table, which costs a quarter of an idle run."""
    from snakemake import persistence

    base: Any = getattr(persistence, "PersistenceBase", None)
    if hasattr(base, "_serialize_param_builtin"):
        base._serialize_param_pandas = base._serialize_param_builtin


def read_plan(workflow: Any, config: dict[str, Any]) -> Plan:
    """From `--configfile` or config/config.yaml; as a module, from the config that the other workflow passes."""
    if Path(workflow.main_snakefile).resolve() != WORKFLOW / "Snakefile":
        # Snakemake fills in a module's commands from the variables of the main Snakefile.
        if workflow.modifier_stack[0].globals.setdefault("STEP", STEP) != STEP:
            raise UserError("priorline's rules need the name STEP. Rename that variable in your Snakefile.")
        return Plan(convert(config, Config) if config else load_config(CONFIG), embedded=True)
    path = next(reversed(workflow.config_settings.configfiles or ()), CONFIG)
    return Plan(load_config(Path(os.path.relpath(path)), dict(workflow.config_settings.config or {})))


def claim_project() -> None:
    """Shut out other runs and the jobs of earlier ones, and clear what those left."""
    try:
        locks.claim_project()
        if full := full_disk(Path()):
            raise UserError(full[0].upper() + full[1:])
    except UserError as error:
        stop(error)
    begin_run()
    clear_leftovers()


def start_run(workflow: Any) -> None:
    claim_project()
    try:
        equip_nodes(workflow)
    except (UserError, MachineFault, OSError) as error:
        stop(error)
    remember_failures(workflow.persistence)


def remember_failures(persistence: Any) -> None:
    """Keep the record of what a failed job last made, by which the next run sees that its settings have changed.

    Snakemake would record the job as finished, and then take the old results further down for current ones.
    """
    record = persistence.finished

    def unmark(job: Any) -> None:
        persistence._clear_cache()
        for file in job.output:
            persistence._unmark_incomplete(persistence._get_key(file))

    async def finished(job: Any) -> None:
        if all(Path(file).exists() for file in job.output):
            await record(job)
        else:
            unmark(job)

    persistence.cleanup, persistence.finished = unmark, finished


def stop(error: Exception) -> NoReturn:
    """Snakemake would wrap any exception in a traceback."""
    print(error, file=sys.stderr, flush=True)
    os._exit(1)
