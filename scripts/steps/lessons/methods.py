"""A coin's exact posterior beside a grid, Metropolis–Hastings and NUTS."""

from pathlib import Path

import pandas as pd

from priorline.lessons.coin import list_cases
from priorline.lessons.methods import compare_methods
from priorline.lessons.notes import warn_of_notes
from priorline.plan.schema.lessons import Metropolis
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(metropolis: Path, nuts: Path, methods: Path, lesson: Metropolis, seed: int, interval: float) -> None:
    cases = list_cases(lesson.priors, lesson.data, seed)
    table = compare_methods(cases, pd.read_csv(metropolis), pd.read_csv(nuts), lesson, interval)
    write_csv(methods, table)
    warn_of_notes(table)


if __name__ == "__main__":
    run(main)
