"""Whether events happen as often as the model says, among rows with like predictions."""

import numpy as np
import pandas as pd

from priorline.design.categories import probabilities
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.posterior.checks.check import ALPHA, BAND, NO_EDIT, Check, setting
from priorline.posterior.checks.odds import check_odds, own_slopes
from priorline.posterior.checks.remedies import best_link
from priorline.posterior.checks.replicates import Replicates

MOST_BINS, FEWEST_PER_BIN, MOST_SPLITS, FEW_DRAWS = 10, 20, 8, 50
GAP = 0.02  # The mean distance between predicted and observed shares that is worth a warning.
COLUMNS = ["outcome", "cases", "predicted", "observed", "lower", "upper"]


def share_checks(replicates: Replicates, analysis: str) -> tuple[list[Check], pd.DataFrame]:
    """For binary and binomial responses, "above this category" of an ordinal one, and each unordered category."""
    model, rows = replicates.model, replicates.rows
    if not model.family.discrete or model.family.support is Support.COUNT:
        return [], pd.DataFrame(columns=COLUMNS)
    events = outcomes(replicates)
    members = [bins(replicates.population_predictor(), rows.trials)] * len(events)
    if model.family.support is Support.NOMINAL:
        few = replicates.fit.thinned(FEW_DRAWS)
        shares = np.vstack([probabilities(block).mean(axis=0) for block in few.blocks(rows, "zero")]).round(9)
        members = [bins(shares[:, event[0] - 1], rows.trials) for event in events.values()]
    tables, splits = [], []
    observed_misfit, replicated_misfit = 0.0, np.zeros(len(replicates.simulated))
    for (outcome, event), member, *moments in zip(
        events.items(), members, *binned(replicates, list(events.values()), members), strict=True
    ):
        cases = rows.trials @ member
        expected, variance, chance = moments
        y, simulated = (1.0 * np.isin(v, event) if event else v for v in (rows.y, replicates.simulated))
        splits.append((y, chance))
        seen, replicated, variance = y @ member, simulated @ member, variance + 0.25  # It calms nearly empty bins.
        observed_misfit += ((seen - expected.mean(axis=0)) ** 2 / variance).sum()
        replicated_misfit += ((replicated - expected) ** 2 / variance).sum(axis=1)
        band = np.quantile(replicated, [(1 - BAND) / 2, (1 + BAND) / 2], axis=0)
        shares = np.stack([expected.mean(axis=0), seen, *band]) / cases
        tables.append(pd.DataFrame(dict(zip(COLUMNS, [outcome, cases, *shares], strict=True))))
    table = pd.concat(tables, ignore_index=True)
    above, chance = np.transpose(splits, (1, 2, 0))
    odds = odds_check(replicates, above, chance, analysis) if model.family.support is Support.ORDINAL else None
    unequal = odds.advice if odds else ""
    check = check_shares(table, (replicated_misfit >= observed_misfit).mean(), replicates, analysis, unequal)
    return [odds, check] if odds else [check], table


def binned(replicates: Replicates, events: list[list[int]], members: list[Floats]) -> tuple[list, list, Floats]:
    """For each event: its expected count (draws × bins), that count's variance, and its expectation in each row."""
    expected: list = [0.0] * len(events)
    variance, each_row, start = list(expected), [], 0
    for block in replicates.fit.blocks(replicates.rows):
        own = slice(start, start := start + len(block.rows))
        if events == [[]]:
            means, variances = block.mean()[None], block.variance()[None]
        else:
            shares = probabilities(block)
            means = np.stack([shares[..., np.array(event) - 1].sum(axis=-1) for event in events])
            variances = means * (1 - means)
        for k, member in enumerate(members):
            expected[k] += means[k] @ member[own]
            variance[k] += variances[k].mean(axis=0) @ member[own]
        each_row.append(means.mean(axis=1))
    return expected, variance, np.hstack(each_row)


def odds_check(replicates: Replicates, above: Floats, chance: Floats, analysis: str) -> Check | None:
    model = replicates.model
    linear = model.response.mean.linear
    terms = {linear.start + j: part.label for part in linear.parts for j in part.columns}
    x = replicates.rows.x[:, list(terms)]
    return check_odds(above, chance, x, list(terms.values()), lambda unequal: own_slopes(model, unequal, analysis))


def outcomes(replicates: Replicates) -> dict[str, list[int]]:
    """Each event's name, and its categories if the response has them."""
    response = replicates.model.response
    levels, count = response.levels, response.mean.linear.thresholds
    if response.family.support is Support.NOMINAL:
        commonest = np.argsort(
            -np.bincount(replicates.rows.y.astype(int), minlength=len(levels) + 1)[1:], kind="stable"
        )
        return {levels[k]: [k + 1] for k in sorted(commonest[:MOST_SPLITS])}
    if not count:
        return {levels[-1] if levels else response.name: []}
    splits = np.linspace(1, count, min(count, MOST_SPLITS)).round().astype(int)
    return {f"above {levels[split - 1] if levels else split}": list(range(split + 1, count + 2)) for split in splits}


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
    elif (
        model.family.links[1:]
        and not model.recipe.curved
        and (link := best_link(table, model.link.name, model.family.links))
    ):
        advice = f"Set {setting(f'link: {link}', analysis)}, which follows these shares better."
    else:
        advice = (
            f"{NO_EDIT} No other link does better, though the formula may lack a curve or an interaction. "
            "Trust the effects' directions more than the predicted probabilities."
        )
    return Check("probability_calibration", "warn", *number, message, advice, "the predicted probabilities are off")
