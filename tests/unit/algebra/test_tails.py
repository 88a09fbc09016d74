"""Closed forms, also where the probability itself underflows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from priorline.algebra.tails import log_beta_tail, log_gamma_tail, log_student_tail

quick = settings(derandomize=True, max_examples=60, deadline=None)


@quick
@given(st.integers(1, 400), st.floats(-8, 9))
def test_gamma_tails_are_sums_of_poisson_probabilities(shape, log_x):
    terms = stats.poisson.logpmf(np.arange(12_000), np.exp(log_x))
    for upper, part in ((True, terms[:shape]), (False, terms[shape:])):
        assert log_gamma_tail(np.array([shape * 1.0]), log_x, upper) == pytest.approx(
            special.logsumexp(part), 1e-8, 1e-9
        )


@quick
@given(st.integers(1, 500), st.integers(1, 500), st.floats(-40, 40))
def test_the_beta_tail_is_a_sum_of_binomial_probabilities(a, b, log_odds):
    n, k = a + b - 1, np.arange(a, a + b)
    ways = -np.log(n + 1) - special.betaln(k + 1, n - k + 1)
    exact = special.logsumexp(ways + k * special.log_expit(log_odds) + (n - k) * special.log_expit(-log_odds))
    assert log_beta_tail(np.array([a * 1.0]), b, log_odds) == pytest.approx(exact, 1e-8, 1e-9)


@quick
@given(st.floats(-1e12, 1e12))
def test_one_degree_of_freedom_is_a_cauchy(t):
    assert log_student_tail(np.ones(1), np.array([t])) == pytest.approx(np.log(np.arctan2(1, -t) / np.pi), abs=1e-8)
