"""Whether events happen as often as the model says, among rows with like predictions."""

import numpy as np
import pandas as pd

from priorline.design.categories import probabilities
from priorline.design.language.syntax import constant
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.design.tables.levels import NUMBER
from priorline.posterior.checks.check import ALPHA, BAND, NO_EDIT, Check, setting
from priorline.posterior.checks.odds import check_odds
from priorline.posterior.checks.remedies import best_link
from priorline.posterior.checks.replicates import Replicates

MOST_BINS, FEWEST_PER_BIN, MOST_SPLITS = 10, 20, 8
GAP = 0.02  # The mean distance between predicted and observed shares that is worth a warning.
COLUMNS = ["outcome", "cases", "predicted", "observed", "lower", "upper"]


def share_checks(replicates: Replicates, analysis: str) -> tuple[list[Check], pd.DataFrame]:
    """For binary and binomial responses, and for "above this category" of an ordinal one."""
    model, rows = replicates.model, replicates.rows
    if model.family.support not in (Support.BINARY, Support.SUCCESSES, Support.ORDINAL):
        return [], pd.DataFrame(columns=COLUMNS)
    member, events = bins(replicates.population_predictor(), rows.trials), outcomes(replicates)
    cases, tables, splits = rows.trials @ member, [], []
    observed_misfit, replicated_misfit = 0.0, np.zeros(len(replicates.simulated))
    for (outcome, split), *moments in zip(
        events.items(), *binned(replicates, list(events.values()), member), strict=True
    ):
        expected, variance, chance = moments
        y, simulated = (v if split is None else 1.0 * (v > split) for v in (rows.y, replicates.simulated))
        splits.append((y, chance))
        seen, replicated, variance = y @ member, simulated @ member, variance + 0.25  # It calms nearly empty bins.
        observed_misfit += ((seen - expected.mean(axis=0)) ** 2 / variance).sum()
        replicated_misfit += ((replicated - expected) ** 2 / variance).sum(axis=1)
        band = np.quantile(replicated, [(1 - BAND) / 2, (1 + BAND) / 2], axis=0)
        shares = np.stack([expected.mean(axis=0), seen, *band]) / cases
        tables.append(pd.DataFrame(dict(zip(COLUMNS, [outcome, cases, *shares], strict=True))))
    table = pd.concat(tables, ignore_index=True)
    odds = odds_check(replicates, *np.transpose(splits, (1, 2, 0))) if model.family.support is Support.ORDINAL else None
    unequal = odds.advice if odds else ""
    check = check_shares(table, (replicated_misfit >= observed_misfit).mean(), replicates, analysis, unequal)
    return [odds, check] if odds else [check], table


def binned(replicates: Replicates, splits: list[int | None], member: Floats) -> tuple[Floats, Floats, Floats]:
    """For each event: its expected count (draws × bins), that count's variance, and its expectation in each row."""
    expected, variance = np.zeros((len(splits), len(replicates.fit), member.shape[1])), 0.0
    each_row, start = [], 0
    for block in replicates.fit.blocks(replicates.rows):
        own = member[start : (start := start + len(block.rows))]
        if splits == [None]:
            means, variances = block.mean()[None], block.variance()[None]
        else:
            means = 1 - np.moveaxis(probabilities(block).cumsum(axis=-1), -1, 0)[np.array(splits) - 1]
            variances = means * (1 - means)
        expected, variance = expected + means @ own, variance + variances.mean(axis=1) @ own
        each_row.append(means.mean(axis=1))
    return expected, np.asarray(variance), np.hstack(each_row)


def odds_check(replicates: Replicates, above: Floats, chance: Floats) -> Check | None:
    response = replicates.model.response
    linear = response.mean.linear
    terms = {linear.start + j: part.label for part in linear.parts for j in part.columns}
    literals = [level if NUMBER.fullmatch(level) else constant(level).text for level in response.levels]
    responses = [f"I({response.name} %in% c({', '.join(literals[split:])}))" for split in outcomes(replicates).values()]
    return check_odds(above, chance, replicates.rows.x[:, list(terms)], list(terms.values()), responses)


def outcomes(replicates: Replicates) -> dict[str, int | None]:
    """Each event's name and, for an ordinal response, the category that it lies above."""
    response = replicates.model.response
    levels, count = response.levels, response.mean.linear.thresholds
    if not count:
        return {levels[-1] if levels else response.name: None}
    splits = np.linspace(1, count, min(count, MOST_SPLITS)).round().astype(int)
    return {f"above {levels[split - 1] if levels else split}": int(split) for split in splits}


def bins(predictor: Floats, trials: Floats) -> Floats:
    """rows × bins, with a 1 for each row's bin. Rows with the same prediction stay together."""
    count = int(np.clip(trials.sum() // FEWEST_PER_BIN, 2, MOST_BINS))
    values, index = np.unique(predictor, return_inverse=True)
    if len(values) > count:
        index = np.searchsorted(np.quantile(predictor, np.arange(1, count) / count), predictor)
    return (index[:, None] == np.unique(index[trials > 0])).astype(float)


def check_shares(table: pd.DataFrame, p_value: float, replicates: Replicates, analysis: str, unequal: str) -> Check:
    """`unequal` is the advice on odds that are not proportional, which no link mends."""
    gaps = (table["observed"] - table["predicted"]).abs()
    gap, worst = float(np.average(gaps, weights=table["cases"])), table.loc[gaps.idxmax()]
    # Two points are a large gap for a rare event.
    share = float(np.average(table["predicted"], weights=table["cases"]))
    number = "mean gap between predicted and observed shares", gap
    message = f"Predicted and observed shares differ by {100 * gap:.1f} percentage points on average"
    if p_value >= 2 * ALPHA:
        return Check("probability_calibration", "pass", *number, f"{message}, which chance can explain.")
    if gap < min(GAP, 0.2 * min(share, 1 - share)):
        return Check("probability_calibration", "pass", *number, f"{message}, too little to matter.")
    message += (
        f': where the model gives "{worst["outcome"]}" {worst["predicted"]:.1%}, the data have {worst["observed"]:.1%}.'
    )
    model = replicates.model
    if unequal:
        advice = unequal
    elif link := best_link(table, model.link.name, model.family.links):
        advice = f"Set {setting(f'link: {link}', analysis)}, which follows these shares better."
    else:
        advice = (
            f"{NO_EDIT} No other link does better, though the formula may lack a curve or an interaction. "
            "Trust the effects' directions more than the predicted probabilities."
        )
    return Check("probability_calibration", "warn", *number, message, advice, "the predicted probabilities are off")
