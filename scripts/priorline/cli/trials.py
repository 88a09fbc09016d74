"""Running the workflow for another command: on trial with a changed config, or in a scratch project."""

import subprocess
import sys
from pathlib import Path

import yaml

from priorline.plan.paths import CONFIG, VERSIONS
from priorline.store.files import first_free, write_bytes
from priorline.store.history import Version, uses

RUN = (sys.executable, "-P", "-m", "priorline", "run")


def run_workflow(arguments: list[str], folder: Path = Path()) -> bool:
    """In a process of its own, since Snakemake runs once in each."""
    with subprocess.Popen([*RUN, *arguments], cwd=folder) as process:
        try:
            return process.wait() == 0
        except KeyboardInterrupt:
            process.wait()  # It got the signal too, and is tidying up.
            raise


def try_config(path: Path, old: bytes, new: bytes, name: str, target: str, cores: str) -> bool:
    """Save the config and make one of an analysis's files. A change that gives no draws is taken back."""
    file, existed, before = path.resolve(), path.exists(), uses(VERSIONS / name)
    save_config(file, new)
    finished = False
    try:
        finished = run_workflow([f"results/analyses/{name}/{target}", "--configfile", str(path), "--cores", cores])
    finally:
        if not finished and uses(VERSIONS / name) == before and new != old and file.read_bytes() == new:
            save_config(file, old) if existed else file.unlink()
            print(f"{path} is as it was.", file=sys.stderr)
            # Planning alone clears away what the changed config made.
            subprocess.run([*RUN, "--list-target-rules", "--configfile", path], capture_output=True)
    return finished


def keep_config(path: Path, content: bytes, command: str) -> None:
    """A copy beside the config, which never takes the place of another file."""
    backup = first_free(path.with_suffix(f".before-{command}.yaml"), lambda other: other.read_bytes() == content)
    write_bytes(backup, content)
    backup.chmod(path.stat().st_mode)
    print(f"Your config is kept as {backup}.", flush=True)


def save_config(path: Path, content: bytes) -> None:
    mode = path.stat().st_mode if path.exists() else None
    write_bytes(path, content)
    if mode:
        path.chmod(mode)


def scratch_project(version: Version, folder: Path, pinned: bool) -> None:
    """A project with a version's config and inputs. If it is pinned it has the draws too, and will not sample."""
    version.copy_inputs(folder / "data")
    config = version.config_in(Path("data"))
    if pinned:
        config["analyses"][version.analysis]["version"] = version.id
        for name in ("manifest.json", *version.manifest.files):
            write_bytes(folder / VERSIONS / version.analysis / version.id / name, (version.folder / name).read_bytes())
    write_bytes(folder / CONFIG, yaml.safe_dump(config, encoding="utf-8", allow_unicode=True))
