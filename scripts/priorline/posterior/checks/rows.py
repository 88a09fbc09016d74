"""Checks that name rows or levels of the user's table."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from priorline.design.audit import Audit
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats, Ints
from priorline.errors import listing
from priorline.posterior.checks.check import NO_EDIT, Check, counted, rows_named, setting
from priorline.posterior.checks.edits import remedy
from priorline.posterior.checks.replicates import is_frequency_table
from priorline.posterior.fit import Fit
from priorline.posterior.loo import Loo
from priorline.posterior.pointwise import sways
from priorline.posterior.separation import separated_columns

DROPPED_SHARE = 0.01
FEWEST_DRAWS = 400  # With fewer, one row's k is mostly noise.
SMALL_GROUP = 10  # Rows for each of a level's effects.
SWAY, SWAY_DRAWS = 1.5, 1000
LEAST_P_LOO = 0.05  # A row that is all but certain in every draw has a high k, and yet no say.


def check_dropped(audit: Audit, analysis: str, part: str = "formula", response: Collection[str] = ()) -> Check:
    """`response` names the columns that hold the outcome."""
    dropped, total = audit.rows_dropped, audit.rows_dropped + audit.rows_used
    number = "rows dropped", float(dropped)
    if not dropped:
        return Check("dropped_rows", "pass", *number, f"No row was dropped: all {total:,} are complete.")
    causes = listing(f"{column} ({rows_named(rows)})" for column, rows in audit.dropped.items())
    brief = f"{dropped:,} of {total:,} rows {'was' if dropped == 1 else 'were'} dropped"
    message = f"{brief} for missing values in {causes}."
    if dropped < DROPPED_SHARE * total:
        return Check("dropped_rows", "pass", *number, message)
    return Check("dropped_rows", "warn", *number, message, gaps_advice(audit, response, part, analysis), brief)


def gaps_advice(audit: Audit, response: Collection[str], part: str, analysis: str) -> str:
    """Never to fill gaps in: a mean or a last value passes for data, and biases estimates and narrows intervals."""
    lost = Counter(row for rows in audit.dropped.values() for row in rows)
    regained = {
        name: sum(lost[row] == 1 for row in rows) for name, rows in audit.dropped.items() if name not in response
    }
    risk = (
        "The estimates hold if what the model knows of a row explains why it has a gap, and are biased if the "
        "response itself does. Report how many rows were lost in each group, and why. "
        "Do not replace the gaps with a mean or an earlier value."
    )
    if max(regained.values(), default=0) < max(DROPPED_SHARE * audit.rows_used, audit.rows_dropped / 4):
        return f"{NO_EDIT} {risk}"
    name = max(regained, key=regained.__getitem__)
    return (
        f'{risk} Without {name} in the {part} of "{analysis}", {counted(regained[name], "row")} would return. '
        "Take it out only if the question neither is about it nor needs it held fixed."
    )


def check_separation(model: Model, analysis: str) -> Check:
    names = separated_columns(model)
    number = "separated coefficients", float(len(names))
    if not names:
        return Check("separation", "pass", *number, "The data bound every coefficient on both sides.")
    priors = {parameter.name: parameter for parameter in model.parameters("coefficient")}
    example = next((name for name in names if name in priors), names[0])
    prior, one = priors.get(example) or intercept_prior(model, example), len(names) == 1
    brief = f"{listing(names, 3)} {'is' if one else 'are'} separated"
    message = (
        f"{brief}{cause(model, example) if one else ''}. The data bound {'it' if one else 'them'} on one side only, "
        f"so {'its size is decided by its prior' if one else 'their sizes are decided by their priors, such as'}"
        f"{',' * one} {prior.prior}."
    )
    advice = (
        f"{NO_EDIT} Keep those rows, and report the direction and not the size. "
        f'To state what is plausible, set `{prior.name}: normal(mean, sd)` under the `priors` of "{analysis}".'
    )
    return Check("separation", "warn", *number, message, advice, brief, parameters=tuple(names))


def intercept_prior(model: Model, reported: str) -> Parameter:
    """It goes by another name where it is centred."""
    names = [name for predictor in model.recipe.predictors for name in predictor.linear.intercepts]
    return dict(zip(names, model.parameters("intercept", "threshold"), strict=True))[reported]


def cause(model: Model, name: str) -> str:
    """The usual one: a level whose rows are all alike."""
    response, linear = model.response, model.response.mean.linear
    if name not in linear.coefficients[linear.intercept :]:
        return ""
    column = linear.columns[place := linear.coefficients.index(name)]
    rows = model.rows[model.rows.x[:, linear.start + place] != 0]
    if rows.censoring.all():
        return f": all {counted(len(rows), 'row')} of {column} are censored"
    if linear.thresholds or np.ptp(rows.y):
        return ""
    value = response.levels[int(rows.y[0])] if response.levels else f"{rows.y[0]:g}"
    return f": {response.name} is {value} in every row of {column} ({counted(len(rows), 'row')})"


def check_influence(fit: Fit, loo: Loo, analysis: str, advised: Model | None = None) -> Check:
    edit = remedy(advised or fit.model, "heavy tails", analysis)
    advice = f"If the values are right, keep them and try {edit}, which gives them less weight."
    if not edit:
        advice = f"If the values are right, keep them, and report the estimates without them as well. {NO_EDIT}"
    refit = f"To compare models, set {kfold_edit(loo, analysis)}."
    return judge_influence(loo, loo.high[beyond_chance(fit, loo)] if len(loo.high) else loo.high, advice, refit)


def kfold_edit(loo: Loo, analysis: str) -> str:
    return setting(f"kfold: {{folds: {min(10, len(loo.row))}}}", analysis)


def judge_influence(loo: Loo, surprising: Ints, advice: str, refit: str) -> Check:
    high, limit = loo.high, f"{loo.threshold:.2g}"
    number = "largest Pareto k", float(loo.pareto_k.max())
    if not len(high):
        message = f"No single row sways the fit: Pareto k is at most {number[1]:.2f}, and the limit is {limit}."
        return Check("influential_rows", "pass", *number, message)
    if not len(surprising):
        message = (
            f"Pareto k is above {limit} in {rows_named(loo.row[high])}. That is usual with few rows or draws, a small "
            "group, a large weight or an all but certain outcome, and no sign of a poor fit. "
            "It does make the leave-one-out score unreliable."
        )
        return Check("influential_rows", "pass", *number, message, refit)
    harmless = len(high) - len(surprising)
    others = f" and, harmlessly, in {counted(harmless, 'other row')} ({len(high):,} in all)" * bool(harmless)
    brief = f"{counted(len(surprising), 'row')} sway{'s' * (len(surprising) == 1)} the fit"
    message = (
        f"The fit would change much without {rows_named(loo.row[surprising])} of your file. "
        f"Pareto k is above {limit} there{others}, so the leave-one-out score is unreliable."
    )
    advice = " ".join(filter(None, ["Look for errors there.", advice, refit]))
    return Check("influential_rows", "warn", *number, message, advice, brief)


def pareto_table(loo: Loo) -> pd.DataFrame:
    return pd.DataFrame({"row": loo.row, "pareto_k": loo.pareto_k, "threshold": loo.threshold, "elpd_loo": loo.elpd})


def beyond_chance(fit: Fit, loo: Loo) -> np.ndarray:
    """For each row with a high k, whether it sways the fit more than the rows of a right model do.

    The variance of a row's log-likelihood is about the squared distance, in posterior sds, that it moves the estimates.
    Under a right model it is at most z²/4 + 1/2 for a normal z, and the largest z² of n rows grows as 2 log n.
    """
    sway = sways(fit.thinned(SWAY_DRAWS), loo.high)
    if is_frequency_table(fit.model):  # A row stands for many cases, and the question is whether one of them sways.
        return sway > SWAY * fit.model.rows.weights[loo.high] ** 2
    hopeless = (loo.pareto_k[loo.high] >= 1) & (loo.p_loo[loo.high] > LEAST_P_LOO) & (len(fit) >= FEWEST_DRAWS)
    return np.where(carries_much(fit.model)[loo.high], sways_much(sway, loo), hopeless | (sway > SWAY))


def sways_much(sway: Floats, loo: Loo) -> np.ndarray:
    """More than even a row that has a parameter to itself."""
    return sway > 2 + np.log(len(loo.row)) / 2


def carries_much(model: Model) -> np.ndarray:
    """Rows that hold much of what is known about some parameter by design, whatever their response."""
    much = np.any([model.rows.of(response.key).weights > 1 for response in model.recipe.responses], axis=0)
    for group in model.rows.groups:
        much = much | (np.bincount(group.level)[group.level] <= SMALL_GROUP * group.z.shape[1])
    return much
