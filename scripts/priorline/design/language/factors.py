"""Functions that make factors, and that turn one type into another."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from priorline.design.language.values import DAY, Keep, Misuse, Value, literal, logical, number
from priorline.design.tables import dates
from priorline.design.tables.levels import sort_levels
from priorline.design.tables.reading import ColumnType, Contrasts
from priorline.errors import listing, suggest
from priorline.plan.schema.dataset import SCHEMES

MOST_LEVELS = 10**6
TRUE, FALSE = literal(True), literal(False)
TRUTH = dict.fromkeys(["TRUE", "True", "true", "T"], 1) | dict.fromkeys(["FALSE", "False", "false", "F"], 0)


def factor(
    x: Value, levels: Value | None = None, labels: Value | None = None, ordered: Value | None = None, *, keep: Keep
) -> Value:
    chosen = keep(lambda: _declared(x.factor(), levels) if levels else x.factor().present())
    x = replace(x.with_levels(chosen), ordered=bool(ordered.single) if ordered else x.ordered, contrasts=None)
    if levels:  # As in R, a value that is not listed is missing.
        x = replace(x, data=np.where(x.data < len(chosen), x.data, np.nan), labels=tuple(chosen))
    if not labels:
        return x
    words = labels.words()
    if len(words) != len(chosen):
        raise Misuse(f"there are {len(words)} labels for {len(chosen)} levels ({listing(chosen)}).")
    _refuse_unseen(x, chosen)
    merged = {word: at for at, word in enumerate(dict.fromkeys(words))}
    return replace(x, data=x.look_up([merged[word] for word in words]), labels=tuple(merged))


def _declared(x: Value, levels: Value) -> list[str]:
    words = levels.words() if levels.labelled else levels.with_levels(x.labels).words()
    if len(set(words)) < len(words):
        raise Misuse("a level is listed twice.")
    unused, unlisted = [w for w in words if w not in x.labels], [w for w in x.present() if w not in words]
    if unused and unlisted:  # Together these mean a misspelling, which would drop a whole level.
        raise Misuse(f'no row has the level "{unused[0]}". {suggest(unused[0], unlisted)}')
    return words


def _refuse_unseen(x: Value, known: list[str]) -> None:
    if unseen := x[x.data >= len(known)].present():
        raise Misuse(f'the fit has not seen the level "{unseen[0]}". {suggest(unseen[0], known)}')


def ordered(x: Value, levels: Value | None = None, labels: Value | None = None, *, keep: Keep) -> Value:
    return factor(x, levels, labels, TRUE, keep=keep)


def as_factor(x: Value, *, keep: Keep) -> Value:
    return x if x.kind == "factor" else factor(x, keep=keep)


def relevel(x: Value, ref: Value, *, keep: Keep) -> Value:
    def reference() -> str:
        if not x.labelled:
            raise Misuse("only a factor has levels. Write relevel(factor(x), ref = ...).")
        if not ref.labelled:
            return x.labels[ref.whole("ref", 1, len(x.labels)) - 1]
        if len(words := ref.words()) != 1:
            raise Misuse("`ref` must be one level.")
        if words[0] not in x.present():
            raise Misuse(f'no row has the level "{words[0]}". {suggest(words[0], x.present())}')
        return words[0]

    return replace(x.with_levels([keep(reference)]), contrasts=None)


def with_contrasts(
    object: Value, contr: Value | None = None, how_many: Value | None = None, *, base: Value | None = None, keep: Keep
) -> Value:
    """R's `C`. `contr` is the argument as it was written, since it names a function."""
    word = "".join(contr.words()) if contr else "poly" if object.ordered else "treatment"
    written = re.fullmatch(r'(?:stats::)?("?)(?:contr\.)?(\w+)\1(?:\((?:n = )?(\d+)(?:, (?:base = )?(\d+))?\))?', word)
    if not written or (scheme := f"contr.{written[2]}") not in SCHEMES:
        raise Misuse(f"there are no contrasts called {word}. {suggest(word, SCHEMES)}")
    x = factor(object, keep=keep)
    if written[3] and int(written[3]) != (count := len(keep(x.present))):
        raise Misuse(f"{word} does not fit a factor of {count} levels. Write {scheme} alone.")
    position = base.whole("base", 1, MOST_LEVELS) if base else int(written[4] or 0)
    if position and scheme != "contr.treatment":
        raise Misuse("only contr.treatment has a `base`.")
    width = how_many.whole("how.many", 1, MOST_LEVELS) if how_many else 0
    return replace(x, contrasts=Contrasts(scheme, position, numbered=bool(written[3]), how_many=width))


def as_character(x: Value) -> Value:
    return replace(x.with_levels(sort_levels(list(x.factor().labels))), kind="text", ordered=False, contrasts=None)


def as_numeric(x: Value, *, keep: Keep) -> Value:
    if x.kind == "factor":
        levels = keep(lambda: list(x.labels))
        x = x.with_levels(levels)
        _refuse_unseen(x, levels)
        return number(x.data + 1)
    if x.kind == "text":
        return number(x.look_up(pd.to_numeric(np.array(x.labels, object), errors="coerce")))
    return number(x.numbers)


def as_logical(x: Value) -> Value:
    if not x.labelled:
        return logical(x.numbers != 0, x.missing())
    return Value("logical", x.look_up([TRUTH.get(label, np.nan) for label in x.labels]))


def as_date(x: Value) -> Value:
    """Days since 1970, which is how a table's dates are read."""
    if x.labelled:
        return _written_dates(x, whole=True)
    return Value("number", np.floor(x.numbers / (DAY if x.unit == "seconds" else 1)), unit="days")


def _written_dates(x: Value, whole: bool) -> Value:
    moments, *others = dates.readings(pd.Series(x.labels, dtype="str"))
    days = x.look_up(dates.elapsed(moments, ColumnType()).to_numpy())
    if unread := x[np.isnan(days) | bool(others)].present():
        raise Misuse(f'"{unread[0]}" is not a date in the form 2024-03-31.')
    return Value("number", np.floor(days) if whole else days, per_row=x.per_row, unit="days")


def on_one_clock(x: Value, y: Value, compared: bool) -> tuple[Value, Value]:
    """The two sides of an operator, one of which holds dates. Beside seconds, days become seconds."""
    if compared and "none" in (x.unit, y.unit):
        raise Misuse("a date is compared with a column that holds plain numbers. Write that column as 2024-03-31.")
    x, y = (_written_dates(side, whole=False) if side.labelled and compared else side for side in (x, y))
    if "seconds" in (x.unit, y.unit):
        x, y = (replace(side, data=side.data * DAY) if side.unit == "days" else side for side in (x, y))
    return x, y


def as_integer(x: Value, *, keep: Keep) -> Value:
    return number(np.trunc(as_numeric(x, keep=keep).data))


def interaction(first: Value, *others: Value, sep: Value | None = None, drop: Value = FALSE) -> Value:
    return cross([first, *others], "".join(sep.words()) if sep else ".")


def cross(values: list[Value], separator: str) -> Value:
    """A factor of the combinations that occur, the first part varying fastest."""
    result = values[0].factor()
    for part in (value.factor() for value in values[1:]):
        size = len(result.labels)
        codes, cells = pd.factorize(result.data + size * part.data, sort=True)
        labels = [result.labels[cell % size] + separator + part.labels[cell // size] for cell in map(int, cells)]
        if len(set(labels)) < len(labels):
            twice = pd.Index(labels)[pd.Index(labels).duplicated()][0]
            raise Misuse(f'two combinations of levels are both called "{twice}". Rename one of the levels.')
        result = Value("factor", np.where(codes < 0, np.nan, codes), tuple(labels))
    return result


def cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value = FALSE,
    right: Value = TRUE,
    *,
    keep: Keep,
) -> Value:
    edges = np.array(keep(lambda: [repr(edge) for edge in _edges(x, breaks).tolist()]), float)  # JSON has no Inf.
    codes = np.searchsorted(edges, x.numbers, side="left" if right.single else "right").astype(float) - 1
    if include_lowest.single:
        end, code = (edges[0], 0) if right.single else (edges[-1], len(edges) - 2)
        codes[x.data == end] = code
    codes[(codes < 0) | (codes > len(edges) - 2)] = np.nan
    if labels and labels.kind == "logical" and not labels.single:
        return number(codes + 1)
    words = labels.words() if labels else _intervals(edges, bool(right.single), bool(include_lowest.single))
    if not len(words) == len(set(words)) == len(edges) - 1:
        raise Misuse(f"{len(edges) - 1} different labels are needed.")
    return Value("factor", codes, tuple(words))


def _edges(x: Value, breaks: Value) -> np.ndarray:
    if len(breaks.constants) > 1:
        edges = np.sort(breaks.constants)
    else:
        low, high = np.min(sample := finite_sample(x)), np.max(sample)
        edges = np.linspace(low, high, breaks.whole("breaks", 2, 1000) + 1)
        edges[[0, -1]] += np.array([-1, 1]) * (high - low) / 1000
    if not (np.diff(edges) > 0).all():
        raise Misuse("the breaks must all differ.")
    return edges


def _intervals(edges: np.ndarray, right: bool, closed: bool) -> list[str]:
    for digits in range(3, 13):
        ends = [f"{edge + 0:.{digits}g}".replace("inf", "Inf") for edge in edges]
        if len(set(ends)) == len(ends):
            break
    if (ends[0], ends[-1]) == ("-Inf", "Inf"):
        ends[-1] = " Inf"  # R pads the two to one width.
    words = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(ends)]
    if closed:
        at = 0 if right else -1
        words[at] = f"[{words[at][1:-1]}]"
    return words


def finite_sample(x: Value) -> np.ndarray:
    """The values that a function learns its constants from."""
    sample = x.numbers[x.finite()]
    if not len(sample):
        raise Misuse("there are no values to compute it from.")
    return sample
