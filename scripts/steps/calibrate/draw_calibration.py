"""Figures of a calibration, drawn from its tables."""

from pathlib import Path

import pandas as pd

from priorline.figures.calibration import plot_coverage, plot_ranks, plot_recovery
from priorline.figures.saving import save_figure
from priorline.posterior.calibration.tables import ecdf_table
from priorline.runtime.step import run


def main(table: Path, ranks: Path, figures: list[Path], width: float, dpi: int) -> None:
    summary, simulations = pd.read_csv(table), pd.read_csv(ranks)
    plots = {
        "calibration_ranks": lambda: plot_ranks(summary, ecdf_table(simulations), width),
        "calibration_coverage": lambda: plot_coverage(summary, width),
        "calibration_recovery": lambda: plot_recovery(summary, simulations, width),
    }
    for path in figures:
        save_figure(plots[path.stem](), path, dpi)


if __name__ == "__main__":
    run(main)
