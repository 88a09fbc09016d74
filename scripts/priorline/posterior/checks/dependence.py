"""Whether the rows are independent, given the model."""

from dataclasses import dataclass, field

import numpy as np

from priorline.design.dependence.clock import learn_clock
from priorline.design.language.parser import parse
from priorline.design.language.syntax import quote_name
from priorline.design.language.values import Value, number
from priorline.design.model import Model
from priorline.design.rewriting import summands
from priorline.design.rows import Floats, Ints
from priorline.design.terms.autocorrelation import MOST_LATENT
from priorline.errors import UserError
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check, centred
from priorline.posterior.checks.columns import MOST_DEGREE, Column, column_of, count_pairs, restates
from priorline.posterior.checks.correlation import Pattern, beyond_doubt, cluster_patterns, order_patterns, serial
from priorline.posterior.checks.edits import terms_edit, without

STATISTIC = "correlation between related rows' residuals"
FEWEST_ROWS = 20
LEVEL = ALPHA / 5  # For all orders together, and again for all groupings, so that a wide table drowns no order.
IN_FILE_ORDER = 0.2  # The weakest correlation that counts there. Few files are in a wholly random order.
TREND = 0.1  # The share of the residuals' variance that makes a curve in time worth adding.


@dataclass(frozen=True)
class Usage:
    """What the formula does with the table's columns."""

    formula: str
    read: list[str]  # All its columns.
    response: list[str]
    groups: list[str]
    priors: dict[str, list[str]] = field(default_factory=dict)  # The keys that name each term's coefficients.
    autoregression: str = ""  # The kind of ar() that the model could take: "residual", "latent" or none.
    span: int = 0  # The rows of the file from the first that is fitted to the last, which are the steps of a bare ar().


@dataclass(frozen=True)
class Residuals:
    """One value for each row, in the order of the file."""

    residual: Floats  # Of mean zero under the model.
    expected: Floats
    y: Floats
    censoring: Ints
    ordered: bool = True  # False where rows count cases, whose order is lost.


def check_dependence(rows: Residuals, columns: list[Column], usage: Usage, analysis: str) -> Check:
    # A wrong curve or shape also makes like rows err alike, and other checks speak of those.
    residual = rows.residual - column_of("", rows.expected.astype(np.float32)).trend(rows.residual)
    responses = outcomes(rows)
    others: list[Column] = []
    for column in (column for column in columns if column.levels > 1):
        outcome = column.name in usage.response or (not is_clock(column) and restates(column, rows.y))
        (responses if outcome else others).append(column)
    unused = [c for c in others if c.name not in usage.groups and (c.is_time or c.name not in usage.read)]
    clusters = cluster_patterns(residual, unused)
    orders = order_patterns(residual, responses, others, usage.groups) if rows.ordered else []
    if clear := beyond_doubt(clusters, LEVEL):
        return cluster_finding(clear[0], rows.y, usage, analysis)
    if clear := [p for p in beyond_doubt(orders, LEVEL) if p.column or p.correlation > IN_FILE_ORDER]:
        named = next((pattern for pattern in clear if pattern.column and pattern.column.is_time), clear[0])
        return serial_finding(named, rows.residual, usage, analysis)
    message = "The residuals neither correlate clearly from row to row or in time, nor cluster by an unused column."
    if rows.ordered and all(pattern.column for pattern in orders):
        message += " The file is sorted by the response, so its own order could not be tested."
    strongest = max([*clusters, *orders], key=lambda pattern: pattern.z, default=Pattern(0, 0, 1))
    return Check("dependence", "pass", STATISTIC, float(strongest.correlation), message)


def is_clock(column: Column) -> bool:
    """A response may rise with it from start to end, and it is still no copy of the response."""
    return column.is_time and column.evenly_spaced


def outcomes(rows: Residuals) -> list[Column]:
    """What a file may be sorted by: the response, whether it is at its floor, and whether it is censored."""
    flags = [flag for flag in (rows.y == rows.y.min(), rows.censoring != 0) if 10 <= flag.sum() <= len(flag) - 10]
    return [column_of("", values) for values in (rows.y, *flags)]


def cluster_finding(pattern: Pattern, y: Floats, usage: Usage, analysis: str) -> Check:
    assert pattern.column
    name, level = quote_name(pattern.column.name), pattern.column.rank
    brief = f"rows with the same {name} are not independent"
    message = f"R{brief[1:]}: their residuals correlate {pattern.correlation:.2f}. {consequence(pattern)}"
    edit = terms_edit(usage.formula, [f"(1 | {name})"], [], analysis)
    advice = f"{edit}, unless {name} is itself a result of the response or of the treatment."
    last = np.zeros(pattern.column.levels + 1)
    last[level] = y
    if (y == last[level])[level >= 0].all():  # A group's effect would then fit its rows exactly.
        advice = f"The response is the same in all rows of each {name}. Keep one row for each in the table."
    return Check("dependence", "warn", STATISTIC, float(pattern.correlation), message, advice, brief)


def serial_finding(pattern: Pattern, residual: Floats, usage: Usage, analysis: str) -> Check:
    where = f"along {quote_name(pattern.column.name)}" if pattern.column else "in the order of the file"
    where += f" within each {quote_name(pattern.unit.name)}" if pattern.unit else ""
    brief = f"the residuals correlate {where}"
    message = f"T{brief[1:]}, by {pattern.correlation:.2f} from one row to the next. {consequence(pattern)}"
    edit, term = time_edit(pattern, residual, usage, analysis), autoregression(pattern, usage)
    if edit and (pattern.unit or not term or is_trend(pattern, residual)):
        advice = f"{edit}. It competes with predictors that change slowly, as it should."
    elif term:
        advice = f"{terms_edit(usage.formula, [term], [], analysis)}, so that each row builds on the one before it."
        if term == "ar()" and usage.autoregression == "latent":
            advice += " To use `predict` as well, give the times a column, and name it as in `ar(time = day)`."
    else:
        advice = f"{NO_EDIT} {obstacle(usage)}Average neighbouring rows, or report the intervals as too narrow."
    if not (pattern.column and pattern.column.is_time):
        advice = f"{advice} If the order is that of subjects or places, give them a column, and a group term."
    return Check("dependence", "warn", STATISTIC, float(pattern.correlation), message, advice, brief)


def obstacle(usage: Usage) -> str:
    """Why no ar() term is advised, where the reason is not the model's kind."""
    if any(parse(term).calls("ar") for term in summands(usage.formula)):
        return "The formula has its one ar() term, though a higher `p` there may take up more. "
    most = f", and at most {MOST_LATENT:,} in all" * (usage.autoregression == "latent")
    return f"An ar() term needs regular times, each once in its series{most}. " * bool(usage.autoregression)


def is_trend(pattern: Pattern, residual: Floats) -> bool:
    """Whether a curve in time would leave little of the correlation."""
    assert pattern.column
    order = np.argsort(pattern.column.rank, kind="stable")
    return serial(residual - pattern.column.trend(residual), order).correlation < IN_FILE_ORDER


def autoregression(pattern: Pattern, usage: Usage) -> str:
    """The ar() term for the pattern, if the model and the times would take it."""
    time, unit = pattern.column, pattern.unit
    if not (usage.autoregression and time):
        return "ar()" * (usage.autoregression == "residual" or bool(usage.autoregression and usage.span <= MOST_LATENT))
    if time.values is None or any((column.rank < 0).any() for column in (time, unit or time)):
        return ""
    series, days = unit.rank if unit else 0 * time.rank, time.dated and np.abs(time.values).max() < 1e6
    if usage.autoregression == "residual" and count_pairs(series, time.rank) < len(series):
        return ""
    try:
        clock = learn_clock(Value("number", time.values[time.rank], unit="days" if days else ""), number(series), "")
    except UserError:
        return ""
    if usage.autoregression == "latent" and sum(clock.lengths) > MOST_LATENT:
        return ""
    return f"ar(time = {quote_name(time.name)}{f', gr = {quote_name(unit.name)}' if unit else ''})"


def autoregression_of(model: Model) -> str:
    """For Usage. A continuous family would have to tell a latent process from its own noise, so it gets no advice."""
    response = model.response
    if response.key or response.imputed or any(term.times(model.rows) for term in model.recipe.terms):
        return ""
    if model.family.residuals:
        return "residual" * (response.mean.link_name == "identity" and set(response.terms) <= {"weights"})
    return "latent" * (model.family.discrete and not model.family.support.categorical)


def time_edit(pattern: Pattern, residual: Floats, usage: Usage, analysis: str) -> str:
    """A slope for each series, or a curve for all. Neither is advised once the formula has it."""
    time = pattern.column
    if not (time and time.is_time and time.values is not None and time.sizes.sum() == len(residual)):
        return ""
    name, terms = quote_name(time.name), summands(usage.formula)
    if pattern.unit and name in terms and (old := f"(1 | {(unit := quote_name(pattern.unit.name))})") in terms:
        return terms_edit(usage.formula, [f"(1 + {centred(name, time.values) or name} | {unit})"], [old], analysis)
    if time.levels < 3 * MOST_DEGREE or time.trend(residual).var() < TREND * residual.var():
        return ""
    curve, uses = f"ns({name}, {MOST_DEGREE})", [term for term in terms if time.name in parse(term).names()]
    if uses not in ([], [name]) or time.name in usage.response:
        return ""
    return terms_edit(usage.formula, [curve], uses, analysis) + without(usage.priors.get(name, []))


def consequence(pattern: Pattern) -> str:
    return (
        "The model counts them as separate evidence, so intervals are too narrow: "
        f"that of an average by a factor of about {np.sqrt(pattern.inflation):.1f}."
    )
