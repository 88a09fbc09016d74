"""Checks of the user's own Stan program, from its `log_lik` and `y_rep`."""

import numpy as np
import pandas as pd

from priorline.design.rows import Floats, Ints
from priorline.posterior.checks.check import ALPHA, Check, Status, amount, rows_named
from priorline.posterior.checks.counts import FAR_TOO_MUCH, TOO_MUCH, Statistic, judge_zeros, statistics_table, zeros
from priorline.posterior.checks.distribution import density_table, frequency_table
from priorline.posterior.checks.pit import judge_pit, pit_table
from priorline.posterior.checks.replicates import MOST_CELLS, MOST_DRAWS, MOST_HIGH_K, MOST_ROWS
from priorline.posterior.checks.rows import judge_influence, pareto_table, sways_much
from priorline.posterior.loo import Loo
from priorline.posterior.pointwise import ProgramFit, sways
from priorline.posterior.psis import smooth

Findings = tuple[list[Check], dict[str, pd.DataFrame]]
FEWEST_DRAWS = 10


def assess_program(fit: ProgramFit, loo: Loo | None, seed: int, analysis: str) -> Findings:
    """A check that cannot be made is left out, and so is its table."""
    checks: list[Check] = []
    tables: dict[str, pd.DataFrame] = {}
    if "y_rep" in fit.sizes:
        checks, tables = predictive_checks(fit, loo, np.random.default_rng(seed), analysis)
    if loo:
        checks.append(check_log_lik(fit, loo))
        tables["pareto_k"] = pareto_table(loo)
    return checks, tables


def check_log_lik(fit: ProgramFit, loo: Loo) -> Check:
    if (unset := np.isnan(loo.elpd)).any():
        brief = f"log_lik is NaN for {rows_named(loo.row[unset])}"
        message, advice = f"{brief}, so there is no leave-one-out score.", "Assign every element of log_lik."
        return Check("influential_rows", "warn", "rows without log_lik", float(unset.sum()), message, advice, brief)
    surprising = loo.high[sways_much(sways(fit, loo.high), loo)]
    advice = "If the values are right, a likelihood with heavier tails gives them less weight."
    return judge_influence(loo, surprising, advice, refit="")


def predictive_checks(fit: ProgramFit, loo: Loo | None, rng: np.random.Generator, analysis: str) -> Findings:
    observed, size = fit.observed, len(fit.observed.y)
    if fit.sizes["y_rep"] != size:
        has = f"{observed.response} has {size:,}" if size else "the program has no data called y"
        message = f"There are no predictive checks: y_rep has {fit.sizes['y_rep']:,} values, and {has}."
        advice = f'Under `observed` for the analysis "{analysis}", name the data that y_rep simulates.'
        # A program without parameters only simulates, and needs no observations.
        return [unchecked(message, advice)] * bool(size or fit.draws.statistics), {}
    rows, finite = usable_cells(fit, rng)
    if not len(rows) or finite.sum() < max(FEWEST_DRAWS, len(finite) / 2):
        message = "There are no predictive checks: y_rep is NaN or infinite in most draws."
        return [unchecked(message, "Assign every element of y_rep, and look for overflow.")], {}
    count = min(finite.sum(), MOST_DRAWS, MOST_CELLS // len(rows))
    kept = np.flatnonzero(finite)[np.linspace(0, finite.sum() - 1, count).round().astype(int)]
    y, simulated = observed.y[rows], np.hstack([block[kept] for block in fit.replicates(rows, rng)])
    bars = observed.discrete and min(y.min(), simulated.min()) >= 0
    counts = bars and max(y.max(), simulated.max()) > 1
    tables = {"distribution": frequency_table(y, simulated) if bars else density_table(y, simulated)}
    statistics = {"dispersion": dispersion(y, simulated, observed.discrete)}
    checks = [check_spread(statistics["dispersion"], counts)]
    if counts and ((y == 0).any() or (simulated == 0).any()):
        statistics["zeros"] = zeros(y, simulated)
        advice = "Give the likelihood more spread, as neg_binomial_2 has, or a probability of zero of its own."
        checks.append(
            judge_zeros(statistics["zeros"], len(y), "Truncate the likelihood, if no zero can occur.", advice)
        )
    tables["statistics"] = statistics_table(statistics)
    # Without leaving a row out, its rank would be too central even under a right model.
    if loo and len(loo.row) == size and len(loo.high) <= max(1, MOST_HIGH_K * size):
        pit = left_out_ranks(y, simulated, np.hstack([block[kept] for block in fit.log_likelihoods(rows)]), rng)
        tables["loo_pit"] = pit_table(pit)
        advice = "Try another likelihood, or look for a predictor or a grouping that the program lacks."
        checks.append(judge_pit(pit, tables["loo_pit"], loo.row[rows], True, lambda shape: advice))
    return checks, tables


def usable_cells(fit: ProgramFit, rng: np.random.Generator) -> tuple[Ints, np.ndarray]:
    """A sample of the rows that have an observation and some replicates, and whether each draw is finite in them."""
    rows = np.sort(rng.permutation(np.flatnonzero(np.isfinite(fit.observed.y)))[:MOST_ROWS])
    assigned: list[np.ndarray] = [np.zeros(0, bool)]
    finite = np.ones(1, bool)
    for known in map(np.isfinite, fit.replicates(rows, rng)):
        assigned.append(np.asarray(known.any(axis=0)))
        finite = finite & known[:, assigned[-1]].all(axis=1)
    return rows[np.concatenate(assigned)], finite


def unchecked(message: str, advice: str) -> Check:
    return Check("predictive", "warn", "predictive checks", 0.0, message, advice, "y_rep could not be checked")


def dispersion(y: Floats, simulated: Floats, discrete: bool) -> Statistic:
    """Pearson's χ² for each row, about the mean and the variance of that row's replicates."""
    mean, variance = simulated.mean(axis=0), simulated.var(axis=0)
    # An event that no replicate shows is only rarer than one in so many.
    variance += 1 / len(simulated) if discrete else 1e-12 * (variance.max() or 1)
    observed, replicated = float(((y - mean) ** 2 / variance).mean()), ((simulated - mean) ** 2 / variance).mean(axis=1)
    return Statistic(observed, replicated, (replicated >= observed).mean(), (replicated <= observed).mean())


def check_spread(statistic: Statistic, counts: bool) -> Check:
    """Too little spread is no finding here: a model always lies closer to the data that it was fitted to."""
    ratio, number = amount(statistic.observed, 2), ("Pearson dispersion", statistic.observed)
    if statistic.at_least >= ALPHA or statistic.observed <= TOO_MUCH:
        message = f"The data vary {ratio} times as much as y_rep does, which is no sign of too narrow a model."
        return Check("overdispersion", "pass", *number, message)
    brief = f"the data vary {ratio} times more than y_rep does"
    advice = "Check that y_rep follows the likelihood. If it does, give the model more spread"
    advice += ", as neg_binomial_2 has." if counts else "."
    status: Status = "fail" if statistic.observed > FAR_TOO_MUCH else "warn"
    return Check("overdispersion", status, *number, f"T{brief[1:]}, so these intervals are too narrow.", advice, brief)


def left_out_ranks(y: Floats, simulated: Floats, log_lik: Floats, rng: np.random.Generator) -> Floats:
    """LOO-PIT. A row counts as one more replicate and ties are broken at random, so no rank is exactly 0 or 1."""
    weights, _ = smooth(-np.clip(np.nan_to_num(log_lik.T), -1e300, 1e300, order="C"))
    below, tied = ((weights * chosen.T).sum(axis=1) for chosen in (simulated < y, simulated == y))
    own = (weights**2).sum(axis=1)
    return (below + rng.random(len(y)) * (tied + own)) / (1 + own)
