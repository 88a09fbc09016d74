"""A table as its file has it, before any column is given a type."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from priorline.design.tables.numbers import proven_marks
from priorline.design.tables.reading import ColumnType
from priorline.errors import UserError, listing

MAX_BYTES = 2 * 10**9
MAX_COLUMNS = 50_000
EVIDENCE_ROWS = 2000


@dataclass(frozen=True)
class Declared:
    """What a file says of a column, beside its values."""

    like: ColumnType = field(default_factory=ColumnType)
    labels: dict[float, str] = field(default_factory=dict)  # Of some of its numbers.
    caution: str = ""


@dataclass(frozen=True)
class Cells:
    """The index of `frame` numbers the rows as the user finds them. Its names may be repeated or empty."""

    frame: pd.DataFrame
    separator: str | None = None
    typed: bool = False  # The format tells text from numbers, and has missing values of its own.
    declared: dict[str, Declared] = field(default_factory=dict)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that the table's unambiguous columns use."""
        return proven_marks(column for _, column in self.frame.head(EVIDENCE_ROWS).items() if column.dtype == "str")


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"it holds more than {MAX_BYTES // 10**9} GB. Save only the rows and columns that you need.")


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save only those that you need.")


def at_rows(values: pd.Series) -> str:
    """The first few values with their rows, for a message."""
    first = [f'row {row} ("{shorten(str(value))}")' for row, value in values.head(5).items()]
    return listing(first) + (f" and {len(values) - 5} more" if len(values) > 5 else "")


def shorten(text: str) -> str:
    return text if len(text) <= 40 else text[:39] + "…"
