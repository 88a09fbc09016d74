"""The Beta distribution after each flip of a coin."""

from pathlib import Path

from priorline.lessons.sequential import update_sequentially
from priorline.plan.schema.lessons import Sequential
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(updating: Path, lesson: Sequential, seed: int, interval: float) -> None:
    write_csv(updating, update_sequentially(lesson, seed, interval))


if __name__ == "__main__":
    run(main)
