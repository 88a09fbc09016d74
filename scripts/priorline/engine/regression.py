"""Sample a formula model: briefly in whitened coordinates, and with full adaptation where that will not do."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from priorline.design.model import Model
from priorline.design.naming import name_values
from priorline.engine.compiling import compiled
from priorline.engine.diagnostics import MAX_DIVERGENT_SHARE, MIN_ESS, faults, preload
from priorline.engine.geometry.laplace import Laplace
from priorline.engine.geometry.whitening import Geometry, find_geometry
from priorline.engine.layout import Layout
from priorline.engine.nuts import Settings, run_nuts
from priorline.engine.reduction import reduce_model
from priorline.engine.stan_data import stan_data
from priorline.engine.tuning import attributes, full_adaptation, short_adaptation
from priorline.plan.digests import code_digest, digest, stan_digest
from priorline.plan.paths import family_program
from priorline.plan.schema.sampler import Sampler
from priorline.plan.toolchain import chosen_toolchain
from priorline.runtime.step import terminal
from priorline.store.draws import Draws


def fit_identity(model: Model, sampler: Sampler, seed: int) -> dict[str, Any]:
    """All that decides the draws of `fit_model`."""
    return {
        "data": model.data_digest(),
        "family": model.family.name,
        "link": model.link.name,
        "coefficients": model.coefficients,
        "groupings": digest(model.recipe.groupings),
        "priors": {parameter.name: parameter.prior.spelt() for parameter in model.parameters()},
        "stan": stan_digest(family_program(model.family.name)),
        "sampler": sampler,
        "seed": seed,
        "code": code_digest(Path(__file__)),
        "toolchain": chosen_toolchain(),
    }


def fit_model(model: Model, sampler: Sampler, seed: int, threads: int = 1) -> Draws:
    """Exact posterior draws. They depend on the seed and not on the number of threads."""
    executable = compiled(family_program(model.family.name))
    layout = Layout(reduce_model(model))
    laplace = Laplace(layout)
    geometry = find_geometry(laplace)
    data = stan_data(laplace, geometry)

    def attempt(settings: Settings, reason: str | None) -> Draws:
        inits = starts(geometry, data, settings.chains, seed, dispersed=reason is not None)
        output = run_nuts(executable, data, settings, seed, threads, inits, keep=lambda name: name == "values")
        variables = name_values(model, layout.unpack(output.values))
        return Draws(variables, output.statistics, attributes(settings, sampler, reason))

    preload()
    reason = geometry.doubt
    if not reason:
        draws = attempt(short_adaptation(sampler, data, geometry.nearly_normal), None)
        # A run too short to pass the diagnostics would fail them after any warm-up.
        if draws.statistics["lp"].size < 2 * MIN_ESS or not (found := faults(draws)):
            return draws
        reason = "; ".join(found)
    terminal.info("sampling with full adaptation, since %s", reason)
    settings = full_adaptation(sampler, data)
    draws = attempt(settings, reason)
    if sampler.adapt_delta is None and draws.statistics["diverging"].mean() > MAX_DIVERGENT_SHARE:
        draws = attempt(replace(settings, adapt_delta=0.995), reason)
    return draws


def starts(geometry: Geometry, data: dict[str, Any], chains: int, seed: int, dispersed: bool) -> list[dict[str, Any]]:
    """Wider than the posterior, so that R-hat can see a chain that is stuck. Chains take the modes in turn."""
    rng = np.random.default_rng(seed)
    spread = 0.02 if len(geometry.centres) > 1 else 2.5 if dispersed else 1.8
    inits = []
    for chain in range(chains):
        centre = geometry.centres[chain % len(geometry.centres)]
        hypers, coefficients = np.split(centre + rng.uniform(-spread, spread, len(centre)), [len(geometry.hypers)])
        effects = rng.uniform(-1.8, 1.8, data["Q"] - data["integrated"])
        inits.append({"z_hyper": hypers, "z_coefficient": coefficients, "z_effect": effects})
    return inits
