"""A sheet of an Excel or OpenDocument workbook."""

import datetime
import io
import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from priorline.design.tables.cells import Cells
from priorline.design.tables.extent import check_extent
from priorline.design.tables.layout import HEAD_ROWS, find_header, tidy
from priorline.design.tables.numbers import MISSING, is_marker
from priorline.errors import UserError, suggest
from priorline.runtime.step import terminal

LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(content: bytes, sheet: str | None) -> Cells:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    merges = b"opendocument" not in content[:100]  # Calamine cannot list those of an OpenDocument sheet.

    def load(name: str) -> CalamineSheet:
        check_extent(content, name)
        return book.get_sheet_by_name(name, load_merged_cells=merges)

    page = choose_sheet(book, sheet, load)
    rows, (top, left) = page.to_python(), page.start or (0, 0)
    header = find_header([[cell_text(cell) for cell in row] for row in rows[:HEAD_ROWS]])
    first_row = top + header + 2
    body = np.array(rows[header + 1 :], dtype=object).reshape(-1, len(rows[header]))
    for (first, column), (last, _) in page.merged_cell_ranges if merges else []:
        if first + 1 >= first_row and column >= left:
            spread_label(body[first + 1 - first_row : last + 2 - first_row, column - left : column - left + 1])
    text = pd.DataFrame({place: list(map(cell_text, cells)) for place, cells in enumerate(body.T)}, dtype="str")
    text.index += first_row
    frame = tidy(text, [cell_text(cell) for cell in rows[header]])
    for place, cells in enumerate(body[frame.index - first_row].T):
        frame.isetitem(place, stored_type(cells, frame.iloc[:, place]))
    return Cells(frame)


def spread_label(merged: np.ndarray) -> None:
    """A label in cells that are merged down a column belongs to each row. A number may be their total, and stays."""
    if merged.size and isinstance(merged[0, 0], str):
        merged[:] = merged[0, 0]


def choose_sheet(book: CalamineWorkbook, sheet: str | None, load: Callable[[str], CalamineSheet]) -> CalamineSheet:
    """By name or by position. By default, the first visible sheet that is more than a column of notes."""
    names = book.sheet_names
    if sheet is not None:
        known = {str(position): name for position, name in enumerate(names, 1)} | {name: name for name in names}
        if sheet not in known:
            raise UserError(f'it has no sheet called "{sheet}". {suggest(sheet, names)}')
        return load(known[sheet])
    visible = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    page = next(filter(holds_table, map(load, visible)), None) or load(names[0])
    if len(visible) > 1:
        terminal.info('reading the sheet "%s"; the dataset\'s `sheet` chooses another.', page.name)
    return page


def holds_table(page: CalamineSheet) -> bool:
    if page.width > 1:
        return page.height > 1
    return sum(isinstance(cell, int | float) for row in page.to_python(nrows=HEAD_ROWS) for cell in row) > 1


def cell_text(cell: object) -> str:
    """A cell as text that reads back as the same value, since one column of a sheet can mix text and numbers."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if LIKE_THOUSANDS.fullmatch(text) else text
    return str(cell).upper() if isinstance(cell, bool) else str(cell).strip()


def stored_type(cells: np.ndarray, text: pd.Series) -> pd.Series:
    """A column of nothing but numbers, or of nothing but dates, keeps that type. Any other is text."""
    missing = (text.isin(MISSING) | is_marker(text)).to_numpy()
    kinds = set(map(type, cells[~missing]))
    values = pd.Series(cells, index=text.index, dtype=object).mask(missing)
    if kinds and kinds <= {int, float}:
        return values.astype(float)
    if kinds and kinds <= {datetime.date, datetime.datetime}:
        return pd.to_datetime(values)
    return text
