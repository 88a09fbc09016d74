"""The Bayes factor for one parameter being at a value: its posterior density there over its prior density.

A kernel estimate of that density fails in the tails. Chen's (1994) uses the model's own unnormalised density q:

    p(b = v | y) = E[ w(b | rest) q(v, T(rest)) |T′| / q(b, rest) ]

for any density w and any invertible map T of the other parameters. T moves them along their regression on b, and then
matches the weighted draws' moments (Paananen and others 2021) for as long as that evens the weights out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from msgspec import structs
from scipy import special, stats

from priorline.design.densities import TruncatedPrior
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats
from priorline.engine.diagnostics import diagnose
from priorline.errors import UserError
from priorline.posterior.effects.space import Space
from priorline.posterior.fit import Fit

MOST_CELLS, FEWEST_DRAWS = 20_000_000, 500  # draws × rows in one pass
MOST_PASSES, EVEN, FEWEST_EFFECTIVE = 12, 0.25, 30  # Weights are even enough at that share of effective draws.
SCALED = ("normal", "student_t", "cauchy", "double_exponential", "logistic")  # Their last argument is a scale.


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
        mean, noise = own.mean(axis=0), 2 * np.sqrt(shares @ shares)  # Following noise would be a bias too.
        centre = np.where(np.abs(centre - mean) > noise * own.std(axis=0), centre, mean)
        stretch = np.where(np.abs(np.log(stretch)) > noise / np.sqrt(2), stretch, 1)
        if (centre == mean).all() and (stretch == 1).all():
            break
        points[:, free] = centre + stretch * (own - mean)
        log_jacobian += np.log(stretch).sum()
        weights = weigh(points) + log_jacobian
        best = max(best, weights, key=effective)
    if effective(best) < FEWEST_EFFECTIVE:
        return np.nan, np.nan
    scaled = np.exp(best - best.max())
    return best.max() + np.log(scaled.mean()), float(np.nan_to_num(diagnose(scaled[None])[0]) / scaled.mean())


def conditional_normal(log_density: Callable[[float], Floats], b: Floats, bounds: tuple[float, float]) -> Floats:
    """log w(b), for a normal w that fits b given the rest of each draw. It is narrower, to bound the weights."""
    low, high = np.quantile(b, [0.16, 0.84])
    middle, step = (low + high) / 2, (high - low) / 2
    below, centre, above = map(log_density, (low, middle, high))
    with np.errstate(all="ignore"):
        variance = step**2 / (2 * centre - below - above)
        mode = middle + variance * (above - below) / (2 * step)
    usable = np.isfinite(mode) & (variance > 0) & (variance < (3 * step) ** 2)
    mode, spread = np.where(usable, mode, middle), 0.9 * np.sqrt(np.where(usable, variance, step**2))
    return np.asarray(stats.truncnorm.logpdf(b, *(np.array(bounds)[:, None] - mode) / spread, mode, spread))


def savage_dickey(fit: Fit, parameter: Parameter, value: float) -> Evidence:
    space = Space(fit.thinned(max(FEWEST_DRAWS, MOST_CELLS // len(fit.model.rows))), parameter)
    points, count = space.points, len(space.scalars)
    b, here = points[:, 0], space.log_density(points)
    # Each half of the draws takes its slopes from the other, since a draw's own noise in them would be a bias.
    first, second = np.array_split(points, 2)
    slopes = np.repeat([space.slopes(second), space.slopes(first)], [len(first), len(second)], axis=0)
    rest = points - (b - b.mean())[:, None] * slopes  # Uncorrelated with b.

    def at(held: Floats, others: Floats) -> Floats:
        moved = others + (held - b.mean())[:, None] * slopes
        moved[:, 0] = held
        return space.log_density(moved)

    log_w = conditional_normal(lambda held: at(np.full(len(b), held), rest), b, parameter.bounds)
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
