"""The Bayes factor for one parameter being at a value: its posterior density there over its prior density.

A kernel estimate of that density fails in the tails. Chen's (1994) uses the model's own unnormalised density q:

    p(b = v | y) = E[ w(b) q(v, T(rest)) |T′| / q(b, rest) ]

for any density w and any invertible map T of the other parameters. T moves them along their regression on b, and then
matches the weighted draws' moments (Paananen and others 2021) for as long as that evens the weights out.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs
from scipy import special, stats

from priorline.design.densities import TruncatedPrior
from priorline.design.family import ANYWHERE, POSITIVE
from priorline.design.model import Model
from priorline.design.naming import effects_variable
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats
from priorline.engine.diagnostics import diagnose
from priorline.errors import UserError
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws

MOST_CELLS, FEWEST_DRAWS = 20_000_000, 500  # draws × rows in one pass
MOST_PASSES, EVEN, FEWEST_EFFECTIVE = 12, 0.25, 30  # Weights are even enough at that share of effective draws.
SCALED = ("normal", "student_t", "cauchy", "double_exponential", "logistic")  # Their last argument is a scale.
LOCATIONS = ("coefficient", "intercept", "threshold")


@dataclass(frozen=True)
class Evidence:
    """In favour of the equality. NaN where the draws cannot tell."""

    bf01: float
    bf01_error: float  # The Monte Carlo standard error, as a share of it.
    bf01_halved: float  # With the prior's scale halved,
    bf01_doubled: float  # and doubled.


def tested_parameter(model: Model, name: str, value: float) -> Parameter:
    found = next((own for own in model.parameters("coefficient", "intercept", "auxiliary") if own.name == name), None)
    if found is None:
        raise UserError(
            f"a Bayes factor needs a coefficient with a prior of its own, which {name} is not. Use < or >, give a "
            "`rope`, or compare two analyses."
        )
    if found.key is None:
        raise UserError(
            f"a Bayes factor depends on the prior, so the default will not do. Set one for {name} under `priors`, as "
            "wide as the effects that you would expect. Or use < or >, or give a `rope`."
        )
    inside = found.role != "auxiliary" or found.bounds[0] < value < found.bounds[1]
    if not (inside and 0 < TruncatedPrior(found).pdf(np.array(value)) < np.inf):
        raise UserError(f"the prior of {name}, {found.prior}, has no finite density above zero at {value:g}.")
    return found


@dataclass(frozen=True)
class Space:
    """The parameters that may be moved, as points of draws × numbers. Positive ones are there as logarithms."""

    fit: Fit
    tested: Parameter  # It comes first, as it is.

    @cached_property
    def plain(self) -> list[int]:
        """The groupings whose effects are independent between levels."""
        return [g for g, own in enumerate(self.fit.model.recipe.groupings) if not (own.structure or own.by)]

    @cached_property
    def scalars(self) -> dict[str, bool]:
        """Whether each is a logarithm."""
        model, named = self.fit.model, self.fit.draws.named
        bounded = {own.name for own in model.parameters(*LOCATIONS) if own.bounds != ANYWHERE}
        # A centred intercept's bounds would be crossed by moving any coefficient, and the density then says so.
        locations = [name for name in named if name.startswith("b_") and name not in bounded]
        sds = {name for g in self.plain for name in model.recipe.groupings[g].sds}
        own = [p for p in model.parameters() if p.role == "auxiliary" or p.name in sds]
        logs = [p.name for p in own if p.bounds == POSITIVE and p.name in named]
        return {self.tested.name: False} | {n: n in logs for n in locations + logs if n != self.tested.name}

    @cached_property
    def names(self) -> list[str]:
        model, variables = self.fit.model, self.fit.draws.variables
        groupings = (model.recipe.groupings[g] for g in self.plain)
        keys = dict.fromkeys(effects_variable(own, prefix) for own in groupings for prefix in own.prefixes)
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
        for g in self.plain:
            root, effects = fit.covariance_factors[g], fit.stored_effects(g, slice(None))
            total -= 0.5 * (np.linalg.solve(root, effects.swapaxes(1, 2)) ** 2).sum(axis=(1, 2))
            total -= effects.shape[1] * np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        return np.nan_to_num(total, nan=-np.inf, neginf=-np.inf)


def effective(log_weights: Floats) -> float:
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num(np.exp(2 * special.logsumexp(log_weights) - special.logsumexp(2 * log_weights))))


def mean_weight(weigh: Callable[[Floats], Floats], points: Floats, free: slice) -> tuple[float, float]:
    """The log of the mean of exp(weigh(points)) and its relative error, after moment matching in the `free` columns."""
    best = weights = weigh(points)
    points, log_jacobian = points.copy(), 0.0
    for _ in range(MOST_PASSES):
        own = points[:, free]
        if effective(best) > EVEN * len(points) or not own.size or not np.isfinite(weights).any():
            break
        # A few heavy weights have no moments to match, so they are flattened, which takes a part of the step.
        enough = min(0.1 * len(points), np.isfinite(weights).sum() / 2)
        power = next((p for p in 0.7 ** np.arange(40) if effective(p * weights) >= enough), 1e-6)
        shares = special.softmax(power * weights)
        centre = shares @ own
        stretch = np.sqrt(shares @ (own - centre) ** 2) / own.std(axis=0)
        points[:, free] = centre + stretch * (own - own.mean(axis=0))
        log_jacobian += np.log(stretch).sum()
        weights = weigh(points) + log_jacobian
        best = max(best, weights, key=effective)
    if effective(best) < FEWEST_EFFECTIVE:
        return np.nan, np.nan
    scaled = np.exp(best - best.max())
    return best.max() + np.log(scaled.mean()), float(np.nan_to_num(diagnose(scaled[None])[0]) / scaled.mean())


def savage_dickey(fit: Fit, parameter: Parameter, value: float) -> Evidence:
    space = Space(fit.thinned(max(FEWEST_DRAWS, MOST_CELLS // len(fit.model.rows))), parameter)
    points, count = space.points, len(space.scalars)
    b, here = points[:, 0], space.log_density(points)
    slopes = (b - b.mean()) @ (points - points.mean(axis=0)) / (len(b) * b.var())
    rest = points - np.outer(b - b.mean(), slopes)  # Uncorrelated with b.

    def at(held: Floats, others: Floats) -> Floats:
        moved = others + np.outer(held - b.mean(), slopes)
        moved[:, 0] = held
        return space.log_density(moved)

    spread = 0.8 * min(b.std(), stats.iqr(b) / 1.35)  # w needs lighter tails than b has given the rest.
    log_w = stats.truncnorm.logpdf(b, *(np.array(parameter.bounds) - np.median(b)) / spread, np.median(b), spread)
    density, error = mean_weight(lambda x: at(np.full(len(b), value), x) - here + log_w, rest, slice(1, count))
    prior = TruncatedPrior(parameter)

    def gain(factor: float) -> float:
        """The log of the data's probability under the rescaled prior, over that under the given one."""
        if parameter.prior.distribution not in SCALED:
            return np.nan
        *shape, scale = parameter.prior.arguments
        other = structs.replace(parameter.prior, arguments=(*shape, factor * scale))
        rescaled = TruncatedPrior(structs.replace(parameter, prior=other))

        def weigh(x: Floats) -> Floats:
            change = 0 if x is own else at(x[:, 0], x) - here
            return np.nan_to_num(change + rescaled.logpdf(x[:, 0]) - prior.logpdf(x[:, 0]), nan=-np.inf, neginf=-np.inf)

        own = np.column_stack([b, rest[:, 1:]])
        return mean_weight(weigh, own, slice(0, count))[0]

    with np.errstate(all="ignore"):
        log_factor = density - float(prior.logpdf(np.array(value)))
        halved, doubled = (np.exp(log_factor - gain(factor)) for factor in (0.5, 2.0))
        return Evidence(np.exp(log_factor), error, halved, doubled)
