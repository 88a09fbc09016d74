"""Draws from a coin's posteriors by NUTS."""

from pathlib import Path

import pandas as pd

from priorline.lessons.coin import list_cases
from priorline.lessons.nuts import sample_with_stan
from priorline.plan.schema.lessons import Flips
from priorline.plan.schema.prior import Prior
from priorline.plan.schema.sampler import Sampler
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(draws: Path, priors: list[Prior], data: list[Flips], sampler: Sampler, seed: int) -> None:
    write_csv(draws, pd.concat(sample_with_stan(case, sampler, seed) for case in list_cases(priors, data, seed)))


if __name__ == "__main__":
    run(main)
