"""Grid approximation of a coin's posterior, beside the exact answer."""

from pathlib import Path

import pandas as pd

from priorline.lessons.coin import list_cases
from priorline.lessons.grid import approximate, compare_with_exact
from priorline.lessons.notes import warn_of_notes
from priorline.plan.schema.lessons import Grid
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(grid: Path, summary: Path, lesson: Grid, seed: int, interval: float) -> None:
    cases = list_cases(lesson.priors, lesson.data, seed, lesson.likelihoods)
    tables = [pd.DataFrame(case.labels | dict(approximate(case, lesson.points)) | case.counts) for case in cases]
    methods = pd.DataFrame([row for case in cases for row in compare_with_exact(case, lesson.points, interval)])
    write_csv(grid, pd.concat(tables))
    write_csv(summary, methods)
    warn_of_notes(methods)


if __name__ == "__main__":
    run(main)
