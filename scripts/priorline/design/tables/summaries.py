"""Rows that summarise other rows: totals, means and their kin, found by arithmetic and in any language."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from priorline.design.tables import numbers
from priorline.design.tables.columns import without
from priorline.design.tables.layout import FOOT_ROWS, NUMERIC, is_name

MOST_ROWS = 20_000  # A longer table is searched only at its ends, and in fewer columns.
MOST_COLUMNS, FEW_COLUMNS = 12, 3
# How unlikely the agreement must be, if the rows look like any other, and if something sets them apart.
BY_CHANCE, BY_CHANCE_APART = 1e-4, 0.05
NAMED = re.compile(
    r"(?i)((grand|sub) ?)?(totals?|totale|summe|sum|gesamt|mean|average|avg|median|min(imum)?|max(imum)?|count"
    r"|s\.?[de]m?|st(andar)?d?\W*(dev|err)\w*|std|variance)(\W*| \(.*\))"
)
SUM, MEAN = 0, 1
PLACES = 10.0 ** np.arange(10)


def summary_rows(frame: pd.DataFrame) -> np.ndarray:
    """Which rows they are. They stand beneath or above the table, or beneath or above each block of it."""
    values, words = split_columns(frame)
    found, lines = np.zeros(len(frame), bool), frame.index.to_numpy()
    for _ in range(FOOT_ROWS if values.size else 0):
        left = np.flatnonzero(~found)
        candidates = (hit for rows in (left, left[::-1]) for hit in search(values, words, lines, rows))
        if (hit := next(candidates, None)) is None:
            break
        found[hit] = True
    return found


def split_columns(frame: pd.DataFrame) -> tuple[np.ndarray, list[pd.Series]]:
    """Some columns of numbers, with NaN for any other cell, and some of labels."""
    measured, words = [], []
    for _, column in frame.iloc[:, : 3 * MOST_COLUMNS].items():
        if column.dtype.kind in "fiu":
            measured.append(column)
        elif column.dtype in ("str", "category"):
            cells = list(map(str, column.array[:30].tolist() + column.array[-1:].tolist()))
            numeric = sum(bool(NUMERIC.fullmatch(cell)) for cell in cells) > sum(map(is_name, cells))
            if numeric and column.dtype == "str":
                measured.append(column)
            if not numeric or is_name(cells[0]) or is_name(cells[-1]):
                words.append(column)
    measured.sort(key=lambda column: not NUMERIC.fullmatch(str(column.iloc[-1])))
    values = [leniently(column) for column in measured[: FEW_COLUMNS if len(frame) > MOST_ROWS else MOST_COLUMNS]]
    return np.array(values).reshape(len(values), len(frame)).T, words[:FEW_COLUMNS]


def leniently(column: pd.Series) -> np.ndarray:
    if column.dtype != "str":
        values = column.to_numpy(float, na_value=np.nan)
    elif (values := numbers.parse_plain(without(column, numbers.MISSING))) is None:
        text = numbers.bare(column)
        mark = max(numbers.OTHER_MARK, key=lambda mark: numbers.fits(text.head(1000), mark).sum())
        values = numbers.parse(text.where(numbers.fits(text, mark)), mark)
    return np.where(np.abs(values) < 1e100, values, np.nan)


def search(values: np.ndarray, words: list[pd.Series], lines: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of summaries that include the last of `rows`."""
    values, lines = values[rows], lines[rows]
    labels = [np.array(column.array[rows[-MOST_ROWS:]].astype("str").fillna(""), object) for column in words]
    if len(rows) <= MOST_ROWS:
        yield from (rows[chosen] for chosen in subtotals(values, labels) if agree(values, chosen, BY_CHANCE))
        yield from (rows[at[chosen]] for at, chosen in by_group(labels) if agree(values[at], chosen, BY_CHANCE))
    sums, sizes = np.nansum(values, axis=0), (~np.isnan(values)).sum(axis=0)
    for count in range(1, min(FOOT_ROWS, len(rows) - 2) + 1):
        foot = values[-count:]
        sums, sizes = sums - np.nan_to_num(foot[0]), sizes - ~np.isnan(foot[0])
        if any(all(map(NAMED.fullmatch, cells[-count:])) and cells[-count] not in cells[:-count] for cells in labels):
            limit = 1.0
        elif len(rows) - count > 3 and (close(sums, foot) | close(sums / np.maximum(sizes, 1), foot)).any():
            spaced = abs(lines[-count] - lines[-count - 1]) > 1 and np.ptp(lines[:-count]) < len(rows)
            apart = spaced or any(stands_out(cells[:-count], cells[-count]) for cells in labels)
            limit = BY_CHANCE_APART if apart else BY_CHANCE
        else:
            continue
        if agree(values, np.arange(len(rows)) >= len(rows) - count, limit):
            yield rows[-count:]


def subtotals(values: np.ndarray, labels: list[np.ndarray]) -> Iterator[np.ndarray]:
    """Rows that end several blocks, and that share with the last rows a label, a word of one, or a blank."""
    marks = list(np.isnan(values).T)
    for cells in labels:
        codes, distinct = pd.factorize(cells)
        marks += [np.isin(codes, codes[-last:]) for last in (1, 2, 3)]
        for word in cells[-1].lower().split()[:3]:
            marks.append(np.array([word in cell.lower().split() for cell in distinct])[codes])
    for chosen in {mark.tobytes(): mark for mark in marks if mark[-1] and not mark[0]}.values():
        if np.diff(chosen).sum() > 1:
            yield chosen


def by_group(labels: list[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Where the last rows name each group alike: an order in which they follow their groups, and their places in it."""
    for cells in labels:
        groups = [label for label, count in Counter(cells).items() if label and count > 3]
        if not 1 < len(groups) <= FOOT_ROWS:
            continue
        own = pd.Index(groups).get_indexer(cells)
        for at in range(max(0, len(cells) - 3 * len(groups) - 1), len(cells)):
            if own[at] < 0:  # As in "Mean north".
                said = f" {' '.join(column[at] for column in labels)} "
                own[at] = next((place for place, group in enumerate(groups) if f" {group} " in said), -1)
        for each, end in product((3, 2, 1), (len(cells), len(cells) - 1)):  # A grand total may come last.
            start = end - each * len(groups)
            if start > 0 and sorted(own[start:end]) == sorted(list(range(len(groups))) * each):
                order = np.argsort(own[:end], kind="stable")[(own[:end] < 0).sum() :]
                if order[0] < start:
                    yield order, order >= start


def stands_out(others: np.ndarray, label: str) -> bool:
    """Whether a label is the only blank, the only one with no digit, or the only one that is not repeated."""
    if label in (counts := Counter(others)):
        return False
    numbered = all(re.search(r"\d", other) for other in others[:50])
    return not label or min(counts.values()) > 1 or (numbered and not re.search(r"\d", label))


def rounding(cells: np.ndarray) -> np.ndarray:
    """Half of each number's last decimal place."""
    return 0.51 * 10.0 ** -(np.rint(cells[..., None] * PLACES) / PLACES != cells[..., None]).sum(axis=-1)


def close(statistic: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return np.abs(statistic - cells) <= rounding(cells) + 1e-3 * np.abs(cells)  # The cases may be rounded too.


def agree(values: np.ndarray, chosen: np.ndarray, limit: float) -> bool:
    """Whether each chosen row summarises the block above it, or all other rows, with a chance of at most `limit`."""
    chances = {}
    edges = [0, *(np.flatnonzero(np.diff(chosen)) + 1), len(chosen)]
    for start, middle, end in zip(edges[::2], edges[1::2], edges[2::2], strict=False):
        used: list[int] = []
        for row in values[middle:end]:
            found = explain(values[start:middle], row, used, limit)
            if found is None and start and end == len(chosen):
                found = explain(values[~chosen], row, [], limit)
            if found is None:
                return False
            used.append(found[0])
            chances[row.tobytes()] = found[1]  # A design repeats its rows, which proves nothing.
    return bool(np.prod(list(chances.values())) <= limit)


def explain(block: np.ndarray, row: np.ndarray, used: list[int], limit: float) -> tuple[int, float] | None:
    """Which further statistic of the block a row holds, and the chance that a case would come as close."""
    counting = (np.abs(np.diff(np.vstack([block[-50:], row]), axis=0)) == 1).all(axis=0) & (len(block) > 2)
    telling = ~np.isnan(row) & ~counting & ((block != row) & ~np.isnan(block)).any(axis=0)
    block, row, strict = block[:, telling], row[telling], limit <= BY_CHANCE
    if not len(row):
        return (SUM, 1.0) if limit == 1 or len(block) == 1 else None
    size, total = (~np.isnan(block)).sum(axis=0), np.nansum(block, axis=0)
    mean = total / size
    sd = np.sqrt(np.nansum((block - mean) ** 2, axis=0) / np.maximum(size - 1, 1))
    ordered = np.sort(block, axis=0)  # NaN goes last.
    low, left, right, high = np.take_along_axis(ordered, np.array([0 * size, (size - 1) // 2, size // 2, size - 1]), 0)
    statistics = np.array([total, mean, sd, sd / np.sqrt(size), sd**2, size, low, high, (left + right) / 2])
    matches = close(statistics, row)
    matches[used] = False
    best = int(matches.sum(axis=1).argmax())
    # A row that stands apart may add some columns and average others, or hold a weighted mean.
    hits = matches[best] if strict or best > MEAN else matches[SUM] | matches[MEAN]
    if hits.mean() < (1 if strict else 0.5):
        return None
    # The width that was hit, times a Cauchy density with the block's centre and spread.
    width = 2 * np.maximum(rounding(row), np.abs(statistics[best] - row) * matches[best])
    chances = np.divide(width * sd, np.pi * (sd**2 + (row - mean) ** 2), out=np.ones(len(row)), where=sd > 0)
    shares = (block == row).mean(axis=0)
    chances = np.where(shares < 0.1, np.clip(chances, shares, 1), 1)  # A common value proves nothing.
    # The other statistics are many, and some are values of cases, so they go along but prove nothing.
    return best, float(np.prod(chances[hits])) if best <= MEAN else 1.0
