"""The figure of one comparison, in the format that its suffix says."""

from pathlib import Path

from priorline.figures.comparison import comparison, read_comparison
from priorline.figures.saving import save_figure
from priorline.runtime.step import run


def main(table: Path, figure: Path, width: float, dpi: int) -> None:
    save_figure(comparison(read_comparison(table), width), figure, dpi)


if __name__ == "__main__":
    run(main)
