"""The values of a column, each with the filter that keeps its rows."""

from pathlib import Path

import pandas as pd
from msgspec import structs

from priorline.design.tables.codes import meaning
from priorline.design.tables.dataset import Source, open_source
from priorline.errors import UserError, suggest
from priorline.plan.fanout import MAX_VALUES, Part, Split
from priorline.plan.schema.dataset import Dataset

ESCAPES = {"\\": "\\\\", "\n": "\\n", "\r": "\\r"}


def split_dataset(path: Path, dataset: Dataset, column: str) -> Split:
    """The parts are in the order of the column's levels. Rows that the dataset's own filter drops are in none."""
    source = open_source(path, dataset)
    frame = source.cells.frame
    if (count := list(frame.columns).count(column)) != 1:
        if count:
            raise UserError(f'{count} columns are called "{column}". Give each its own name in the table.')
        return Split(absent=f'the table has no column called "{column}". {suggest(column, frame.columns)}')
    kept = source.table().frame
    declared = structs.replace(dataset, factors=list(dict.fromkeys([*dataset.factors, column])))
    labels = Source(source.cells, declared).model_column(kept[column])
    if (count := labels.nunique()) > MAX_VALUES:
        raise UserError(
            f'"{column}" has {count:,} values, and the limit is {MAX_VALUES:,}. '
            f"Keep fewer with `filter`, or fit them together with a term such as (1 | {column})."
        )
    # A filter sees 1 where `levels` may say 01, so the condition is written from what it sees.
    seen = Source(source.cells, declared).filter_column(frame.loc[source.cases.index.union(kept.index), column])[
        kept.index
    ]
    base = declared if seen.dtype == "category" else dataset
    exact = len(set(map(meaning, labels.cat.categories))) < labels.nunique()  # As with 1.1 and 1.10.
    parts = [
        Part(
            label,
            label if exact else meaning(label),
            structs.replace(base, filter=narrowed(dataset.filter, column, values)),
        )
        for label, values in seen.groupby(labels, observed=True)
    ]
    return Split(parts, int(labels.isna().sum()))


def narrowed(condition: str | None, column: str, values: pd.Series) -> str:
    constants = [constant(value) for value in values.drop_duplicates().tolist()]
    test = f"== {constants[0]}" if len(constants) == 1 else f"%in% c({', '.join(constants)})"
    own = f"{quoted(column, '`')} {test}"
    if not condition:
        return own
    end = "\n" if "#" in condition else ""  # A comment would swallow the bracket.
    return f"({condition}{end}) & {own}"


def constant(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace("inf", "Inf")
    return quoted(str(value), '"')


def quoted(text: str, mark: str) -> str:
    return mark + text.translate(str.maketrans(ESCAPES | {mark: "\\" + mark})) + mark
