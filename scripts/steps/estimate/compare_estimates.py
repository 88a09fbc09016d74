"""Classical and Bayesian estimates in one table."""

import json
from pathlib import Path

import pandas as pd

from priorline.posterior.classical.estimates import side_by_side
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(summary: Path, classical: Path, statistics: Path, estimates: Path) -> None:
    auxiliary = json.loads(statistics.read_bytes()).get("auxiliary", {})
    write_csv(estimates, side_by_side(pd.read_csv(summary), pd.read_csv(classical), auxiliary))


if __name__ == "__main__":
    run(main)
