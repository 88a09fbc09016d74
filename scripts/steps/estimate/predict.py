"""Predictions for the rows of a dataset."""

from pathlib import Path

import pandas as pd

from priorline.design.tables.dataset import load_dataset
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.fit import load_fit
from priorline.posterior.predictions import predict
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(
    model: Path,
    table: Path,
    posterior: Path,
    predictions: Path,
    path: Path,
    dataset: Dataset,
    interval: float,
    seed: int,
) -> None:
    fit, fitted = load_fit(model, posterior, seed), pd.read_parquet(table)
    try:
        write_csv(predictions, predict(fit, fitted, load_dataset(path, dataset), interval))
    except UserError as error:
        raise UserError(f"predict: {error}") from None


if __name__ == "__main__":
    run(main)
