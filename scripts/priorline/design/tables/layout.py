"""Finding the table on a page: below its title, above its notes, and around its empty rows."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from priorline.design.tables import numbers
from priorline.design.tables.cells import at_rows
from priorline.errors import UserError, listing
from priorline.runtime.step import terminal

HEAD_ROWS = 400
CAPTION_ROWS = 3
FOOT_ROWS = 10
NUMERIC = re.compile(r"[-+−($€£]*[.,]?\d[\d.,\s']*([eE][-+]?\d+)?[)%€\s]*")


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
    if captions := count_captions(text.head(CAPTION_ROWS + FOOT_ROWS).to_numpy().tolist()):
        terminal.info("left out as the columns' units or labels: row %s.", listing(text.index[:captions]))
        text = text.iloc[captions:]
    end = len(text)
    while end > max(1, len(text) - FOOT_ROWS) and is_note(text, end - 1):
        end -= 1
    if end < len(text):
        labels = text.iloc[end:].apply(lambda row: next(cell for cell in row if cell), axis=1)
        terminal.warning("left out as notes beneath the table: %s.", at_rows(labels))
        return text.iloc[:end]
    return text


def rows_equal_to(text: pd.DataFrame, cells: Sequence[str]) -> pd.Index:
    equal = np.ones(len(text), dtype=bool)
    for place, cell in enumerate(cells):
        if not equal.any():
            break
        equal &= (text.iloc[:, place] == cell).to_numpy()
    return text.index[equal]


def count_captions(rows: list[list[str]]) -> int:
    """How many rows beneath the header describe the columns, as units or a survey's questions do."""
    top = rows[: min(CAPTION_ROWS, len(rows) - 1)]
    qualtrics = max((at + 1 for at, row in enumerate(top) if row[0].startswith('{"ImportId"')), default=0)
    return qualtrics or next((at for at, row in enumerate(top) if not is_caption(row, rows[at + 1 :])), len(top))


def is_caption(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row has no data: only brackets and dashes, or no number and different words above the numbers."""
    if any(NUMERIC.fullmatch(cell) for cell in row):
        return False
    if all(cell[0] + cell[-1] in ("()", "[]", "--") for cell in row if cell):
        return True
    numeric = [
        sum(bool(NUMERIC.fullmatch(c)) for c in cells) > sum(map(is_name, cells)) for cells in zip(*below, strict=True)
    ]
    above = [cell for cell, is_numeric in zip(row, numeric, strict=True) if is_numeric and is_name(cell)]
    others = [(at, cell) for at, cell in enumerate(row) if not numeric[at] and is_name(cell)]
    # A case whose measurements are all words, such as "lost", has labels like those of other cases.
    return len(set(above)) > 1 and not any(cell == lower[at] for at, cell in others for lower in below)


def is_note(text: pd.DataFrame, position: int) -> bool:
    """Whether a row is one cell of prose."""
    cells = [cell for cell in text.iloc[position].tolist() if cell]
    if text.shape[1] == 1 or len(cells) > 1 or not is_name(cells[0]):
        return False
    set_apart = text.index[position] > text.index[position - 1] + 1
    return set_apart or is_remark(cells) or bool(re.search(r"\s|^\W{3}", cells[0]))
