"""Columns that name categories or groups. They are their text, so that 1.1 and 1.10 stay apart."""

import json
import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from priorline.design.tables import dates, numbers
from priorline.design.tables.cells import Cells, at_rows
from priorline.design.tables.columns import TRUTH, as_numbers, native_column, without
from priorline.design.tables.levels import NUMBER, as_factor, recode
from priorline.design.tables.reading import ColumnType
from priorline.errors import UserError, listing, suggest
from priorline.runtime.step import terminal

AS_PRINTED = r"-?(?:0|[1-9]\d{0,14})(?:\.0|\.\d*[1-9])?"  # A number that is spelt as programs print it.
ALSO_WORDS = ["Na", "Nan", "missing", "Missing"]
NO_ANSWER = re.compile(
    r"(?i)refus|declin|missing|unknown|unsure|skip|inapp|invalid|n.t (know|sure|say)|\b(dk|n/?a|iap|niu)\b"
    r"|\b(no|not|non)\W?(to )?(ans|appl|ask|asc|avail|data|stated|resp|report|opinion|say)|keine ang|wei(ß|ss) nicht"
)


def as_codes(column: pd.Series, cells: Cells, decimal: str | None, like: ColumnType) -> pd.Series:
    """A factor; or numbers, where R would print each as it is written or, outside a grouping, at least apart."""
    if column.dtype != "str":
        values = column if pd.api.types.is_datetime64_any_dtype(column) else native_column(column)
        if values.dtype != "float64":
            return values if values.dtype == "boolean" else as_factor(values)
        long = np.isfinite(values) & (values.abs() >= 2**53)
        if pd.api.types.is_float_dtype(column):
            refuse_rounded(column[long])
        return as_factor(column) if long.any() else values
    text = without(column, [cell for cell in ([""] if cells.typed else numbers.MISSING) if cell not in like.levels])
    labels = pd.Series(text.dropna().unique())
    markers = numbers.is_marker(labels) & ~labels.isin(like.levels)
    if markers.all() or not (numbers.is_number(labels) | markers).all():
        return in_time(as_factor(text))
    text, labels = without(text, list(labels[markers])), labels[~markers]
    refuse_rounded(text[text.isin(labels[labels.str.fullmatch(r"\d\.\d+E\+(?:1[1-9]|2\d)")])])
    inexact = like.role == "group" and not labels.str.fullmatch(AS_PRINTED).all()
    if not (cells.typed or inexact or labels.str.fullmatch(r"-?\d{16,}").any()):
        values = as_numbers(text, cells, decimal, like.decimal)
        if values is not None and values.nunique() == len(labels):
            return values
        if values is not None and like.role != "group" and not like.levels:
            spelt = text.drop_duplicates()
            twins = spelt[values[spelt.index].duplicated(keep=False) & spelt.notna()]
            terminal.warning(
                'the column "%s" has levels that are one number spelt apart: %s.', text.name, at_rows(twins)
            )
    return as_factor(text)


def refuse_rounded(cells: pd.Series) -> None:
    if len(cells):
        raise UserError(
            f'the column "{cells.name}" names categories or groups by numbers that were rounded when they were saved, '
            f"as in {at_rows(cells.head(1))}, so different ones may look alike. Save it as text from its source."
        )


def in_time(factor: pd.Series) -> pd.Series:
    """Levels that are dates go in the order of time."""
    labels = pd.Series(factor.cat.categories)
    if len(labels) and labels.head(20).str.fullmatch(dates.LIKE_DATE).all():
        moments, *others = dates.readings(labels)
        if moments.notna().all() and not others:
            return factor.cat.reorder_categories(labels[moments.sort_values(kind="stable").index])
    return factor


def respelt(column: pd.Series, codes: pd.Series, levels: list[str], strict: bool) -> pd.Series:
    """`codes` under the known levels' names: the one that a cell spells, or else the only one of the same meaning.

    Where it is `strict`, as among groups, text in another spelling is another group.
    """
    factor, known = as_factor(codes), set(levels)
    if column.dtype == "str":
        factor = as_factor(column.where(column.isin(levels), factor.astype("str")))
    meant: dict[str | float, list[str]] = {}
    for level in levels:
        meant.setdefault(meaning(level), []).append(level)

    def name(label: str) -> str:
        alike = meant.get(meaning(label), [])
        if not alike or (label in known and not pd.api.types.is_numeric_dtype(column)):
            return label
        if strict and column.dtype == "str" and label.removesuffix(".0") != alike[0].removesuffix(".0"):
            terminal.warning('"%s" in the column "%s" is a new group, and not "%s".', label, column.name, alike[0])
            return label
        if len(alike) > 1:
            rows = at_rows(factor[factor == label].head(1))
            raise UserError(f'in the column "{column.name}", {rows} could be any of {quoted(alike)}. Write it as one.')
        return alike[0]

    labels = list(map(name, factor.cat.categories))
    return recode(factor, factor.cat.codes.to_numpy(), labels, labels)


def in_declared_order(factor: pd.Series, levels: list[str]) -> pd.Series:
    used = set(factor.cat.categories)
    if unknown := list(factor.cat.categories.difference(levels, sort=False)):
        raise UserError(
            f'`levels` for the column "{factor.name}" leaves out {quoted(unknown)}, found in '
            f"{at_rows(factor[factor.isin(unknown)])}. {suggest(unknown[0], levels)} List every level, "
            "correct the table, or remove those rows with `filter`."
        )
    return factor.cat.set_categories([level for level in levels if level in used], ordered=True)


def meaning(label: str) -> str | float:
    """What stays the same when R relabels a value: 01 and 1.0 are 1, and true is TRUE."""
    if NUMBER.fullmatch(label) and len(label) < 16:
        return float(label)
    return label.upper() if label in TRUTH else label


def check_spellings(factor: pd.Series, matters: Callable[[str], bool] = lambda _: True) -> None:
    """Levels that differ only in case or spaces are usually one level, typed in two ways."""
    seen: dict[str, str] = {}
    for level in factor.cat.categories.tolist():
        first = seen.setdefault("".join(unicodedata.normalize("NFKC", level).casefold().split()), level)
        if first != level and (matters(first) or matters(level)):
            places = " and ".join(at_rows(factor[factor == label].head(1)) for label in (first, level))
            raise UserError(
                f'the column "{factor.name}" has levels that differ only in case or spaces: {places}. '
                "Spell them alike or, if they do differ, list all of the column's levels under the dataset's `levels`."
            )


def check_markers(factor: pd.Series) -> None:
    """Among words, N/A or a dash may be a gap or an answer. Beside +, - is a sign."""
    labels = pd.Series(factor.cat.categories)
    words = [*ALSO_WORDS, "NA", *("-−–" if labels.str.fullmatch(r"\++").any() else "")]
    if markers := list(labels[numbers.is_marker(labels) & ~labels.isin(words)]):
        raise doubt(factor.name, at_rows(factor[factor.isin(markers)].drop_duplicates()), quoted(markers), "categories")


def check_labels(values: pd.Series, labels: dict[float, str]) -> None:
    """A label may name a scale's end, or say that a number such as 99 is no measurement."""
    plain = values[~values.isin(list(labels))]
    low, high = plain.min(), plain.max()
    reach = max(2, (high - low) / 2)

    def is_code(code: float, label: str) -> bool:
        nines = code > high + 1 and re.fullmatch(r"9+[6-9]|77+|88+", f"{code:.0f}") is not None
        apart = nines or code < 0 <= low or not low - reach <= code <= high + reach
        return bool(NO_ANSWER.search(label)) or (apart and f"{abs(code):g}" not in label)

    if codes := {code: label for code, label in labels.items() if is_code(code, label) and (values == code).any()}:
        found = listing(f'{code:g} ("{label}")' for code, label in codes.items())
        raise doubt(values.name, found, ", ".join(f"{code:.15g}" for code in codes), "numbers")


def doubt(name: object, found: str, cells: str, kind: str) -> UserError:
    key = name if str(name).isidentifier() else json.dumps(name, ensure_ascii=False)
    return UserError(
        f'the column "{name}" may mark missing values with {found}. If so, give the dataset '
        f"`missing: {{{key}: [{cells}]}}`. To keep them as {kind}, give it `missing: {{{key}: []}}`."
    )


def quoted(labels: list[str]) -> str:
    return listing(f'"{label}"' for label in labels)
