"""Exact draws from a model's prior, and what restricts it."""

from itertools import groupby

import numpy as np

from priorline.design.densities import TruncatedPrior, draw_correlations
from priorline.design.model import Model
from priorline.design.naming import Values, name_values
from priorline.design.parameters import Named, Parameter
from priorline.design.priors import prior_support
from priorline.design.rows import Floats
from priorline.errors import UserError
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws


def restriction(parameter: Parameter) -> str:
    """In words, what holds beyond the prior's own distribution."""
    if parameter.role == "threshold":
        return "in rising order"
    if parameter.role == "cor" or parameter.bounds == prior_support(parameter.prior):
        return ""
    low, high = parameter.bounds
    return f"truncated below at {low:g}" if parameter.upper is None else f"truncated to [{low:g}, {high:g}]"


def draw_prior(model: Model, count: int, seed: int) -> Fit:
    """A fit whose draws, group effects included, come from the prior."""
    rng = np.random.default_rng(seed)

    keys = [response.key for response in model.recipe.responses if not response.family.stepwise]
    sets = [[parameter for parameter in model.parameters("threshold") if parameter.response == key] for key in keys]
    ordered = [parameter for own in sets for parameter in own]
    independent = [p for p in model.parameters() if p.role not in ("cor", "simplex") and p not in ordered]
    independent += model.local_scales
    thresholds = [draw_thresholds(own, count, rng) for own in sets]
    names = [parameter.name for parameter in (*ordered, *independent)]
    drawn = np.column_stack([*thresholds, *(TruncatedPrior(parameter).draw(count, rng) for parameter in independent)])
    for _, members in groupby(model.parameters("simplex"), lambda share: share.simplex):
        shares = list(members)
        names, drawn = (
            names + [s.name for s in shares],
            np.hstack([drawn, rng.dirichlet(shares[0].prior.arguments, count)]),
        )
    if model.penalties:
        scales = model.scales(Named.of(names, drawn))
        names = names + [model.coefficients[column] for column in model.penalised]
        drawn = np.hstack([drawn, scales * rng.standard_normal(scales.shape)])
    scalars = Named.of(names, drawn[None])
    lkj = iter(model.parameters("cor"))
    correlations: list[Floats] = []
    for grouping in model.recipe.correlated:
        matrices = np.tile(np.eye(len(grouping.coefficients)), (count, 1, 1))
        for block in (block for block in grouping.blocks if len(block) > 1):
            own = draw_correlations(next(lkj).prior.arguments[0], len(block), count, rng)
            matrices[np.ix_(range(count), block, block)] = own
        correlations.append(matrices[None])
    blanks = [np.zeros((1, count, len(g.levels), len(g.coefficients))) for g in model.recipe.groupings]
    # These effects take their own seed, so that they are independent of those drawn later for new levels.
    bare = Fit(model, Draws(name_values(model, Values(scalars, correlations, blanks))), int(rng.integers(2**62)))
    effects = []
    for g, grouping in enumerate(model.recipe.groupings):
        own = bare.group_effects(g, np.arange(len(grouping.levels)), fresh=True)
        if grouping.structure:
            own = own / np.sqrt(bare.typical_variance(g))[..., None]
            own = grouping.structure.correlate(grouping.levels, bare.values, own)
        effects.append(own[None])
    return Fit(model, Draws(name_values(model, Values(scalars, correlations, effects))), seed)


def draw_thresholds(parameters: list[Parameter], count: int, rng: np.random.Generator) -> Floats:
    """Independent priors, given that the thresholds are in order."""
    if not parameters:
        return np.zeros((count, 0))
    if len({parameter.prior for parameter in parameters}) == 1:
        return np.sort(TruncatedPrior(parameters[0]).draw(count * len(parameters), rng).reshape(count, -1))
    kept = np.zeros((0, len(parameters)))
    for _ in range(100):
        drawn = np.stack([TruncatedPrior(parameter).draw(100 * count, rng) for parameter in parameters], axis=1)
        kept = np.concatenate([kept, drawn[(np.diff(drawn) > 0).all(axis=1)]])
        if len(kept) >= count:
            return kept[:count]
    raise UserError("priors: those of the thresholds almost never put them in order. Give them rising locations.")
