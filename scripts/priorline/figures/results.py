"""All that figures are drawn from. Each file is read when a figure first asks for it."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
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

LABELS = ["kind", "parameter", "term", "change", "within", "level", "category", "unit", "conditions", "response"]


@dataclass(frozen=True)
class Results:
    """One analysis."""

    folder: Path  # results/analyses/NAME
    work: Path | None  # results/work/NAME; None for the user's own Stan program, which has no model.
    settings: Drawing = field(default_factory=Drawing)
    whole: "Results | None" = None  # The joint model's, if these are of one of its responses:
    response: str = ""
    curve: tuple[str, ...] = ()  # The predictors of one plot, where a figure has several.

    @cached_property
    def views(self) -> list["Results"]:
        """One for each response."""
        if not (self.has_model and self.model.recipe.parts):
            return [self]
        return [replace(self, whole=self, response=response.name) for response in self.model.recipe.responses]

    @property
    def has_model(self) -> bool:
        return self.work is not None

    def prepared(self, file: str) -> Path:
        if self.work is None:
            raise UserError("this figure needs a formula, and the analysis is a Stan program.")
        return self.work / file

    @cached_property
    def model(self) -> Model:
        if not self.whole:
            return load_model(self.prepared("model.npz"))
        model = self.whole.model.of(self.response)  # A row with a gap in a predictor has no place among the data.
        shown = self.whole.table.loc[model.rows.number, model.recipe.covariates].notna().all(axis=1).to_numpy()
        return replace(model, rows=model.rows[shown]) if shown.any() else model

    @cached_property
    def table(self) -> pd.DataFrame:
        if self.whole:
            return self.whole.table.loc[self.model.rows.number, list(self.model.recipe.column_types)]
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
        table = pd.read_parquet(self.check_path(name))
        if not self.whole:
            return table
        nested = self.own(table)["table"]  # Each response has its own, with the columns that suit its family.
        return pd.read_parquet(io.BytesIO(nested.iloc[0])) if len(nested) else pd.DataFrame()

    def own(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of the response in view."""
        return table[table["response"] == self.response] if self.whole and "response" in table else table

    @cached_property
    def effects(self) -> pd.DataFrame:
        return self.own(read_effects(self.folder / "effects.csv"))

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self.own(read_effects(self.prepared("curves.csv")))

    @cached_property
    def draws(self) -> Draws:
        return self.whole.draws if self.whole else read_draws(self.folder / "posterior.nc", without=PER_ROW)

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
        if self.whole:  # What another response reads is no misspelling.
            missing = [name for name in missing if name not in self.whole.model.recipe.covariates]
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
