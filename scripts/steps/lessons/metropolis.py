"""Draws from a coin's priors, and from its posteriors by Metropolis–Hastings."""

from pathlib import Path

import pandas as pd

from priorline.lessons.coin import list_cases, tabulate_cases
from priorline.lessons.metropolis import sample_posterior, sample_prior
from priorline.plan.schema.lessons import Metropolis
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(cases: Path, prior_draws: Path, draws: Path, lesson: Metropolis, seed: int) -> None:
    listed = list_cases(lesson.priors, lesson.data, seed)
    write_csv(cases, tabulate_cases(listed))
    write_csv(prior_draws, pd.concat(sample_prior(prior, lesson.iterations, seed) for prior in lesson.priors))
    write_csv(draws, pd.concat(sample_posterior(case, lesson, seed) for case in listed))


if __name__ == "__main__":
    run(main)
