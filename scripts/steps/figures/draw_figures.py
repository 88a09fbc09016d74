"""Figures of one analysis. A file's name says which figure it is, and its suffix in which format."""

from pathlib import Path

from priorline.figures.results import Results
from priorline.figures.sharing import save_all
from priorline.plan.figures import Drawing
from priorline.runtime.step import run


def main(figures: list[Path], posterior: Path, work: Path | None, drawing: Drawing, threads: int = 1) -> None:
    save_all(Results(posterior.parent, work, drawing), figures, threads)


if __name__ == "__main__":
    run(main)
