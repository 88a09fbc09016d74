"""Every check of the user's Stan program, and the tables behind their figures."""

from pathlib import Path

import msgspec
import pandas as pd

from priorline.engine.program_data import Record
from priorline.posterior.checks.check import verdict
from priorline.posterior.checks.programs import assess_program
from priorline.posterior.checks.rows import check_dropped
from priorline.posterior.checks.sampling import read_diagnostics, sampling_checks
from priorline.posterior.loo import load_loo
from priorline.posterior.observed import load_observed
from priorline.runtime.step import run
from priorline.store.draws import read_draws
from priorline.store.files import atomic, write_json


def main(
    posterior: Path,
    summary: Path,
    observations: Path,
    mapping: Path,
    pointwise: Path | None,
    checks: Path,
    tables: list[Path],
    analysis: str,
    seed: int,
) -> None:
    draws, loo = read_draws(posterior), load_loo(pointwise) if pointwise else None
    about_model, frames = assess_program(draws, load_observed(observations), loo, seed, analysis)
    found = [*sampling_checks(draws, read_diagnostics(summary), analysis), *about_model]
    if audit := msgspec.json.decode(mapping.read_bytes(), type=Record).audit:
        found.append(check_dropped(audit, analysis, "`stan_data`"))
    for path in tables:
        with atomic(path) as temporary:
            frames.get(path.stem, pd.DataFrame()).to_parquet(temporary, index=False)
    write_json(checks, verdict(found))


if __name__ == "__main__":
    run(main)
