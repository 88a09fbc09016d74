"""One figure of an analysis. The file's name says which, and its suffix in which format."""

from pathlib import Path

from priorline.figures.registry import FIGURES
from priorline.figures.results import Results
from priorline.plan.figures import Drawing
from priorline.runtime.step import run


def main(figure: Path, posterior: Path, work: Path | None, drawing: Drawing) -> None:
    FIGURES[figure.stem].save(Results(posterior.parent, work, drawing), figure)


if __name__ == "__main__":
    run(main)
