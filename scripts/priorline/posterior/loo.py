"""Leave-one-out cross-validation and Bayesian R², from one pass over blocks of rows."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np

from priorline.design.joint.integration import is_integrable
from priorline.design.rows import Floats, Ints
from priorline.design.support import Support
from priorline.errors import UserError
from priorline.posterior.fit import BLOCK_CELLS, Fit
from priorline.posterior.held_out import NODES, Block, alone, company, in_company
from priorline.posterior.joint import density
from priorline.posterior.pointwise import ProgramFit
from priorline.posterior.psis import k_threshold, leave_one_out
from priorline.posterior.r2 import bayesian_r2, variance_sums
from priorline.store.files import atomic

# In draws × rows. Past these, R² and the integrals use a share of the draws.
R2_CELLS, INTEGRAL_CELLS, FEWEST_DRAWS = 20_000_000, 400_000, 400
MOST_ROWS_NAMED, MOST_NESTED = 100, 3
SWAY = 0.5  # A Pareto k, or a row's own p_loo, above which importance sampling may overrate it.


@dataclass(frozen=True)
class Loo:
    """The first four have one entry for each row, and the next two one for each draw."""

    row: Ints  # Its number in the user's file.
    elpd: Floats
    p_loo: Floats
    pareto_k: Floats
    log_likelihood: Floats  # Of all rows together.
    r2: Floats  # Empty where there is none.
    # The places of the rows that were scored with some group effects integrated out, and by a fit without them.
    integrated: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    refitted: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def threshold(self) -> float:
        return k_threshold(len(self.log_likelihood))

    @property
    def high(self) -> Ints:
        """The places of the rows whose estimate is unreliable, the worst first."""
        worst_first = np.argsort(-self.pareto_k, kind="stable")
        return worst_first[: (self.pareto_k > self.threshold).sum()]

    def rescored(self, places: Ints, elpd: Floats, pareto_k: Floats) -> "Loo":
        """With better estimates for some rows. Their elpd + p_loo, the score within the sample, stays."""
        new = replace(self, elpd=self.elpd.copy(), p_loo=self.p_loo.copy(), pareto_k=self.pareto_k.copy())
        with np.errstate(invalid="ignore"):
            new.p_loo[places] = np.nan_to_num(self.elpd[places] + self.p_loo[places] - elpd)
        new.elpd[places], new.pareto_k[places] = elpd, pareto_k
        return new

    def summary(self, interval: float) -> dict[str, object]:
        """The contents of loo.json."""
        return {
            "elpd_loo": self.elpd.sum(),
            "se": standard_error(self.elpd),
            "p_loo": self.p_loo.sum(),
            "p_loo_se": standard_error(self.p_loo),
            "looic": -2 * self.elpd.sum(),
            "rows": len(self.row),
            "draws": len(self.log_likelihood),
            "integrated_rows": len(self.integrated),
            "high_pareto_k": len(self.high),
            "high_pareto_k_rows": self.row[self.high[:MOST_ROWS_NAMED]],
            "max_pareto_k": self.pareto_k.max(),
            "pareto_k_threshold": self.threshold,
            "reliable": not len(self.high),
            "r2": r2_summary(self.r2, interval),
        }

    def save(self, path: Path) -> None:
        with atomic(path) as temporary:
            np.savez(temporary, allow_pickle=False, **asdict(self))


def load_loo(path: Path) -> Loo:
    with np.load(path) as file:
        return Loo(**file)


def standard_error(pointwise: Floats) -> float:
    """Of the sum."""
    with np.errstate(invalid="ignore"):
        return float(np.sqrt(len(pointwise) * pointwise.var(ddof=1))) if len(pointwise) > 1 else np.nan


def cross_validate(fit: Fit | ProgramFit, threads: int = 1) -> Loo:
    """The blocks and the order of the sums are fixed, so `threads` changes no digit."""
    if isinstance(fit, ProgramFit):
        return cross_validate_stored(fit)
    if fit.model.recipe.parts:
        return cross_validate_jointly(density.affordable(fit))
    rows, step = fit.model.rows, max(1, BLOCK_CELLS // len(fit))
    stride = max(1, min(len(fit) * len(rows) // R2_CELLS, len(fit) // FEWEST_DRAWS))
    centre = float(np.average(rows.y, weights=rows.weights))

    def score(start: int) -> tuple[tuple[Floats, Floats, Floats], Floats, Floats]:
        block = fit.likelihood(rows[start : start + step])
        values = block.pointwise()
        sums = variance_sums(block.changed(lambda _, p: p.eta[::stride] if np.ndim(p.eta) > 1 else p.eta), centre)
        return leave_one_out(values), values.sum(axis=1), sums

    pointwise, total, sums = [], np.zeros(len(fit)), np.zeros((5, len(range(0, len(fit), stride))))
    with ThreadPoolExecutor(threads) as pool:
        for scores, block_total, block_sums in pool.map(score, range(0, len(rows), step)):
            pointwise.append(scores)
            total += block_total
            sums += block_sums
    elpd, p_loo, pareto_k = np.concatenate(pointwise, axis=1)
    r2 = (
        bayesian_r2(sums, rows.weights)
        if np.ptp(rows.y) and fit.model.family.support is not Support.NOMINAL
        else np.zeros(0)
    )
    loo = Loo(rows.number, elpd, p_loo, pareto_k, total, r2)
    return without_own_group_effects(fit, loo) if rows.groups else loo


def cross_validate_jointly(fit: Fit) -> Loo:
    """A row is left out with all of its responses. R² is for each response alone, so there is none."""
    scores, total = [], np.zeros(len(fit))
    for values in fit.pointwise():
        values[:, np.abs(values).max(axis=0) < 1e-9] = 0  # Where nothing was observed, all else is rounding.
        scores.append(leave_one_out(values))
        total += values.sum(axis=1)
    elpd, p_loo, pareto_k = np.concatenate(scores, axis=1)
    loo = Loo(fit.model.rows.number, elpd, p_loo, pareto_k, total, np.zeros(0))
    return without_own_group_effects(fit, loo) if fit.model.rows.groups else loo


def r2_by_response(fit: Fit, interval: float) -> dict[str, object]:
    """What loo.json has for a joint model, in place of its `r2`."""
    summaries = {}
    for view in fit.thinned(max(FEWEST_DRAWS, R2_CELLS // len(fit.model.rows))).views():
        rows = view.model.rows
        sums = sum(variance_sums(block, float(np.average(rows.y, weights=rows.weights))) for block in view.blocks())
        summaries[view.model.response.name] = r2_summary(bayesian_r2(np.asarray(sums), rows.weights), interval)
    return {"r2_by_response": summaries}


def r2_summary(r2: Floats, interval: float) -> dict[str, float] | None:
    if not len(r2):
        return None
    lower, median, upper = np.quantile(r2, [(1 - interval) / 2, 0.5, (1 + interval) / 2])
    return {"mean": r2.mean(), "median": median, "lower": lower, "upper": upper, "interval": interval}


def without_own_group_effects(fit: Fit, loo: Loo) -> Loo:
    """Integrate out the group effects that a row alone informs, and then those that it sways much.

    Importance sampling overrates such a row also where its k happens to look low, so k alone does not choose them.
    """
    rows = fit.model.rows
    others = company(rows, rows, among=True)
    lone = np.flatnonzero((others == 0).any(axis=0))

    def enough(count: int) -> Fit:
        wanted = max(FEWEST_DRAWS, INTEGRAL_CELLS // max(count, 1))
        return fit.thinned(wanted) if count and wanted < len(fit) else fit

    loo = loo.rescored(lone, loo.elpd[lone], np.full(len(lone), np.inf))
    loo = with_integrals(loo, alone(fewer := enough(len(lone)), rows, others, lone))
    if len(fewer) < len(fit):
        loo = with_integrals(loo, alone(fit, rows, others, np.intersect1d(loo.high, lone)))
    swaying = np.setdiff1d(np.flatnonzero((loo.pareto_k > SWAY) | (loo.p_loo > SWAY)), np.union1d(lone, loo.high))
    swaying = np.concatenate([loo.high, swaying])
    if not is_integrable(fit.model.recipe):  # Each node of these integrals is then an integral itself.
        swaying = loo.high[:MOST_NESTED]
    nodes = NODES ** (max((group.z.shape[1] for group in rows.groups), default=1) - 1)
    return with_integrals(loo, in_company(enough(10 * nodes * len(swaying)), rows, others, swaying))


def with_integrals(loo: Loo, blocks: Iterable[Block]) -> Loo:
    """A row whose integral is in doubt keeps the score and the k that it had."""
    scored = [(places[good], *leave_one_out(values[:, good])) for places, values, good in blocks if good.any()]
    if not scored:
        return loo
    places, elpd, _, pareto_k = map(np.concatenate, zip(*scored, strict=True))
    return replace(loo.rescored(places, elpd, pareto_k), integrated=np.union1d(loo.integrated, places))


def cross_validate_stored(fit: ProgramFit) -> Loo:
    """From a program's `log_lik`. A row where that is ever NaN has no score."""
    if "log_lik" not in fit.sizes:
        raise UserError(
            "cross-validation and comparisons need `log_lik`, which this fit lacks. In the program's generated "
            "quantities, give it one element for each observation, and do not list it under `omit`."
        )
    size, scores, total = fit.sizes["log_lik"], [], np.zeros(1)
    for block in fit.log_likelihoods(np.arange(size)):
        scores.append(np.where(np.isnan(block).any(axis=0), [[np.nan], [np.nan], [np.inf]], leave_one_out(block)))
        total = total + block.sum(axis=1)
    elpd, p_loo, pareto_k = np.concatenate(scores, axis=1)
    return Loo(fit.observed.numbers(size), elpd, p_loo, pareto_k, total, np.zeros(0))
