"""The classical fit of a prepared model."""

from pathlib import Path

from priorline.design.model import load_model
from priorline.posterior.classical.fitting import classical_results
from priorline.runtime.step import run
from priorline.store.files import write_csv, write_json


def main(model: Path, table: Path, statistics: Path, interval: float) -> None:
    coefficients, described = classical_results(load_model(model), interval)
    write_csv(table, coefficients)
    write_json(statistics, described)


if __name__ == "__main__":
    run(main)
