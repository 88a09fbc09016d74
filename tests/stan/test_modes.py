"""A few tables of the benchmark of modes, whose right answers come from quadrature."""

import importlib.util

import numpy as np
import pandas as pd
import pytest

from support import ROOT, make_fit, make_model

specification = importlib.util.spec_from_file_location("modes", ROOT / "benchmarks/modes.py")
modes = importlib.util.module_from_spec(specification)
specification.loader.exec_module(modes)


@pytest.mark.parametrize("number", range(2))
@pytest.mark.parametrize("kind", ["within_between", "studies", "zeros", "clusters"])
def test_the_draws_are_right(kind, number):
    right, passed, _ = modes.judge(modes.KINDS[kind](np.random.default_rng([1, number])), seed=1)
    assert right
    assert passed


def test_the_slope_within_groups_wins_where_the_pooled_fit_is_a_lower_mode():
    """With groups this far apart, the posterior is all but that of a slope with an intercept for each group."""
    rng = np.random.default_rng(8)
    group = np.repeat(np.arange(30), 8)
    level, inside = rng.normal(0, 15, 30)[group], np.tile(np.linspace(-1.5, 1.5, 8), 30)
    y = -0.5 * level + 0.5 * inside + rng.normal(0, 0.5, len(group))
    fit = make_fit(make_model("y ~ x + (1 | g)", pd.DataFrame({"y": y, "x": level + inside, "g": 1.0 * group})))
    assert np.median(fit["b_x"]) == pytest.approx(inside @ y / (inside @ inside), abs=0.06)
