"""Content hashes of files, of the code that a step imports, and of Stan programs."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

import msgspec

from priorline.plan.paths import PACKAGE, STAN

IMPORT = re.compile(r"^[ \t]*(?:from ([\w.]+) import (\([^)]*\)|.*)|import ([\w.]+))", re.MULTILINE)
# An include may stand anywhere in a line. Comments and strings match too, and name no file.
INCLUDE = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"[^"\n]*"|#include\s+(?:"([^"\n]+)"|<([^>\n]+)>|(\S+))""")
DISTRIBUTIONS = {
    "Bio": "biopython",
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "rattler": "py-rattler",
    "yaml": "pyyaml",
}


def canonical(value: object) -> str:
    """JSON with sorted keys, so that equal values give equal text."""
    return msgspec.json.encode(value, order="sorted").decode()


def digest(value: object) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(entry: Path) -> dict[str, object]:
    """A hash of every module of ours that `entry` can import, and the versions of the libraries that they import."""
    hashes: dict[Path, str] = {}
    libraries: set[str] = set()
    pending = [entry]
    while pending:
        if (path := pending.pop()) not in hashes:
            hashes[path], modules, outside = read_module(path)
            pending += modules
            libraries |= outside
    versions = {name: version for name in sorted(libraries) if (version := library_version(name))}
    return {"sources": digest(sorted(hashes.values())), "libraries": versions}


@cache
def read_module(path: Path) -> tuple[str, list[Path], set[str]]:
    """A module's hash, our modules that it imports, and the other packages that it imports."""
    # A pattern and not `ast`, which would add a tenth of a second to every run.
    source = path.read_text(encoding="utf-8")
    names = set(imported_names(source))
    ours = [PACKAGE.parent.joinpath(*name.split(".")) for name in names if name.startswith("priorline.")]
    modules = [file for base in ours if (file := base.with_suffix(".py")).is_file()]
    # Families and terms are found by listing their folder, so a package that is imported whole counts whole.
    modules += [file for base in ours if base.is_dir() for file in sorted(base.glob("*.py"))]
    return digest(source), modules, {name.partition(".")[0] for name in names} - {"priorline"}


def imported_names(source: str) -> Iterator[str]:
    for package, members, module in IMPORT.findall(source):
        yield package or module
        if package.count(".") < 3:
            yield from (f"{package}.{member}" for member in re.findall(r"\b[a-z]\w*", members))


@cache
def library_version(module: str) -> str | None:
    if module in sys.stdlib_module_names:
        return None
    try:
        return metadata.version(DISTRIBUTIONS.get(module, module))
    except metadata.PackageNotFoundError:
        return None


def include_folders(program: Path) -> list[Path]:
    """Where `#include` looks, in order."""
    return [program.parent, STAN]


def stan_sources(program: Path) -> dict[str, Path]:
    """A program and all that it includes, however nested, by the names in their `#include` lines."""
    found = {program.name: program}
    pending = [program]
    while pending:
        for spellings in INCLUDE.findall(pending.pop().read_text(encoding="utf-8", errors="replace")):
            name = "".join(spellings)
            paths = [folder / name for folder in include_folders(program) if (folder / name).is_file()]
            if paths and name not in found:  # stanc reports a missing one, with its line.
                found[name] = paths[0]
                pending.append(paths[0])
    return found


def stan_digest(program: Path) -> dict[str, str]:
    return {name: file_digest(path) for name, path in stan_sources(program).items()}
