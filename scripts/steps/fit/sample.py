"""Model → posterior draws, their summary, and a stored version."""

import sys
from pathlib import Path
from typing import Any

from priorline.design.model import load_model
from priorline.engine.archiving import Request, obtain
from priorline.engine.regression import fit_identity, fit_model
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.summary import summarise
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(
    model: Path,
    extract: Path,
    posterior: Path,
    summary: Path,
    manifest: Path,
    threads: int,
    name: str,
    config: dict[str, Any],
    path: Path,
    content: str,
    sampler: Sampler,
    seed: int,
    interval: float,
    version: str | None,
    matrices: dict[str, tuple[str, Path, str]],
) -> None:
    prepared = load_model(model)
    identity = fit_identity(prepared, sampler, seed)
    inputs = {path.name: (path, content)} | {stored: (file, held) for stored, file, held in matrices.values()}
    request = Request(name, identity, config, inputs, version, {path.name: extract})
    draws = obtain(request, lambda: fit_model(prepared, sampler, seed, threads), posterior, manifest)
    write_csv(summary, summarise(draws, interval))


if __name__ == "__main__":
    # cmdstanpy and ArviZ import xarray if they can, which takes a tenth of this job, and it is not used.
    sys.modules["xarray"] = None  # type: ignore[assignment]
    run(main)
