"""A weighted sum of expected responses over very many rows, in each draw, with its error measured.

The tangent of the response at the posterior mean is summed over all rows, which is cheap since it is linear.
Only what the tangent leaves is sampled. Each batch of draws has its own rows, so the error is noise and no bias, and
it has two independent samples, whose difference measures that noise.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from priorline.design.rows import Floats, Ints, Rows
from priorline.posterior.effects.changes import Changed, Terms
from priorline.posterior.expectation import (
    Scope,
    categories,
    expected,
    mean_response,
    predictor_in,
    slices,
    spread_of_groups,
)
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws

BATCHES = 40
NUDGE = 1e-2  # Of the linear predictor, for a tangent's slope.


@dataclass(frozen=True)
class RowSums:
    """Sums are draws × categories."""

    fit: Fit
    observed: Changed
    shares: Floats
    samples: dict[int, list[tuple[Ints, Floats]]] = field(default_factory=dict)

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

    def exact(self, terms: Terms, scope: Scope) -> Floats:
        total = np.zeros((len(self.fit), len(categories(self.fit.model))))
        for changed, factors in terms:
            weights = self.shares * factors
            for block in slices(self.fit, len(weights)):
                total += weights[block] @ expected(self.fit, changed[block], scope)
        return total

    def tangent(self, rows: Rows, eta: Floats, scope: Scope) -> tuple[Floats, Floats]:
        """The level and slope, rows × categories, of the expected response at the posterior mean."""
        variance = spread_of_groups(self.centre, rows, scope)
        below, above = (mean_response(self.centre, eta[None] + nudge, variance)[0] for nudge in (-NUDGE, NUDGE))
        return (above + below) / 2, (above - below) / (2 * NUDGE)

    def linear_part(self, terms: Terms, scope: Scope) -> Floats:
        total = np.zeros((len(self.fit), len(categories(self.fit.model))))
        for changed, factors in terms:
            weights, eta = self.shares * factors, changed.predictor(self.centre, scope)
            level, slope = self.tangent(changed.rows, eta, scope)
            total += weights @ level - (weights * eta) @ slope
            total += np.stack([changed.predictor_sum(self.fit, weights * own, scope) for own in slope.T], axis=1)
        return total

    def remainder(self, terms: Terms, scope: Scope, size: int) -> Floats:
        """Two independent estimates, each from about `size` / 2 rows in each draw, of exact − linear_part."""
        estimates = []
        for fit, (places, weights) in zip(self.batches, self.sample(size), strict=True):
            total = np.zeros((len(fit), 2, len(categories(fit.model))))
            for changed, factors in terms:
                for block in slices(fit, len(places)):
                    rows = changed[places[block]]
                    own = weights[:, block] * np.broadcast_to(factors, self.shares.shape)[places[block]]
                    eta, centre = (predictor_in(source, rows, scope) for source in (fit, self.centre))
                    level, slope = self.tangent(rows, centre[0], scope)
                    total -= own @ level + np.stack([(eta - centre) @ (half[:, None] * slope) for half in own], axis=1)
                    total += own @ mean_response(fit, eta, spread_of_groups(fit, rows, scope))
            estimates.append(total)
        return np.concatenate(estimates).swapaxes(0, 1)

    @cached_property
    def ladder(self) -> tuple[Ints, Floats, Floats]:
        """The rows in the order of their linear predictor, their chances of being sampled, and the sums of those.

        Half of the chance goes by a row's share, and half by its pull on the sum, as a large offset gives.
        """
        eta = self.observed.predictor(self.centre, "known")
        pull = self.shares * np.abs(self.tangent(self.observed.rows, eta, "known")[1]).sum(axis=1)
        chances = self.shares + np.nan_to_num(pull / pull.sum())
        order = np.argsort(eta, kind="stable")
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
