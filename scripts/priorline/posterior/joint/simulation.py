"""New values of all of a joint model's responses, with the gaps and the noise of the real ones."""

from collections.abc import Callable
from dataclasses import replace
from graphlib import TopologicalSorter

import numpy as np

from priorline.design.joint.density import imputed_terms
from priorline.design.model import Model
from priorline.design.naming import imputed_variable
from priorline.design.rows import Floats, Rows
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws, Variable


def true_values(fit: Fit, rng: np.random.Generator) -> dict[str, Floats]:
    """For a fit of one draw. Each response comes after those that it reads through mi()."""
    model, recipe, rows = fit.model, fit.model.recipe, fit.model.rows
    responses, etas, true = {r.name: r for r in recipe.responses}, fit.linear_predictors(rows), dict[str, Floats]()
    reads = {r.name: [n for p in r.predictors for own in p.imputed.values() for n in own] for r in recipe.responses}
    residuals = dict(zip(responses, correlated_residuals(fit, rng), strict=False))
    for response in map(responses.__getitem__, TopologicalSorter(reads).static_order()):
        for predictor in (predictor for predictor in response.predictors if predictor.imputed):
            etas[predictor.prefix] = etas[predictor.prefix] + imputed_terms(predictor, true, fit.values, rows, rows.x)
        at = model.likelihood_of(response, etas, fit.values, rows.of(response.key))
        true[response.name] = (at.mu + at["sigma"] * residuals[response.name] if residuals else at.simulate(rng))[0]
    return true


def correlated_residuals(fit: Fit, rng: np.random.Generator) -> Floats:
    """responses × rows, in units of sigma; or none."""
    recipe, size = fit.model.recipe, len(fit.model.rows)
    if not recipe.residuals:
        return np.zeros((0, size))
    normal = np.linalg.cholesky(fit.correlations(recipe.residuals)[0]) @ rng.standard_normal((len(recipe.parts), size))
    return normal / np.sqrt(rng.chisquare(fit["nu"][0], size) / fit["nu"][0]) if recipe.response.shared else normal


def simulate_joint(
    prior: Fit, rng: np.random.Generator, recorded: Callable[[Rows, Floats, np.random.Generator], Rows]
) -> tuple[Fit, Model]:
    """The prior draw with the true imputed values, and the model of the simulated data."""
    rows, true = prior.model.rows, true_values(prior, rng)
    given, variables = dict(rows.given), dict(prior.draws.variables)
    for response in prior.model.recipe.responses:
        own, y = rows.of(response.key), true[response.name]
        if response.imputed:
            numbers, key = own.number[unknown := own.given["latent"] > 0].tolist(), imputed_variable(response.name)
            hidden = Variable(y[None, None, unknown], {f"{key}_row": numbers}, [f"{key}[{n}]" for n in numbers], False)
            variables |= {key: hidden} if numbers else {}
            y = y + own.given.get("noise", 0) * rng.standard_normal(len(y))
            y = np.where(own.given["missing"], np.median(y[rows.observed(response.key).weights > 0]), y)
            given |= {name: y for name in given if name.endswith(f": mi {response.name}")}
        seen = recorded(own, y, rng)
        given |= {f"{response.key}: {n}": a for n, a in {"y": seen.y, "censoring": seen.censoring}.items()}
    model = replace(prior.model, rows=replace(rows, given=given))
    return replace(prior, model=model, draws=Draws(variables)), model
