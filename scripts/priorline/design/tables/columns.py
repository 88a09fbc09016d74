"""Deciding whether a column holds numbers, logical values or categories, and refusing to guess."""

import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from priorline.design.tables import numbers
from priorline.design.tables.cells import EVIDENCE_ROWS, Cells, at_rows
from priorline.design.tables.levels import NUMBER, as_factor, recode
from priorline.errors import UserError, listing, suggest
from priorline.runtime.step import terminal

TRUTH = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}
DATE = r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](?:\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(?:\d\d)?)(?:[ T]\d\d?:\d\d.*)?"
TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
QUANTITY = r"^[+−-]?\d[\d.,]*\s*(?P<unit>[^\d\s.,][^\d]*)$"
MEASUREMENT = r"[<>≤≥~$€£¥+−-]*\s*\d+[.,]\d+(?![.\d])|[$€£¥]\s*\d"
FEW_LEVELS = 12


def typed_column(column: pd.Series, cells: Cells, decimal: str | None, among_words: bool = False) -> pd.Series:
    """A column that the config says nothing about. `among_words` says that it was text until it was filtered."""
    if column.dtype != "str":
        return native_column(column)
    text = without(column, numbers.MISSING)
    values = as_numbers(text, cells, decimal)
    if values is None:
        return as_logical_or_factor(text)
    if merges_identifiers(text, values):
        return as_factor(text)
    if (cells.typed or among_words) and values.notna().any():
        # R makes a factor of digits that are stored as text. That suits codes, and is absurd for measurements.
        if (values.dropna() % 1 == 0).all() and values.nunique() <= values.count() / 2:
            return as_factor(text)
        terminal.warning('the column "%s" is stored as text but holds numbers, so it is read as numbers.', column.name)
    return values


def is_mostly_words(column: pd.Series) -> bool:
    if column.dtype != "str":
        return False
    sample = column.iloc[:: 1 + len(column) // EVIDENCE_ROWS].dropna()
    sample = sample[~sample.isin(numbers.MISSING) & ~numbers.is_marker(sample)]
    return bool(numbers.is_number(sample).sum() < len(sample) / 2)


def without(text: pd.Series, markers: list[str]) -> pd.Series:
    missing = text.isin(markers)
    return text.mask(missing) if missing.any() else text


def native_column(column: pd.Series) -> pd.Series:
    """A column whose type the file or the caller has already settled."""
    if column.dtype == np.float64:
        return column
    if pd.api.types.is_bool_dtype(column) and not isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("boolean")
    if pd.api.types.is_numeric_dtype(column) and not isinstance(column.dtype, pd.CategoricalDtype):
        values = column.astype("float64")
        return as_factor(column) if merges_identifiers(column, values) else values
    if pd.api.types.is_datetime64_any_dtype(column):
        local = column.dt.tz_localize(None)
        if local.dt.normalize().equals(local):
            return (local - pd.Timestamp(0)) / pd.Timedelta(days=1)
        raise UserError(
            f'the column "{column.name}" holds dates with times of day, which have no natural unit. '
            "Add a column of numbers to the table, such as hours since the start."
        )
    if column.dtype == object and pd.api.types.infer_dtype(column) not in ("string", "empty"):
        if (converted := column.convert_dtypes()).dtype != object:
            return native_column(converted)
        raise UserError(f'the column "{column.name}" holds something other than one number or label in each row.')
    return as_factor(column)


def merges_identifiers(column: pd.Series, values: pd.Series) -> bool:
    """Whether whole numbers are so long that floats cannot tell them apart."""
    long = np.isfinite(values) & (values > 2**53)
    return bool(long.any()) and values[long].nunique() < column[long].nunique()


def as_numbers(text: pd.Series, cells: Cells, decimal: str | None) -> pd.Series | None:
    """The column's numbers, or None if it is a column of words."""
    if (values := numbers.parse_usual(text, decimal)) is not None:
        return pd.Series(values, index=text.index, name=text.name)

    # Each distinct cell is examined once.
    codes, distinct = pd.factorize(text)
    written = pd.Series(distinct)
    bare = numbers.bare(written.mask(numbers.is_marker(written)))
    fitting = {mark: numbers.fits(bare, mark) for mark in numbers.OTHER_MARK}

    def rows(chosen: pd.Series) -> pd.Series:
        return text[np.append(chosen.to_numpy(dtype=bool), False)[codes]]

    numeric = fitting["."] | fitting[","]
    if (words := bare.notna() & ~numeric).any():
        if numeric.sum() > words.sum() or len(rows(numeric)) >= len(rows(words)):
            raise UserError(
                f'the column "{text.name}" holds numbers, but not in {at_rows(rows(words))}. Correct those cells or '
                f"leave them blank. {factors_advice(text)}"
            )
        return None
    marks = [decimal] if decimal else list(fitting)
    mark = max(marks, key=lambda mark: fitting[mark].sum())
    if (misfits := numeric & ~fitting[mark]).any():
        raise UserError(
            f'the column "{text.name}" is read with "{mark}" as its decimal mark, which does not fit '
            f"{at_rows(rows(misfits))}. Write all of its numbers in one way."
        )
    if not decimal and fitting["."].equals(fitting[","]) and (marked := bare.str.contains("[.,]")).any():
        mark = settle_mark(rows(marked), cells)
    return pd.Series(np.append(numbers.parse(bare, mark), np.nan)[codes], index=text.index, name=text.name)


def settle_mark(doubtful: pd.Series, cells: Cells) -> str:
    """The decimal mark of numbers such as 1.234 or 1,234, which only the rest of the file can tell."""
    points = doubtful.str.contains(".", regex=False)
    if points.all() and cells.separator is None:
        return "."
    if len(cells.decimal_marks) == 1 and not (points.any() and cells.separator == "," and "," in cells.decimal_marks):
        return next(iter(cells.decimal_marks))
    if points.all() and cells.separator != ";" and "," not in cells.decimal_marks:
        return "."
    raise UserError(
        f'the column "{doubtful.name}" can be read in two ways, as the mark in {at_rows(doubtful.head(2))} may set '
        'apart decimals or thousands. Give the dataset its decimal mark: `decimal: "."` or `decimal: ","`.'
    )


def as_logical_or_factor(text: pd.Series) -> pd.Series:
    labels = pd.Series(text.dropna().unique())
    words = set(labels[~numbers.is_marker(labels)])
    # F alone is more often a sex than a falsehood.
    if words <= TRUTH.keys() or words == {"T", "F"}:
        return text.map(TRUTH | {"T": True, "F": False}).astype("boolean")
    if labels.str.fullmatch(f"{DATE}|{TIME}").mean() > 0.5:
        raise UserError(
            f'the column "{text.name}" holds dates or times as text, such as {at_rows(text.dropna().head(1))}. For '
            f"a trend, add a column of numbers to the table, such as days since the start. {factors_advice(text)}"
        )
    if len(labels) > min(FEW_LEVELS, max(text.count() / 2, 2)):
        units = labels.head(1000).str.extract(QUANTITY)["unit"]
        if units.value_counts().max() > 0.8 * len(units) or labels.head(1000).str.match(MEASUREMENT).mean() > 0.8:
            raise UserError(
                f'the column "{text.name}" holds numbers with a unit or a remark, such as '
                f"{at_rows(text.dropna().head(1))}. Leave only the number in each cell. {factors_advice(text)}"
            )
    return as_factor(text)


def factors_advice(column: pd.Series) -> str:
    return f"If its values are categories, give the dataset `factors: [{column.name}]`."


def declared_factor(column: pd.Series, cells: Cells, decimal: str | None, levels: list[str] | None) -> pd.Series:
    """A column that the config lists under `factors` or `levels`."""
    if column.dtype != "str":
        factor = as_factor(native_column(column) if column.dtype == object else column)
    else:
        text = without(column, [marker for marker in numbers.MISSING if marker not in (levels or [])])
        factor = as_factor(text)
        labels = pd.Series(factor.cat.categories)
        # Numbers of 16 digits or more are identifiers, which floats would merge.
        numeric = (numbers.is_number(labels) | numbers.is_marker(labels)).all() and not labels.str.fullmatch(
            r"\d{16,}"
        ).any()
        declared = levels and (labels.isin(levels).all() or numbers.is_marker(pd.Series(levels)).any())
        if numeric and not cells.typed and not declared:
            factor = as_factor(as_numbers(text, cells, decimal))
    return in_declared_order(factor, levels) if levels else factor


def in_declared_order(factor: pd.Series, levels: list[str]) -> pd.Series:
    by_meaning = {meaning(level): level for level in levels} | {level: level for level in levels}
    labels = [by_meaning.get(label, by_meaning.get(meaning(label))) for label in factor.cat.categories]
    if unknown := [found for found, label in zip(factor.cat.categories, labels, strict=True) if label is None]:
        raise UserError(
            f'`levels` for the column "{factor.name}" leaves out {listing(map(quoted, unknown))}, found in '
            f"{at_rows(factor[factor.isin(unknown)])}. {suggest(unknown[0], levels)} List every level, "
            "correct the table, or remove those rows with `filter`."
        )
    used = set(labels)
    return recode(factor, factor.cat.codes.to_numpy(), labels, [level for level in levels if level in used], True)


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


def quoted(label: str) -> str:
    return f'"{label}"'
