"""The density of one number: estimated from draws, or exact under the prior."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from priorline.design.densities import TruncatedPrior
from priorline.design.links import Curve
from priorline.design.model import Model
from priorline.design.naming import correlated_pairs
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats
from priorline.posterior.fit import Fit


@dataclass(frozen=True)
class Marginal:
    """One number's prior."""

    name: str
    parameter: Parameter  # For a correlation, its whole matrix.
    pdf: Curve
    ppf: Curve
    bounds: tuple[float, float]


def prior_marginals(model: Model) -> list[Marginal]:
    """For every number that has a prior, in the order of `marginal_draws`."""
    marginals = ordered_marginals(model.parameters("threshold"))
    for parameter in (p for p in model.parameters() if p.role not in ("threshold", "cor")):
        prior = TruncatedPrior(parameter)
        marginals.append(Marginal(parameter.name, parameter, prior.pdf, prior.ppf, parameter.bounds))
    matrices = iter(model.parameters("cor"))
    for grouping in model.recipe.groupings:
        for block in (block for block in grouping.blocks if len(block) > 1):
            parameter = next(matrices)
            # Each entry of an LKJ matrix is a Beta on (−1, 1): Lewandowski, Kurowicka and Joe (2009).
            shape = parameter.prior.arguments[0] - 1 + len(block) / 2
            beta = stats.beta(shape, shape, -1, 2)
            names = [name for name, (i, _) in correlated_pairs(grouping).items() if i in block]
            marginals += [Marginal(name, parameter, beta.pdf, beta.ppf, (-1, 1)) for name in names]
    return marginals


def marginal_draws(fit: Fit, marginals: list[Marginal]) -> list[Floats]:
    """The draws of the very quantities that those priors describe."""
    values = {parameter.name: draws for parameter, draws in fit.at_priors()}
    return [fit[m.name] if m.parameter.role == "cor" else values[m.name] for m in marginals]


def ordered_marginals(thresholds: list[Parameter]) -> list[Marginal]:
    """Independent priors given that the thresholds rise: each density times the chance that the others fall in line."""
    if not thresholds:
        return []
    priors = [TruncatedPrior(parameter) for parameter in thresholds]
    edges = np.unique([prior.ppf(stats.logistic.cdf(np.linspace(-14, 14, 2001))) for prior in priors])
    masses = np.array([np.diff(prior.whole.cdf(edges)) for prior in priors])

    def in_line(cells: Floats) -> Floats:
        chances = [np.ones(cells.shape[1])]
        for mass in cells[:-1]:
            step = chances[-1] * mass
            chances.append(np.cumsum(step) - step / 2)
        return np.array(chances)

    weights = in_line(masses) * in_line(masses[::-1, ::-1])[::-1, ::-1]
    middles = (edges[1:] + edges[:-1]) / 2

    def marginal(prior: TruncatedPrior, mass: Floats, weight: Floats) -> Marginal:
        below = np.cumsum(mass * weight)
        return Marginal(
            prior.parameter.name,
            prior.parameter,
            lambda x: prior.pdf(x) * np.interp(x, middles, weight) / below[-1],
            lambda q: np.interp(q, below / below[-1], edges[1:]),
            prior.parameter.bounds,
        )

    return [marginal(*parts) for parts in zip(priors, masses, weights, strict=True)]


def smoothed(draws: Floats, low: float, high: float, count: int = 128) -> tuple[Floats, Floats]:
    """A Gaussian kernel density from `low` to `high`. It is reflected there, so it stays right at a bound."""
    counts, edges = np.histogram(draws, count, (low, high))
    step = edges[1] - edges[0]
    spread = min(draws.std(), np.subtract(*np.quantile(draws, [0.75, 0.25])) / 1.34)
    bandwidth = max(1.06 * spread * len(draws) ** -0.2, step / 2)
    kernel = np.exp(-0.5 * (np.arange(-count, count + 1) * step / bandwidth) ** 2)
    density = np.convolve(np.pad(counts, count, "symmetric"), kernel / kernel.sum(), "valid") / (len(draws) * step)
    return np.linspace(low, high, count), density


def long_tailed(lowest: float, median: float, high: float) -> bool:
    """Whether a quantity, given its 95th percentile as `high`, can only be read on a log axis."""
    return bool(lowest >= 0 and median > 0 and high > 15 * median)
