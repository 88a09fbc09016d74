"""The K-fold score of one analysis."""

from pathlib import Path

from priorline.plan.schema.kfold import KFold
from priorline.posterior.kfold import load_scores
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(scores: list[Path], summary: Path, kfold: KFold) -> None:
    write_json(summary, load_scores(scores).summary(kfold))


if __name__ == "__main__":
    run(main)
