"""Batches of simulations → the calibration's tables and its check."""

from pathlib import Path

import pandas as pd

from priorline.posterior.calibration.finding import calibration_record
from priorline.posterior.calibration.tables import calibration_table
from priorline.runtime.step import run
from priorline.store.files import write_csv, write_json


def main(batches: list[Path], table: Path, ranks: Path, record: Path, analysis: str) -> None:
    simulations = pd.concat(map(pd.read_parquet, batches), ignore_index=True)
    summary = calibration_table(simulations)
    write_csv(table, summary)
    write_csv(ranks, simulations.drop(columns="reason"))
    write_json(record, calibration_record(simulations, summary, analysis))


if __name__ == "__main__":
    run(main)
