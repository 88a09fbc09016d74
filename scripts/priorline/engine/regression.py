"""Sample a formula model: briefly in whitened coordinates, and with full adaptation where that will not do."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from priorline.design.model import Model
from priorline.design.naming import name_values
from priorline.design.rows import Floats
from priorline.engine.compiling import compiled
from priorline.engine.diagnostics import MAX_DIVERGENT_SHARE, MIN_ESS, convergence, faults, preload
from priorline.engine.imputation import draw_integrated
from priorline.engine.layout import Layout
from priorline.engine.nuts import Settings, run_nuts
from priorline.engine.reduction import reduce_model
from priorline.engine.target import Target, find_target
from priorline.engine.tuning import attributes, full_adaptation, longer_run, penalised_adaptation, short_adaptation
from priorline.plan.digests import code_digest, digest, stan_digest
from priorline.plan.paths import PROGRAM
from priorline.plan.schema.sampler import DEFAULT_SAMPLER, Sampler
from priorline.plan.toolchain import chosen_toolchain
from priorline.runtime.step import terminal
from priorline.store.draws import Draws

DIGITS = 9  # The coordinates are about standard normal, so more would only slow the files down.
NOTABLE, FEWEST_VISITS = 0.01, 30  # A mode with this share needs so many effective draws to be weighed.


def fit_identity(model: Model, sampler: Sampler, seed: int) -> dict[str, Any]:
    """All that decides the draws of `fit_model`."""
    response, groupings = model.response, model.recipe.groupings
    coefficients = response.mean.linear.intercepts * bool(response.mean.linear.thresholds) + model.coefficients
    return {
        "data": model.data_digest(),
        "family": model.family.name,
        "link": model.link.name,
        "coefficients": [name.removeprefix("b_") for name in coefficients if name],
        "groupings": digest(
            [{key: getattr(g, key) for key in ("name", "levels", "coefficients", "blocks")} for g in groupings]
        ),
        "structures": digest([(g.structure, g.strata) for g in groupings if g.structure or g.by]),
        "fixed values": response.fixed,
        **(
            {"responses": [[r.name, r.family_name, r.mean.link_name, r.fixed] for r in model.recipe.responses]}
            if model.recipe.parts
            else {}
        ),
        "terms": digest([term for term in model.recipe.terms if term.call]),
        "priors": model.spelt_priors(),
        "stan": stan_digest(PROGRAM),
        "sampler": sampler,
        "seed": seed,
        "code": code_digest(Path(__file__)),
        "toolchain": chosen_toolchain(),
    }


def fit_model(model: Model, sampler: Sampler, seed: int, threads: int = 1) -> Draws:
    """Exact posterior draws. They depend on the seed and not on the number of threads."""
    executable = compiled(PROGRAM)
    target = find_target(Layout(reduce_model(model)))
    tape = target.tape()
    data = tape.data()

    rng = np.random.default_rng(seed)
    places = starts(target, sampler.over(DEFAULT_SAMPLER).chains or 1, rng)

    def attempt(settings: Settings, reason: str | None) -> Draws:
        output = run_nuts(executable, data, settings, seed, threads, [{"z": z} for z in places], digits=DIGITS)
        # A chain that found a region of its own goes on from there, so that a second run cannot pass by missing it.
        places[:] = output.values[:, -1]
        z = output.values.reshape(-1, target.size)
        chances = target.chances(z)
        values = target.layout.unpack((drawn := target.unknowns(z, chances, rng)).by_chain(settings.chains))
        values.imputed.update(draw_integrated(target.layout, drawn, settings.chains, rng))
        record = attributes(settings, sampler, reason) | mode_record(target, chances)
        return Draws(name_values(model, values), output.statistics, record)

    preload()
    reason = None if target.modes[0].peaked else "the search found no clear mode"
    settings = full_adaptation(sampler, tape.cost)
    if not reason:
        normal = len(target.maps) == 1 and target.maps[0].nearly_normal
        short = short_adaptation(sampler, tape.cost, target.size, normal)
        if model.penalties:
            short = penalised_adaptation(sampler, short, model, bool(target.maps[0].coefficients.joined))
        draws = attempt(short, None)
        # A run too short to pass the diagnostics would fail them after any warm-up.
        if draws.statistics["lp"].size < 2 * MIN_ESS or not (found := faults(draws)):
            return draws
        reason = "; ".join(found)
        if model.penalties:
            diverged = draws.statistics["diverging"].mean() > MAX_DIVERGENT_SHARE
            ess = convergence(draws)[["ess_bulk", "ess_tail"]].min(axis=None)
            settings = longer_run(sampler, short, ess, diverged)
    terminal.info("sampling with full adaptation, since %s", reason)
    draws = attempt(settings, reason)
    if sampler.adapt_delta is None and draws.statistics["diverging"].mean() > MAX_DIVERGENT_SHARE:
        draws = attempt(replace(settings, adapt_delta=0.995), reason)
    return draws


def starts(target: Target, chains: int, rng: np.random.Generator) -> Floats:
    """Wider than the posterior, so that R-hat can see a chain that is stuck, but nowhere impossible."""
    wide = np.arange(target.size) < sum(target.maps[0].sizes[:2])
    z = rng.uniform(-1, 1, (chains, target.size)) * np.where(wide, 2.5, 1.8)
    with np.errstate(all="ignore"):
        for start in z:
            start *= next((0.5**k for k in range(20) if np.isfinite(target.log_terms(start * 0.5**k)).all()), 0)
    return z


def mode_record(target: Target, chances: Floats) -> dict[str, str | int | float]:
    """Each mode's share of the posterior, and how many the chains saw too seldom to weigh."""
    if len(target.modes) == 1:
        return {}
    masses = np.array([mode.log_mass for mode in target.modes])
    expected, shares = np.exp(masses - np.logaddexp.reduce(masses)), chances.mean(axis=0)
    visits = chances.sum(axis=0) ** 2 / ((chances**2).sum(axis=0) + 1e-300)
    unweighed = (np.maximum(expected, shares) > NOTABLE) & (visits < FEWEST_VISITS)
    return {"modes": ", ".join(f"{share:.2%}" for share in shares), "unweighed_modes": int(unweighed.sum())}
