"""Each fitted row's fold."""

from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.model import load_model
from priorline.design.tables.dataset import check_known, load_dataset
from priorline.design.tables.reading import ColumnType
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.kfold import KFold
from priorline.posterior.kfold import assign_folds, future_folds, units_of
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(model: Path, folds: Path, kfold: KFold, seed: int, path: Path, dataset: Dataset) -> None:
    numbers = load_model(model).rows.number
    units = np.arange(len(numbers))
    if kfold.group:  # From the dataset, since the formula need not use it.
        table = load_dataset(path, dataset)
        check_known(kfold.group, table.names, "kfold.group: ")
        units = units_of(table.read_as({kfold.group: ColumnType(role="group")}).column(kfold.group).loc[numbers])
    if kfold.future:
        table = load_dataset(path, dataset)
        check_known(kfold.future, table.names, "kfold.future: ")
        units, fold = future_folds(table.column(kfold.future).loc[numbers], kfold)
    else:
        fold = assign_folds(units, kfold, seed)
    # A row informs the fits without each fold from `informs` on, other than its own.
    informs = fold + 1 if kfold.future else 1
    write_csv(folds, pd.DataFrame({"row": numbers, "unit": units, "fold": fold, "informs": informs}))


if __name__ == "__main__":
    run(main)
