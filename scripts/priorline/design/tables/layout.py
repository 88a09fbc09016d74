"""Finding the table on a page: below its title, above its notes and totals, and around its empty rows."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from priorline.design.tables import numbers
from priorline.design.tables.cells import at_rows
from priorline.errors import UserError
from priorline.runtime.step import terminal

HEAD_ROWS = 400
FOOT_ROWS = 10
NUMERIC = re.compile(r"[-+−($€£]*[.,]?\d[\d.,\s']*([eE][-+]?\d+)?[)%€\s]*")
SUMMARY = re.compile(r"(?i)((grand|sub) ?)?(totals?|totale|summe|sum|gesamt|mean|average|avg)(?:\W*| \(.*\))")


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Which of a file's first rows names the columns. The cells have no padding."""
    filled = {number: places for number, row in enumerate(rows) if (places := {i for i, c in enumerate(row) if c})}
    if not filled:
        raise UserError("it is empty.")
    # The table is as wide as the longest rows that are common; titles and notes are narrower.
    widths = Counter(map(len, filled.values()))
    width = max(width for width, count in widths.items() if count >= max(widths.values()) / 4)
    wide = [number for number, places in filled.items() if len(places) > width / 2]
    if width == 2 and filled.get(wide[0] - 1) == {1}:  # One column beside R's unnamed row names.
        wide.insert(0, wide[0] - 1)
    header = wide[0]
    body = [rows[number] for number in wide[len(wide) // 2 :]]
    numeric = {
        place
        for place in range(max(map(len, body)))
        if sum(place < len(row) and bool(NUMERIC.fullmatch(row[place])) for row in body) > len(body) / 2
    }
    for number in wide[1:]:
        row = rows[number]
        # A header has words above the numbers. It displaces an earlier row that is shorter or reads like a remark.
        if numeric and all(place < len(row) and is_name(row[place]) for place in numeric):
            shorter = len(filled[header]) < len(filled[number])
            set_apart = header + 1 not in filled
            if (
                shorter
                or set_apart
                or is_remark(rows[header])
                or not all(is_name(rows[header][i]) for i in filled[header])
            ):
                header = number
        elif not is_remark(row) and len(filled[number]) >= width:
            break
    if not any(is_name(cell) for cell in rows[header]):
        raise UserError("its first row holds numbers, not names. Add a header row that names the columns.")
    return header


def is_name(cell: str) -> bool:
    return cell not in numbers.MISSING and cell.lower() not in numbers.MARKERS and not NUMERIC.fullmatch(cell)


def is_remark(row: Sequence[str]) -> bool:
    first = next(cell for cell in row if cell)
    return first.startswith(("# ", "##", "//")) or first.endswith(":") or ": " in first


def tidy(text: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """The rows of data beneath a header, from cells without padding."""
    text = text.set_axis([" ".join(name.splitlines()) for name in names], axis=1)
    empty, repeated = rows_equal_to(text, [""] * len(names)), rows_equal_to(text, names)
    if len(names) > 1 and len(repeated):  # Tables pasted one beneath another.
        empty = empty.union(repeated)
    if len(empty):
        text = text.drop(index=empty)
    if len(text) > 1 and is_units(text.iloc[0].tolist(), text.iloc[1].tolist()):
        terminal.info("row %s is read as the columns' units.", text.index[0])
        text = text.iloc[1:]
    end = len(text)
    while end > max(1, len(text) - FOOT_ROWS) and (is_note(text, end - 1) or is_summary(text, end - 1)):
        end -= 1
    if end < len(text):
        labels = text.iloc[end:].apply(lambda row: next(cell for cell in row if cell), axis=1)
        terminal.warning("left out as notes or totals beneath the table: %s.", at_rows(labels))
        return text.iloc[:end]
    return text


def rows_equal_to(text: pd.DataFrame, cells: Sequence[str]) -> pd.Index:
    equal = np.ones(len(text), dtype=bool)
    for place, cell in enumerate(cells):
        if not equal.any():
            break
        equal &= (text.iloc[:, place] == cell).to_numpy()
    return text.index[equal]


def is_units(row: list[str], below: list[str]) -> bool:
    """Whether a row has no data: only brackets and dashes, or several words that all stand above numbers."""
    if all(cell[0] + cell[-1] in ("()", "[]", "--") and not NUMERIC.fullmatch(cell) for cell in row if cell):
        return True
    named = [(cell, lower) for cell, lower in zip(row, below, strict=True) if is_name(cell)]
    units = [(cell, lower) for cell, lower in named if cell.lower() not in ("unit", "units")]
    if any(NUMERIC.fullmatch(cell) for cell in row) or len({cell for cell, _ in named}) < 2:
        return False
    return all(NUMERIC.fullmatch(lower) for _, lower in units)


def is_note(text: pd.DataFrame, position: int) -> bool:
    """Whether a row is one cell of prose."""
    cells = [cell for cell in text.iloc[position].tolist() if cell]
    if text.shape[1] == 1 or len(cells) > 1 or not is_name(cells[0]):
        return False
    set_apart = text.index[position] > text.index[position - 1] + 1
    return set_apart or is_remark(cells) or bool(re.search(r"\s|^\W{3}", cells[0]))


def is_summary(text: pd.DataFrame, position: int) -> bool:
    """Whether a row is labelled as a total or a mean, and holds one."""
    row = text.iloc[position].tolist()
    labels = [place for place, cell in enumerate(row) if SUMMARY.fullmatch(cell)]
    if not labels or (text.iloc[:position, labels[0]] == row[labels[0]]).any():
        return False
    above = text.iloc[:position]
    above = above[~above.iloc[:, labels[0]].str.fullmatch(SUMMARY.pattern)]
    matches = []
    for place, cell in enumerate(row):
        if not NUMERIC.fullmatch(cell):
            continue
        column = numbers.bare(pd.concat([above.iloc[:, place], pd.Series([cell], dtype="str")]))
        mark = max(numbers.OTHER_MARK, key=lambda mark: numbers.fits(column, mark).sum())
        if len(values := numbers.parse(column[numbers.fits(column, mark)], mark)) > 2:
            decimals = len(cell.partition(mark)[2])
            targets = [values[:-1].sum(), values[:-1].mean()]
            matches.append(np.isclose(targets, values[-1], rtol=1e-3, atol=0.51 * 10.0**-decimals).any())
    return bool(np.mean(matches) >= 0.5) if matches else not all(row)
