"""What happens around a run: planning it, claiming the folder, and leaving only current results in it."""

import atexit
import logging
import os
import sys
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

from priorline.cli.cluster import declare_resources, equip_nodes
from priorline.cli.outdated import keep_current, mark_outdated, survey_project
from priorline.cli.splits import find_split
from priorline.cli.targets import remember_targets
from priorline.cli.verdicts import print_verdicts
from priorline.errors import UserError
from priorline.plan.fanout import FannedPlan, fan_out
from priorline.plan.loading import convert, load_config
from priorline.plan.paths import CONFIG, CONFIG_KEY, WORKFLOW
from priorline.plan.project import Plan
from priorline.plan.schema.config import Config
from priorline.plan.toolchain import chosen_toolchain
from priorline.runtime.fingerprints import Steps, step_of
from priorline.runtime.forking import start_server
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
    if main and not (plan.embedded or dry):
        atexit.register(print_verdicts, workflow)  # Snakemake skips `onsuccess` when there was nothing to do.
    return plan


def read_plan(workflow: Any, config: dict[str, Any]) -> Plan:
    """From `--configfile` or config/config.yaml; as a module, from the config that the other workflow passes."""
    if Path(workflow.main_snakefile).resolve() != WORKFLOW / "Snakefile":
        return Plan(convert(config, Config) if config else load_config(CONFIG), embedded=True)
    given = dict(workflow.config_settings.config or {})
    path = given.pop(CONFIG_KEY, None) or next(reversed(workflow.config_settings.configfiles or ()), CONFIG)
    return Plan(load_config(Path(os.path.relpath(path)), given))


def settle_project(workflow: Any, plan: Plan, steps: Steps) -> None:
    """Once all rules are known. It cannot wait for `onstart`, which idle runs and modules skip."""
    declare_resources(workflow, plan)
    remember_targets(plan, workflow.rules)
    if not workflow.is_main_process:
        return
    rules = [rule for rule in workflow.rules if step_of(rule) not in (None, "download")]
    try:
        if workflow.output_settings.dryrun or not claimed():
            mark_outdated(rules, survey_project(rules, steps))
            return
        keep_current(survey_project(rules, steps))
    except UserError as error:
        stop(error)
    except OSError as error:
        stop(full_disk(Path()) or f"{error.filename}: {error.strerror}. Mend that and run again.")
    if plan.embedded:  # The other workflow may make a table anew, after this survey.
        atexit.register(resurvey, Path.cwd(), plan, rules, steps)


def resurvey(project: Path, plan: Plan, rules: list[Any], steps: Steps) -> None:
    with chdir(project):
        if all(Path(plan.table(name)).exists() for name in plan.config.datasets):  # One may be a `temp` file.
            keep_current(survey_project(rules, steps))


@cache
def claimed() -> bool:
    """Shut out other runs and the jobs of earlier ones, and clear what those left. False if another is at work."""
    if not locks.claim_project():
        return False
    begin_run()
    clear_leftovers()
    return True


def start_run(workflow: Any) -> None:
    if not claimed():
        stop("Another run is at work in this project. Wait for it to finish, or stop it.")
    if full := full_disk(Path()):
        stop(full)
    start_server()
    try:
        equip_nodes(workflow)
    except (UserError, MachineFault, OSError) as error:
        stop(error)


def stop(error: Exception | str) -> NoReturn:
    """Snakemake would wrap any exception in a traceback."""
    print(error, file=sys.stderr, flush=True)
    os._exit(1)
