"""The missing and noisy values that a fit estimated."""

from pathlib import Path

from priorline.posterior.fit import load_fit
from priorline.posterior.joint.imputed import imputed_table
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(model: Path, posterior: Path, imputed: Path, interval: float) -> None:
    write_csv(imputed, imputed_table(load_fit(model, posterior), interval))


if __name__ == "__main__":
    run(main)
