"""Rows that summarise other rows: totals, means and their kin, found by arithmetic and in any language."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from priorline.design.tables import numbers
from priorline.design.tables.layout import FOOT_ROWS, NUMERIC, is_name

MOST_ROWS = 20_000  # A longer table is searched only at its ends, and in fewer columns.
MOST_COLUMNS, FEW_COLUMNS = 12, 3
# How unlikely the agreement must be, if the rows look like any other, and if something sets them apart.
BY_CHANCE, BY_CHANCE_APART = 1e-4, 0.05
NAMED = re.compile(
    r"(?i)((grand|sub) ?)?(totals?|totale|summe|sum|gesamt|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|s\.?[de]m?|st(andar)?d?\W*(dev|err)\w*|std|variance)(\W*| \(.*\))"
)
SUM, MEAN, SD = 0, 1, 2


def summary_rows(frame: pd.DataFrame) -> np.ndarray:
    """Which rows they are. They stand beneath or above the table, or beneath or above each block of it."""
    found = np.zeros(len(frame), bool)
    values, words = split_columns(frame)
    for _ in range(FOOT_ROWS if values.size else 0):
        left = np.flatnonzero(~found)
        candidates = (
            (rows, chosen, apart)
            for rows in (left, left[::-1])
            for chosen, apart in suspects(values, words, frame.index.to_numpy(), rows)
        )
        hit = next((rows[chosen] for rows, chosen, apart in candidates if agree(values[rows], chosen, apart)), None)
        if hit is None:
            break
        found[hit] = True
    return found


def split_columns(frame: pd.DataFrame) -> tuple[np.ndarray, list[pd.Series]]:
    """Some columns of numbers, with NaN for any other cell, and some of labels."""
    long, measured, words = len(frame) > MOST_ROWS, [], []
    for place, cells in enumerate(frame.iloc[:50, :200].astype(object).to_numpy().T):
        column = frame.iloc[:, place]
        if column.dtype in ("str", "category"):
            filled = [str(cell) for cell in cells if cell == cell]
            numeric = sum(bool(NUMERIC.fullmatch(cell)) for cell in filled) > sum(map(is_name, filled))
            if numeric and column.dtype == "str":
                measured.append(column)
            if not numeric or is_name(str(column.iloc[-1])) or is_name(str(column.iloc[0])):
                words.append(column)
        elif column.dtype.kind in "fiu":
            measured.append(column)
    measured.sort(key=lambda column: not NUMERIC.fullmatch(str(column.iloc[-1])))
    values = [leniently(column) for column in measured[: FEW_COLUMNS if long else MOST_COLUMNS]]
    return np.array(values).reshape(-1, len(frame)).T, words[:FEW_COLUMNS]


def leniently(column: pd.Series) -> np.ndarray:
    values = numbers.parse_plain(column) if column.dtype == "str" else column.to_numpy(float, na_value=np.nan)
    if values is None:
        text = numbers.bare(column)
        mark = max(numbers.OTHER_MARK, key=lambda mark: numbers.fits(text.head(1000), mark).sum())
        values = numbers.parse(text.where(numbers.fits(text, mark)), mark)
    return np.where(np.isfinite(values), values, np.nan)


def suspects(
    values: np.ndarray, words: list[pd.Series], lines: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Sets of `rows` that end the table, each with the largest chance of a coincidence that will do for it."""
    if len(rows) < 3:
        return
    near = rows[-MOST_ROWS:]
    labels = [column.iloc[near].astype("str").fillna("").to_numpy(object) for column in words]
    if len(rows) <= MOST_ROWS:  # Subtotals share a label, a word of one, or a blank.
        marks = [np.isnan(column) for column in values[rows].T]
        for cells in labels:
            codes, distinct = pd.factorize(cells)
            marks += [np.isin(codes, codes[-last:]) for last in (1, 2, 3)]
            for word in str(cells[-1]).lower().split()[:3]:
                marks.append(np.array([word in cell.lower().split() for cell in distinct])[codes])
        for chosen in {mark.tobytes(): mark for mark in marks if mark[-1] and not mark[0]}.values():
            if (np.diff(chosen.astype(int)) == 1).sum() > 1:
                yield chosen, BY_CHANCE
    for count in range(1, min(FOOT_ROWS, len(rows) - 2) + 1):
        named = any(
            all(map(NAMED.fullmatch, cells[-count:])) and cells[-count] not in cells[:-count] for cells in labels
        )
        apart = abs(lines[rows[-count]] - lines[rows[-count - 1]]) > 1 and np.ptp(lines[rows[:-count]]) < len(rows)
        apart = apart or any(stands_out(cells[:-count], cells[-count]) for cells in labels)
        if named or len(rows) - count > 3:
            yield np.arange(len(rows)) >= len(rows) - count, 1 if named else BY_CHANCE_APART if apart else BY_CHANCE


def stands_out(others: np.ndarray, label: str) -> bool:
    """Whether a label is the only blank, the only one with no digit, or the only one that is not repeated."""
    if label in others:
        return False
    counts = pd.Series(others).value_counts()
    numbered = all(any(map(str.isdigit, other)) for other in counts.index[:50])
    return not label or counts.min() > 1 or (numbered and not any(map(str.isdigit, label)))


def agree(values: np.ndarray, chosen: np.ndarray, limit: float) -> bool:
    """Whether each chosen row summarises the block above it, or all other rows, beyond coincidence."""
    chances = {}
    edges = [0, *(np.flatnonzero(np.diff(chosen)) + 1), len(chosen)]
    for start, middle, end in zip(edges[::2], edges[1::2], edges[2::2], strict=False):
        used: set[int] = set()
        for row in values[middle:end]:
            found = explain(values[start:middle], row, used, limit)
            if found is None and start and end == len(chosen):
                found = explain(values[~chosen], row, set(), limit)
            if found is None:
                return False
            used.add(found[0])
            chances[row.tobytes()] = found[1]  # A design repeats its rows, which proves nothing.
    return bool(np.prod(list(chances.values())) <= limit)


def explain(block: np.ndarray, row: np.ndarray, used: set[int], limit: float) -> tuple[int, float] | None:
    """Which statistic of the block a row holds, and the chance that a case would come as close."""
    counting = (block[-1] + np.sign(block[-1] - block[0]) == row) & (np.abs(np.diff(block, axis=0)) == 1).all(axis=0)
    telling = ~np.isnan(row) & ~counting & ((block != row) & ~np.isnan(block)).any(axis=0)
    block, row = np.ma.masked_invalid(block[:, telling]), row[telling]
    if not len(row):
        return (-1, 1.0) if limit > BY_CHANCE or len(block) == 1 else None
    with np.errstate(all="ignore"):
        size, mean, sd = block.count(axis=0), block.mean(axis=0), block.std(axis=0, ddof=1).filled(0)
        statistics = [mean * size, mean, sd, sd / np.sqrt(size), sd**2, size, block.min(axis=0), block.max(axis=0)]
        statistics.append(np.ma.median(block, axis=0) if limit > BY_CHANCE or used else mean * np.nan)
        errors = np.abs(np.array([np.ma.filled(statistic, np.nan) for statistic in statistics]) - row)
        rounding = 0.51 * 10.0 ** -np.sum([np.round(row, digits) != row for digits in range(10)], axis=0)
        matches = errors <= rounding + 1e-3 * np.abs(row)  # The cases may be rounded too.
        matches[list(used - {-1})] = False
        best = int(matches.sum(axis=1).argmax())
        # A row that stands apart may add some columns and average others, or hold a weighted mean.
        hits = matches[best] if limit <= BY_CHANCE or best > MEAN else matches[SUM] | matches[MEAN]
        if hits.mean() < (1 if limit <= BY_CHANCE else 0.5):
            return None
        # The width that was hit, times a Cauchy density with the block's centre and spread.
        width = 2 * np.maximum(rounding, errors[best] * matches[best])
        chances = np.ma.filled(width * sd / (np.pi * (sd**2 + (row - mean) ** 2)), 1)
        chances = np.maximum(np.where(sd > 0, chances, 1), (block == row).mean(axis=0))
    # Extremes and medians are also values of cases, so they prove nothing.
    return best, float(np.prod(np.minimum(chances, 1)[hits])) if best <= SD else 1.0
