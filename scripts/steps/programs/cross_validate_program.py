"""PSIS-LOO from the `log_lik` of the user's Stan program."""

from pathlib import Path

from priorline.errors import UserError
from priorline.posterior.loo import from_log_lik, per_row
from priorline.posterior.observed import load_observed
from priorline.runtime.step import run
from priorline.store.draws import read_draws
from priorline.store.files import write_json


def main(posterior: Path, observations: Path, loo: Path, pointwise: Path, interval: float) -> None:
    draws = read_draws(posterior)
    if "log_lik" not in draws.variables:
        raise UserError(
            "cross-validation and comparisons need `log_lik`, which this fit lacks. In the program's generated "
            "quantities, give it one element for each observation, and do not list it under `omit`."
        )
    log_lik = per_row(draws, "log_lik")
    result = from_log_lik(log_lik, load_observed(observations).numbers(log_lik.shape[1]))
    result.save(pointwise)
    write_json(loo, result.summary(interval))


if __name__ == "__main__":
    run(main)
