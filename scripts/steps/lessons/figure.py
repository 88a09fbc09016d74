"""One figure of a lesson, drawn from the lesson's tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from plotnine import ggplot

from priorline.figures.lessons.sampling import plot_methods, plot_posteriors, plot_priors, plot_traces
from priorline.figures.lessons.updating import plot_grid, plot_probabilities, plot_updating
from priorline.figures.saving import save_figure
from priorline.runtime.step import run


def main(tables: list[Path], figure: Path, most_panels: int, interval: float, dpi: int | None) -> None:
    plots: dict[str, Callable[..., ggplot]] = {
        "updating": partial(plot_updating, most_panels=most_panels),
        "probabilities": plot_probabilities,
        "grid": plot_grid,
        "priors": plot_priors,
        "posteriors": plot_posteriors,
        "traces": plot_traces,
        "methods": partial(plot_methods, interval=interval),
    }
    save_figure(plots[figure.stem](*map(pd.read_csv, tables)), figure, dpi)


if __name__ == "__main__":
    run(main)
