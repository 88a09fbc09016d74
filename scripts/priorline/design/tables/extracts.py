"""The part of a table that a model reads, as it was read. A stored version keeps this in place of the user's file."""

from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import pandas as pd
import pyarrow as pa

from priorline.design.tables.reading import ColumnType
from priorline.store.files import atomic

KEY = b"priorline"  # In the Parquet file's metadata.


class About(msgspec.Struct, frozen=True):
    """What the values alone do not say."""

    rows_read: int
    columns: dict[str, ColumnType]

    def convert(self, column: pd.Series, _: ColumnType) -> pd.Series:
        like, result = self.columns[str(column.name)], column.copy(deep=False)
        result.attrs = {key: getattr(like, key) for key in ("unit", "zone", "decimal", "contrasts")}
        return result


@dataclass
class Watch:
    """Takes the place of a table's `convert`, and keeps each column that is asked for."""

    convert: Callable[[pd.Series, ColumnType], pd.Series]
    columns: dict[str, pd.Series] = field(default_factory=dict)

    def __call__(self, cells: pd.Series, like: ColumnType) -> pd.Series:
        self.columns[str(cells.name)] = cells  # Also one that cannot be read.
        self.columns[str(cells.name)] = column = self.convert(cells, like)
        return column


def write_extract(path: Path, cells: pd.DataFrame, rows_read: int, watch: Watch, used: Container[str]) -> None:
    """Of a column that is only named, as in `y ~ . - name`, it keeps no value."""
    import pyarrow.parquet as pq

    columns = {
        name: column if name in used else pd.Series(1.0, cells.index)
        for name in dict.fromkeys(cells.columns)
        if (column := watch.columns.get(name)) is not None
    }
    about = About(rows_read, {name: ColumnType(**column.attrs) for name, column in columns.items()})
    frame = pd.DataFrame({name: column.array for name, column in columns.items()}, index=cells.index, copy=False)
    table = pa.Table.from_pandas(frame.rename_axis(None), nthreads=1)
    table = table.replace_schema_metadata(table.schema.metadata | {KEY: msgspec.json.encode(about)})
    with atomic(path) as temporary:
        factors = list(frame.select_dtypes("category"))  # Only a dictionary keeps their order of levels.
        pq.write_table(table, temporary, use_dictionary=factors, write_statistics=False)


def read_extract(path: Path) -> tuple[pd.DataFrame, About] | None:
    """None for any other file."""
    with suppress(OSError, KeyError, ValueError, msgspec.DecodeError):
        if path.suffix == ".parquet":
            import pyarrow.parquet as pq

            about = msgspec.json.decode((pq.read_schema(path).metadata or {})[KEY], type=About)
            return pq.ParquetFile(path).read().to_pandas(), about
    return None
