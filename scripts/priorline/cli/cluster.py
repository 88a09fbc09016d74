"""What a run on a cluster needs: each rule's resources, and a toolchain that compute nodes can use offline."""

import logging
from typing import Any

from priorline.plan.project import Plan
from priorline.plan.resources import LOCAL, resources
from priorline.plan.toolchain import chosen_toolchain
from priorline.runtime.fingerprints import step_of
from priorline.runtime.step import terminal


def declare_resources(workflow: Any, plan: Plan) -> None:
    """For all of priorline's rules so far. `--set-resources` still has the last word."""
    for rule in workflow.rules:
        if step := step_of(rule):
            if step in LOCAL:
                workflow.localrules(rule.name)
                continue
            given = workflow.resource_settings.overwrite_resources.get(rule.name, {})
            rule.resources.update({key: value for key, value in resources(plan, step).items() if key not in given})


def equip_nodes(workflow: Any) -> None:
    """Install the toolchain from the submit host, if jobs that go to other machines will run Stan."""
    if workflow.local_exec:
        return
    if any('"toolchain":' in str(job.params.get("step")) for job in workflow.dag.needrun_jobs()):
        from priorline.engine.provision import provision

        terminal.addHandler(logging.StreamHandler())
        terminal.setLevel(logging.INFO)
        provision(chosen_toolchain())
