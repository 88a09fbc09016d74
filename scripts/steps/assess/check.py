"""Every check of one analysis, and the tables behind their figures."""

import logging
from pathlib import Path

import msgspec
import pandas as pd

from priorline.design.audit import Audit
from priorline.design.tables.dataset import load_dataset
from priorline.engine.program_data import Record
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.checks.analysis import check_analysis, check_program
from priorline.posterior.checks.check import Check, verdict
from priorline.posterior.checks.sampling import read_diagnostics
from priorline.posterior.loo import load_loo
from priorline.posterior.pointwise import ProgramFit, load_either
from priorline.runtime.step import run, terminal
from priorline.store.files import atomic, write_json


def main(
    model: Path,
    posterior: Path,
    summary: Path,
    audit: Path,
    pointwise: Path | None,
    calibration: Path | None,
    checks: Path,
    tables: list[Path],
    analysis: str,
    seed: int,
    path: Path | None = None,
    dataset: Dataset | None = None,
) -> None:
    fit, diagnostics = load_either(model, posterior, seed), read_diagnostics(summary)
    loo = load_loo(pointwise) if pointwise else None
    if isinstance(fit, ProgramFit):
        mapping = msgspec.json.decode(audit.read_bytes(), type=Record)
        found, frames = check_program(fit, diagnostics, loo, mapping.audit, seed, analysis)
    else:
        assert loo and path and dataset
        audited = msgspec.json.decode(audit.read_bytes(), type=Audit)
        terminal.setLevel(logging.ERROR)  # What reading the table says was said before, or is about unused columns.
        found, frames = check_analysis(fit, diagnostics, loo, load_dataset(path, dataset), audited, seed, analysis)
    for output in tables:
        with atomic(output) as temporary:
            frames.get(output.stem, pd.DataFrame()).to_parquet(temporary, index=False)
    simulated = [Check(**msgspec.json.decode(calibration.read_bytes())["check"])] if calibration else []
    write_json(checks, verdict([*found, *simulated]))


if __name__ == "__main__":
    run(main)
