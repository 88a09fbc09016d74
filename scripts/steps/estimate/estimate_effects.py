"""Effects in the units of the data, and the curves behind their figure."""

from pathlib import Path

import pandas as pd

from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.record import effects_table
from priorline.posterior.effects.statements import equivalences, statement
from priorline.posterior.effects.variance import variance_shares
from priorline.posterior.fit import load_fit
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(
    model: Path, table: Path, posterior: Path, effects: Path, curves: Path, asked: Effects, interval: float, seed: int
) -> None:
    fit, frame = load_fit(model, posterior, seed), pd.read_parquet(table)
    statements = [statement(text, fit.draws) for text in asked.statements]
    found = marginal_effects(fit, frame) + variance_shares(fit)
    regions = equivalences(asked.regions(), fit.draws, found, fit.model)
    write_csv(effects, effects_table(found + statements + regions, interval))
    write_csv(curves, effect_curves(fit, frame, interval))


if __name__ == "__main__":
    run(main)
