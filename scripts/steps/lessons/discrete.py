"""Bayes' rule for a coin with a few possible chances of heads."""

from pathlib import Path

from priorline.lessons.discrete import weigh_values
from priorline.plan.schema.lessons import Discrete
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(probabilities: Path, lesson: Discrete) -> None:
    write_csv(probabilities, weigh_values(lesson))


if __name__ == "__main__":
    run(main)
