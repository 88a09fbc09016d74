"""A model with its draws: the one place where draws and rows become the family's parameters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from priorline.design.densities import log_kernel
from priorline.design.joint.density import imputed_terms
from priorline.design.likelihood import Likelihood
from priorline.design.model import Model, load_model
from priorline.design.naming import correlated_pairs, group_effects_variable, imputed_variable, intercept_shifts
from priorline.design.parameters import Named, Parameter
from priorline.design.parts import LinearPart, combine, linear_parts, with_curves
from priorline.design.rows import Floats, Grouping, Ints, Rows
from priorline.posterior.joint.density import log_density
from priorline.store.draws import Draws, read_draws

BLOCK_CELLS = 500_000  # draws × rows held at once
# "known" uses each level's own effect, and draws one for a level that the fit has not seen.
# "new" draws an effect for every level. "zero" leaves the effects out, which gives the typical group.
Groups = Literal["known", "new", "zero"]


@dataclass(frozen=True)
class Fit:
    """Draws may come from the posterior or from the prior. Chains are pooled."""

    model: Model
    draws: Draws
    seed: int = 0  # Of the effects drawn for new levels.

    def __len__(self) -> int:
        return len(self.draws.pooled(next(iter(self.draws.variables))))

    def __getitem__(self, name: str) -> Floats:
        """One parameter's draws, by its name in summary.csv."""
        return self.draws.named[name].ravel()

    def of(self, name: str) -> "Fit":
        """One response of a joint model, as if it had been fitted alone. The draws are the joint ones."""
        return replace(self, model=self.model.of(name)) if self.model.recipe.parts else self

    def views(self) -> list["Fit"]:
        return [self.of(response.name) for response in self.model.recipe.responses]

    def thinned(self, count: int) -> "Fit":
        """At most `count` evenly spaced draws, as one chain."""
        kept = np.linspace(0, len(self) - 1, min(count, len(self))).round().astype(int)
        variables = {
            name: replace(variable, values=self.draws.pooled(name)[None, kept])
            for name, variable in self.draws.variables.items()
        }
        return replace(self, draws=Draws(variables))

    @cached_property
    def values(self) -> Named:
        """draws × each reported number but the groups' effects and the imputed values"""
        kept = {key: variable for key, variable in self.draws.variables.items() if not key.startswith(("r_", "Ymi_"))}
        columns = [np.zeros((len(self), 1)), *(self.draws.pooled(key).reshape(len(self), -1) for key in kept)]
        return Named.of(["", *(name for variable in kept.values() for name in variable.names)], np.hstack(columns))

    @cached_property
    def coefficients(self) -> Floats:
        """draws × the columns of Rows.x"""
        return self.values[self.model.coefficients]

    def linear_predictors(self, rows: Rows, groups: Groups = "known") -> dict[str, Floats]:
        """draws × rows for each predictor, by its prefix. Go through `blocks` when there may be many rows."""
        recipe = self.model.recipe
        parts = {part: self.linear_part(part, rows.lagged(part.lag), groups) for part in linear_parts(recipe, rows)}
        return combine(recipe, parts, self.values, rows)

    def linear_part(self, part: LinearPart, rows: Rows, groups: Groups) -> Floats:
        recipe, eta = self.model.recipe, self.coefficients[:, part.places] @ rows.x[:, part.places].T
        if not part.main:
            return eta
        predictor = next(predictor for predictor in recipe.predictors if predictor.prefix == part.prefix)
        eta += predictor.offset(rows)
        if f"beside mi {part.prefix}" in rows.given:
            imputed = {name: self.imputed(name, rows) for names in predictor.imputed.values() for name in names}
            eta += imputed_terms(predictor, imputed, self.values, rows, rows.x)
        for g, membership in enumerate(rows.groups if groups != "zero" else ()):
            for member in membership.members * bool(own := recipe.groupings[g].places(part.prefix)):
                levels, index = np.unique(member.level, return_inverse=True)
                effects = self.group_effects(g, levels, fresh=groups == "new")
                for c in own:
                    eta += effects[:, index, c] * member.z[:, c]
        return eta

    def imputed(self, name: str, rows: Rows) -> Floats:
        """draws × rows of what mi(name) stands for. Draws from the prior have only the stand-ins."""
        values, latent = np.tile(rows.given[f"mi {name}"], (len(self), 1)), rows.given[f"latent {name}"]
        if variable := self.draws.variables.get(key := imputed_variable(name)):
            places = np.searchsorted(variable.coordinates[f"{key}_row"], latent[latent > 0])
            values[:, latent > 0] = self.draws.pooled(key)[:, places]
        return values

    def linear_predictor(self, rows: Rows, groups: Groups = "known") -> Floats:
        """That of the mean."""
        response = self.model.response
        return with_curves(response, self.linear_predictors(rows, groups), rows)[response.mean.prefix]

    def likelihood(self, rows: Rows, groups: Groups = "known") -> Likelihood:
        """Each of the family's parameters, for these rows and all draws."""
        return self.model.likelihood(self.linear_predictors(rows, groups), self.values, rows)

    def blocks(self, rows: Rows | None = None, groups: Groups = "known") -> Iterator[Likelihood]:
        """The likelihood of the given or fitted rows, in order, a few rows at a time."""
        rows = self.model.rows if rows is None else rows
        step = max(1, BLOCK_CELLS // len(self))
        for start in range(0, len(rows), step):
            yield self.likelihood(rows[start : start + step], groups)

    def pointwise(self, rows: Rows | None = None) -> Iterator[Floats]:
        """The log-likelihood of all that was observed in each row, a few rows at a time."""
        rows, step = self.model.rows if rows is None else rows, max(1, BLOCK_CELLS // len(self))
        for block in (rows[start : start + step] for start in range(0, len(rows), step)):
            yield log_density(self, self.linear_predictors(block), block)

    def log_likelihoods(self, places: Ints) -> Iterator[Floats]:
        return self.pointwise(self.model.rows[places])

    def replicates(self, places: Ints, rng: np.random.Generator) -> Iterator[Floats]:
        return (block.simulate(rng) for block in self.blocks(self.model.rows[places]))

    def group_effects(self, g: int, levels: Ints, fresh: bool) -> Floats:
        """draws × levels × coefficients for grouping `g`. A new level gets the same draws whenever it is asked for."""
        grouping = self.model.recipe.groupings[g]
        structure, count = grouping.structure, len(grouping.levels)
        effects, new = self.stored_effects(g, np.minimum(levels, count - 1)), fresh | (levels >= count)
        spreads = np.ones((len(self), len(levels)))
        if structure and not fresh and (related := levels > count).any():
            given = grouping.levels, self.values, self.stored_effects(g, slice(None)), levels[related] - count
            effects[:, related], variance = structure.beyond(*given)
            spreads[:, related], new = np.sqrt(variance / self.typical_variance(g)), new & ~related
        effects[:, new] = 0
        for i in np.flatnonzero(fresh | (levels >= count)):
            noise = np.random.default_rng([self.seed, g, levels[i]]).standard_normal(effects[:, i].shape)
            effects[:, i] += np.einsum("sij,sj->si", self.covariance_factors[g], noise) * spreads[:, [i]]
        return effects

    def stored_effects(self, g: int, levels: Ints | slice) -> Floats:
        grouping = self.model.recipe.groupings[g]
        parts = [
            self.draws.pooled(group_effects_variable(grouping, p))[:, levels] for p in dict.fromkeys(grouping.prefixes)
        ]
        effects = np.concatenate(parts, axis=2) if parts[1:] else parts[0]
        return np.repeat(effects, len(grouping.by), axis=2) if grouping.by else effects

    def typical_variance(self, g: int) -> Floats:
        """What a structure multiplies the variance of a level by, on average."""
        grouping = self.model.recipe.groupings[g]
        return grouping.structure.typical_variance(grouping.levels, self.values) if grouping.structure else np.ones(1)

    @cached_property
    def given_others(self) -> dict[int, tuple[Floats, Floats]]:
        """Where levels are related: each one's mean effects given the others', and the share of its sd that is left."""
        found = {}
        for g, grouping in enumerate(self.model.recipe.groupings):
            if own := grouping.structure:
                mean, variance = own.given_others(grouping.levels, self.values, self.stored_effects(g, slice(None)))
                found[g] = mean, np.sqrt(variance / self.typical_variance(g))
        return found

    @cached_property
    def covariance_factors(self) -> list[Floats]:
        """For each grouping, the Cholesky factor of the covariance of a new level's effects, in each draw."""
        factors = []
        for g, grouping in enumerate(self.model.recipe.groupings):
            sd = self.values[grouping.sds] * np.sqrt(self.typical_variance(g))
            # Stan's output is rounded, which can leave a matrix just short of positive definite.
            jitter = 1e-11 * np.eye(sd.shape[1]) * (sd.shape[1] > 1)
            factors.append(sd[:, :, None] * np.linalg.cholesky(self.correlations(grouping) + jitter))
        return factors

    def correlations(self, grouping: Grouping) -> Floats:
        matrices = np.tile(np.eye(len(grouping.coefficients)), (len(self), 1, 1))
        for name, (i, j) in correlated_pairs(grouping).items():
            matrices[:, i, j] = matrices[:, j, i] = self[name]
        return matrices

    def at_priors(self) -> list[tuple[Parameter, Floats]]:
        """Each parameter with its draws on the scale of its prior: a centred intercept, whole correlation matrices."""
        model, shifts = self.model, intercept_shifts(self.model, self.values)
        names = [parameter.name for parameter in model.parameters() if parameter.role != "cor"]
        values = [self[shifts[name][0]] - shifts[name][1] if name in shifts else self[name] for name in names]
        for grouping in model.recipe.correlated:
            values += [self.correlations(grouping)[:, block][:, :, block] for block in grouping.blocks if block[1:]]
        return list(zip(model.parameters(), values, strict=True))

    def log_priors(self) -> Floats:
        """draws × Model.parameters(), each up to a constant."""
        return np.stack([log_kernel(parameter, values) for parameter, values in self.at_priors()], axis=1)


def load_fit(model: Path, posterior: Path, seed: int = 0) -> Fit:
    return Fit(load_model(model), read_draws(posterior), seed)
