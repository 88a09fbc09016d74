"""CSV and its kin, read as cells of text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from priorline.design.tables.cells import Cells, check_width
from priorline.design.tables.layout import HEAD_ROWS, find_header, tidy
from priorline.errors import UserError, listing
from priorline.runtime.step import terminal

SEPARATORS = "\t;|,"  # A tie goes to the first, since commas also occur inside numbers and names.
USUAL_ENCODINGS = ["utf-8", "windows-1252"]  # Unless a byte-order mark says otherwise.
HEAD_CHARACTERS = 4_000_000
EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


def read_delimited(content: bytes, encoding: str | None) -> Cells:
    text = decode(content, encoding)
    if hint := EXCEL_HINT.match(text):
        text = text[hint.end() :]
    separator = hint[1] if hint else find_separator(text)
    head = list(islice(records(text, separator), HEAD_ROWS))
    check_width(max((len(cells) for _, cells in head), default=0))
    position = find_header([cells for _, cells in head])
    (header_line, names), body = head[position], head[position + 1 :]
    if not body:
        raise UserError("it has a header but no rows of data.")
    if has_row_names(names, [cells for _, cells in body if any(cells)], separator, text):
        names = ["", *names]
    frame = read_quickly(text, separator, body[0][0], names)
    if frame is None:
        frame = read_records(
            [record for record in records(text, separator) if record[0] > header_line], separator, names
        )
    return Cells(tidy(frame, names), separator)


def decode(content: bytes, encoding: str | None) -> str:
    from bs4.dammit import UnicodeDammit

    try:
        text = (
            content.decode(encoding)
            if encoding
            else str(UnicodeDammit(content, user_encodings=USUAL_ENCODINGS).unicode_markup)
        )
    except (LookupError, UnicodeError) as error:
        raise UserError(f"`encoding: {encoding}` does not decode it ({error}). Save it as UTF-8.") from error
    if "\0" in text:
        raise UserError("it is in no format that priorline reads. Save it as CSV in UTF-8, or give its `encoding`.")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def records(text: str, separator: str) -> Iterator[Record]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = (line[0] for line in LINE.finditer(text))
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    for cells in reader:
        yield start, [cell.strip() for cell in cells]
        start = reader.line_num + 1


def find_separator(text: str) -> str:
    """The sign that splits most lines into the same number of cells. `csv.Sniffer` is misled by titles."""
    head = text[:HEAD_CHARACTERS]

    def agreement(separator: str) -> float:
        widths = [len(cells) for _, cells in islice(records(head, separator), HEAD_ROWS) if any(cells)]
        counts = Counter(width for width in widths if width > 1)
        return max(counts.values(), default=0) / max(len(widths), 1)

    shares = {separator: agreement(separator) for separator in SEPARATORS if separator in head}
    best = max(shares, key=lambda separator: shares[separator], default=",")
    # Spaces occur in any text, so they separate only where nothing else does.
    return " " if shares.get(best, 0) < 0.3 and agreement(" ") > 0.7 else best


def has_row_names(names: list[str], rows: list[list[str]], separator: str, text: str) -> bool:
    """R's `write.table` starts each row with a name of its own, which has no cell in the header."""
    if not rows or any(len(row) != len(names) + 1 for row in rows) or not any(row[-1] for row in rows):
        return False
    # Between commas, the extra cell may be half of a number with a decimal comma. R quotes its row names.
    return len({row[0] for row in rows}) == len(rows) and (separator != "," or f'"{rows[0][0]}",' in text)


def read_quickly(text: str, separator: str, first_line: int, names: list[str]) -> pd.DataFrame | None:
    """With Arrow, for the usual file in which each row is one line and no space comes before a quote. Else None."""
    quoted = '"' in text
    if separator == " " or not separator.isascii() or (quoted and (f'{separator} "' in text or '  "' in text)):
        return None
    ragged: list[Record] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.extend((row.number, cells) for _, cells in records(row.text, separator))
        return "skip"

    places = [str(place) for place in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode(errors="replace")),
            pyarrow.csv.ReadOptions(column_names=places, skip_rows=first_line - 1, use_threads=False, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=quoted, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    lines = pd.RangeIndex(first_line, first_line + len(table) + len(ragged))
    if quoted and count_lines(text) != lines.stop - 1:
        return None
    columns = {place: pd.array(pc.utf8_trim_whitespace(column), dtype="str") for place, column in enumerate(table)}
    frame = pd.DataFrame(columns, index=lines.difference([line for line, _ in ragged]), copy=False)
    return pd.concat([frame, read_records(ragged, separator, names)]).sort_index() if ragged else frame


def count_lines(text: str) -> int:
    returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return text.count("\n") + returns + (text[-1] not in "\r\n")


def read_records(rows: list[Record], separator: str, names: list[str]) -> pd.DataFrame:
    width = len(names)
    for line, cells in rows:
        if any(cells[width:]):
            raise UserError(
                f"line {line} has {len(cells)} cells, but the header has {width}. Put quotes around any value "
                f'that contains "{separator}", or give the extra column a name.'
            )
        if not "".join(cells).isprintable() and swallows_rows(cells, separator, width):
            raise UserError(f'line {line} opens a quote (") that runs on over the next rows. Close it or remove it.')
    named = max(place for place, name in enumerate(names) if name) + 1
    if short := [line for line, cells in rows if len(cells) < named and sum(map(bool, cells)) > 1]:
        if separator == " ":
            raise UserError(f"line {short[0]} has fewer cells than the header. Write NA for each missing value.")
        terminal.warning("these lines have too few cells, so their last columns are missing: %s.", listing(short))
    padded = [(cells + [""] * width)[:width] for _, cells in rows]
    return pd.DataFrame(padded, index=[line for line, _ in rows], dtype="str")


def swallows_rows(cells: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines looks like the rest of its own row followed by other rows."""
    return any(
        len(lines := cell.splitlines()) > 1
        and lines[0].count(separator) >= width - 1 - place
        and all(line.count(separator) >= width - 1 for line in lines[1:-1] or lines[1:] if line)
        and separator in cell
        for place, cell in enumerate(cells)
    )
