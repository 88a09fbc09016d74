"""Draw from the prior, simulate a response, refit, thin and rank."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec import structs

from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.engine.diagnostics import diagnose
from priorline.engine.regression import fit_model
from priorline.errors import UserError
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.calibration.design import overflows, recorded
from priorline.posterior.calibration.quantities import RANKS, parameter_draws, ranked_quantities
from priorline.posterior.fit import Fit
from priorline.posterior.joint.simulation import simulate_joint
from priorline.posterior.prior import draw_prior
from priorline.posterior.series import simulate_rows
from priorline.store.draws import Draws

Engine = Callable[[Model, Sampler, int], Draws]
CHAINS = 2
LENGTHS = (200, 1000)  # Draws in each chain. The longer run is long enough for the engine to adapt in full.
MAX_RHAT, MAX_DIVERGENT_SHARE = 1.05, 0.01  # Looser than for a result, as these short runs give only a rank.


def simulate(
    model: Model, numbers: Iterable[int], sampler: Sampler, seed: int, engine: Engine = fit_model
) -> pd.DataFrame:
    """A row for each simulation and quantity. Each simulation has its own seed, so batching changes nothing."""
    tables = [
        simulation(model, sampler, np.random.default_rng([seed, number]), engine).assign(simulation=number)
        for number in numbers
    ]
    columns = ["simulation", "outcome", "reason", "parameter", "truth", "rank", "median", "lower", "upper"]
    return pd.concat(tables, ignore_index=True).reindex(columns=columns).astype({"rank": float})


@np.errstate(all="ignore")  # Wide priors give extreme numbers.
def simulation(model: Model, sampler: Sampler, rng: np.random.Generator, engine: Engine) -> pd.DataFrame:
    """Whether it is left out never depends on the true values, given the data. That keeps the other ranks uniform."""
    prior = draw_prior(model, 1, int(rng.integers(2**31)))
    if model.recipe.parts:
        prior, simulated = simulate_joint(prior, rng, recorded)
    else:
        simulated = replace(model, rows=recorded(*simulate_rows(prior, rng), rng))
    truth = ranked_quantities(replace(prior, model=simulated))
    table = pd.DataFrame({"parameter": list(truth), "truth": np.concatenate(list(truth.values()))})
    if any(overflows(simulated.rows.of(r.key).y, r.family.support) for r in model.recipe.responses):
        return table.assign(outcome="overflowed", reason="the response is beyond the numbers that can be held")
    try:
        fit, fault = refit(simulated, sampler, rng, engine)
    except (UserError, ArithmeticError, ValueError) as error:
        logging.exception("A refit failed")
        return table.assign(outcome="failed", reason=str(error))
    ranked = ranked_quantities(fit.thinned(RANKS - 1))
    draws = np.array([ranked[name] for name in truth])
    lower, median, upper = np.quantile(draws, [0.05, 0.5, 0.95], axis=1, method="weibull")
    return table.assign(
        outcome="unconverged" if fault else "converged",
        reason=fault,
        rank=rank(table["truth"].to_numpy(), draws, rng),
        median=median,
        lower=lower,
        upper=upper,
    )


def refit(model: Model, sampler: Sampler, rng: np.random.Generator, engine: Engine) -> tuple[Fit, str]:
    """A short run, and a longer one if that will not do; with what is still wrong, if anything."""
    for length in LENGTHS:
        draws = engine(model, structs.replace(sampler, chains=CHAINS, draws=length), int(rng.integers(2**31)))
        fit = Fit(model, draws)
        if not (fault := sampling_fault(fit)):
            break
    return fit, fault


def sampling_fault(fit: Fit) -> str:
    """Why the thinned draws cannot pass for independent ones from the posterior, or nothing."""
    if (diverging := fit.draws.statistics["diverging"]).mean() > MAX_DIVERGENT_SHARE:
        return f"{diverging.sum()} of {diverging.size} draws diverged"
    for name, values in parameter_draws(fit).items():
        _, rhat, bulk, tail = diagnose(values.reshape(CHAINS, -1))
        if not (rhat <= MAX_RHAT and bulk >= RANKS and tail >= RANKS / 2):
            return f"{name} has R-hat {rhat:.3g} and {min(bulk, tail):.0f} effective draws"
    return ""


def rank(truth: Floats, draws: Floats, rng: np.random.Generator) -> np.ndarray:
    """How many of each row's draws lie below its true value. Ties are broken at random."""
    below, equal = (draws < truth[:, None]).sum(axis=1), (draws == truth[:, None]).sum(axis=1)
    return below + rng.integers(equal + 1)
