"""Whether ranks are uniform: the ECDF test of Säilynoja, Bürkner and Vehtari (2022), with exact p-values."""

import numpy as np
from scipy import special

from priorline.design.rows import Floats, Ints


def cumulative_counts(ranks: Ints, values: int) -> Ints:
    """How many ranks are at most 0, 1, …, values − 2. The last count would be all of them."""
    return np.bincount(ranks, minlength=values).cumsum()[:-1]


class UniformRanks:
    """The cumulative counts of `size` independent ranks that are uniform on 0, …, values − 1."""

    def __init__(self, size: int, values: int) -> None:
        self.size, self.values = size, values
        counts, shares = np.arange(size + 1), np.arange(1, values)[:, None] / values
        ways = special.gammaln(size + 1) - special.gammaln(counts + 1) - special.gammaln(size - counts + 1)
        below = np.exp(ways + counts * np.log(shares) + (size - counts) * np.log1p(-shares)).cumsum(axis=1)
        # Each count's smaller binomial tail, at each step. By symmetry, so that mirrored counts tie exactly.
        self.tails = np.minimum(below, below[::-1, ::-1])

    def p_value(self, ranks: Ints) -> float:
        """The chance that the ECDF strays as far as this one does, anywhere along its length."""
        counts = cumulative_counts(ranks, self.values)
        return self.chance_of_leaving(self.tails[np.arange(len(counts)), counts].min())

    def chance_of_leaving(self, tail: float) -> float:
        """That some count has a binomial tail this small.

        The counts are a Poisson process given its total, so each step is one convolution.
        """
        rate, counts = self.size / self.values, np.arange(self.size + 1)
        step = np.trim_zeros(poisson(counts, rate), "b")
        inside, first, left = np.ones(1), 0, 0.0  # The chances of the counts from `first` on that have not left.
        for done, tails in enumerate(self.tails, 1):
            inside = np.convolve(inside, step)[: self.size + 1 - first]
            outside = tails[first : first + len(inside)] <= tail
            to_come = self.size - first - np.flatnonzero(outside)
            left += float(inside[outside] @ poisson(to_come, rate * (self.values - done)))
            if outside.all():
                break
            inside, first = inside[~outside], first + int(outside.argmin())
        return min(1.0, left / float(poisson(counts[-1], self.size)))

    def band(self, alpha: float) -> tuple[Ints, Ints]:
        """The lowest and highest count at each step. An ECDF leaves them exactly when its p-value is below `alpha`."""
        candidates = np.unique(self.tails[self.tails > alpha / (4 * self.values)])
        low, high = 0, len(candidates) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.chance_of_leaving(candidates[middle]) < alpha else (low, middle)
        allowed = self.tails >= candidates[low]
        return allowed.argmax(axis=1), self.size - allowed[:, ::-1].argmax(axis=1)


def poisson(counts: Ints, mean: float) -> Floats:
    return np.exp(counts * np.log(mean) - mean - special.gammaln(counts + 1))
