"""K-fold cross-validation: refit without some rows, or without whole groups, and score what was left out."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.language.values import from_series
from priorline.design.model import Model
from priorline.design.rows import Floats, Ints
from priorline.errors import UserError, listing
from priorline.plan.schema.kfold import KFold
from priorline.posterior.fit import Fit
from priorline.posterior.held_out import alone, company, in_company
from priorline.posterior.loo import SWAY, Loo, standard_error
from priorline.posterior.psis import log_mean_exp
from priorline.posterior.subset import renumbered, restricted
from priorline.store.draws import Draws
from priorline.store.files import atomic

MOST_REFITS = 10
LEAST_K = 0.3  # A row whose true Pareto k is near 1 can show as little as 0.45.
LARGEST_ERROR, INTEGRAL_DRAWS = 0.1, 1000  # A noisier score is made again, with more effects integrated out.


@dataclass(frozen=True)
class Scores:
    """One entry for each row that was left out."""

    row: Ints  # Its number in the user's file.
    unit: Ints  # Its group, or else its own place. A unit is never split.
    fold: Ints  # From 1.
    elpd: Floats
    converged: np.ndarray  # Whether its fold's fit did.

    def by_unit(self) -> Floats:
        """Rows of one group share an effect, so standard errors count groups."""
        return np.bincount(np.unique(self.unit, return_inverse=True)[1], self.elpd).astype(float)

    def summary(self, kfold: KFold) -> dict[str, object]:
        """The contents of kfold.json."""
        return {
            "elpd_kfold": self.elpd.sum(),
            "se": standard_error(self.by_unit()),
            "folds": kfold.folds,
            "group": kfold.group,
            "future": kfold.future,
            "rows": len(self.row),
            "unconverged_folds": np.unique(self.fold[~self.converged]),
            "reliable": self.converged.all(),
        }

    def save(self, path: Path) -> None:
        with atomic(path) as temporary:
            np.savez(temporary, allow_pickle=False, **asdict(self))


def load_scores(paths: list[Path]) -> Scores:
    """The folds joined, in the order of the user's file."""
    parts = []
    for path in paths:
        with np.load(path) as file:
            parts.append(dict(file))
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    order = np.argsort(joined["row"], kind="stable")
    return Scores(**{name: values[order] for name, values in joined.items()})


def units_of(group: pd.Series) -> Ints:
    """Numbered as they first appear, so that the order of the levels does not change the folds."""
    if len(missing := group.index[group.isna()]):
        raise UserError(
            f'kfold.group: "{group.name}" is missing in rows {listing(missing)}. Fill them in, or filter them out.'
        )
    return pd.factorize(group)[0].astype(np.int64)


def assign_folds(units: Ints, kfold: KFold, seed: int) -> Ints:
    """Each row's fold. Units are shuffled and dealt, so the folds' numbers of units differ by one at most."""
    count = units.max() + 1
    if count < kfold.folds:
        what = f'groups of "{kfold.group}"' if kfold.group else "rows"
        advice = f"Set `folds: {count}` or fewer." if count > 1 else "At least two are needed."
        raise UserError(f"kfold: {kfold.folds} folds need as many {what}, and there are only {count}. {advice}")
    return (np.random.default_rng(seed).permutation(count) % kfold.folds + 1)[units]


def future_folds(time: pd.Series, kfold: KFold) -> tuple[Ints, Ints]:
    """Each row's rank in time, and its fold. The earlier half of the times is fold 0, which is never left out."""
    value = from_series(time)
    if (value.labelled and not value.ordered) or value.missing().any():
        raise UserError(f'kfold.future: "{time.name}" must be a number, a date or an ordered factor in every row.')
    times, units = np.unique(value.data, return_inverse=True)
    if (later := len(times) // 2) < kfold.folds:
        raise UserError(
            f'kfold: {kfold.folds} folds need {2 * kfold.folds} different times, and "{time.name}" has {len(times)}. '
            "Set fewer `folds`."
        )
    return units, ((units - (len(times) - later)) * kfold.folds // later + 1).clip(0)


def score_left_out(
    model: Model, left_out: np.ndarray, sample: Callable[[Model], Draws], seed: int
) -> tuple[Fit, Floats]:
    """The fit to the other rows, and each left-out row's log predictive density."""
    kept = model.rows[~left_out]
    training = restricted(model, kept)
    fit, rows = Fit(training, sample(training), seed), renumbered(model, model.rows[left_out], kept)
    others = company(training.rows, rows, among=False)
    unseen, scores = (others == 0).any(axis=0), np.zeros((2, len(rows)))
    if not unseen.all():
        scores[:, ~unseen] = np.hstack([mean_density(block) for block in fit.pointwise(rows[~unseen])])
    for places, values, _ in alone(fit, rows, others, np.flatnonzero(unseen)):
        scores[:, places] = mean_density(values)
    elpd, error = scores
    noisy = np.argsort(-error, kind="stable")[: (error > LARGEST_ERROR).sum()]
    for places, values, accurate in in_company(fit.thinned(INTEGRAL_DRAWS), rows, others, noisy):
        again, its_error = mean_density(values)
        elpd[places] = np.where(accurate & (its_error < error[places]), again, elpd[places])
    return fit, elpd


def mean_density(log_density: Floats) -> Floats:
    """For draws × rows: the logarithm of each row's mean density, and its Monte Carlo error, which is at most 1."""
    log_mean = log_mean_exp(log_density)
    with np.errstate(invalid="ignore"):
        error = np.exp(log_density - log_mean).std(axis=0) / np.sqrt(len(log_density))
    return np.stack([log_mean, np.nan_to_num(error, nan=1)])


def worth_refitting(loo: Loo) -> Ints:
    """The places of the rows with a high Pareto k, if there are few. For more, K-fold is cheaper.

    Spare refits go to rows that sway the fit much, whose k may have come out under the limit by chance.
    """
    doubtful = np.setdiff1d(np.flatnonzero((loo.pareto_k > LEAST_K) & (loo.p_loo > SWAY)), loo.integrated)
    places = np.union1d(loo.high, doubtful)
    return places[np.argsort(-loo.pareto_k[places], kind="stable")][: MOST_REFITS * (len(loo.high) <= MOST_REFITS)]


def refit_rows(
    model: Model, loo: Loo, places: Ints, sample: Callable[[Model], Draws], converged: Callable[[Draws], bool]
) -> Loo:
    """Score each of some rows by a fit without it. A row whose fit does not converge stays unreliable."""
    for place in places:
        fit, elpd = score_left_out(model, np.arange(len(model.rows)) == place, sample, seed=0)
        if converged(fit.draws):
            loo = replace(loo.rescored(np.array([place]), elpd, np.zeros(1)), refitted=np.append(loo.refitted, place))
    return loo
