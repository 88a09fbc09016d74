"""Which files under results/ are current. That follows from their records and the config, and never from dates."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from priorline.plan.paths import DOWNLOADS, OUTDATED, RECORDS, RESULTS, SET_ASIDE
from priorline.runtime.records import UNFINISHED, Fingerprint, Record, content_hash, read_record, record_path
from priorline.store.files import TEMPORARY, first_free

WORK = RESULTS / "work"
PLACES = (RESULTS / "analyses", RESULTS / "comparisons", RESULTS / "lessons", WORK)


@dataclass
class Survey:
    """Paths under results/."""

    current: dict[str, Record] = field(default_factory=dict)  # Each after its inputs. It may have been deleted.
    void: list[str] = field(default_factory=list)  # Their records are for another config, or for other inputs.
    outdated: list[str] = field(default_factory=list)  # Those of them that are there, as priorline wrote them.
    foreign: list[str] = field(default_factory=list)  # In a result's place, but not as any record says.


def files_in(folder: Path) -> Iterator[str]:
    for inner, _, names in os.walk(folder):
        yield from (f"{inner}/{name}" for name in sorted(names) if not TEMPORARY.fullmatch(name))


def recorded(folder: Path) -> list[str]:
    """The files under this folder of results/ that have a record."""
    paths = files_in(RECORDS / folder.relative_to(RESULTS))
    return [f"{RESULTS}{path.removeprefix(str(RECORDS)).removesuffix('.json')}" for path in paths]


def consistent(files: list[str], is_planned: Callable[[Fingerprint], bool]) -> dict[str, Record]:
    """The current records of these files and their inputs: the job is as planned, and read only current files."""
    current: dict[str, Record] = {}
    seen: set[str] = set()

    def hash_of(file: str) -> str | None:
        if file not in seen:
            seen.add(file)
            if (
                (record := read_record(file))
                and record.sha256 != UNFINISHED
                and all(hash_of(source) == held for source, held in record.inputs.items())
                and is_planned(record.fingerprint)
            ):
                current[file] = record
        return current[file].sha256 if file in current else None

    for file in files:
        hash_of(file)
    return current


def is_whole(file: str) -> bool:
    return (record := read_record(file)) is not None and record.sha256 == content_hash(file)


def survey(is_planned: Callable[[Fingerprint], bool], is_result: Callable[[str], bool]) -> Survey:
    known = recorded(RESULTS)
    found = Survey(consistent(known, is_planned))
    found.void = [file for file in known if file not in found.current]
    beside = (str(path) for folder in (RESULTS, WORK) for path in sorted(folder.glob("*.*")))
    # Each folder is walked by itself, since it may be a link to another disk.
    within = (file for place in PLACES for folder in sorted(place.glob("*/")) for file in files_in(folder))
    for file in filter(os.path.isfile, dict.fromkeys((*known, *beside, *within))):
        if not (record := found.current.get(file) or read_record(file)):
            found.foreign += [file] * is_result(file)
        elif record.sha256 not in (UNFINISHED, content_hash(file)):
            found.foreign.append(file)
        elif file not in found.current or not all(map(is_whole, record.companions)):
            found.outdated.append(file)
    for file in files_in(DOWNLOADS):
        if (named := re.match(r"[0-9a-f]{64}", Path(file).name)) and named[0] != content_hash(file):
            found.foreign.append(file)
    return found


def clear_away(found: Survey) -> None:
    """Leave only current results. Of the rest, only priorline's own intermediate files are deleted."""
    for path in map(Path, found.foreign):
        move(path, first_free(SET_ASIDE / path.relative_to(RESULTS)))
    for path in map(Path, found.outdated):
        if path.is_relative_to(WORK):
            remove(path)
        else:
            move(path, OUTDATED / path.relative_to(RESULTS))
    for file in found.void:
        remove(record_path(file))


def move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(path, target)
    remove(path)


def remove(path: Path) -> None:
    """With the folders that this leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        for folder in path.parents[:-2]:
            folder.rmdir()


def order_dates(found: Survey) -> None:
    """Snakemake repeats a job whose input is newer than its output, and git dates files as it likes."""
    dates: dict[str, float] = {}
    future = time.time() + 60
    for file, record in found.current.items():
        newest = max((dates[source] for source in record.inputs), default=0.0)
        dates[file] = newest
        with suppress(OSError):
            if not newest <= Path(file).stat().st_mtime <= future:
                os.utime(file)
            dates[file] = Path(file).stat().st_mtime
