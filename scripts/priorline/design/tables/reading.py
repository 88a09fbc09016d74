"""How a column was read. It is plain data, stored with a fit so that new data are read alike."""

from typing import Literal

from msgspec import Struct

Role = Literal["", "factor", "group"]
# Dates count days since 1970, and R's date-times seconds. "none" is known to be no date, and "" is not known.
Unit = Literal["", "none", "days", "seconds"]


class Contrasts(Struct, frozen=True):
    """How a factor's levels become columns: by one of R's functions, or by the matrix that an R factor carries."""

    scheme: str = "contr.treatment"
    base: int = 0  # The reference's position, from 1, where it is not the scheme's own.
    numbered: bool = False  # Columns are named by the levels' positions.
    how_many: int = 0  # Only the first columns.
    rows: dict[str, list[float]] = {}  # The matrix, by level.
    names: list[str] = []  # Of its columns.


class ColumnType(Struct, frozen=True):
    kind: str = ""  # "number", "logical" or "factor", once it has been read.
    levels: list[str] = []
    ordered: bool = False
    role: Role = ""  # Where the formula uses it only to tell categories or groups apart.
    unit: Unit = ""
    zone: str | None = None  # Of date-times.
    decimal: str | None = None  # The mark, if it was a comma.
    contrasts: Contrasts | None = None
