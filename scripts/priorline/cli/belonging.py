"""Whether a stored version's draws are of the model that its config and table describe.

Release 0.1.0 could store the draws of an earlier model under a new config, in a project that had been cloned.
"""

import logging
import subprocess
import tempfile
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import msgspec

from priorline.cli.fitting import prepared
from priorline.cli.trials import RUN, scratch_project
from priorline.errors import UserError, listing
from priorline.plan.loading import load_config
from priorline.plan.paths import CONFIG
from priorline.plan.project import Plan
from priorline.runtime.step import terminal
from priorline.store.history import Version
from priorline.store.outputs import holds


@dataclass(frozen=True)
class Mismatch:
    """Other numbers or default priors may also come from another processor or release. Only a refit can tell."""

    certain: str = ""
    numbers: bool = False
    defaults: bool = False


def mismatch(version: Version) -> Mismatch:
    """Builds the model again, from the stored config and inputs alone."""
    with tempfile.TemporaryDirectory(prefix="priorline-") as scratch:
        scratch_project(version, Path(scratch), pinned=False)
        try:
            with chdir(scratch):
                plan = Plan(load_config(CONFIG))
                return (of_formula if plan.analysis(version.analysis).formula else of_program)(version, plan)
        except UserError as error:
            return Mismatch(f"this release cannot build a model from its config and table: {error}")


def of_formula(version: Version, plan: Plan) -> Mismatch:
    from priorline.engine.pinning import differing_parts, differing_priors
    from priorline.engine.regression import fit_identity

    name, old, level = version.analysis, version.manifest.identity, terminal.level
    analysis = plan.analysis(name)
    terminal.setLevel(logging.ERROR)  # What reading the table has to say was said when it was fitted.
    try:
        new = msgspec.to_builtins(fit_identity(prepared(plan, name), analysis.sampler, plan.seed(name)))
    finally:
        terminal.setLevel(level)
    parts, priors = differing_parts(old, new), differing_priors(old["priors"], new["priors"])
    typed = {prior.spelt() for prior in analysis.priors.values()}
    lone = [key for key in priors if (key in old["priors"]) != (key in new["priors"])]
    if others := [part for part in parts if part != "data"]:
        return Mismatch(f"its draws are of a model with other {', '.join(others)} than its config gives.")
    if lone:
        return Mismatch(f"its draws are of a model with other parameters than its config gives ({listing(lone, 3)}).")
    same_defaults = not parts and old["code"] == new["code"]
    if wrong := [key for key in priors if same_defaults or new["priors"][key] in typed]:
        return Mismatch(f"its draws are of other priors than its config gives (for {listing(wrong, 3)}).")
    return Mismatch(numbers=bool(parts), defaults=bool(priors))


def of_program(version: Version, plan: Plan) -> Mismatch:
    """Its data take a toolchain to prepare, so a later format, which cannot have this fault, is spared."""
    if version.manifest.format > 1:
        return Mismatch()
    data = f"results/work/{version.analysis}/data.json"
    subprocess.run([*RUN, data], capture_output=True)
    return Mismatch(numbers=not holds(Path(data), version.manifest.identity["data"]))
