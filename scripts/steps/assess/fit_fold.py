"""Refit without one fold, and score its rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.model import load_model
from priorline.engine.diagnostics import convergence
from priorline.engine.regression import fit_model
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.checks.sampling import convergence_status
from priorline.posterior.kfold import Scores, score_left_out
from priorline.runtime.step import run


def main(model: Path, folds: Path, scores: Path, fold: int, sampler: Sampler, seed: int) -> None:
    split = pd.read_csv(folds)
    left_out, whole = split["fold"].to_numpy() == fold, load_model(model)
    used = left_out | (split["informs"].to_numpy() <= fold)
    fit, elpd = score_left_out(
        replace(whole, rows=whole.rows[used]), left_out[used], lambda rest: fit_model(rest, sampler, seed, 1), seed
    )
    converged = np.full(len(elpd), convergence_status(convergence(fit.draws)) != "fail")
    row, unit, numbers = split.loc[left_out, ["row", "unit", "fold"]].to_numpy().T
    Scores(row, unit, numbers, elpd, converged).save(scores)


if __name__ == "__main__":
    run(main)
