from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorline.engine.layout import Layout
from priorline.engine.reduction import reduce_model
from support import make_model

MODELS = [
    ("y | weights(w) ~ x + t + offset(t)", "gaussian"),
    ("y | se(t) ~ x + (t | g)", "gaussian"),
    ("y | cens(c) + weights(w) ~ t + (x | g) + (1 | h)", "gaussian"),
    ("y ~ t + (1 | g)", "lognormal"),
    ("k | cens(c) + weights(w) ~ x + (1 | g)", "poisson"),
    ("bf(y ~ x + (1 | g), sigma = 2)", "gaussian"),
    ("bf(y ~ x, sigma ~ t)", "gaussian"),  # Rotating these rows would be wrong,
    ("bf(k ~ x, sigma ~ 1 + offset(h))", "gaussian"),  # and so would merging these without their offsets.
    ("bf(y ~ x + (1 | p | g), sigma ~ (1 | p | g))", "lognormal"),
]


def frame(rng, size):
    columns = {name: rng.integers(3, size=size) for name in "xkwgh"} | {"c": rng.choice([-1, 0, 0, 0, 0, 1], size)}
    return pd.DataFrame(columns | {"y": rng.gamma(2, size=size), "t": rng.uniform(1, 2, size)}).astype(float)


def log_likelihood(model, seed):
    rng, layout = np.random.default_rng(seed), Layout(model)
    effects = [rng.normal(0, 0.3, block.size) for block in layout.blocks]
    etas = layout.predictors(rng.normal(0, 0.3, len(layout.coefficients)), effects)
    return layout.likelihood(etas, layout.named(rng.uniform(0.3, 0.9, len(layout.hypers)))).pointwise().sum()


@pytest.mark.parametrize(("formula", "family"), MODELS)
@settings(derandomize=True, max_examples=8, deadline=None)
@given(seed=st.integers(0, 10**6), size=st.integers(30, 300))
def test_the_likelihood_changes_only_by_a_constant(formula, family, seed, size):
    model = make_model(formula, frame(np.random.default_rng(seed), size), family)
    centred, reduced = replace(model, rows=replace(model.rows, x=model.rows.x - model.centre)), reduce_model(model)
    gaps = [log_likelihood(centred, point) - log_likelihood(reduced, point) for point in range(3)]
    assert np.ptp(gaps) < 1e-8


@pytest.mark.parametrize(
    ("formula", "family", "rows"),
    [("y ~ x + t", "gaussian", 4), ("y ~ t + (t | g)", "gaussian", 3 * 2 + 3), ("k ~ x", "poisson", 9)],
)
def test_the_size_does_not_depend_on_the_number_of_rows(formula, family, rows):
    assert len(reduce_model(make_model(formula, frame(np.random.default_rng(0), 5000), family)).rows) == rows
