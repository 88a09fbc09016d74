"""Data simulated from the fit, beside the data that were seen. All predictive checks read these."""

from dataclasses import dataclass, replace

import numpy as np

from priorline.design.likelihood import Likelihood
from priorline.design.model import Model
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.truncation import draw_between
from priorline.posterior.fit import Fit
from priorline.posterior.psis import k_threshold, smooth

# These bound the memory. So many rows show any misfit that is large enough to be reported.
MOST_ROWS, MOST_DRAWS, MOST_CELLS = 10_000, 2000, 4_000_000
MOST_HIGH_K = 0.05
RESIDUAL_DRAWS = 100


@dataclass(frozen=True)
class Replicates:
    """Each row counts once, and has a complete response."""

    fit: Fit  # With the draws that were used.
    rows: Rows
    simulated: Floats  # draws × rows
    pit: Floats  # Uniform if the model is right: randomised P(new y ≤ y), given the other rows.
    left_out: bool  # False where `pit` had to come from one posterior draw instead.
    residual: Floats  # P(new y < y) − P(new y > y), whose mean is zero in every family.
    expected: Floats
    index: Ints  # Each row's place among the model's.

    @property
    def model(self) -> Model:
        return self.fit.model

    def population_predictor(self) -> Floats:
        """Each row's mean linear predictor without group effects, which would carry the row's own noise."""
        few = self.fit.thinned(RESIDUAL_DRAWS)
        eta = few.linear_predictor(self.rows, "zero").mean(axis=0)
        return (eta - eta[0]).round(9 - int(np.log10(np.abs(eta).max() or 1)))  # So that like rows tie.


def replicate(fit: Fit, rng: np.random.Generator) -> Replicates:
    index = checked_rows(fit.model, rng)
    seen = fit.model.rows[index]
    seen = replace(seen, weights=np.minimum(seen.weights, 1))
    fit = fit.thinned(min(MOST_DRAWS, MOST_CELLS // len(seen)))
    rows = replace(seen, y=completed(fit, seen, rng), censoring=0 * seen.censoring, weights=np.ones(len(seen)))
    simulated, summaries, start = np.hstack(list(fit.replicates(index, rng))), [], 0
    for block in fit.blocks(rows):
        as_fitted = replace(block, rows=seen[start : start + len(block.rows)])
        summaries.append(transforms(block, as_fitted.pointwise(), rng))
        start += len(block.rows)
    loo_pit, one_draw_pit, residual, expected, pareto_k = np.concatenate(summaries, axis=1)
    # A row that decides its own group's effect cannot be left out by weighting. One draw's PIT is uniform too.
    own_unknowns = rows.groups or any(predictor.imputed for predictor in fit.model.recipe.predictors)
    left_out = not own_unknowns or bool((pareto_k > k_threshold(len(fit))).mean() <= MOST_HIGH_K)
    pit = loo_pit if left_out else one_draw_pit
    return Replicates(fit, rows, simulated, pit, left_out, residual, expected, index)


def transforms(block: Likelihood, log_likelihood: Floats, rng: np.random.Generator) -> Floats:
    """For each row: its LOO-PIT, its PIT under the last draw, its residual, its mean and its Pareto k."""
    below, up_to = chances(block)
    # A discrete response takes a random place within its own step of the distribution function.
    pit = up_to - rng.random(len(block.rows)) * (up_to - below)
    weights, pareto_k = smooth(-np.maximum(log_likelihood.T, -1e300, order="C"))
    loo_pit, residual = (weights * pit.T).sum(axis=1), (below + up_to - 1).mean(axis=0)
    return np.stack([loo_pit.clip(0, 1), pit[-1].clip(0, 1), residual, typical_mean(block), pareto_k])


def chances(block: Likelihood) -> tuple[Floats, Floats]:
    """P(new y < y) and P(new y ≤ y), for rows that count once and are not censored."""
    if block.family.quantile:  # It claims only to know on which side of mu a row lies.
        under, share = block.rows.y <= block.centre(), block["quantile"]
        return np.where(under, 0, share), np.where(under, share, 1)
    y, up_to = block.rows.y, block.cdf(block.rows.y)
    atom = block.family.discrete or np.isin(y, block.support.atoms)
    if not np.any(atom):
        return up_to, up_to
    with np.errstate(all="ignore"):
        return up_to - np.where(atom, np.exp(block.pointwise()), 0), up_to


def typical_mean(block: Likelihood) -> Floats:
    with np.errstate(all="ignore"):
        stride = 1 + block.shape[0] // RESIDUAL_DRAWS
        return np.median(block.changed(lambda _, p: p.eta[::stride] if np.ndim(p.eta) > 1 else p.eta).centre(), axis=0)


def residuals_of(fit: Fit, rows: Rows) -> tuple[Floats, Floats]:
    """The residual and the mean of every row. Replicates may be of a sample, in which neighbours are parted.

    A censored row has the residual that is expected beyond its limit (Shepherd, Li and Liu 2016).
    """
    few = fit.thinned(int(np.clip(MOST_CELLS // 4 // len(rows), 1, RESIDUAL_DRAWS)))
    plain = replace(rows, weights=np.ones(len(rows)), censoring=0 * rows.censoring)
    parts = [(*(chance.mean(axis=0) for chance in chances(block)), typical_mean(block)) for block in few.blocks(plain)]
    below, up_to, expected = np.concatenate(parts, axis=1)
    if (within := rows.censoring == 2).any():  # Its interval takes the place of a discrete value's step.
        ends = few.blocks(replace(plain[within], y=rows.interval()[1][within]))
        below[within], up_to[within] = up_to[within], np.concatenate([at.cdf(at.rows.y).mean(axis=0) for at in ends])
    residual = np.select([rows.censoring == 1, rows.censoring == -1], [up_to, up_to - 1], below + up_to - 1)
    return np.nan_to_num(residual), expected


def checked_rows(model: Model, rng: np.random.Generator) -> Ints:
    """All rows; or, of a large or weighted table, a systematic sample in proportion to the weights."""
    weights = model.rows.weights
    if (weights == weights[0]).all() and len(weights) <= MOST_ROWS:
        return np.arange(len(weights))
    # Unless weights count cases, a row taken twice would pass for two that agree, so few rows may be.
    independent = max(weights.sum() / weights.max(), weights.sum() ** 2 / (weights**2).sum() / 2)
    size = min(round(weights.sum() if is_frequency_table(model) else independent), MOST_ROWS)
    order = rng.permutation(len(weights))
    marks = (np.arange(size) + rng.uniform(0.01, 0.99)) * weights.sum() / size
    return np.sort(order[np.searchsorted(np.cumsum(weights[order]), marks)])


def is_frequency_table(model: Model) -> bool:
    """One row for each outcome of each kind of case, with whole weights."""
    rows = model.rows
    if not model.family.discrete or (rows.weights % 1).any() or (rows.weights == 1).all():
        return False
    case = np.column_stack([rows.x, rows.offset, rows.trials, *(group.level for group in rows.groups)])
    kind = np.unique(case, axis=0, return_inverse=True)[1].ravel()
    return kind.max() < 0.75 * len(rows) and len(np.unique(np.column_stack([kind, rows.y]), axis=0)) == len(rows)


def completed(fit: Fit, rows: Rows, rng: np.random.Generator) -> Floats:
    """The response, with each censored value drawn from the model beyond its limit (Gelman and others 2005)."""
    y = rows.y.copy()
    if (censored := rows.censoring != 0).any():
        at = fit.thinned(1).likelihood(rows[censored])
        with np.errstate(all="ignore"):
            drawn = draw_between(at, *at.limits(), rng)[0]
        y[censored] = np.where(np.isfinite(drawn), drawn, y[censored])
    return y
