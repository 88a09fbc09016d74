"""A weighted sum of an outcome over very many rows, in each draw, with its error measured.

The tangent of the outcome at the posterior mean is summed over all rows, which is cheap since it is linear.
Only what the tangent leaves is sampled. Each batch of draws has its own rows, so the error is noise and no bias, and
it has two independent samples, whose difference measures that noise.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from priorline.design.rows import Floats, Ints, Rows
from priorline.posterior.effects.changes import Changed, Sum
from priorline.posterior.expectation import Etas, Outcome, Scope, linear_predictors
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws

BATCHES = 40
NUDGE = 1e-2  # Of a linear predictor, for a tangent's slope.


@dataclass(frozen=True)
class RowSums:
    """Sums are draws × categories."""

    outcome: Outcome
    observed: Changed
    shares: Floats
    samples: dict[int, list[tuple[Ints, Floats]]] = field(default_factory=dict)

    @property
    def fit(self) -> Fit:
        return self.outcome.fit

    @cached_property
    def centre(self) -> Fit:
        """One draw, the posterior mean."""
        variables = self.fit.draws.variables.items()
        means = {name: replace(v, values=v.values.mean(axis=(0, 1), keepdims=True)) for name, v in variables}
        return replace(self.fit, draws=Draws(means))

    @cached_property
    def batches(self) -> list[Fit]:
        draws, edges = self.fit.draws, np.unique(np.linspace(0, len(self.fit), BATCHES + 1).astype(int))
        pooled = {name: draws.pooled(name)[None] for name in draws.variables}
        return [
            replace(
                self.fit, draws=Draws({n: replace(v, values=pooled[n][:, a:b]) for n, v in draws.variables.items()})
            )
            for a, b in pairwise(edges)
        ]

    def exact(self, terms: Sum, scope: Scope) -> Floats:
        total = np.zeros((len(self.fit), len(self.outcome.categories)))
        for changed, factors in terms:
            weights = self.shares * factors
            for block in self.outcome.slices(self.fit, len(weights)):
                total += weights[block] @ self.outcome.at(self.fit, changed[block], scope)
        return total

    def tangent(self, rows: Rows, etas: Etas, scope: Scope) -> tuple[Floats, dict[str, Floats]]:
        """The outcome at the posterior mean, and its slope in each predictor that moves it: rows × categories."""
        levels, slopes = [], {}
        for prefix in (predictor.prefix for predictor in self.outcome.predictors):
            nudged = ({**etas, prefix: etas[prefix] + nudge} for nudge in (-NUDGE, NUDGE))
            below, above = (self.outcome.around(self.centre, own, rows, scope)[0] for own in nudged)
            levels.append((above + below) / 2)
            slopes[prefix] = (above - below) / (2 * NUDGE)
        return np.mean(levels, axis=0), slopes

    def linear_part(self, terms: Sum, scope: Scope) -> Floats:
        total = np.zeros((len(self.fit), len(self.outcome.categories)))
        for changed, factors in terms:
            weights, etas = self.shares * factors, changed.linear_predictors(self.centre, scope)
            level, slopes = self.tangent(changed.rows, etas, scope)
            total += weights @ level
            for predictor, slope in zip(self.outcome.predictors, slopes.values(), strict=True):
                sums = [changed.predictor_sum(self.fit, predictor, weights * own, scope) for own in slope.T]
                total += np.stack(sums, axis=1) - (weights * etas[predictor.prefix][0]) @ slope
        return total

    def remainder(self, terms: Sum, scope: Scope, size: int) -> Floats:
        """Two independent estimates, each from about `size` / 2 rows in each draw, of exact − linear_part."""
        estimates = []
        for fit, (places, weights) in zip(self.batches, self.sample(size), strict=True):
            total = np.zeros((len(fit), 2, len(self.outcome.categories)))
            for changed, factors in terms:
                for block in self.outcome.slices(fit, len(places)):
                    rows = changed[places[block]]
                    own = weights[:, block] * np.broadcast_to(factors, self.shares.shape)[places[block]]
                    etas, centre = (linear_predictors(source, rows, scope) for source in (fit, self.centre))
                    level, slopes = self.tangent(rows, centre, scope)
                    total += own @ self.outcome.around(fit, etas, rows, scope) - own @ level
                    for prefix, slope in slopes.items():
                        away = etas[prefix] - centre[prefix]
                        total -= np.stack([away @ (half[:, None] * slope) for half in own], axis=1)
            estimates.append(total)
        return np.concatenate(estimates).swapaxes(0, 1)

    @cached_property
    def ladder(self) -> tuple[Ints, Floats, Floats]:
        """The rows in the order of a linear predictor, their chances of being sampled, and the sums of those.

        Half of the chance goes by a row's share, and half by its influence on the sum, as a large offset gives.
        """
        etas = self.observed.linear_predictors(self.centre, "known")
        slopes = self.tangent(self.observed.rows, etas, "known")[1]
        influence = self.shares * np.abs(list(slopes.values())).sum(axis=(0, 2))
        chances = self.shares + np.nan_to_num(influence / influence.sum())
        order = np.argsort(etas[next(iter(slopes))][0], kind="stable")
        return order, chances[order] / chances.sum(), np.cumsum(chances[order] / chances.sum())

    def sample(self, size: int) -> list[tuple[Ints, Floats]]:
        """For each batch, the places of two systematic samples, and each sample's weights for all those places."""
        if size not in self.samples:
            order, chances, reach = self.ladder
            rng, half, self.samples[size] = np.random.default_rng([self.fit.seed, size]), size // 2, []
            for _ in self.batches:
                hits = np.searchsorted(reach[:-1], (np.arange(half) + rng.random((2, 1))) / half)
                rungs, index = np.unique(hits, return_inverse=True)
                counts = np.stack([np.bincount(own, minlength=len(rungs)) for own in index.reshape(2, -1)])
                self.samples[size].append((order[rungs], counts * self.shares[order[rungs]] / (half * chances[rungs])))
        return self.samples[size]
