"""Checks of event times, from those at risk at each moment. Unlike replicates, they keep power under censoring."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy import special

from priorline.design.baseline import MOST_DF, MOST_SHARES
from priorline.design.formula import read_formula
from priorline.design.language.syntax import constant, quote_name
from priorline.design.model import Model
from priorline.design.rewriting import with_response_term, with_terms
from priorline.design.rows import Floats, Rows
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check, amount
from priorline.posterior.checks.columns import Column
from priorline.posterior.checks.edits import argument_edit, family_edit, formula_setting, free_argument
from priorline.posterior.checks.patterns import Source, sources_of
from priorline.posterior.fit import Fit
from priorline.posterior.survival.schoenfeld import time_trends
from priorline.posterior.survival.times import (
    entries,
    events,
    has_constant_ratios,
    is_followed,
    is_survival,
    stratifying,
)

DRAWS, MOST_CELLS = 100, 1_000_000
FEWEST_EVENTS, MOST_PERIODS = 10, 12  # In each period.
# The least that is worth a warning. Of a log hazard ratio, for one sd of a number or between two levels:
DRIFT = 0.4
EXCESS = 1.3  # Of a period's events over those expected, or the reverse.
FEW_VALUES = 5  # A number with no more has a stratum for each.


def hazard_checks(fit: Fit, columns: list[Column], analysis: str) -> list[Check]:
    model, rows = fit.model, fit.model.rows
    if not (is_survival(model) and is_followed(rows)):
        return []
    rows = rows[rows.weights > 0]
    if (rows.weights % 1).any():  # They count no cases, and hold as much as Kish's effective number of rows.
        rows = replace(rows, weights=rows.weights * rows.weights.sum() / (rows.weights @ rows.weights))
    if events(rows)[1].sum() < 2 * FEWEST_EVENTS:
        return []
    few = fit.thinned(int(np.clip(MOST_CELLS // len(rows), 10, DRAWS)))
    found = check_proportional(few, rows, columns, analysis), check_course(few, rows, analysis)
    return [check for check in found if check]


def check_proportional(fit: Fit, rows: Rows, columns: list[Column], analysis: str) -> Check | None:
    model, power = fit.model, fit.model.family.hazard_power
    if not (power and has_constant_ratios(model)):
        return None
    risk = np.concatenate([at.filled(power(at) * at.eta).mean(axis=0) for at in fit.blocks(rows)])
    blocks, b = {}, fit.coefficients.mean(axis=0)
    apart = {term.start for term in model.recipe.terms if term.apart()}
    sources = [s for s in sources_of(model) if s.columns and s.columns[0] not in apart]
    for place, source in enumerate(sources):  # A smooth is tested as a whole, for a change in its size.
        x = rows.x[:, source.columns]
        blocks[place] = (x @ b[source.columns])[:, None] if np.isin(source.columns, model.penalised).any() else x
    trends = {
        number: trend
        for number, trend in zip(blocks, time_trends(rows, risk, list(blocks.values())), strict=True)
        if trend.df and not set(sources[number].reads) <= set(stratifying(model))
    }
    if not trends:
        return None
    ranked = sorted(trends, key=lambda number: trends[number].p_value)
    clear = [n for n in ranked if trends[n].p_value * len(trends) < ALPHA and trends[n].drift > DRIFT]
    number = "change in a log hazard ratio over the follow-up", trends[(clear or ranked)[0]].drift
    if not clear:
        return Check("proportional_hazards", "pass", *number, "No predictor's hazard ratio clearly changes with time.")
    first, *others = (sources[n] for n in clear[:3])
    brief = f"the hazard ratio of {first.text} changes with time"
    message = (
        f"T{brief[1:]}: from the first events to the last, by a factor of about {amount(np.exp(number[1]), 2)} "
        f"({trends[clear[0]].unit}; p = {amount(trends[clear[0]].p_value, 1)}). "
        + f"So does that of {' and '.join(source.text for source in others)}. " * bool(others)
        + "The model assumes proportional hazards, so its ratio is only an average over this follow-up."
    )
    advice = freeing(model, first, columns, analysis) or NO_EDIT
    advice += f" Keep {first.text} in the model, and report survival curves or medians in place of one ratio."
    return Check("proportional_hazards", "warn", *number, message, advice, brief)


def freeing(model: Model, source: Source, columns: list[Column], analysis: str) -> str:
    """The edit after which this term's hazards need not be proportional."""
    if argument := free_argument(model, "spread"):
        return argument_edit(model, argument, [source.text], analysis)
    if not (baseline := model.response.baseline):
        edit = family_edit(model, "cox", analysis)
        return edit and f"Set {edit}, whose baseline can then differ between groups."
    free = [column for column in columns if column.name in source.reads and column.name not in stratifying(model)]
    if not free or (free[0].rank < 0).any():
        return ""
    column, formula = free[0], model.recipe.formula
    split, count = quote_name(column.name), column.levels
    if column.values is not None and count > FEW_VALUES and column.name not in model.recipe.categorical:
        middle = column.values[min(int(np.quantile(column.rank, 0.5, method="lower")), count - 2)]
        split, count = f"{split} > {constant(float(middle))}", 2
        formula = with_terms(formula, "mu", [f"I({split})"])  # A stratum has its own shape, but not its own level.
    if earlier := read_formula(formula).response_terms.get("bhaz gr"):
        split, count = f"interaction({earlier}, {split})", count * len(baseline.strata)
    if count * baseline.df > MOST_SHARES:
        return ""
    edit = formula_setting(with_baseline(formula, gr=split), analysis)
    return f"Set {edit}, which gives each group a baseline hazard of its own."


def with_baseline(formula: str, **changed: object) -> str:
    given = {key[5:]: node for key, node in read_formula(formula).response_terms.items() if key.startswith("bhaz ")}
    return with_response_term(formula, f"bhaz({', '.join(f'{k} = {v}' for k, v in (given | changed).items())})")


def check_course(fit: Fit, rows: Rows, analysis: str) -> Check | None:
    """Each period's events, against the hazard that the model gives those at risk in it."""
    times, counts = events(rows)
    periods, reach = int(min(counts.sum() // FEWEST_EVENTS, MOST_PERIODS)), np.cumsum(counts) / counts.sum()
    inner = np.unique(times[np.searchsorted(reach, np.arange(1, periods) / periods)])
    edges = np.r_[0, inner[inner < times[-1]], rows.y.max()]
    if len(edges) < 3:
        return None
    seen = np.bincount(np.searchsorted(edges, times) - 1, counts, len(edges) - 1)
    expected = np.maximum(expected_events(fit, rows, edges), 1e-9)
    deviances = 2 * (special.xlogy(seen, seen / expected) - seen + expected)
    large = np.abs(np.log(seen / expected)) > np.log(EXCESS)
    worst = int(np.argmax(deviances * large if large.any() else deviances))
    number = "a period's events over those expected", float(seen[worst] / expected[worst])
    beyond_chance = max(special.chdtrc(len(seen) - 1, deviances.sum()), special.chdtrc(1, deviances[worst])) < ALPHA
    if not (beyond_chance and large[worst]):
        return Check("hazard_shape", "pass", *number, "Events come at about the times that the model expects.")
    brief = "the hazard takes another course than the model's"
    message = (
        f"T{brief[1:]}: from {amount(edges[worst])} to {amount(edges[worst + 1])} there are {amount(seen[worst])} "
        f"events, where it expects {amount(expected[worst])}. Its survival curves will mislead, and its ratios may."
    )
    edit = freer_baseline(fit.model, analysis)
    advice = f"Try {edit}." if edit else f"{NO_EDIT} Report the Kaplan–Meier curves beside the model's."
    return Check("hazard_shape", "warn", *number, message, advice, brief)


@np.errstate(all="ignore")
def expected_events(fit: Fit, rows: Rows, edges: Floats) -> Floats:
    expected = np.zeros(len(edges) - 1)
    for at in fit.blocks(rows):
        tails = (at.log_tail(np.clip(edge, entries(at.rows), at.rows.y), True) for edge in edges)
        expected += [at.filled(before - after).mean(axis=0) @ at.rows.weights for before, after in pairwise(tails)]
    return expected


def freer_baseline(model: Model, analysis: str) -> str:
    """Each edit lets the hazard take more shapes than the last, so none leads back."""
    if not (baseline := model.response.baseline):
        nested = model.family.remedies.get("shape", ())[:1] if not model.family.arguments else ()
        return next(filter(None, (family_edit(model, name, analysis) for name in (*nested, "cox"))), "")
    df = min(2 * baseline.df, MOST_DF, MOST_SHARES // max(len(baseline.strata), 1))
    if df <= baseline.df or any(len(set(p.prior.arguments)) > 1 for p in model.parameters("simplex")):
        return ""
    return formula_setting(with_baseline(model.recipe.formula, df=df), analysis)
