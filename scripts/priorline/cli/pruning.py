"""`priorline prune`: the only way in which a stored version is ever removed."""

import shlex
import uuid
from contextlib import suppress
from pathlib import Path

from priorline.cli.editing import read_config
from priorline.cli.printing import counted
from priorline.cli.versions import local_time
from priorline.errors import UserError
from priorline.plan.paths import VERSIONS
from priorline.runtime.runs import discard
from priorline.store.history import Version, find_version, stored_versions, subfolders
from priorline.store.locks import claim_project
from priorline.store.versions import INPUTS


def prune(name: str | None, versions: list[str], configfile: Path) -> None:
    if name and versions:
        return remove(list(dict.fromkeys(find_version(name, start) for start in versions)), in_use(name, configfile))
    for analysis in [name] if name else [folder.name for folder in subfolders(VERSIONS) if subfolders(folder)]:
        stored, kept = stored_versions(analysis), in_use(analysis, configfile)
        spare = [version for version in stored if version.id not in kept]
        print(f"{analysis}: {counted(len(spare), 'version')} not in use")
        for version in spare:
            print(f"  {version.id}  {local_time(stored[version])}  {megabytes(version.folder):8.1f} MB")
        if spare:
            print(f"  To remove them: priorline prune {shlex.quote(analysis)} {' '.join(v.id for v in spare)}")
    print("Nothing was removed.")
    return None


def in_use(name: str, configfile: Path) -> set[str]:
    """The fit among the current results, and any that the config pins."""
    analyses = read_config(configfile)[1].get("analyses") or {}
    return {find_version(name).id, *(str(own.get("version")) for own in analyses.values() if isinstance(own, dict))}


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def remove(versions: list[Version], kept: set[str]) -> None:
    for version in (version for version in versions if version.id in kept):
        raise UserError(f"{version.id} is in use for {version.analysis}, so nothing was removed. Leave it out.")
    if not claim_project():
        raise UserError("A run is at work in this project. Wait for it to finish, or stop it.")
    inputs: set[Path] = set()
    for version in versions:
        with suppress(OSError, UserError):  # A damaged version can go too.
            inputs |= set(version.inputs.values())
        size, staged = megabytes(version.folder), VERSIONS / "_staging" / uuid.uuid4().hex
        staged.parent.mkdir(exist_ok=True)
        discard(version.folder.rename(staged))  # In one step, so that no half of a version is ever left.
        print(f"Removed {version.analysis} {version.id} ({size:.1f} MB).")
    with suppress(OSError, UserError):  # While any manifest cannot be read, every input may be needed.
        others = [Version(path.parent) for path in VERSIONS.glob("*/*/manifest.json") if path.parts[-3] != "_staging"]
        needed = {path.name for version in others for path in version.inputs.values()}
        for path in inputs:
            if path.name not in needed:
                discard(INPUTS / path.name)
