"""Numbers as people write them, with either decimal mark."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = ["", "NA", "#N/A"]
# These are missing among numbers, though among words they may be categories. They are compared in lower case.
MARKERS = [
    *("na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "null", "\\n", "missing", ".", "..", "...", "?"),
    *("-", "--", "---", "–", "—", "−", "#na", "#nv", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
]
GAPS = " '’\u00a0\u2009\u202f"
CURRENCY = "[$€£¥₹]"
OTHER_MARK = {".": ",", ",": "."}


def pattern(decimal: str) -> str:
    """A number with this decimal mark, and perhaps with its thousands (or lakhs) set apart."""
    mark, other = f"[{decimal}]", OTHER_MARK[decimal]
    grouped = rf"[1-9]\d{{0,2}}([{other}{GAPS}]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
    return rf"^[+-]?((\d+|{grouped})({mark}\d*)?|{mark}\d+)([eE][+-]?\d+)?$|^[+-]?(?i:inf|infinity)$"


def is_marker(text: pd.Series) -> pd.Series:
    return text.str.lower().isin(MARKERS)


def bare(text: pd.Series) -> pd.Series:
    """Without what formatting adds: one currency's sign, or a typographer's or an accountant's minus."""
    if not text.str.contains(rf"[−–(]|\d-$|{CURRENCY}").any():
        return text
    signs = [sign for sign in CURRENCY[1:-1] if text.str.contains(sign, regex=False).any()]
    if len(signs) == 1:
        text = text.str.replace(f"[{GAPS}]?{CURRENCY}[{GAPS}]?", "", regex=True)
    negative = text.str.replace(r"^\((\d[\d.,]*)\)$", r"-\1", regex=True)
    if not text.str.contains(r"\d\+$").any():  # Beside 1+, 1- is a grade.
        negative = negative.str.replace(r"^(\d[\d.,]*)-$", r"-\1", regex=True)
    return negative.str.replace("[−–]", "-", regex=True)


def fits(text: pd.Series, decimal: str) -> pd.Series:
    matches = pc.match_substring_regex(pa.array(text, pa.large_string()), pattern(decimal))
    return pd.Series(matches.fill_null(False).to_numpy(zero_copy_only=False), index=text.index)


def is_number(text: pd.Series) -> pd.Series:
    text = bare(text)
    return fits(text, ".") | fits(text, ",")


def parse_plain(text: pd.Series) -> np.ndarray | None:
    """The nearest floats, if every cell is missing or a number as programs write it."""
    try:
        return pc.cast(pa.array(text, pa.large_string()), pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def parse_usual(text: pd.Series, decimal: str | None) -> tuple[np.ndarray | None, str]:
    """The quick way, for bare numbers whose decimal mark is given, absent, or evident from the first cells."""
    head = text.iloc[:50].dropna()
    if decimal == "." or (decimal is None and not fits(head, ",").all()):
        return parse_plain(text), "."
    if text.str.contains(".", regex=False).any():
        return None, "."
    if decimal == "," or not fits(head, ".").all():
        return parse_plain(text.str.replace(",", ".", regex=False)), ","
    return parse_plain(text), "."


def parse(text: pd.Series, decimal: str) -> np.ndarray:
    """Cells that fit this decimal mark, as the nearest floats."""
    digits = text.str.replace(f"[{OTHER_MARK[decimal]}{GAPS}]", "", regex=True).str.replace(",", ".", regex=False)
    values = parse_plain(digits)
    assert values is not None
    return values


def proven_marks(columns: Iterable[pd.Series]) -> set[str]:
    """The decimal marks of the columns that can be read in only one way."""
    marks = set()
    for column in columns:
        text = column.dropna()
        text = bare(text[~is_marker(text)])
        if len(fitting := [mark for mark in OTHER_MARK if fits(text, mark).all()]) == 1:
            marks.update(fitting)
    return marks
