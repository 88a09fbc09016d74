"""A fit's draws as points that can be moved, and the posterior density at the moved points."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from priorline.design.family import ANYWHERE, POSITIVE
from priorline.design.naming import group_effects_variable
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws

MANY_LEVELS = 30


@dataclass(frozen=True)
class Space:
    """The parameters that may be moved, as points of draws × numbers. Positive ones are there as logarithms."""

    fit: Fit
    tested: Parameter  # It comes first, as it is.

    @cached_property
    def groupings(self) -> list[int]:
        """Those whose effects are moved. Under gr(by =) they stay, which costs only precision."""
        return [g for g, own in enumerate(self.fit.model.recipe.groupings) if not own.by]

    @cached_property
    def scalars(self) -> dict[str, bool]:
        """Whether each is a logarithm."""
        model, named = self.fit.model, self.fit.draws.named
        bounded = {
            own.name for own in model.parameters("coefficient", "intercept", "threshold") if own.bounds != ANYWHERE
        }
        locations = [name for name in named if name.startswith("b_") and name not in bounded]
        sds = {name for g in self.groupings for name in model.recipe.groupings[g].sds}
        own = [p for p in model.parameters() if p.role == "auxiliary" or p.name in sds]
        logs = [p.name for p in own if p.bounds == POSITIVE and p.name in named]
        return {self.tested.name: False} | {n: n in logs for n in locations + logs if n != self.tested.name}

    @cached_property
    def names(self) -> list[str]:
        model, variables = self.fit.model, self.fit.draws.variables
        groupings = (model.recipe.groupings[g] for g in self.groupings)
        keys = dict.fromkeys(group_effects_variable(own, prefix) for own in groupings for prefix in own.prefixes)
        penalised = [model.coefficients[column] for column in model.penalised]
        return list(
            dict.fromkeys([*self.scalars, *penalised, *(name for key in keys for name in variables[key].names)])
        )

    @cached_property
    def logs(self) -> np.ndarray:
        return np.array([self.scalars.get(name, False) for name in self.names])

    @cached_property
    def points(self) -> Floats:
        points = np.column_stack([self.fit[name] for name in self.names])
        points[:, self.logs] = np.log(points[:, self.logs])
        return points

    def slopes(self, points: Floats) -> Floats:
        """Of each number's regression on the tested one."""
        model, centred = self.fit.model, points - points.mean(axis=0)
        slopes, variances = centred[:, 0] @ centred / (centred[:, 0] @ centred[:, 0]), centred.var(axis=0)
        noise = (variances - slopes**2 * variances[0]) / (len(points) * variances[0])
        places, rows = {name: place for place, name in enumerate(self.names)}, model.rows
        b = np.array([slopes[places[name]] if name in places else 0 for name in model.coefficients])
        # Thousands of effects' slopes are mostly noise. They are smoothed towards undoing the coefficients' move.
        for g, predictor in product(self.groupings, model.recipe.predictors):
            grouping, group = model.recipe.groupings[g], rows.groups[g]
            if not (own := grouping.places(predictor.prefix)) or len(grouping.levels) < MANY_LEVELS:
                continue
            names = self.fit.draws.variables[group_effects_variable(grouping, predictor.prefix)].names
            moved, size = rows.x[:, predictor.places] @ b[predictor.places], len(grouping.levels)
            sums = [[np.bincount(group.level, z * by, size) for by in (moved, z)] for z in group.z[:, own].T]
            undoing = np.column_stack([above / np.where(below > 0, below, 1) for above, below in sums])
            for at in np.reshape([places[name] for name in names], (size, -1)).T:
                features = np.hstack([undoing, undoing * variances[at, None] / variances[at].mean()])
                smooth = features @ np.linalg.lstsq(features, slopes[at])[0]
                left = slopes[at] - smooth
                slopes[at] = smooth + max(0, 1 - noise[at].sum() / (left @ left)) * left  # James and Stein's factor.
        return slopes

    def placed(self, points: Floats) -> Fit:
        moved = dict(zip(self.names, np.where(self.logs, np.exp(points * self.logs), points).T, strict=True))
        variables = dict(self.fit.draws.variables)
        for key, own in variables.items():
            if own.names:
                columns = [moved[name] if name in moved else self.fit[name] for name in own.names]
                variables[key] = replace(own, values=np.column_stack(columns).reshape(own.values.shape))
        return replace(self.fit, draws=Draws(variables))

    @np.errstate(all="ignore")
    def log_density(self, points: Floats) -> Floats:
        """Of the posterior, without the terms that no move changes."""
        fit, model = self.placed(points), self.fit.model
        total = sum(block.sum(axis=1) for block in fit.pointwise()) + points[:, self.logs].sum(axis=1)
        total += fit.log_priors().sum(axis=1)
        for parameter, values in fit.at_priors():
            if parameter.role != "cor":
                total[(values < parameter.bounds[0]) | (values > parameter.bounds[1])] = -np.inf
        if model.penalties:
            scales = model.scales(fit.values)
            total -= (0.5 * (fit.coefficients[:, model.penalised] / scales) ** 2 + np.log(scales)).sum(axis=1)
        for g in self.groupings:
            root, effects = fit.covariance_factors[g], fit.stored_effects(g, slice(None))
            # For a precision matrix Q, (Q r)ᵢ is rᵢ less its mean given the others, over its variance given them.
            mean, share = fit.given_others.get(g, (0.0, np.ones(1)))
            sides = (effects, (effects - mean) / share[..., None] ** 2)
            left, right = (np.linalg.inv(root) @ side.swapaxes(1, 2) for side in sides)
            total -= 0.5 * (left * right).sum(axis=(1, 2))
            total -= effects.shape[1] * np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        return np.nan_to_num(total, nan=-np.inf, neginf=-np.inf)
