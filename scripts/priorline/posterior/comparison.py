"""Which of several models predicts best, by how much, and whether that is clear."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from priorline.design.rows import Floats
from priorline.errors import UserError
from priorline.plan.schema.kfold import KFold
from priorline.posterior.checks.check import counted
from priorline.posterior.checks.rows import kfold_edit
from priorline.posterior.kfold import Scores
from priorline.posterior.loo import Loo, standard_error

# Under this difference the standard error itself cannot be trusted (Sivula, Magnusson, Matamoros and Vehtari 2020).
SMALL_DIFFERENCE, STANDARD_ERRORS = 4, 2


@dataclass(frozen=True)
class Member:
    """One analysis in a comparison. K-fold scores, if it has them, take the place of PSIS-LOO."""

    name: str
    loo: Loo
    converged: bool
    kfold: Scores | None = None
    refittable: bool = True  # K-fold cross-validation refits only formulas.

    @property
    def pointwise(self) -> Floats:
        return self.kfold.by_unit() if self.kfold else self.loo.elpd

    @property
    def sampled_well(self) -> bool:
        return bool(self.kfold.converged.all()) if self.kfold else self.converged

    @property
    def reliable(self) -> bool:
        return self.sampled_well and (self.kfold is not None or not len(self.loo.high))

    @property
    def at_most(self) -> Floats:
        """`pointwise`, with an upper bound where Pareto k is high: no row is predicted better for being left out."""
        if self.kfold:
            return self.pointwise
        with np.errstate(invalid="ignore"):
            return self.loo.elpd + np.where(self.loo.pareto_k > self.loo.threshold, self.loo.p_loo, 0)


@dataclass(frozen=True)
class Conclusion:
    """The contents of comparison.json."""

    winner: str | None
    conclusion: str
    reliable: bool
    cautions: list[str]
    method: str
    rows: int


def compare(members: list[Member]) -> pd.DataFrame:
    """The best first. Differences are from the best, so none is positive."""
    check_same_folds(members)
    check_scores(members)
    members = sorted(members, key=lambda member: -member.pointwise.sum())
    best, weights = members[0], stacking_weights(np.stack([member.pointwise for member in members], axis=1))
    table = []
    for member, weight in zip(members, weights, strict=True):
        with np.errstate(invalid="ignore"):
            difference = member.pointwise - best.pointwise
        row = {
            "analysis": member.name,
            "elpd_loo": member.loo.elpd.sum(),
            "elpd_diff": difference.sum(),
            "se_diff": standard_error(difference),
            "weight": weight,
            "reliable": member.reliable,
            "clearly_worse": clearly_leads(best, member),
            "se": standard_error(member.loo.elpd),
            "p_loo": member.loo.p_loo.sum(),
            "high_pareto_k": len(member.loo.high),
            "refitted": len(member.loo.refitted),
            "method": "kfold" if member.kfold else "loo",
        }
        if member.kfold:
            row |= {"elpd_kfold": member.pointwise.sum(), "se_kfold": standard_error(member.pointwise)}
        table.append(row)
    return pd.DataFrame(table)


def clearly_leads(best: Member, other: Member) -> bool:
    """An unreliable score never leads, and trails only if its upper bound does too."""
    with np.errstate(invalid="ignore"):
        leads = [best.pointwise - scores for scores in (other.pointwise, np.fmax(other.at_most, other.pointwise))]
    clear = all(lead.sum() > np.fmax(SMALL_DIFFERENCE, STANDARD_ERRORS * standard_error(lead)) for lead in leads)
    return clear and best.reliable and other.sampled_well


def check_same_folds(members: list[Member]) -> None:
    first = members[0]
    for other in members[1:]:
        if first.kfold and other.kfold and not np.array_equal(first.kfold.unit, other.kfold.unit):
            raise UserError(
                f'kfold.group puts the rows of "{first.name}" and "{other.name}" in different groups. '
                "Give both the same dataset."
            )


def check_scores(members: list[Member]) -> None:
    """Only a program's `log_lik` can fail these."""
    first = members[0]
    for member in members:
        if len(member.loo.row) != len(first.loo.row):
            raise UserError(
                f'"{first.name}" and "{member.name}" cannot be compared: they score {len(first.loo.row):,} and '
                f"{len(member.loo.row):,} observations. Give log_lik one element for each observation."
            )
        if np.isnan(member.pointwise).any():
            raise UserError(f'"{member.name}" cannot be compared: its log_lik holds NaN. Assign every element.')


def stacking_weights(pointwise: Floats) -> Floats:
    """The mixture that predicts left-out rows best (Yao, Vehtari, Simpson and Gelman 2018). Takes rows × models."""
    pointwise = np.maximum(pointwise, -1e300)
    density = np.exp(pointwise - pointwise.max(axis=1, keepdims=True))

    def loss(weights: Floats) -> tuple[float, Floats]:
        # With this penalty the best weights sum to 1 without a constraint.
        mixture = density @ weights + 1e-12
        return len(density) * weights.sum() - np.log(mixture).sum(), len(density) - (1 / mixture) @ density

    count = density.shape[1]
    options = {"ftol": 1e-15, "gtol": 1e-8}
    best = minimize(loss, np.full(count, 1 / count), jac=True, bounds=[(0, None)] * count, options=options).x
    return (best / best.sum()).round(6)


def conclude(table: pd.DataFrame, members: list[Member], kfold: KFold | None) -> Conclusion:
    best, rivals = table.iloc[0], table.iloc[1:]
    tied = rivals[~rivals["clearly_worse"]]
    nearest = (tied if len(tied) else rivals).iloc[0]
    lead = f"{abs(nearest['elpd_diff']):,.1f} in elpd (standard error {nearest['se_diff']:,.1f})"
    if tied.empty:
        conclusion = f'"{best["analysis"]}" predicts best: it leads "{nearest["analysis"]}" by {lead}.'
    elif not best["reliable"]:
        conclusion = f'No model can be named best: "{best["analysis"]}" has the highest score, but it is unreliable.'
    else:
        doubt = "too little to tell them apart" if table["reliable"].all() else "which does not settle it"
        conclusion = (
            f'No model clearly predicts best: "{best["analysis"]}" leads "{nearest["analysis"]}" by {lead}, {doubt}.'
        )
        if len(worse := rivals[rivals["clearly_worse"]]):
            conclusion += f" Clearly worse: {', '.join(worse['analysis'])}."
    method = "PSIS leave-one-out cross-validation"
    if refits := int(table["refitted"].sum()):
        method += f", with {counted(refits, 'exact refit')} where Pareto k was high"
    if kfold:
        method = f"{kfold.folds}-fold cross-validation" + f", leaving out whole groups of {kfold.group}" * bool(
            kfold.group
        )
        method += f", predicting the later half of {kfold.future} from its past" * bool(kfold.future)
    cautions = [caution(member, all(m.refittable for m in members)) for member in members if not member.reliable]
    winner = best["analysis"] if tied.empty else None
    return Conclusion(winner, conclusion, not cautions, cautions, method, len(members[0].loo.row))


def caution(member: Member, refittable: bool) -> str:
    start = f'The score of "{member.name}" is unreliable:'
    if not member.sampled_well:
        fit = "the fit to some folds" if member.kfold else "its fit"
        return f"{start} {fit} did not converge. Raise `sampler.draws`, and see its checks."
    refit = f" Set {kfold_edit(member.loo, member.name)} to refit instead." * refittable
    return f"{start} Pareto k is high in {counted(len(member.loo.high), 'row')}, so it is probably too high.{refit}"
