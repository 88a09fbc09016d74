"""All that figures are drawn from. Each file is read when a figure first asks for it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.model import Model, load_model
from priorline.design.rows import Ints
from priorline.errors import UserError, suggest
from priorline.plan.figures import Drawing
from priorline.plan.schema.program import PER_ROW
from priorline.posterior.fit import Fit
from priorline.posterior.observed import Observed, load_observed, of_model
from priorline.store.draws import Draws, read_draws
from priorline.store.files import read_csv

LABELS = ["kind", "parameter", "term", "change", "within", "level", "category", "unit", "conditions"]


@dataclass(frozen=True)
class Results:
    """One analysis."""

    folder: Path  # results/analyses/NAME
    work: Path | None  # results/work/NAME; None for the user's own Stan program, which has no model.
    settings: Drawing = field(default_factory=Drawing)

    @property
    def has_model(self) -> bool:
        return self.work is not None

    def prepared(self, file: str) -> Path:
        if self.work is None:
            raise UserError("this figure needs a formula, and the analysis is a Stan program.")
        return self.work / file

    @cached_property
    def model(self) -> Model:
        return load_model(self.prepared("model.npz"))

    @cached_property
    def table(self) -> pd.DataFrame:
        return pd.read_parquet(self.prepared("table.parquet"))

    @property
    def intermediate(self) -> Path:
        """results/work/NAME, which a program has too."""
        return self.work or self.folder.parents[1] / "work" / self.folder.name

    @cached_property
    def observed(self) -> Observed:
        return of_model(self.model) if self.has_model else load_observed(self.intermediate / "observed.npz")

    def check_path(self, name: str) -> Path:
        """Of one of `plan.assessment.CHECK_TABLES`."""
        return self.intermediate / f"checks/{name}.parquet"

    def check(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.check_path(name))

    @cached_property
    def effects(self) -> pd.DataFrame:
        return read_effects(self.folder / "effects.csv")

    @cached_property
    def curves(self) -> pd.DataFrame:
        return read_effects(self.prepared("curves.csv"))

    @cached_property
    def draws(self) -> Draws:
        return read_draws(self.folder / "posterior.nc", without=PER_ROW)

    @cached_property
    def fit(self) -> Fit:
        return Fit(self.model, self.draws, self.settings.seed)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return read_estimates(self.folder / "summary.csv")

    @cached_property
    def classical(self) -> pd.DataFrame:
        """Empty where there is no classical fit."""
        return read_estimates(self.folder / "frequentist.csv")

    @cached_property
    def classical_statistics(self) -> dict:
        return json.loads((self.folder / "frequentist.json").read_bytes())

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream for each purpose, so that a figure is the same whichever were drawn before it."""
        return np.random.default_rng([self.settings.seed, *purpose.encode()])

    def named(self, key: str, choices: Mapping[str, list[str]]) -> tuple[list[str], str]:
        """What the setting `key` selects, and a note on names from the top level that this analysis lacks."""
        wanted = getattr(self.settings, key)
        missing = [name for name in wanted if name not in choices]
        if missing and key not in self.settings.inherited:
            raise UserError(f'figures.{key}: no {key[:-1]} is called "{missing[0]}". {suggest(missing[0], choices)}')
        found = dict.fromkeys(item for name in wanted for item in choices.get(name, []))
        return list(found), f"Not in this model: {', '.join(missing)}." if missing else ""


def read_estimates(path: Path) -> pd.DataFrame:
    return read_csv(path, ["parameter", "note"]).fillna({"note": ""}).set_index("parameter")


def read_effects(path: Path) -> pd.DataFrame:
    """effects.csv or curves.csv, with "" for a label that does not apply."""
    table = read_csv(path, LABELS)
    for column in table.columns.intersection(LABELS):
        table[column] = table[column].fillna("")
    return table


def evenly(count: int, most: int) -> Ints:
    """The positions of at most `most` evenly spaced items, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
