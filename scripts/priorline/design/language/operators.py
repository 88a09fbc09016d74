"""Comparison, logic and choice, with R's rules for missing values and for text."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priorline.design.language.factors import on_one_clock
from priorline.design.language.values import Misuse, Value, logical, number
from priorline.design.tables.levels import sort_levels
from priorline.errors import suggest

LONGEST_SEQUENCE = 1_000_000


def share_levels(*values: Value) -> list[Value]:
    """The values as text, over one sorted set of labels."""
    factors = [value.factor() for value in values]
    levels = sort_levels(list({label: None for factor in factors for label in factor.labels}))
    return [replace(factor.with_levels(levels), kind="text", ordered=False, contrasts=None) for factor in factors]


def comparison(test: np.ufunc) -> Callable[[Value, Value], Value]:
    def compare(x: Value, y: Value) -> Value:
        if x.dated or y.dated:
            x, y = on_one_clock(x, y, compared=True)
        if not (x.labelled or y.labelled):
            left, right = x.numbers, y.numbers
        elif test in (np.equal, np.not_equal):
            x = x.factor()
            left, right = x.data, y.with_levels(x.labels).data
        else:
            left, right = (value.data for value in _ranked(x, y))
        return logical(test(left, right), np.isnan(left) | np.isnan(right))

    return compare


def _ranked(x: Value, y: Value) -> list[Value]:
    if x.ordered or y.ordered:
        levels = x.labels if x.ordered else y.labels
        ranked = [x.with_levels(levels), y.with_levels(levels)]
        for value in ranked:
            if len(value.labels) > len(levels):
                stranger = value.labels[len(levels)]
                raise Misuse(f'there is no level "{stranger}". {suggest(stranger, levels)}')
        return ranked
    if not (x.labelled and y.labelled):
        raise Misuse("text cannot be compared in size with a number.")
    return share_levels(x, y)


def both(x: Value, y: Value) -> Value:
    false = (x.numbers == 0) | (y.numbers == 0)
    return logical(~false, ~false & (x.missing() | y.missing()))


def either(x: Value, y: Value) -> Value:
    return negate(both(negate(x), negate(y)))


def negate(x: Value) -> Value:
    return logical(x.numbers == 0, x.missing())


def among(x: Value, table: Value) -> Value:
    if table.per_row:
        raise Misuse('constants must follow %in%, such as c("a", "b"). To compare two columns, use ==.')
    if x.dated or table.dated:
        x, table = on_one_clock(x, table, compared=True)
    if x.labelled or table.labelled:
        x = x.factor()
        found = np.isin(x.data, table.with_levels(x.labels).data)
    else:
        found = np.isin(x.numbers, table.numbers)
    return logical(found | (x.missing() & table.missing().any()))


def ifelse(test: Value, yes: Value, no: Value) -> Value:
    if yes.labelled or no.labelled:
        yes, no = share_levels(yes, no)
    elif not yes.kind == no.kind == "logical":
        yes, no = number(yes.numbers), number(no.numbers)
    return replace(yes, data=np.where(test.missing(), np.nan, np.where(test.numbers != 0, yes.data, no.data)))


def combine(*values: Value) -> Value:
    if len(values) == 1:
        return values[0]
    if not values or any(value.per_row for value in values):
        raise Misuse("c() joins constants. Text goes in quotes.")
    if sum(len(value.data) for value in values) > LONGEST_SEQUENCE:
        raise Misuse(f"a list holds at most {LONGEST_SEQUENCE:,} values.")
    if any(value.labelled for value in values):
        values = tuple(share_levels(*values))
    elif any(value.kind != "logical" for value in values):
        values = tuple(replace(number(value.numbers), unit=value.unit) for value in values)
    return replace(values[0], data=np.concatenate([value.data for value in values]))


def sequence(first: Value, to: Value, by: Value | None = None) -> Value:
    span = to.single - first.single
    step = by.single if by else 1.0 if span >= 0 else -1.0
    if not (step and 0 <= span / step < LONGEST_SEQUENCE):
        raise Misuse(f"a sequence must reach its end in under {LONGEST_SEQUENCE:,} steps.")
    return number(first.single + step * np.arange(int(span / step + 1e-10) + 1))
