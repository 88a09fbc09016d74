"""Formats that store types: Parquet, Feather, Stata, SPSS and SAS. A library is imported only when it is needed."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from priorline.design.tables.cells import Cells, Declared
from priorline.design.tables.dates import since
from priorline.design.tables.levels import as_factor, recode

Column = tuple[pd.Series, Declared]
# A column's display format is all that marks it as dates: the epoch, and the seconds in a step of each format.
Clock = tuple[str, dict[str, float]]
STATA: Clock = "1960-01-01", {r"%-?t?d.*": 86400, r"%-?t[cC].*": 0.001}
SPSS: Clock = "1582-10-14", {r"([AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS)[\d.]*": 1}
SAS_MOMENTS = (
    r"(DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|EURDFDT|(B|E|IS)8601(D[NTXZ]|LX))[\d.]*"
)
SAS_DAYS = (
    r"((DDMMYY|MMDDYY|MMYY|YYMM|YYMMDD|YYQR?)[BCDNPS]?|DATE|DAY|DOWNAME|(B|E|IS)8601DA|JULDAY|JULIAN|MON(NAME|TH|YY)"
    r"|QTRR?|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|YEAR|YYMON|NLDATE[A-Z]*|EURDF(D[DEN]|DWN|M[NY]|W[DK]X))[\d.]*"
)
SAS: Clock = "1960-01-01", {SAS_MOMENTS: 1, SAS_DAYS: 86400}
PROGRAMS = {"Stata": ("dta", STATA), "SPSS": ("sav", SPSS), "SAS": ("sas7bdat", SAS), "SAS transport": ("xport", SAS)}


def typed_cells(names: Sequence[str], columns: Sequence[Column]) -> Cells:
    frame = pd.DataFrame({place: trimmed(values) for place, (values, _) in enumerate(columns)})
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    names = [name.strip() for name in names]
    declared = {name: about for name, (_, about) in zip(names, columns, strict=True)}
    return Cells(frame.set_axis(names, axis=1), typed=True, declared=declared)


def trimmed(column: pd.Series) -> pd.Series:
    """Padding goes and a blank level is missing, as in a text file."""
    if column.dtype == "str":
        return column.str.strip()
    if column.dtype == "category":
        factor = as_factor(column).cat
        labels = factor.categories.str.strip()
        return recode(column, factor.codes.to_numpy(), labels, labels[labels != ""], factor.ordered)
    return column


def labelled(codes: pd.Series, labels: Mapping[Any, Any], ordered: bool = False) -> Column:
    """A factor in the order of its codes. Where only some values have labels, as at a scale's ends, the values."""
    if not labels:
        return codes, Declared()
    positions, values = pd.factorize(codes, sort=True)
    if not all(value in labels for value in values):
        return codes, Declared(labels={code: label for code, label in labels.items() if not isinstance(code, str)})
    names = [labels[value] for value in values]
    return recode(codes, positions, names, [name for name in names if name is not None], ordered), Declared()


def read_labelled(content: bytes, program: str, encoding: str | None) -> Cells:
    import pyreadstat

    suffix, (epoch, steps) = PROGRAMS[program]
    read = getattr(pyreadstat, f"read_{suffix}")
    frame, about = read(io.BytesIO(content), encoding=encoding, disable_datetime_conversion=True)

    def column(name: str, values: pd.Series) -> Column:
        shown = about.original_variable_types.get(name) or ""
        step = next((step for pattern, step in steps.items() if re.fullmatch(pattern, shown)), None)
        if step and values.dtype != "str":
            return since(epoch, values, step), Declared()
        return labelled(values, about.variable_value_labels.get(name, {}), about.variable_measure[name] == "ordinal")

    return typed_cells(list(frame.columns), [column(name, values.infer_objects()) for name, values in frame.items()])


def read_arrow(content: bytes, kind: str) -> Cells:
    from pyarrow import feather, parquet

    file = pa.BufferReader(content)
    table = parquet.ParquetFile(file).read(use_threads=False) if kind == "Parquet" else feather.read_table(file)
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    factors = {own.get("field_name"): own["metadata"] for own in described if own["pandas_type"] == "categorical"}

    def column(name: str, stored: pa.ChunkedArray) -> Column:
        values = arrow_column(stored)
        if name not in factors or values.dtype == "category":
            return values, Declared()
        factor = as_factor(values).cat.as_ordered() if factors[name]["ordered"] else as_factor(values)
        return factor, Declared(caution="Parquet keeps no order for categories that are numbers, so they ascend")

    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return typed_cells(names, list(map(column, table.column_names, table.columns)))


def arrow_column(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        text = column.cast(pa.string())  # The direct cast does not give the nearest float.
        long = column.type.scale == 0 and text.to_pandas().str.len().max() > 15  # A database's identifiers.
        column = text if long else text.cast(pa.float64())
    # With these, a gap does not turn long whole numbers into floats.
    gapped = {pa.bool_(): pd.BooleanDtype(), pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    return column.to_pandas(date_as_object=False, types_mapper=gapped.get)
