"""A dataset of the config as a table whose columns are read when they are used."""

import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd
from msgspec import structs

from priorline.design.tables import codes
from priorline.design.tables.cells import Cells, Declared, at_rows
from priorline.design.tables.columns import UNREAD, as_logical, is_mostly_words, native_column, typed_column
from priorline.design.tables.extracts import Watch, read_extract, write_extract
from priorline.design.tables.formats import read_cells
from priorline.design.tables.levels import as_factor
from priorline.design.tables.numbers import is_number
from priorline.design.tables.reading import ColumnType, Contrasts
from priorline.design.tables.summaries import summary_rows
from priorline.errors import UserError, listing, suggest
from priorline.plan.schema.dataset import Dataset
from priorline.runtime.step import terminal

QUOTED = re.compile(r"""(["'])(.+?)\1""")
LONG_MATCH = re.compile(r"(==|!=|%in%)[^&|]*\d{16}")  # A filter that picks long identifiers.


@dataclass(frozen=True)
class Table:
    """`frame` has the renamed and filtered cells, indexed by their rows in the user's file; `column` types them."""

    frame: pd.DataFrame
    rows_read: int
    rows_filtered: int
    convert: Callable[[pd.Series, ColumnType], pd.Series] = field(default=native_column, repr=False)
    wanted: Mapping[str, ColumnType] = field(default_factory=dict, repr=False)
    converted: dict[str, pd.Series] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.frame.columns.tolist()))

    def column(self, name: str) -> pd.Series:
        """Float64, "boolean" or categorical, with any further fields of its ColumnType in `attrs`.

        A fault in a column matters only once it is asked for.
        """
        if name not in self.converted:
            check_known(name, self.names)
            if isinstance(cells := self.frame[name], pd.DataFrame):
                raise UserError(f'{cells.shape[1]} columns are called "{name}". Give each its own name in the table.')
            self.converted[name] = self.convert(cells, self.wanted.get(name, UNREAD))
        return self.converted[name]

    def read_as(self, wanted: Mapping[str, ColumnType]) -> "Table":
        """The table for a formula that gives its columns these roles, or for a fit that read them so."""
        return self if wanted == self.wanted else replace(self, wanted=wanted)

    def watched(self) -> "Table":
        """The table, noting which columns are read from it and from those that `read_as` gives."""
        return replace(self, convert=Watch(self.convert))

    def save_extract(self, path: Path, used: Container[str] | None = None) -> None:
        watch = self.convert
        assert isinstance(watch, Watch)
        write_extract(path, self.frame, self.rows_read, watch, watch.columns if used is None else used)


def from_frame(frame: pd.DataFrame) -> Table:
    """Wraps a frame whose columns already have their types."""
    return Table(frame, len(frame), 0)


def load_dataset(path: Path, dataset: Dataset) -> Table:
    if dataset == Dataset(path=dataset.path or "-") and (extract := read_extract(path)):
        frame, about = extract
        return Table(frame, about.rows_read, about.rows_read - len(frame), about.convert)
    return open_source(path, dataset).table()


def check_known(name: str, names: list[str], place: str = "") -> None:
    if name not in names:
        raise UserError(f'{place}the table has no column called "{name}". {suggest(name, names)}')


def open_source(path: Path, dataset: Dataset) -> "Source":
    """The file's cells with the new names, and without the columns that have none, such as R's row names."""
    cells, rename = read_cells(path, dataset), dataset.rename
    for old, new in rename.items():
        check_known(old, list(cells.frame.columns), "`rename`: ")
        if (new in cells.frame.columns and new not in rename) or list(rename.values()).count(new) > 1:
            raise UserError(f'`rename` would give two columns the name "{new}". Rename the other one too.')
    frame = cells.frame.rename(columns=rename)
    frame = frame.loc[:, frame.columns != ""]
    for key in ("factors", "levels", "contrasts", "missing"):
        for name in getattr(dataset, key):
            check_known(name, list(frame.columns), f"`{key}`: ")
    declared = {rename.get(name, name): about for name, about in cells.declared.items()}
    return Source(replace(cells, frame=frame, declared=declared), dataset)


@dataclass(frozen=True)
class Source:
    """A file's cells, and what the config says of them."""

    cells: Cells
    dataset: Dataset

    @cached_property
    def cases(self) -> pd.DataFrame:
        found = summary_rows(self.cells.frame)
        return self.cells.frame[~found] if found.any() else self.cells.frame

    def table(self) -> Table:
        frame, summaries = self.cases, self.cells.frame.index.difference(self.cases.index)
        try:
            kept = self.filtered(frame)
        except NoRows:  # The filter may name the subtotals themselves.
            if not (len(summaries) and QUOTED.search(self.dataset.filter or "")):
                raise
            frame, summaries = self.cells.frame, summaries[:0]
            kept = self.filtered(frame)
        if len(summaries):
            rows = self.cells.frame.loc[summaries].iloc[:, :3].astype("str").fillna("").agg(" ".join, axis=1)
            terminal.warning("left out as totals, means or the like of other rows: %s.", at_rows(rows.str.strip()))
        return Table(kept, len(frame), len(frame) - len(kept), self.model_column)

    def filtered(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not (text := self.dataset.filter):
            return frame
        from priorline.design.language.evaluation import evaluate_filter

        whole = Table(frame, len(frame), 0, self.filter_column)
        keep = evaluate_filter(text, whole.column, frame.index)
        if not keep.any():
            held = "".join(f" {describe(column)}" for column in whole.converted.values())
            raise NoRows(f"the filter `{text}` leaves none of the {len(frame)} rows.{held}")
        for column in whole.converted.values():
            self.check_labels(column[keep])
        return frame[keep]

    def declared(self, column: pd.Series) -> Declared:
        return self.cells.declared.get(str(column.name), Declared())

    def is_factor(self, name: object) -> bool:
        return any(name in names for names in (self.dataset.factors, self.dataset.levels, self.dataset.contrasts))

    def present(self, column: pd.Series) -> pd.Series:
        """Without the values that `missing` lists."""
        if not (listed := self.dataset.missing.get(str(column.name))):
            return column
        meant = set(map(codes.meaning, listed))
        return column.mask(column.isin([v for v in column.dropna().unique() if codes.meaning(str(v)) in meant]))

    def check_labels(self, column: pd.Series) -> None:
        labels = self.declared(column).labels
        if labels and column.dtype == "float64" and column.name not in self.dataset.missing:
            codes.check_labels(column, labels)

    def model_column(self, column: pd.Series, like: ColumnType = UNREAD) -> pd.Series:
        name, dataset, declared = str(column.name), self.dataset, self.declared(column)
        column, levels = self.present(column), dataset.levels.get(name, [])
        if like.role or like.kind == "factor" or (self.is_factor(name) and not like.kind):
            result = self.categories(column, like)
        else:
            among_words = bool(dataset.filter) and is_mostly_words(self.cells.frame[name])
            result = self.measurements(column, like, among_words)
            self.check_labels(result)
        if result.dtype != "category":
            return result
        if not (levels or like.kind):
            codes.check_spellings(result)
            if column.dtype == "str" and name not in dataset.missing:
                codes.check_markers(result)
            if declared.caution:
                terminal.warning('in the column "%s": %s. The dataset\'s `levels` can set one.', name, declared.caution)
        scheme = dataset.contrasts.get(name)
        result.attrs = {"contrasts": Contrasts(scheme) if scheme else declared.like.contrasts}
        return result

    def measurements(self, column: pd.Series, like: ColumnType, among_words: bool = False) -> pd.Series:
        own = like if like.unit in ("days", "seconds") else structs.replace(like, unit=self.declared(column).like.unit)
        result = typed_column(column, self.cells, self.dataset.decimal, own, among_words)
        result.attrs = {"unit": "none"} | result.attrs
        return result

    def categories(self, column: pd.Series, like: ColumnType) -> pd.Series:
        levels, plain = self.dataset.levels.get(str(column.name), []), not self.is_factor(column.name)
        is_text = like.kind != "factor" and plain and column.dtype == "str"
        if is_text and (truths := as_logical(column.mask(column == ""), like.kind == "logical")) is not None:
            return truths
        known = structs.replace(like, levels=[*like.levels, *levels], role="factor" if levels else like.role)
        result = codes.as_codes(column, self.cells, self.dataset.decimal, known)
        if levels:
            result = codes.in_declared_order(codes.respelt(column, result, levels, strict=False), levels)
        if like.kind == "factor":
            return codes.respelt(result if levels else column, result, like.levels, strict=like.role == "group")
        return result if plain or like.kind else as_factor(result)

    def filter_column(self, column: pd.Series, _: ColumnType = UNREAD) -> pd.Series:
        """The filter comes before `factors`, so `year > 2010` compares numbers. Text that it quotes is text."""
        column, declared = self.present(column), self.is_factor(column.name)
        quotes = QUOTED.findall(self.dataset.filter or "")
        named = pd.Series([text for _, text in quotes], dtype="str")
        named = named[named.isin(column.astype("str"))] if len(named) else named
        spelt = (is_number(named) & ~named.str.fullmatch(codes.AS_PRINTED)).any()
        try:
            result = self.measurements(column, UNREAD)
            if result.dtype == "float64" and result.attrs["unit"] == "none":
                spelt |= result.abs().max() >= 2**53 and bool(LONG_MATCH.search(self.dataset.filter or ""))
                if spelt or declared or is_number(named).any():
                    exact = codes.as_codes(column, self.cells, self.dataset.decimal, ColumnType(role="group"))
                    result = exact if spelt or exact.nunique() > result.nunique() else result
        except UserError:
            if not declared and is_number(named).all():
                raise
            result = as_factor(codes.as_codes(column, self.cells, self.dataset.decimal, UNREAD))
        if result.dtype == "category" and column.name not in self.dataset.levels:
            codes.check_spellings(result, set(named).__contains__)
        return result


class NoRows(UserError):
    """A filter that nothing passes."""


def describe(column: pd.Series) -> str:
    if column.dtype == "float64" and column.count():
        return f'"{column.name}" runs from {column.min():g} to {column.max():g}.'
    values = [f'"{value}"' for value in column.dropna().unique()]
    return f'"{column.name}" holds {listing(values, 10) or "no values"}.'
