"""The figure of the fits that `by` made, in the format that its suffix says."""

from pathlib import Path

from priorline.figures.fanout import fits_side_by_side
from priorline.figures.saving import save_figure
from priorline.plan.figures import Drawing
from priorline.posterior.combining import read_text_columns
from priorline.runtime.step import run


def main(table: Path, figure: Path, drawing: Drawing) -> None:
    save_figure(fits_side_by_side(read_text_columns(table, 2), drawing), figure, drawing.dpi)


if __name__ == "__main__":
    run(main)
