"""Every check of one analysis, and the tables behind their figures."""

from pathlib import Path

import msgspec

from priorline.design.audit import Audit
from priorline.posterior.checks.assess import assess
from priorline.posterior.checks.check import Check, verdict
from priorline.posterior.checks.rows import check_dropped
from priorline.posterior.checks.sampling import read_diagnostics, sampling_checks
from priorline.posterior.fit import load_fit
from priorline.posterior.loo import load_loo
from priorline.runtime.step import run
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
) -> None:
    fit = load_fit(model, posterior, seed)
    about_model, frames = assess(fit, load_loo(pointwise), seed, analysis)
    about_sampler = sampling_checks(fit.draws, read_diagnostics(summary), analysis)
    dropped = check_dropped(msgspec.json.decode(audit.read_bytes(), type=Audit), analysis)
    for path in tables:
        with atomic(path) as temporary:
            frames[path.stem].to_parquet(temporary, index=False)
    simulated = [Check(**msgspec.json.decode(calibration.read_bytes())["check"])] if calibration else []
    write_json(checks, verdict([*about_sampler, *about_model, dropped, *simulated]))


if __name__ == "__main__":
    run(main)
