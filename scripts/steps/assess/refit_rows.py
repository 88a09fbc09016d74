"""Leave-one-out scores for a comparison: a few rows with a high Pareto k are each scored by a fit without them."""

from pathlib import Path

from priorline.design.model import load_model
from priorline.engine.diagnostics import convergence
from priorline.engine.regression import fit_model
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.checks.check import rows_named
from priorline.posterior.checks.sampling import convergence_status
from priorline.posterior.kfold import refit_rows, worth_refitting
from priorline.posterior.loo import load_loo
from priorline.runtime.step import run, terminal


def main(model: Path, pointwise: Path, refitted: Path, threads: int, sampler: Sampler, seed: int) -> None:
    loo = load_loo(pointwise)
    if len(places := worth_refitting(loo)):
        terminal.info("refitting without %s in turn, where Pareto k is high", rows_named(loo.row[places]))
        loo = refit_rows(
            load_model(model),
            loo,
            places,
            lambda rest: fit_model(rest, sampler, seed, threads),
            lambda draws: convergence_status(convergence(draws)) != "fail",
        )
    loo.save(refitted)


if __name__ == "__main__":
    run(main)
