"""Every finished fit, under results/versions/NAME/ID. A stored file is never rewritten."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from priorline.errors import UserError
from priorline.plan.digests import digest, file_digest
from priorline.plan.paths import VERSIONS
from priorline.runtime.runs import unfinished
from priorline.store.files import atomic, write_json

FORMAT = 2
INPUTS = VERSIONS / "_inputs"  # Extracts of tables, and programs, each stored once under its hash.


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """manifest.json. It holds no time and no path of the machine."""

    format: int = FORMAT
    id: str
    analysis: str
    identity: dict[str, Any]  # All that decides the draws; the ID is its hash.
    sampling: dict[str, Any]  # How NUTS ran.
    software: dict[str, str]
    inputs: dict[str, str]  # The file in _inputs, by the name of the user's file.
    files: dict[str, str]  # SHA-256, by name in the version's folder.
    # The SHA-256 of the user's file, for each input of which only an extract is stored. Format 1 has none.
    extracted: dict[str, str] = {}

    @property
    def originals(self) -> dict[str, str]:
        """The SHA-256 of each of the user's files, by its name."""
        return {name: stored.partition(".")[0] for name, stored in self.inputs.items()} | self.extracted


class Format(msgspec.Struct):
    """What the manifests of all releases have in common."""

    format: int


def version_id(identity: dict[str, Any]) -> str:
    return digest(identity)[:12]


def read_manifest(path: Path) -> Manifest:
    text = path.read_bytes()
    try:
        # A later format may have other fields, and must not be taken for damage.
        if msgspec.json.decode(text, type=Format).format > FORMAT:
            raise UserError(f"{path} was written by a later priorline. Upgrade to read it.")
        return msgspec.json.decode(text, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is damaged: {error}.") from None


def is_whole(folder: Path) -> bool:
    """Whether a version exists, and its own files are as its manifest says."""
    try:
        files = read_manifest(folder / "manifest.json").files
        return all(file_digest(folder / name) == expected for name, expected in files.items())
    except (OSError, UserError):
        return False


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """A folder to fill, which then appears at `folder` in one step, with its files read-only and on the disk."""
    with unfinished(VERSIONS / "_staging" / uuid.uuid4().hex) as staging:
        staging.mkdir(parents=True)
        yield staging
        for path in (path for path in staging.rglob("*") if path.is_file()):
            seal(path)
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            staging.rename(folder)
        except OSError:
            if not folder.exists():  # Otherwise a job that outlived its run has stored the same thing.
                raise


def seal(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
    path.chmod(path.stat().st_mode & 0o444)


def keep_input(path: Path, content: str) -> str:
    """Store a file that a fit was made from, unless it is there already, and give its name in _inputs."""
    stored = INPUTS / (content + "".join(path.suffixes[-2:]).lower())
    if not stored.exists() or file_digest(stored) != content:
        with atomic(stored) as temporary:
            shutil.copyfile(path, temporary)
            if file_digest(temporary) != content:
                raise UserError(f"{path} changed while the analysis ran. Run again.")
            seal(temporary)
    return stored.name


def store_version(folder: Path, files: dict[str, bytes | Path], **fields: Any) -> None:
    """A damaged version of the same ID is set aside, and never deleted."""
    with publishing(folder) as staging:
        for name, content in files.items():
            if isinstance(content, Path):
                shutil.copyfile(content, staging / name)
            else:
                (staging / name).write_bytes(content)
        hashes = {name: file_digest(staging / name) for name in files}
        manifest = Manifest(id=folder.name, analysis=folder.parent.name, files=hashes, **fields)
        write_json(staging / "manifest.json", manifest)
        if folder.exists() and not is_whole(folder):
            aside = VERSIONS / "_damaged" / f"{folder.parent.name}-{folder.name}-{uuid.uuid4().hex[:6]}"
            aside.parent.mkdir(exist_ok=True)
            folder.rename(aside)


def note_use(folder: Path) -> None:
    """The order of an analysis's fits stays outside them, so that their bytes hold no time."""
    with (folder.parent / "history.tsv").open("a") as history:
        history.write(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}\t{folder.name}\n")
