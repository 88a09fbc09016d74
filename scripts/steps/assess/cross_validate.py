"""PSIS-LOO and Bayesian R² of one analysis."""

from pathlib import Path

from priorline.posterior.fit import Fit
from priorline.posterior.loo import cross_validate, r2_by_response
from priorline.posterior.pointwise import load_either
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(model: Path, posterior: Path, loo: Path, pointwise: Path, threads: int, interval: float) -> None:
    result = cross_validate(fit := load_either(model, posterior), threads)
    result.save(pointwise)
    each = r2_by_response(fit, interval) if isinstance(fit, Fit) and fit.model.recipe.parts else {}
    write_json(loo, result.summary(interval) | each)


if __name__ == "__main__":
    run(main)
