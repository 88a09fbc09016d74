"""Writing result files, whole or not at all."""

import re
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from priorline.runtime.runs import atomic

if TYPE_CHECKING:
    import pandas as pd

TEMPORARY = re.compile(r"\.[0-9a-f]{32}(\.[^.]*)?")
FORMULA_START = re.compile(r"^(?=[=@\t\r]|[+-](?![\d.]+(e[+-]?\d+)?$))")


def first_free(path: Path, reusable: Callable[[Path], bool] = lambda path: False) -> Path:
    """`path`, or else a numbered neighbour, so that nothing of the user's is overwritten."""
    candidates = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists() or reusable(candidate))


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_json(path: Path, value: object) -> None:
    """Indented JSON. Numpy values become plain ones, and numbers that are not finite become null."""
    encoded = msgspec.json.encode(value, enc_hook=lambda item: item.tolist())
    write_bytes(path, msgspec.json.format(encoded) + b"\n")


def write_csv(path: Path, table: "pd.DataFrame") -> None:
    """A table without its index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def as_text(cell: object) -> object:
        return FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell

    safe = table.rename(columns=as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].astype(object).map(as_text)
    with atomic(path) as temporary:
        safe.to_csv(temporary, index=False, float_format="%.10g", lineterminator="\n")


def unguarded(cell: str) -> str:
    """Without the apostrophe that `write_csv` adds for spreadsheets."""
    return cell[1:] if cell.startswith("'") and FORMULA_START.match(cell[1:]) else cell


def read_csv(path: Path, text: Iterable[str] = ()) -> "pd.DataFrame":
    """What `write_csv` was given. "None" and "NA" stay text, and so does "01" in the columns named in `text`."""
    import pandas as pd

    table = pd.read_csv(path, dtype=dict.fromkeys(text, str), keep_default_na=False, na_values=[""])
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        table[name] = column.map(lambda cell: unguarded(cell) if isinstance(cell, str) else cell).astype(column.dtype)
    return table.rename(columns=unguarded)
