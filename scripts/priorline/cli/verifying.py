"""`priorline verify`."""

import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

from priorline.cli.belonging import Mismatch, mismatch
from priorline.cli.printing import counted
from priorline.cli.trials import run_workflow, scratch_project
from priorline.errors import UserError, listing
from priorline.plan.paths import RESULTS, VERSIONS
from priorline.store.changes import machinery_changes
from priorline.store.history import Version, find_version, stored_versions, subfolders, uses
from priorline.store.integrity import fault, fit_faults, output_faults
from priorline.store.outputs import holds


def verify(name: str | None, version: str | None, refit: bool, cores: str) -> int:
    names = [name] if name else [folder.name for folder in subfolders(VERSIONS) if subfolders(folder)]
    if not names:
        raise UserError(f"{VERSIONS} holds no fits. Go to your project's folder, or use `priorline run`.")
    intact, sound = cache(holds), True  # Many versions share one table.
    for analysis in names:
        chosen = find_version(analysis, version)
        versions = [chosen] if version else list(stored_versions(analysis))
        faults = [line for each in versions for line in fit_faults(each, intact) + output_faults(each)]
        whole = [each for each in versions if not fit_faults(each, intact)]
        faults += filter(None, (misfit(each, cores, lambda found: found.numbers or found.defaults) for each in whole))
        faults += [] if version or fit_faults(chosen, intact) else copy_faults(chosen)
        state = counted(len(set(faults)), "fault") if faults else "every file is intact"
        print(f"{analysis}: {counted(len(versions), 'version')}, {state}", *dict.fromkeys(faults), sep="\n  ")
        known = {each.id for each in stored_versions(analysis)}
        if gone := dict.fromkeys(used for _, used in uses(VERSIONS / analysis) if used not in known):
            print(f"  Made once, and no longer stored: {listing(gone)}.")
        sound &= not faults
        if refit and not fit_faults(chosen, intact):
            agrees, finding = reproduce(chosen, cores)
            print(f"{analysis}: refit of {chosen.id}: {finding}")
            sound &= agrees
    if not sound:
        print("\nVerification failed.")
    return int(not sound)


def misfit(version: Version, cores: str, is_doubtful: Callable[[Mismatch], bool]) -> str | None:
    """Why a whole version's draws do not belong to its config."""
    found = mismatch(version)
    reason = found.certain
    if not reason and is_doubtful(found):
        print(f"{version.id} gives other numbers here than it was fitted to, so it is sampled again.", file=sys.stderr)
        agrees, finding = reproduce(version, cores)
        reason = "" if agrees else f"when its config and table are sampled again, {finding}"
    return f"Version {version.id} does not fit its config: {reason}" if reason else None


def copy_faults(version: Version) -> list[str]:
    """The draws under results/analyses are a copy of the version in use."""
    copy = RESULTS / "analyses" / version.analysis / "posterior.nc"
    if not copy.exists() or holds(copy, version.manifest.files["posterior.nc"]):
        return []
    return [f"{fault(copy)} `priorline run` copies it from {version.id} again."]


def reproduce(version: Version, cores: str) -> tuple[bool, str]:
    """Whether sampling again, from nothing but the stored config and inputs, gives the same posterior."""
    from priorline.engine.programs import estimates
    from priorline.posterior.agreement import disagreements, identical
    from priorline.store.draws import read_draws

    with tempfile.TemporaryDirectory(prefix="priorline-") as scratch:
        scratch_project(version, Path(scratch), pinned=False)
        if not run_workflow([f"results/analyses/{version.analysis}/posterior.nc", "--cores", cores], Path(scratch)):
            return False, "it did not finish. The cause is above."
        again = find_version(version.analysis, project=Path(scratch))
        old, new = (read_draws(each.folder / "posterior.nc") for each in (version, again))
        causes = "; ".join(machinery_changes(version, again)) or "the software is the same, so the processor may differ"
    if identical(old, new):
        return True, "the draws are identical."
    if differing := disagreements(estimates(old), estimates(new)):
        return False, f"THE POSTERIOR DIFFERS beyond Monte Carlo error for {listing(differing)} ({causes})."
    return True, f"other draws of the same posterior, within Monte Carlo error ({causes})."
