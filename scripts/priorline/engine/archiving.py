"""Find a fit among the stored versions, or make it and store it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from priorline.engine.diagnostics import faults
from priorline.engine.pinning import check_pin
from priorline.engine.programs import estimates
from priorline.plan.digests import file_digest, library_version
from priorline.plan.paths import VERSIONS
from priorline.plan.schema.program import PER_ROW
from priorline.runtime.step import terminal
from priorline.store.draws import Draws, read_draws, write_draws
from priorline.store.files import atomic
from priorline.store.versions import is_whole, keep_input, note_use, read_manifest, store_version, version_id

SOFTWARE = ("priorline", "cmdstanpy", "arviz_stats", "numpy", "scipy", "pandas", "snakemake")


@dataclass(frozen=True)
class Request:
    """A fit that is wanted."""

    analysis: str
    identity: dict[str, Any]  # All that decides the draws.
    config: dict[str, Any]  # A config that would make it again.
    inputs: dict[str, tuple[Path, str]]  # The user's files behind it and their hashes, by their stored names.
    version: str | None = None  # The stored fit that the config pins.
    extracts: dict[str, Path] = field(default_factory=dict)  # What is stored in place of an input that is a table.


def obtain(request: Request, sample: Callable[[], Draws], posterior: Path, manifest: Path) -> Draws:
    """The draws that summary.csv lists. All draws are written to `posterior`, with their manifest."""
    folder = VERSIONS / request.analysis / (request.version or version_id(request.identity))
    originals = {name: content for name, (_, content) in request.inputs.items()}
    if request.version:
        check_pin(folder, request.identity, as_yaml(request.config), originals)
    files = request.inputs | {name: (path, file_digest(path)) for name, path in request.extracts.items()}
    if is_whole(folder):
        terminal.info("using the stored fit %s%s", folder.name, ", which `version` pins" * bool(request.version))
        copy(folder / "posterior.nc", posterior)
        draws = read_draws(posterior, without=PER_ROW)
        kept = {stored.partition(".")[0] for stored in read_manifest(folder / "manifest.json").inputs.values()}
        for path, content in files.values():
            if content in kept:  # This mends a damaged copy.
                keep_input(path, content)
    else:
        if folder.exists():
            terminal.warning("the stored fit %s is damaged; it moves to %s/_damaged", folder.name, VERSIONS)
        inputs = {name: keep_input(*file) for name, file in files.items()}
        draws = sample()
        write_draws(posterior, draws)
        store_version(
            folder,
            {"posterior.nc": posterior, "config.yaml": as_yaml(request.config)},
            identity=request.identity,
            sampling=draws.attributes,
            software={name: version for name in SOFTWARE if (version := library_version(name))},
            inputs=inputs,
            extracted={name: originals[name] for name in request.extracts},
        )
    copy(folder / "manifest.json", manifest)
    note_use(folder)
    draws = estimates(draws)
    if found := faults(draws):
        terminal.warning(
            "WARNING: NOT CONVERGED: %s. checks.json says how grave that is, and what to do.", "; ".join(found)
        )
    return draws


def copy(source: Path, target: Path) -> None:
    with atomic(target) as temporary:
        shutil.copyfile(source, temporary)


def as_yaml(config: dict[str, Any]) -> bytes:
    import yaml

    def given(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {
            key: item if key == "stan_data" and isinstance(item, dict) else given(item)  # There, [] is a value.
            for key, item in value.items()
            if item not in (None, [], {})
        }

    return yaml.safe_dump(given(config), encoding="utf-8", allow_unicode=True, width=1000)
