"""Every check of one analysis, and the tables behind their figures."""

import logging
from pathlib import Path

import msgspec

from priorline.design.audit import Audit
from priorline.design.tables.dataset import load_dataset
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.checks.analysis import check_analysis
from priorline.posterior.checks.check import Check, verdict
from priorline.posterior.checks.sampling import read_diagnostics
from priorline.posterior.fit import load_fit
from priorline.posterior.loo import load_loo
from priorline.runtime.step import run, terminal
from priorline.store.files import atomic, write_json


def main(
    model: Path,
    posterior: Path,
    summary: Path,
    audit: Path,
    pointwise: Path,
    calibration: Path | None,
    checks: Path,
    tables: list[Path],
    analysis: str,
    seed: int,
    path: Path,
    dataset: Dataset,
) -> None:
    fit = load_fit(model, posterior, seed)
    audited = msgspec.json.decode(audit.read_bytes(), type=Audit)
    terminal.setLevel(logging.ERROR)  # What reading the table has to say was said before, or is about unused columns.
    table, diagnostics = load_dataset(path, dataset), read_diagnostics(summary)
    found, frames = check_analysis(fit, diagnostics, load_loo(pointwise), table, audited, seed, analysis)
    for output in tables:
        with atomic(output) as temporary:
            frames[output.stem].to_parquet(temporary, index=False)
    simulated = [Check(**msgspec.json.decode(calibration.read_bytes())["check"])] if calibration else []
    write_json(checks, verdict([*found, *simulated]))


if __name__ == "__main__":
    run(main)
