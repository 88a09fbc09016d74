"""A data frame that R saved with `saveRDS` or `save`."""

from dataclasses import replace
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from priorline.design.tables.binary import Column, labelled, typed_cells
from priorline.design.tables.cells import Cells, Declared
from priorline.design.tables.dates import since
from priorline.design.tables.levels import number_label
from priorline.design.tables.reading import ColumnType, Contrasts
from priorline.errors import UserError, listing

LATIN1, UTF8 = 1 << 2, 1 << 3  # R's flags on a string.


def read_r(content: bytes, kind: str, encoding: str | None) -> Cells:
    # rdata's own conversion gives up on a whole table for one odd column, so only its parser is used.
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    constructors = {**DEFAULT_ALTREP_MAP, b"deferred_string": deferred_text}
    parsed = parse_data(content, altrep_constructor_dict=constructors, extension=f".{kind.lower()}")
    encoding = encoding or parsed.extra.encoding or "utf-8"
    objects = pairs(parsed.object) if kind == "RData" else {"": parsed.object}
    tables = [name for name, own in objects.items() if "data.frame" in strings(attributes(own).get("class"), encoding)]
    if len(tables) != 1:
        held = f"several data frames ({listing(tables)})" if tables else "an R object that is not a data frame"
        raise UserError(f"it holds {held}. Save the one table with `saveRDS(as.data.frame(x), …)`.")
    table = objects[tables[0]]
    columns = [vector(column, encoding) for column in table.value]
    rows = max((len(column[0]) for column in columns if column), default=0)
    unusable = pd.Series([()] * rows, dtype=object), Declared()
    names = [name or "" for name in strings(attributes(table).get("names"), encoding)]
    return typed_cells(names, [column or unusable for column in columns])


def deferred_text(state: Any) -> tuple[Any, list[str | None]]:
    """`as.character` of numbers, which R saves as the numbers. rdata would write NA as "nan" and 100000L as "1e+05"."""
    source = state.value[0]
    label = number_label if source.info.type.name == "REAL" else "{:.0f}".format
    text = [None if np.isnan(number) else label(number) for number in floats(source)]
    return replace(source.info, type=type(source.info.type).STR, attributes=False), text


def pairs(pair: Any) -> dict[str, Any]:
    found = {}
    while pair is not None and pair.tag is not None:
        symbol = pair.tag.referenced_object or pair.tag
        found[symbol.value.value.decode(errors="replace")], pair = pair.value
    return found


def attributes(item: Any) -> dict[str, Any]:
    return pairs(item.attributes)


def floats(item: Any) -> np.ndarray:
    stored = np.ma.filled(item.value.astype(float), np.nan)
    return np.where(np.isnan(stored), np.nan, stored)  # R's NA is a NaN that makes numpy warn.


def strings(item: Any, encoding: str) -> list[Any]:
    def decoded(cell: Any) -> str | None:
        own = "utf-8" if cell.info.gp & UTF8 else "cp1252" if cell.info.gp & LATIN1 else encoding
        return None if cell.value is None else cell.value.decode(own, "backslashreplace")

    cells = (item.value or []) if item else []
    return [cell if cell is None or isinstance(cell, str) else decoded(cell) for cell in cells]


def vector(item: Any, encoding: str) -> Column | None:
    """One value for each row, or None for a list or a matrix. The one-column matrix that `scale` leaves is fine."""
    about, kind = attributes(item), item.info.type.name
    classes = strings(about.get("class"), encoding)
    if kind not in ("STR", "REAL", "INT", "LGL") or ("dim" in about and about["dim"].value[1:].prod() != 1):
        return None
    if "integer64" in classes:
        whole = item.value.view(np.int64)
        return pd.Series(whole, dtype="Int64").mask(whole == np.iinfo(np.int64).min), Declared()

    def series(own: Any) -> pd.Series:
        return pd.Series(strings(own, encoding), dtype="str") if own.info.type.name == "STR" else pd.Series(floats(own))

    values = series(item)
    if "factor" in classes:
        levels = strings(about["levels"], encoding)
        factor, _ = labelled(values, dict(enumerate(levels, 1)), ordered="ordered" in classes)
        return factor, Declared(ColumnType(contrasts=carried(about.get("contrasts"), levels, encoding)))
    if "na_values" in about:  # haven keeps SPSS's declared missing values, and value labels, as attributes.
        values = values.mask(values.isin(series(about["na_values"])))
    if "na_range" in about:
        values = values.mask(values.between(*series(about["na_range"])))
    if "Date" in classes:
        return since("1970-01-01", np.floor(values), 86400), Declared()
    if "POSIXct" in classes:
        zone = next((zone for zone in strings(about.get("tzone"), encoding) if zone in available_timezones()), "UTC")
        moments = since("1970-01-01", values, 1).dt.tz_localize("UTC").dt.tz_convert(zone)
        return moments, Declared(ColumnType(unit="seconds"))
    if names := "labels" in about and strings(attributes(about["labels"]).get("names"), encoding):
        return labelled(values, dict(zip(series(about["labels"]), names, strict=True)))
    return values.astype("boolean") if kind == "LGL" else values, Declared()


def carried(item: Any, levels: list[str], encoding: str) -> Contrasts | None:
    """A factor's `contrasts`: a function's name, or a matrix with a row for each level."""
    if item is None or item.info.type.name == "STR":
        return item and Contrasts(strings(item, encoding)[0])
    matrix = floats(item).reshape(len(levels), -1, order="F")
    names = strings(dimnames.value[1], encoding) if (dimnames := attributes(item).get("dimnames")) else []
    rows = {str(level).strip(): row for level, row in zip(levels, matrix.tolist(), strict=True)}
    return Contrasts("matrix", rows=rows, names=names or [str(place + 1) for place in range(matrix.shape[1])])
