"""Whether the questions, statements and regions under `effects` make sense for the model."""

from pathlib import Path

import pandas as pd

from priorline.design.model import load_model
from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.questions import Sources, check_questions, load_tables
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(model: Path, table: Path, receipt: Path, asked: Effects, sources: Sources) -> None:
    check_questions(asked, load_model(model), pd.read_parquet(table), load_tables(sources))
    write_json(receipt, asked)


if __name__ == "__main__":
    run(main)
