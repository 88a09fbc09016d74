"""e(t) = φ₁ e(t − 1) + … + φₚ e(t − p) + an innovation, in each of some series."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from priorline.algebra.vectors import Vector, concatenate
from priorline.design.dependence.structure import Floats, Markov, Structure

if TYPE_CHECKING:
    from priorline.design.parameters import Named

FURTHEST = 10_000  # Steps of a forecast, or of a gap.


def numbered(stem: str, prefix: str, order: int) -> list[str]:
    return [f"{stem}{'_' * bool(prefix)}{prefix}[{k + 1}]" for k in range(order)]


def partial_names(prefix: str, order: int) -> list[str]:
    """Of the partial autocorrelations. For an order of 1, that is φ itself."""
    return numbered("pacf" if order > 1 else "ar", prefix, order)


def durbin_levinson(partials: list[Vector]) -> list[list[Vector]]:
    """The weights that predict a value from the 0, 1, …, p before it. Partials within ±1 make a series stationary."""
    weights: list[list[Vector]] = [[]]
    for partial in partials:
        weights.append([*(a - partial * b for a, b in zip(weights[-1], weights[-1][::-1], strict=True)), partial])
    return weights


def coefficients(prefix: str, order: int, values: "Named") -> list[Vector]:
    """φ, which is sampled itself or follows from the partial autocorrelations."""
    if (names := numbered("ar", prefix, order))[0] in values.places:
        return [values[name] for name in names]
    return durbin_levinson([values[name] for name in partial_names(prefix, order)])[-1]


def ahead(phi: list[Vector], steps: np.ndarray) -> tuple[list[Vector], Vector]:
    """For each number of steps: the weights of the last p values in the forecast, and its variance in innovations."""
    if (steps == 1).all():
        return phi, np.ones(1)
    distinct, index = np.unique(steps, return_inverse=True)
    if len(phi) == 1:  # By doubling, since Stan runs this across gaps: V(a + b) = V(a) + φ^2a V(b).
        weight, variance, power, span = np.ones(len(distinct)), np.zeros(len(distinct)), phi[0], np.ones(1)
        for bit in range(int(distinct[-1]).bit_length()):
            on = distinct >> bit & 1
            weight, variance = weight * (on * power + (1 - on)), variance + on * np.square(weight) * span
            power, span = np.square(power), span * (1 + np.square(power))
        return [weight[..., index]], variance[..., index]
    first = weights = concatenate(phi)
    variance, found, wanted = np.ones_like(first[..., :1]), [], set(distinct.tolist())
    for step in range(1, distinct[-1] + 1):
        if step in wanted:
            found.append(concatenate([variance, weights]))
        variance = variance + np.square(weights[..., :1])
        weights = weights[..., :1] * first + concatenate([weights[..., 1:], np.zeros(1)])
    variance, *forecast = np.moveaxis(np.stack(found, axis=-1)[..., index], -2, 0)
    return forecast, variance


class Process(Structure, frozen=True, kw_only=True):
    """Stationary series, whose levels are all their times, one series after another. Σ is the innovations' variance.

    A new level lies after the end of a series, and its code is FURTHEST × the series + the steps.
    """

    prefix: str
    order: int
    lengths: list[int]

    @property
    def ages(self) -> np.ndarray:
        """How many times come before each level in its series."""
        return np.arange(sum(self.lengths)) - np.repeat(np.cumsum([0, *self.lengths[:-1]]), self.lengths)

    def early(self, values: "Named") -> tuple[list[list[Vector]], list[Vector]]:
        """The weights, and the variance that they leave, for a time with 0, 1, …, p others before it."""
        partials = [values[name] for name in partial_names(self.prefix, self.order)]
        variances: list[Vector] = [np.ones(1)]
        for partial in reversed(partials):
            variances.insert(0, variances[0] / (1 - np.square(partial)))
        return durbin_levinson(partials), variances

    def markov(self, levels: list[str]) -> Markov:
        known, lags = self.ages.clip(max=self.order), np.arange(1, self.order + 1)

        def law(values: "Named") -> tuple[list[Vector], Vector]:
            weights, variances = self.early(values)
            tables = [[own[k] if k < len(own) else np.zeros(1) for own in weights] for k in range(self.order)]
            return [concatenate(table)[..., known] for table in tables], concatenate(variances)[..., known]

        parents = np.arange(len(known))[:, None] - lags * (lags <= known[:, None])
        return Markov(parents, law, sparse.eye_array(len(known), format="csr"))

    def typical_variance(self, levels: list[str], values: "Named") -> Floats:
        return self.early(values)[1][0]

    def correlate(self, levels: list[str], values: "Named", effects: Floats) -> Floats:
        (weights, variances), ages, series = self.early(values), self.ages, np.empty_like(effects)
        for age in range(max(self.lengths)):
            at, known = np.flatnonzero(ages == age), min(age, self.order)
            carried = sum(weight[..., None] * series[:, at - lag] for lag, weight in enumerate(weights[known], 1))
            series[:, at] = carried + np.sqrt(variances[known])[..., None] * effects[:, at]
        return series

    def given_others(self, levels: list[str], values: "Named", effects: Floats) -> tuple[Floats, Floats]:
        markov, nodes = self.markov(levels), effects[..., 0]
        weights, variance = markov.law(values)
        surprise = markov.innovations(nodes, weights) / variance
        pull, precision = surprise.copy(), 1 / variance
        for lag, weight in enumerate(weights, 1):  # A weight is zero where it would reach into the series before.
            pull[:, :-lag] -= (weight * surprise)[:, lag:]
            precision[:, :-lag] += (weight**2 / variance)[:, lag:]
        return (nodes - pull / precision)[..., None], 1 / precision

    def beyond(self, levels: list[str], values: "Named", effects: Floats, codes: np.ndarray) -> tuple[Floats, Floats]:
        series, steps = np.divmod(codes - 1, FURTHEST)
        weights, variance = ahead(coefficients(self.prefix, self.order, values), steps + 1)
        last, lengths = np.cumsum(self.lengths)[series] - 1, np.array(self.lengths)[series]
        mean = sum(w * (k < lengths) * effects[:, (last - k).clip(0), 0] for k, w in enumerate(weights))
        return np.asarray(mean)[..., None], variance * np.ones((1, len(codes)))

    def explanation(self, name: str) -> str:
        earlier = f"the {self.order} before it, weighted by ar" if self.order > 1 else "ar[1] times the one before it"
        return (
            f"The levels of {name} are times. That is the distribution of the independent innovations: "
            f"each effect is {earlier}, plus its own innovation."
        )
