"""Whether a family with a fixed link between mean and variance has the spread and the zeros of the data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from priorline.design.families import FAMILIES
from priorline.design.family import Argument
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.model import Model
from priorline.design.rewriting import with_response_term
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check, Status, amount
from priorline.posterior.checks.edits import argument_edit, formula_setting, free_argument, remedy, terms_edit
from priorline.posterior.checks.patterns import new_terms, trend_of
from priorline.posterior.checks.replicates import Replicates

TOO_LITTLE, TOO_MUCH, FAR_TOO_MUCH = 0.75, 1.2, 1.5  # Variance, over what the model allows.
ZEROS_GAP = 0.01  # As a share of the rows.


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
    if counts or (model.family.normal and "se" in model.response.terms):
        statistics["dispersion"] = dispersion(replicates)
        checks.append(check_dispersion(statistics["dispersion"], replicates, analysis))
    if counts:
        statistics["zeros"] = zeros(replicates.rows.y, replicates.simulated)
        checks.append(check_zeros(statistics["zeros"], replicates, checks[0].status != "pass", analysis))
    if model.family.support.atoms:
        statistics["zeros"] = zeros(replicates.rows.y, replicates.simulated)
    if placed := next(filter(None, (check_ends(replicates, *end, analysis) for end in ends_of(model))), None):
        checks = [*(check for check in checks if check.name != "zeros"), placed]
    return checks, statistics_table(statistics)


def statistics_table(statistics: dict[str, Statistic]) -> pd.DataFrame:
    table = [(name, value, s.observed) for name, s in statistics.items() for value in s.replicated]
    return pd.DataFrame(table, columns=["statistic", "replicated", "observed"])


def dispersion(replicates: Replicates) -> Statistic:
    """Pearson's χ² over its degrees of freedom. The tail shares compare data and replicate within each draw."""
    observed, replicated = np.zeros((2, len(replicates.simulated)))
    pearson, leverage, informative, start = 0.0, 0.0, 0, 0
    for block in replicates.fit.blocks(replicates.rows):
        mean, variance = block.mean(), np.maximum(block.variance(), 1e-12)
        simulated = replicates.simulated[:, start : (start := start + len(block.rows))]
        observed += ((block.rows.y - mean) ** 2 / variance).sum(axis=1)
        replicated += ((simulated - mean) ** 2 / variance).sum(axis=1)
        fitted = at_estimates(block)
        typical = np.maximum(fitted.variance(), 1e-12)
        pearson += ((block.rows.y - fitted.mean()) ** 2 / typical).sum()
        informative += (block.rows.trials > 0).sum()
        # A row's leverage is the posterior variance of its mean over its own variance.
        leverage += np.minimum(mean.var(axis=0) / typical, 1).sum()
    ratio = pearson / max(informative - leverage, 1)
    return Statistic(ratio, replicated / informative, (replicated >= observed).mean(), (replicated <= observed).mean())


def at_estimates(block: Likelihood) -> Likelihood:
    """At the mean of μ and the medians of the rest, since `shape` may have no mean."""

    def estimate(name: str, parameter: Linked) -> Floats:
        if np.ndim(parameter.eta) < 2:
            return parameter.eta
        return block.link.apply(parameter.value.mean(axis=0)) if name == "mu" else np.median(parameter.eta, axis=0)

    with np.errstate(divide="ignore"):
        return block.changed(estimate)


def zeros(y: Floats, simulated: Floats) -> Statistic:
    observed, replicated = float((y == 0).sum()), (simulated == 0).sum(axis=1).astype(float)
    return Statistic(observed, replicated, (replicated >= observed).mean(), (replicated <= observed).mean())


def check_dispersion(statistic: Statistic, replicates: Replicates, analysis: str) -> Check:
    model, ratio, times = replicates.model, statistic.observed, amount(statistic.observed, 2)
    given = "se" in model.response.terms
    subject, family = ("estimates", "the given se()") if given else ("counts", f"a {model.family.title} model")
    number = "Pearson dispersion", ratio
    if statistic.at_least < 2 * ALPHA and ratio > TOO_MUCH:
        brief = f"the {subject} vary {times} times more than {family} allows"
        message = f"T{brief[1:]}, so these intervals are too narrow."
        status: Status = "fail" if ratio > FAR_TOO_MUCH and statistic.at_least < ALPHA else "warn"
        return Check("overdispersion", status, *number, message, wider_model(replicates.model, analysis), brief)
    if statistic.at_most < ALPHA and ratio < TOO_LITTLE:
        brief = f"the {subject} vary only {times} times as much as {family} expects"
        advice = f"{NO_EDIT} Intervals that are too wide err on the safe side. Look for repeated rows."
        if given:
            advice += " Check that se() holds standard errors, and not standard deviations or variances."
        elif edit := remedy(model, "light tails", analysis):
            advice = f"Set {edit}."
        elif is_score(model) and (edit := remedy(model, "scores", analysis)):
            advice = f"If these are scores on a scale, and no counts, set {edit}."
        return Check(
            "overdispersion", "warn", *number, f"T{brief[1:]}, so these intervals are too wide.", advice, brief
        )
    message = f"The {subject} vary {times} times as much as {family} expects"
    reason = "which chance can explain" if min(statistic.at_least, statistic.at_most) > ALPHA else "too close to matter"
    return Check("overdispersion", "pass", *number, f"{message}, {reason}.")


def is_score(model: Model) -> bool:
    mean = model.response.mean
    return len(np.unique(model.rows.y)) <= 11 and mean.linear.intercept and not mean.offsets


def wider_model(model: Model, analysis: str) -> str:
    if model.family.discrete and (edit := remedy(model, "heavy tails", analysis)):
        return f"Set {edit}."
    if model.family.support is not Support.COUNT and all(
        len(grouping.levels) < len(model.rows) for grouping in model.recipe.groupings
    ):
        edit = terms_edit(model.recipe.formula, ["(1 | id)"], [], analysis)
        return f"{edit}, where id is a column with its own value in each row."
    return f"{NO_EDIT} Look for wrong values, and for a predictor or a grouping that is left out."


def check_zeros(statistic: Statistic, replicates: Replicates, misdispersed: bool, analysis: str) -> Check:
    model = replicates.model
    advice, wider = wider_model(model, analysis), remedy(model, "heavy tails", analysis)
    if wider and misdispersed:  # More spread brings more zeros, and often enough of them.
        both = [name for heavier in model.family.remedies["heavy tails"] for name in inflations(heavier)]
        advice += f" If too many zeros remain, or some cases can only be zero, use `family: {both[0]}`." if both else ""
    elif inflated := remedy(model, "many zeros", analysis):
        advice = f"Set {inflated}."
    if_fewer = f"{NO_EDIT} Look for zeros that were left out of the table, or recorded as missing."
    if model.rows.y.min() == 0 and (edit := remedy(model, "few zeros", analysis)):
        if_fewer = f"Look for zeros that were left out of the table. If there are none, set {edit}."
    if model.rows.y.min() > 0 and "trunc" in {*model.family.response_terms} - {*model.response.terms}:
        truncated = with_response_term(model.recipe.formula, "trunc(lb = 1)")
        if_fewer = f"If zeros could not be recorded, set {formula_setting(truncated, analysis)}."
    return judge_zeros(statistic, len(replicates.rows), if_fewer, advice)


def inflations(family: str) -> tuple[str, ...]:
    return FAMILIES[family].remedies.get("many zeros", ())


def ends_of(model: Model) -> list[tuple[str, dict[float, int], Argument | None]]:
    """What the family has a part for: in words, as a score for each value, and by which parameter."""
    zeros, ones = free_argument(model, "zeros"), free_argument(model, "ones")
    if len(model.family.support.atoms) < 2:
        return [("zeros", {0: 1}, zeros)] if zeros else []
    if zeros or ones:
        return [("zeros and ones", {0: 1, 1: 1}, zeros), ("ones, against that of zeros,", {0: -1, 1: 1}, ones)]
    return [("zeros", {0: 1}, None), ("ones", {1: 1}, None)]


def check_ends(
    replicates: Replicates, what: str, scores: dict[float, int], argument: Argument | None, analysis: str
) -> Check | None:
    """A family with a part for zeros gets their number right, and can still put them in the wrong rows."""
    y, simulated = replicates.rows.y, replicates.simulated
    unexpected = [score * ((y == end) - (simulated == end).mean(axis=0)) for end, score in scores.items()]
    trend = trend_of(np.sum(unexpected, axis=0), replicates)
    if not (trend and trend.clear):
        return None
    change = ("grows" if trend.correlation > 0 else "shrinks") if trend.directed else "changes"
    brief = f"the share of {what} {change} with {trend.name}"
    message = f"T{brief[1:]} (correlation {trend.correlation:.2f}) in a way that the model lacks."
    advice = f"{NO_EDIT} Trust the averages more than the predicted chance of a zero."
    if edit := remedy(replicates.model, "misplaced ends", analysis):
        advice = f"Set {edit}, in which the zeros and ones can have formulas of their own."
    elif argument and (terms := new_terms(trend, replicates.model, argument)):
        advice = argument_edit(replicates.model, argument, terms, analysis)
    number = "correlation of the unexpected zeros with a predictor", trend.correlation
    return Check("zeros", "warn", *number, message, advice, brief)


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
