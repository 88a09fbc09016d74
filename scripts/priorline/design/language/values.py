"""R's vectors, all held as floats with NaN for missing."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from priorline.design.rows import Floats
from priorline.design.tables.levels import NUMBER, as_factor, value_labels
from priorline.design.tables.reading import Contrasts, Unit
from priorline.errors import UserError, listing

DAY = 86400
MOST_FRACTIONS = 100_000  # Levels of a factor made of numbers that are not whole.

# Gives what a call learned from the fitted table; the argument learns it the first time.
Keep = Callable[[Callable[[], Any]], Any]


class Misuse(UserError):
    """A function's complaint about its arguments. The evaluator says where."""


@dataclass(frozen=True)
class Value:
    """A column, or constants. The data of text and factors are positions in `labels`."""

    kind: Literal["number", "logical", "text", "factor", "matrix"]
    data: Floats
    labels: tuple[str, ...] = ()  # Levels, or the names of a matrix's columns.
    ordered: bool = False
    per_row: bool = True
    unit: Unit = ""
    contrasts: Contrasts | None = None

    @property
    def dated(self) -> bool:
        return self.unit in ("days", "seconds")

    @property
    def labelled(self) -> bool:
        return self.kind in ("text", "factor")

    @property
    def categorical(self) -> bool:
        return self.labelled or self.kind == "logical"

    @property
    def numbers(self) -> Floats:
        if self.labelled:
            raise Misuse(f"numbers are needed, not text ({listing(self.labels, 3)}).")
        if self.kind == "matrix":
            raise Misuse("one column of numbers is needed, not several.")
        return self.data

    @property
    def constants(self) -> Floats:
        if self.per_row or np.isnan(self.data).any():
            raise Misuse("a setting must be a constant, not a column or NA.")
        return self.numbers

    @property
    def single(self) -> float:
        if len(self.constants) != 1:
            raise Misuse(f"a setting has {len(self.data)} values where one is needed.")
        return float(self.data[0])

    def whole(self, setting: str, least: int, most: int) -> int:
        if not (least <= self.single <= most and self.single.is_integer()):
            raise Misuse(f"`{setting}` must be a whole number from {least} to {most}.")
        return int(self.single)

    def words(self) -> list[str]:
        """Constants as text."""
        if self.per_row:
            raise Misuse("a setting must be a constant, not a column.")
        factor = self.factor()
        return [factor.labels[int(code)] for code in factor.data if not np.isnan(code)]

    def factor(self) -> "Value":
        if self.labelled:
            return self
        if self.kind == "logical":
            return replace(self, kind="factor", labels=("FALSE", "TRUE"))
        codes, distinct = pd.factorize(self.numbers, sort=True)
        whole = (distinct == np.round(distinct)).all()
        if len(distinct) > MOST_FRACTIONS and not whole:
            raise Misuse(f"{len(distinct):,} different numbers with decimals are measurements, not categories.")
        labels = tuple(value_labels(pd.Index(distinct)))
        factor = Value("factor", np.where(codes < 0, np.nan, codes), labels, per_row=self.per_row)
        return factor if len(set(labels)) == len(labels) else factor.with_levels([])  # 0.1 + 0.2 is 0.3.

    def look_up(self, table: Sequence[float] | Floats) -> Floats:
        """Each row's entry in a table that has one for each label."""
        return np.append(np.asarray(table, float), np.nan)[np.where(np.isnan(self.data), -1, self.data).astype(int)]

    def present(self) -> list[str]:
        """The levels that occur, in order."""
        counts = np.bincount(self.data[~np.isnan(self.data)].astype(int), minlength=len(self.labels))
        return [label for label, count in zip(self.labels, counts, strict=True) if count]

    def with_levels(self, levels: Iterable[str]) -> "Value":
        """A factor with these levels first, and then any others that it has."""
        factor, levels = self.factor(), list(levels)
        labels = list(factor.labels)
        if labels == levels:
            return replace(factor, kind="factor")
        if self.kind == "number" and not self.per_row:
            _refuse_ambiguous(self.data, levels)
        if self.kind == "number" and not set(labels) <= (known := set(levels)):  # 1 is also "01" and "1.0".
            spelt = {float(level): level for level in levels if NUMBER.fullmatch(level)}
            labels = [label if label in known else spelt.get(float(label), label) for label in labels]
        position = {label: at for at, label in enumerate(dict.fromkeys([*levels, *labels]))}
        data = factor.look_up([position[label] for label in labels])
        return replace(factor, kind="factor", data=data, labels=tuple(position))

    def missing(self) -> np.ndarray:
        return np.asarray(np.isnan(self.data).any(axis=1)) if self.kind == "matrix" else np.isnan(self.data)

    def finite(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.data).all(axis=1)) if self.kind == "matrix" else np.isfinite(self.data)

    def __getitem__(self, rows: np.ndarray) -> "Value":
        return replace(self, data=self.data[rows])


def _refuse_ambiguous(constants: Floats, levels: list[str]) -> None:
    """The number 1.10 is also 1.1, and one of 19 digits is also its neighbours."""
    meant = Counter(float(level) for level in levels if NUMBER.fullmatch(level))
    for constant in constants.tolist():
        if meant[constant] > (abs(constant) < 2**53):
            raise Misuse(f"the number {constant:.15g} does not name one level exactly. Write the level in quotes.")


def number(data: Any) -> Value:
    return Value("number", np.atleast_1d(np.asarray(data, float)))


def logical(truth: np.ndarray, unknown: np.ndarray | bool = False) -> Value:
    return Value("logical", np.where(unknown, np.nan, truth))


def literal(value: float | str | bool | None) -> Value:
    if isinstance(value, str):
        return Value("text", np.zeros(1), (value,), per_row=False)
    kind: Literal["number", "logical"] = "logical" if value is None or isinstance(value, bool) else "number"
    return Value(kind, np.array([value], float), per_row=False)


def from_series(column: Any) -> Value:
    series = column if isinstance(column, pd.Series) else pd.Series(column)  # A new Series has no `attrs`.
    if pd.api.types.is_numeric_dtype(series.dtype):
        data = series.to_numpy(float, na_value=np.nan)
        if pd.api.types.is_bool_dtype(series.dtype):
            return Value("logical", data)
        return Value("number", data, unit=series.attrs.get("unit", ""))
    factor = series.array if isinstance(series.dtype, pd.CategoricalDtype) else as_factor(series).array
    codes = np.where(factor.codes < 0, np.nan, factor.codes).astype(float)
    labels = tuple(map(str, factor.categories.tolist()))
    return Value("factor", codes, labels, bool(factor.ordered), contrasts=series.attrs.get("contrasts"))
