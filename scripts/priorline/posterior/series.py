"""Whole responses simulated from one draw, also where a row depends on the response in earlier ones."""

from dataclasses import replace

import numpy as np

from priorline.design.rows import Floats, Ints, Rows
from priorline.posterior.fit import Fit


def predecessors(rows: Rows) -> list[Ints]:
    """For each lag, the place of the row that each carries. A row that has none carries itself."""
    order = np.argsort(rows.number, kind="stable")
    return [order[np.searchsorted(rows.number[order], earlier.number)] for earlier in rows.earlier]


def carrying(rows: Rows, y: Floats, places: list[Ints]) -> Rows:
    return replace(rows, earlier=tuple(replace(own, y=y[at]) for own, at in zip(rows.earlier, places, strict=True)))


def simulate_rows(one: Fit, rng: np.random.Generator) -> tuple[Rows, Floats]:
    """A response for all of the model's rows, and those rows as they carry it. Series go one step at a time."""
    rows, places = one.model.rows, predecessors(one.model.rows)
    y, done = np.zeros(len(rows)), np.zeros(len(rows), bool)
    ready = rows.number == rows.earlier[0].number if places else ~done
    while len(at := np.flatnonzero(ready & ~done)):
        y[at] = one.likelihood(carrying(rows[at], y, [own[at] for own in places])).simulate(rng)[0]
        done[at] = True
        ready = done[places[0]] if places else done
    return carrying(rows, y, places), y
