"""Some of a calibration's simulations and refits."""

import logging
from pathlib import Path

from priorline.design.model import load_model
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.calibration.simulation import simulate
from priorline.runtime.step import run, terminal
from priorline.store.files import atomic


def main(design: Path, ranks: Path, first: int, last: int, sampler: Sampler, seed: int) -> None:
    for screen in terminal.handlers:
        screen.setLevel(logging.WARNING)  # Each refit's progress goes to the log alone.
    table = simulate(load_model(design), range(first, last + 1), sampler, seed)
    with atomic(ranks) as temporary:
        table.to_parquet(temporary, index=False)


if __name__ == "__main__":
    run(main)
