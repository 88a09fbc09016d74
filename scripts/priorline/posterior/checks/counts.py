"""Whether a family with a fixed link between mean and variance has the spread and the zeros of the data."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from priorline.design.likelihood import Likelihood
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check, Status, amount, family_edit
from priorline.posterior.checks.remedies import HEAVIER
from priorline.posterior.checks.replicates import Replicates

TOO_LITTLE, TOO_MUCH, FAR_TOO_MUCH = 0.75, 1.2, 1.5  # Variance, over what the model allows.
ZEROS_GAP = 0.01  # As a share of the rows.
MODELS = {
    "poisson": "a Poisson model",
    "negbinomial": "a negative binomial model",
    "zero_inflated_poisson": "a zero-inflated Poisson model",
    "zero_inflated_negbinomial": "a zero-inflated negative binomial model",
    "binomial": "a binomial model",
    "gaussian": "the given se()",
}


@dataclass(frozen=True)
class Statistic:
    """A number from the data and from each replicate, and the shares of replicates that reach it from either side."""

    observed: float
    replicated: Floats
    at_least: float
    at_most: float


def count_checks(replicates: Replicates, analysis: str) -> tuple[list[Check], pd.DataFrame]:
    model, checks, statistics = replicates.model, [], {}
    counts = model.family.support is Support.COUNT or (model.rows.trials > 1).any()
    if counts or (model.family.normal and "se" in model.recipe.response_terms):
        statistics["dispersion"] = dispersion(replicates)
        checks.append(check_dispersion(statistics["dispersion"], replicates, analysis))
    if counts:
        statistics["zeros"] = zeros(replicates.rows.y, replicates.simulated)
        checks.append(check_zeros(statistics["zeros"], replicates, checks[0].status != "pass", analysis))
    return checks, statistics_table(statistics)


def statistics_table(statistics: dict[str, Statistic]) -> pd.DataFrame:
    table = [(name, value, s.observed) for name, s in statistics.items() for value in s.replicated]
    return pd.DataFrame(table, columns=["statistic", "replicated", "observed"])


def dispersion(replicates: Replicates) -> Statistic:
    """Pearson's χ² over its degrees of freedom. The tail shares compare data and replicate within each draw."""
    observed, replicated = np.zeros((2, len(replicates.simulated)))
    pearson, leverage, informative, start = 0.0, 0.0, 0, 0
    for block in replicates.fit.blocks(replicates.rows):
        mean, variance = block.mean(), np.maximum(block.distribution.var(), 1e-12)
        simulated = replicates.simulated[:, start : (start := start + len(block.rows))]
        observed += ((block.rows.y - mean) ** 2 / variance).sum(axis=1)
        replicated += ((simulated - mean) ** 2 / variance).sum(axis=1)
        fitted = at_estimates(block)
        typical = np.maximum(fitted.distribution.var(), 1e-12)
        pearson += ((block.rows.y - fitted.mean()) ** 2 / typical).sum()
        informative += (block.rows.trials > 0).sum()
        # A row's leverage is the posterior variance of its mean over its own variance.
        leverage += np.minimum(mean.var(axis=0) / typical, 1).sum()
    ratio = pearson / max(informative - leverage, 1)
    return Statistic(ratio, replicated / informative, (replicated >= observed).mean(), (replicated <= observed).mean())


def at_estimates(block: Likelihood) -> Likelihood:
    """At the mean of μ and the medians of the rest, since `shape` may have no mean."""
    auxiliary = {name: np.median(values, axis=0) for name, values in block.auxiliary.items()}
    with np.errstate(divide="ignore"):
        return replace(block, eta=block.link.apply(block.mu.mean(axis=0)), auxiliary=auxiliary)


def zeros(y: Floats, simulated: Floats) -> Statistic:
    observed, replicated = float((y == 0).sum()), (simulated == 0).sum(axis=1).astype(float)
    return Statistic(observed, replicated, (replicated >= observed).mean(), (replicated <= observed).mean())


def check_dispersion(statistic: Statistic, replicates: Replicates, analysis: str) -> Check:
    family, ratio = replicates.model.family.name, statistic.observed
    subject, times = "estimates" if family == "gaussian" else "counts", amount(ratio, 2)
    number = "Pearson dispersion", ratio
    if statistic.at_least < 2 * ALPHA and ratio > TOO_MUCH:
        brief = f"the {subject} vary {times} times more than {MODELS[family]} allows"
        message = f"T{brief[1:]}, so these intervals are too narrow."
        status: Status = "fail" if ratio > FAR_TOO_MUCH and statistic.at_least < ALPHA else "warn"
        return Check("overdispersion", status, *number, message, wider_model(replicates.model, analysis), brief)
    if statistic.at_most < ALPHA and ratio < TOO_LITTLE:
        brief = f"the {subject} vary only {times} times as much as {MODELS[family]} expects"
        advice = f"{NO_EDIT} Intervals that are too wide err on the safe side. Look for repeated rows."
        if family == "gaussian":
            advice += " Check that se() holds standard errors, and not standard deviations or variances."
        elif is_score(replicates.model) and (edit := family_edit(replicates.model, "cumulative", analysis)):
            advice = f"If these are scores on a scale, and no counts, set {edit}."
        return Check(
            "overdispersion", "warn", *number, f"T{brief[1:]}, so these intervals are too wide.", advice, brief
        )
    message = f"The {subject} vary {times} times as much as {MODELS[family]} expects"
    reason = "which chance can explain" if min(statistic.at_least, statistic.at_most) > ALPHA else "too close to matter"
    return Check("overdispersion", "pass", *number, f"{message}, {reason}.")


def is_score(model: Model) -> bool:
    return len(np.unique(model.rows.y)) <= 11 and model.recipe.intercept and not model.recipe.offsets


def wider_model(model: Model, analysis: str) -> str:
    if model.family.support is Support.COUNT:
        if edit := family_edit(model, HEAVIER.get(model.family.name, model.family.name), analysis):
            return f"Set {edit}."
    elif all(len(grouping.levels) < len(model.rows) for grouping in model.recipe.groupings):
        return f'Add `+ (1 | id)` to the formula of "{analysis}", where id is a column with its own value in each row.'
    return f"{NO_EDIT} Look for wrong values, and for a predictor or a grouping that is left out."


def check_zeros(statistic: Statistic, replicates: Replicates, misdispersed: bool, analysis: str) -> Check:
    model, family = replicates.model, replicates.model.family.name
    advice = wider_model(model, analysis)
    inflated = family in ("poisson", "negbinomial") and family_edit(model, f"zero_inflated_{family}", analysis)
    if inflated and family == "poisson" and misdispersed:
        advice += " If too many zeros remain, or some cases can only be zero, use `family: zero_inflated_negbinomial`."
    elif inflated:
        advice = f"Set {inflated}."
    if_fewer = f"{NO_EDIT} Look for zeros that were left out of the table, or recorded as missing."
    if model.family.support is Support.COUNT and model.rows.y.min() == 1 and not model.recipe.offsets:
        if_fewer = (
            f"If zeros could not be recorded, make the response `I({model.recipe.response} - 1)`. "
            "Effects are then on the count beyond the first."
        )
    return judge_zeros(statistic, len(replicates.rows), if_fewer, advice)


def judge_zeros(statistic: Statistic, rows: int, if_fewer: str, if_more: str) -> Check:
    excess = statistic.observed - statistic.replicated.mean()
    low, high = np.quantile(statistic.replicated, [0.025, 0.975], method="nearest")
    number = "rows with zero", statistic.observed
    message = (
        f"The count is zero in {statistic.observed:,.0f} of {rows:,} rows checked, "
        f"and the model expects {low:,.0f} to {high:,.0f}."
    )
    if min(statistic.at_least, statistic.at_most) >= ALPHA or abs(excess) < ZEROS_GAP * rows:
        return Check("zeros", "pass", *number, message)
    if excess < 0:
        return Check("zeros", "warn", *number, message, if_fewer, "there are fewer zeros than the model expects")
    return Check("zeros", "warn", *number, message, if_more, "there are more zeros than the model expects")
