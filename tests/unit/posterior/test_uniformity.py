from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from priorline.posterior.uniformity import UniformRanks, cumulative_counts


def test_p_values_are_those_of_counting_every_outcome():
    size, values = 5, 4
    outcomes = np.array(list(product(range(values), repeat=size)))
    counts = np.stack([(outcomes < step).sum(axis=1) for step in range(1, values)], axis=1)
    binomial = stats.binom(size, np.arange(1, values) / values)
    strayed = np.minimum(binomial.cdf(counts), binomial.sf(counts - 1)).min(axis=1)
    uniform = UniformRanks(size, values)
    for ranks, own in zip(outcomes[::7], strayed[::7], strict=True):
        assert uniform.p_value(ranks) == pytest.approx((strayed <= own * (1 + 1e-9)).mean())


def test_a_tiny_p_value_keeps_its_digits():
    # Only all ranks at one end or all at the other stray this far.
    assert UniformRanks(50, 100).p_value(np.zeros(50, dtype=int)) == pytest.approx(2 * 0.01**50, rel=1e-9, abs=0)


def test_the_band_holds_whole_curves_as_often_as_it_says():
    lower, upper = UniformRanks(200, 100).band(0.05)
    counts = np.random.default_rng(1).multinomial(200, np.full(100, 0.01), 20_000).cumsum(axis=1)[:, :-1]
    assert ((counts < lower) | (counts > upper)).any(axis=1).mean() == pytest.approx(0.05, abs=0.005)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.sampled_from([0.0003, 0.05, 0.3]))
def test_a_curve_leaves_the_band_exactly_when_the_test_rejects(ranks, alpha):
    uniform, counts = UniformRanks(len(ranks), 10), cumulative_counts(np.array(ranks), 10)
    lower, upper = uniform.band(alpha)
    assert ((counts < lower) | (counts > upper)).any() == (uniform.p_value(np.array(ranks)) < alpha)
