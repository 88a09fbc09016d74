"""The observations that a fit predicts, whether a formula or the user's own program made it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from priorline.design.model import Model
from priorline.design.rows import Floats, Ints
from priorline.errors import UserError, suggest
from priorline.store.files import atomic

USUAL_NAMES = ("y", "Y", "y_obs")
# What else decides what a row's likelihood is the probability of.
TERMS = {"trials": "trials()", "censoring": "cens()", "weights": "weights()"}


@dataclass(frozen=True)
class Observed:
    """`y` is empty for a program whose observations are not known."""

    y: Floats
    number: Ints  # Of each one's row in the user's table. Empty if they come from no table.
    response: str
    discrete: bool
    family: str = ""  # A program has none.
    terms: dict[str, np.ndarray] = field(default_factory=dict)

    def numbers(self, count: int) -> Ints:
        """For so many entries of `log_lik` or `y_rep`: their rows in the table, or else their own positions."""
        return self.number if len(self.number) == count else np.arange(1, count + 1)

    def save(self, path: Path) -> None:
        with atomic(path) as temporary:
            np.savez(temporary, y=self.y, number=self.number, response=self.response, discrete=self.discrete)


def load_observed(path: Path) -> Observed:
    with np.load(path) as file:
        return Observed(file["y"], file["number"], str(file["response"]), bool(file["discrete"]))


def of_model(model: Model) -> Observed:
    rows, family = model.rows, model.family
    terms = {term: getattr(rows, name) for name, term in TERMS.items()}
    terms["the upper end in cens()"] = rows.given.get("y2", rows.y)
    terms["treatment of exact zeros and ones"] = np.isin(rows.y, family.support.atoms)
    return Observed(rows.y, rows.number, model.response.name, family.discrete, family.name, terms)


def of_program(values: dict[str, Any], name: str | None, rows: dict[str, Ints], sources: dict[str, str]) -> Observed:
    """`name` is the config's `observed`. Whole numbers count as discrete if they are declared as int."""
    arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
    if name and name not in arrays:
        raise UserError(f'`observed`: the program\'s data block has no "{name}". {suggest(name, arrays)}')
    name = name or next((usual for usual in USUAL_NAMES if usual in arrays), "")
    y, none = arrays.get(name, np.zeros(0)), np.zeros(0, np.int64)
    number = rows.get(name, none) if y.ndim == 1 else none
    return Observed(y.ravel().astype(float), number, sources.get(name) or name, y.dtype.kind == "i")
