"""Which rows of the long tables a page has room for."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from priorline.design.naming import group_effects_name
from priorline.design.recipe import Recipe
from priorline.design.term import prefixed
from priorline.report.numbers import as_float
from priorline.report.tables import Row

MOST_ROWS = 100
MOST_GROUPS, EXTREMES = 20, 5
MOST_PREDICTIONS = 30
Pair = tuple[str, str]


@dataclass(frozen=True)
class Excerpt:
    rows: list[Row]
    total: int


def excerpt(rows: Iterable[Row], most: int = MOST_ROWS) -> Excerpt:
    rest = iter(rows)
    first = list(islice(rest, most))
    return Excerpt(first, len(first) + sum(1 for _ in rest))


def group_effects(recipe: Recipe, summary: list[Row]) -> dict[tuple[str, str], Excerpt]:
    """By grouping and coefficient. Of many levels, only the lowest and the highest."""
    named = {row["parameter"]: row for row in summary}
    tables = {}
    for grouping in (grouping for grouping in recipe.groupings if not grouping.latent):
        for prefix, column in (
            (p, column) for p in dict.fromkeys(grouping.prefixes) for column in grouping.reported(p)
        ):
            name, coefficient = group_effects_name(grouping, prefix), prefixed(prefix, column)
            rows = [named[f"{name}[{level},{column}]"] | {"level": level} for level in grouping.levels]
            if len(rows) > MOST_GROUPS:
                rows.sort(key=lambda row: as_float(row["median"]))
                rows = rows[:EXTREMES] + rows[-EXTREMES:]
            tables[grouping.name, coefficient] = Excerpt(rows, len(grouping.levels))
    return tables


def effects_by_kind(effects: list[Row]) -> dict[str, Excerpt]:
    """Where not all fit, each predictor gets its turn, so that one factor cannot crowd out the others."""
    kinds = dict.fromkeys(row["kind"] for row in effects)
    return {kind: in_turns([row for row in effects if row["kind"] == kind], MOST_ROWS) for kind in kinds}


def pair(row: Row) -> Pair:
    """A predictor, and the parameter and response that it acts on."""
    return row["term"], f"{row['parameter']} {row.get('response', '')}"


def in_turns(rows: list[Row], most: int) -> Excerpt:
    """The first row of each term, then the second of each, and so on; shown in their own order."""
    turns: dict[Pair, int] = {}
    order = []
    for place, row in enumerate(rows):
        turns[pair(row)] = turns.get(pair(row), 0) + 1
        order.append((turns[pair(row)], place))
    return Excerpt([rows[place] for place in sorted(place for _, place in sorted(order)[:most])], len(rows))


def prediction_columns(recipe: Recipe, header: Iterable[str]) -> list[str]:
    """Only what the model reads. A report is passed around, and the other columns may name people."""
    groups = [column for columns in recipe.grouping_columns.values() for column in columns]
    read = dict.fromkeys([*recipe.covariates, *recipe.offset_columns, *groups])
    columns = set(header)
    return [name for own in read if (name := f"{own} (data)" if f"{own} (data)" in columns else own) in columns]
