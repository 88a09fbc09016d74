"""Whether the statements and regions under `effects` make sense for the model."""

from pathlib import Path

from priorline.design.model import load_model
from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.statements import check_questions
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(model: Path, receipt: Path, asked: Effects) -> None:
    check_questions(asked, load_model(model))
    write_json(receipt, asked)


if __name__ == "__main__":
    run(main)
