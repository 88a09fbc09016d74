"""Reading the stored versions of an analysis."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from priorline.errors import UserError, listing, suggest
from priorline.plan.loading import parse_yaml
from priorline.plan.paths import RESULTS, VERSIONS
from priorline.store.files import atomic
from priorline.store.versions import INPUTS, Manifest, read_manifest

FILE_KEYS = ("path", "stan", "stan_data")


@dataclass(frozen=True)
class Version:
    """One stored fit."""

    folder: Path  # PROJECT/results/versions/NAME/ID

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def analysis(self) -> str:
        return self.folder.parent.name

    @cached_property
    def manifest(self) -> Manifest:
        return read_manifest(self.folder / "manifest.json")

    @property
    def config(self) -> dict[str, Any]:
        """The config that made it, as text values, so that no later schema is needed to read it."""
        return parse_yaml((self.folder / "config.yaml").read_bytes())

    @property
    def inputs(self) -> dict[str, Path]:
        """The stored copies of the user's files, by their own names."""
        if any(PurePosixPath(name).is_absolute() or ".." in name.split("/") for name in self.manifest.inputs):
            raise UserError(f"{self.folder / 'manifest.json'} is damaged: an input lies outside the project.")
        folder = self.folder.parents[1] / INPUTS.name
        return {name: folder / Path(stored).name for name, stored in self.manifest.inputs.items()}

    def input_name(self, section: dict[str, Any], key: str) -> str | None:
        """The input that a key of a dataset or analysis in `config` stands for."""
        if key == "path" and "url" in section:
            suffix = "".join(PurePosixPath(urlsplit(section["url"]).path).suffixes[-2:])
            names = [section["sha256"].lower() + suffix]
        elif isinstance(section.get(key), str):  # A program is stored under as much of its path as its includes need.
            parts = PurePosixPath(section[key]).parts
            names = ["/".join(parts[start:]) for start in range(len(parts))]
        else:
            names = []
        return next((name for name in names if name in self.inputs), None)

    def config_in(self, folder: Path) -> dict[str, Any]:
        """`config`, reading its inputs from `folder`."""
        config = self.config
        for section in (*config.get("datasets", {}).values(), *config["analyses"].values()):
            for key in FILE_KEYS:
                if name := self.input_name(section, key):
                    if name in self.manifest.extracted:  # It is renamed, filtered and typed already.
                        section.clear()
                    section[key] = (folder / self.copy_name(name)).as_posix()
            for key in (matrices := section.get("matrices", {})):
                matrices[key] = (folder / (self.input_name(matrices, key) or "")).as_posix()
            if "path" in section and "url" in section:
                del section["url"], section["sha256"]
        return config

    def copy_name(self, name: str) -> str:
        return f"{name.partition('.')[0] or 'table'}.parquet" if name in self.manifest.extracted else name

    def copy_inputs(self, folder: Path) -> None:
        for name, stored in self.inputs.items():
            with atomic(folder / self.copy_name(name)) as temporary:
                shutil.copyfile(stored, temporary)


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("[!_.]*") if path.is_dir())


def uses(analysis: Path) -> list[tuple[str, str]]:
    """The time and ID of each run that made or reused a fit. A line that a killed run left unfinished is skipped."""
    log = analysis / "history.tsv"
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines() if log.exists() else []
    return [(time[-20:], version) for time, tab, version in (line.rpartition("\t") for line in lines) if tab]


def stored_versions(name: str, project: Path = Path()) -> dict[Version, str]:
    """An analysis's fits and the times at which they were made, oldest first."""
    analyses = {folder.name: folder for folder in subfolders(project / VERSIONS) if subfolders(folder)}
    if not analyses:
        raise UserError(f"{project / VERSIONS} holds no fits. Go to your project's folder, or use `priorline run`.")
    if name not in analyses:
        raise UserError(f'no fit of an analysis called "{name}" is stored. {suggest(name, analyses)}')
    folders = {folder.name: folder for folder in subfolders(analyses[name])}
    made: dict[str, str] = {}
    for time, version in uses(analyses[name]):
        made.setdefault(version, time)
    for folder in sorted(folders.values(), key=lambda folder: folder.stat().st_mtime_ns):
        made.setdefault(folder.name, f"{datetime.fromtimestamp(folder.stat().st_mtime, UTC):%Y-%m-%dT%H:%M:%SZ}")
    return {Version(folders[version]): time for version, time in made.items() if version in folders}


def find_version(name: str, start: str | None = None, project: Path = Path()) -> Version:
    """The version whose ID starts so, or else the one among the current results, or else the one used last."""
    versions = {version.id: version for version in stored_versions(name, project)}
    if start is None:
        used = [version for _, version in uses(project / VERSIONS / name) if version in versions]
        with suppress(OSError, UserError, KeyError):  # A checkout can bring back results without the log of their use.
            used.append(versions[read_manifest(project / RESULTS / "analyses" / name / "manifest.json").id].id)
        return versions[(used or list(versions))[-1]]
    found = [version for version in versions if start and version.startswith(start.lower())]
    if not found:
        raise UserError(f'{name} has no version "{start}". `priorline history {name}` lists them.')
    if len(found) > 1:
        raise UserError(f'"{start}" fits several versions of {name}: {listing(found)}. Give more characters.')
    return versions[found[0]]
