import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from priorline.algebra.jets import UNARY, Jet
from priorline.algebra.tails import log_gamma_tail
from priorline.algebra.vectors import assemble, log1m_exp, quick_softplus, softplus

OWN = {"softplus": softplus, "quick_softplus": quick_softplus, "log1m_exp": lambda x: log1m_exp(-x)}
FUNCTIONS = [OWN.get(name) or getattr(np, name, None) or getattr(special, name) for name in UNARY]
PAIRS = [
    lambda a, b: a * b,
    lambda a, b: a / b + 1,
    lambda a, b: np.logaddexp(a, b) - 0.3 * b,
    lambda a, b: a**b,
    lambda a, b: 3 + special.betaln(a, b),
    lambda a, b: -log_gamma_tail(a, b, True),
    lambda a, b: assemble(2, [(np.array([1]), a[..., 1:] * b[..., 1:]), (np.array([0]), a[..., :1])]),
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(FUNCTIONS), st.sampled_from(PAIRS), st.floats(0.5, 2), st.floats(0.5, 1.5))
def test_derivatives_are_those_of_differences(outer, inner, x, y):
    a, b, h = np.array([x, y]), np.array([y, 1.0]), 1e-3

    def f(i, j):
        return outer(inner(a + i * h, b + j * h))

    jet = outer(inner(Jet(a, {0: 1.0}), Jet(b, {1: 1.0})))
    found = [jet.value, jet.first[0], jet.first[1], *(jet.second.get(pair, 0) for pair in [(0, 0), (1, 1), (0, 1)])]
    expected = [
        f(0, 0),
        (f(1, 0) - f(-1, 0)) / (2 * h),
        (f(0, 1) - f(0, -1)) / (2 * h),
        (f(1, 0) + f(-1, 0) - 2 * f(0, 0)) / h**2,
        (f(0, 1) + f(0, -1) - 2 * f(0, 0)) / h**2,
        (f(1, 1) + f(-1, -1) - f(1, -1) - f(-1, 1)) / (4 * h**2),
    ]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours + 0 * a == pytest.approx(theirs, rel=2e-3, abs=2e-3)
