"""Model → the design that calibration simulates on."""

from pathlib import Path

from priorline.design.model import load_model
from priorline.posterior.calibration.design import unweighted
from priorline.runtime.step import run


def main(model: Path, design: Path) -> None:
    unweighted(load_model(model)).save(design)


if __name__ == "__main__":
    run(main)
