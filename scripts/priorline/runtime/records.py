"""What each result was made from. The records lie in results/provenance, so they travel with every copy and clone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from priorline.errors import UserError
from priorline.plan.digests import digest, file_digest
from priorline.plan.paths import DOWNLOADS, RECORDS, RESULTS
from priorline.runtime.runs import atomic

HASHES = Path(".snakemake/priorline/hashes")  # Only a cache.
LARGE = 2**18  # bytes
UNFINISHED = ""


class Fingerprint(msgspec.Struct, frozen=True):
    """All that decides a job's outputs, apart from its input files."""

    step: str
    wildcards: dict[str, str]
    settings: str  # A digest, as is `code`.
    code: str


class Record(msgspec.Struct, frozen=True):
    """Of one file. It holds no time, and no path outside results/."""

    fingerprint: Fingerprint
    inputs: dict[str, str]  # SHA-256, by path.
    sha256: str = UNFINISHED
    companions: list[str] = []  # The optional files that its job wrote. It is made again if one of them is lost.


class Job(msgspec.Struct, frozen=True):
    """What a step is given on standard input."""

    fingerprint: Fingerprint
    label: str
    settings: dict[str, Any]
    inputs: dict[str, Fingerprint | None]  # What the config asks of each; None if it asks for no such file.
    sources: dict[str, str | None]  # The hashes of the user's files that it reads, by path.
    outputs: list[str]
    optional: list[str] = []  # What it may write besides, unknown to Snakemake.


def record_path(file: str) -> Path:
    return RECORDS / f"{Path(file).relative_to(RESULTS)}.json"


def has_record(file: str) -> bool:
    """A download needs none, since its name is its hash."""
    return file.startswith(f"{RESULTS}/") and not file.startswith(f"{DOWNLOADS}/")


def read_record(file: str, project: Path = Path()) -> Record | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode((project / record_path(file)).read_bytes(), type=Record)
    return None


def write_record(file: str, record: Record) -> None:
    with atomic(record_path(file)) as temporary:
        temporary.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def content_hash(file: str) -> str | None:
    """A large file is read again only if its status has changed, whose time no copy or checkout can set."""
    try:
        status = (path := Path(file)).stat()
        # Within one tick of the file system's clock, a second write would go unseen.
        if status.st_size < LARGE or time.time() - status.st_ctime < 2:
            return file_digest(path)
        note, state = HASHES / digest(file), f"{status.st_ino} {status.st_size} {status.st_ctime_ns} "
        with suppress(OSError):
            if len(known := note.read_text(errors="replace")) == len(state) + 64 and known.startswith(state):
                return known[-64:]
        found = file_digest(path)
    except OSError:
        return None
    with suppress(OSError):
        HASHES.mkdir(parents=True, exist_ok=True)
        note.write_text(state + found)
    return found


def input_hashes(job: Job) -> dict[str, str]:
    """Refuses an input that is not the one that was planned, as after a checkout in the middle of a run."""
    hashes = {}
    for file, planned in job.inputs.items():
        record = read_record(file)
        if not record or record.fingerprint != planned or record.sha256 != content_hash(file):
            raise UserError(f"{file} was not made for this config, or has changed since the run began. Run again.")
        hashes[file] = record.sha256
    return hashes


@contextmanager
def recording(job: Job) -> Iterator[None]:
    """The outputs count as made once the block has finished. Until then they are known as unfinished."""
    begun, outputs = Record(job.fingerprint, input_hashes(job)), list(filter(has_record, job.outputs))
    for file in outputs + job.optional:
        write_record(file, begun)
    try:
        yield
        for path, planned in job.sources.items():
            if content_hash(path) != planned:
                raise UserError(f"{path} changed while the analysis ran. Run again.")
    except Exception:  # Snakemake deletes the outputs, and a file that turns up in their place is not ours.
        for file in outputs:
            record_path(file).unlink(missing_ok=True)
        raise
    companions = [file for file in job.optional if Path(file).exists()]
    for file in set(job.optional).difference(companions):
        record_path(file).unlink()
    for file in companions:
        write_record(file, msgspec.structs.replace(begun, sha256=file_digest(Path(file))))
    for file in outputs:
        write_record(file, msgspec.structs.replace(begun, sha256=file_digest(Path(file)), companions=companions))
