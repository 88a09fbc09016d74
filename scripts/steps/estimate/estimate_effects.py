"""Effects in the units of the data, and the curves behind their figure."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from msgspec import structs

from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.averages import Averages
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.pooling import pooled_effects
from priorline.posterior.effects.questions import Sources, answers, load_tables
from priorline.posterior.effects.record import effects_table
from priorline.posterior.effects.statements import equivalences
from priorline.posterior.effects.turning import turning_points
from priorline.posterior.effects.variance import variance_shares
from priorline.posterior.fit import load_fit
from priorline.posterior.joint.imputed import completed
from priorline.posterior.survival.curves import median_survival
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(
    model: Path,
    table: Path,
    posterior: Path,
    effects: Path,
    curves: Path,
    asked: Effects,
    sources: Sources,
    order: list[str],
    interval: float,
    seed: int,
) -> None:
    fit, frame = load_fit(model, posterior, seed), pd.read_parquet(table)
    asked = structs.replace(asked, questions={name: asked.questions[name] for name in order})
    answered = answers(asked, Averages(fit, frame, load_tables(sources)))
    found, lines, several = [], [], bool(fit.model.recipe.responses[1:])
    for name in (response.name for response in fit.model.recipe.responses):
        view, own = completed(fit, frame, name)
        label = {"response": name} if several else {}
        own_effects = (
            marginal_effects(view, own)
            + median_survival(view, own)
            + variance_shares(view)
            + pooled_effects(view)
            + turning_points(view, own)
        )
        found += [replace(effect, response=name * several) for effect in own_effects]
        lines.append(effect_curves(view, own, interval).assign(**label))
    regions = equivalences(asked.regions(), fit.draws, found, fit.model)
    write_csv(effects, effects_table(found + answered + regions, interval, fit.draws.chains))
    write_csv(curves, pd.concat(lines, ignore_index=True))


if __name__ == "__main__":
    run(main)
