"""Deciding whether a column holds numbers, logical values, dates or categories, and refusing to guess."""

import numpy as np
import pandas as pd

from priorline.design.tables import dates, numbers
from priorline.design.tables.cells import EVIDENCE_ROWS, Cells, at_rows
from priorline.design.tables.levels import as_factor
from priorline.design.tables.reading import ColumnType
from priorline.errors import UserError
from priorline.runtime.step import terminal

TRUTH = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}
QUANTITY = r"^[+−-]?\d[\d.,]*\s*(?P<unit>[^\d\s.,][^\d]*)$"
MEASUREMENT = r"[<>≤≥~$€£¥+−-]*\s*\d+[.,]\d+(?![.\d])|[$€£¥]\s*\d"
SHARE = r"[+−-]?[\d.,]+\s*(?:[%‰]|°\s?[CF]?)"
FEW_LEVELS = 12
UNREAD = ColumnType()


def typed_column(
    column: pd.Series, cells: Cells, decimal: str | None, like: ColumnType = UNREAD, among_words: bool = False
) -> pd.Series:
    """A column that nothing marks as categories. `among_words` says that it was text until it was filtered."""
    if column.dtype != "str":
        return native_column(column, like)
    text = without(column, [""] if cells.typed else numbers.MISSING)
    values = as_numbers(text, cells, decimal, like.decimal)
    if values is None:
        return native_column(as_words(text, like), like)
    if like.kind:
        return values
    if merges_identifiers(text, values):
        return as_factor(text.where(values.notna()))
    if (cells.typed or among_words) and values.notna().any():
        # R makes a factor of digits that are stored as text. That suits codes, and is absurd for measurements.
        if (values.dropna() % 1 == 0).all() and values.nunique() <= values.count() / 2:
            return as_factor(text.where(values.notna()))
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


def native_column(column: pd.Series, like: ColumnType = UNREAD) -> pd.Series:
    """A column whose type the file or the caller has already settled."""
    if column.dtype == np.float64:
        return column
    if pd.api.types.is_bool_dtype(column) and not isinstance(column.dtype, pd.CategoricalDtype):
        return column.astype("boolean")
    if pd.api.types.is_numeric_dtype(column) and not isinstance(column.dtype, pd.CategoricalDtype):
        values = column.astype("float64")
        return as_factor(column) if merges_identifiers(column, values) else values
    if pd.api.types.is_datetime64_any_dtype(column):
        return dates.elapsed(column, like)
    if pd.api.types.is_timedelta64_dtype(column):
        raise UserError(f'the column "{column.name}" holds durations. Save it as numbers in the unit that you want.')
    if column.dtype == object and pd.api.types.infer_dtype(column) not in ("string", "empty"):
        if (converted := column.convert_dtypes()).dtype != object:
            return native_column(converted, like)
        raise UserError(f'the column "{column.name}" holds something other than one number or label in each row.')
    return as_factor(column)


def merges_identifiers(column: pd.Series, values: pd.Series) -> bool:
    """Whether whole numbers are so long that floats cannot tell them apart."""
    long = np.isfinite(values) & (values.abs() >= 2**53)
    return bool(long.any()) and values[long].nunique() < column[long].nunique()


def as_numbers(text: pd.Series, cells: Cells, decimal: str | None, fitted: str | None = None) -> pd.Series | None:
    """The column's numbers, or None if it is a column of words. `fitted` is the mark of the column in the fit."""

    def series(values: np.ndarray, mark: str) -> pd.Series:
        result = pd.Series(values, index=text.index, name=text.name)
        result.attrs = {"decimal": mark} if mark == "," else {}
        return result

    values, mark = numbers.parse_usual(text, decimal)
    if values is not None:
        return series(values, mark)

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
        mark = settle_mark(rows(marked), cells, cells.decimal_marks or set(fitted or ""))
    return series(np.append(numbers.parse(bare, mark), np.nan)[codes], mark)


def settle_mark(doubtful: pd.Series, cells: Cells, marks: set[str]) -> str:
    """The decimal mark of numbers such as 1.234 or 1,234, which only the marks of other columns can tell."""
    points = doubtful.str.contains(".", regex=False)
    if len(marks) == 1 and not (points.any() and "," in marks and (cells.separator == "," or cells.typed)):
        return next(iter(marks))
    if points.all() and cells.separator != ";" and "," not in marks:
        return "."
    raise UserError(
        f'the column "{doubtful.name}" can be read in two ways, as the mark in {at_rows(doubtful.head(2))} may set '
        'apart decimals or thousands. Give the dataset its decimal mark: `decimal: "."` or `decimal: ","`.'
    )


def as_logical(text: pd.Series, expected: bool = False) -> pd.Series | None:
    labels = pd.Series(text.dropna().unique())
    words = set(labels[~numbers.is_marker(labels)])
    # F alone is more often a sex than a falsehood.
    if words <= TRUTH.keys() or words == {"T", "F"} or (expected and words <= {"T", "F"}):
        return text.map(TRUTH | {"T": True, "F": False}).astype("boolean")
    return None


def as_words(text: pd.Series, like: ColumnType) -> pd.Series:
    """Logical values, dates, or the text of categories."""
    if (truths := as_logical(text, like.kind == "logical")) is not None:
        return truths
    labels = pd.Series(text.dropna().unique())
    labels = labels[~numbers.is_marker(labels)]
    head = labels.head(1000)
    if head.str.fullmatch(dates.LIKE_DATE).mean() > 0.5:
        return as_dates(text, labels)
    many = len(labels) > min(FEW_LEVELS, max(text.count() / 2, 2))
    units = head.str.extract(QUANTITY)["unit"].value_counts().max() / len(head) if many else 0
    if units > 0.8 or (many and head.str.match(MEASUREMENT).mean() > 0.8) or head.str.fullmatch(SHARE).mean() > 0.5:
        raise UserError(
            f'the column "{text.name}" holds numbers with a unit or a remark, such as '
            f"{at_rows(text.dropna().head(1))}. Leave only the number in each cell. {factors_advice(text)}"
        )
    return text


def as_dates(text: pd.Series, labels: pd.Series) -> pd.Series:
    first, *others = dates.readings(labels)
    if first.notna().all() and not others:
        return first.set_axis(labels).reindex(text).set_axis(text.index).rename(text.name)
    fault = "may have the day or the month first" if first.notna().all() else "names no one day with its full year"
    faulty = labels[first != others[0]] if first.notna().all() else labels[first.isna()]
    raise UserError(
        f'the column "{text.name}" holds dates or times, but {at_rows(text[text.isin(faulty)].head(1))} {fault}. '
        f"Write dates as 2024-03-31, or add a column of numbers. {factors_advice(text)}"
    )


def factors_advice(column: pd.Series) -> str:
    return f"If its values are categories, give the dataset `factors: [{column.name}]`."
