"""Stan's steps must give the density that numpy gives, and its gradient."""

import numpy as np
import pytest
from cmdstanpy import CmdStanModel
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, special

from densities import CASES, model_and_target
from priorline.algebra import tails, vectors
from priorline.algebra.expressions import Expression
from priorline.engine.compiling import compiled, stanc, stanc_flags
from priorline.engine.nuts import write_json
from priorline.engine.tape import write_tape
from priorline.plan.paths import PROGRAM
from priorline.plan.toolchain import chosen_toolchain


def assert_stan_agrees(function, z, folder, slope_error=1e-5):
    coordinates = Expression("coordinates", len(z))
    data = write_json(folder / "data.json", write_tape(function(coordinates), coordinates).data())
    value, *gradient = CmdStanModel(exe_file=compiled(PROGRAM)).log_prob({"z": z}, data, sig_figs=15).to_numpy()[0]
    assert value == pytest.approx(function(z).sum(), rel=1e-9, abs=1e-8)
    for direction in np.random.default_rng(0).normal(size=(3, len(z))):
        slope = (function(z + 1e-5 * direction) - function(z - 1e-5 * direction)).sum() / 2e-5
        assert gradient @ direction == pytest.approx(slope, rel=slope_error, abs=10 * slope_error)


@pytest.mark.parametrize(("family", "link", "formula", "priors"), CASES)
def test_every_model(family, link, formula, priors, tmp_path):
    _, target = model_and_target(family, link, formula, priors)
    assert_stan_agrees(target.log_density, np.random.default_rng(1).normal(0, 0.7, target.size), tmp_path, 1e-4)


SQUARE = np.array([[2.0, 1, 0], [1, 3, 1], [0, 1, 2]])
FUNCTIONS = {
    "normal tail": lambda z: special.log_ndtr(z * np.array([1, 20, 300]) - np.array([0, 20, 1000])),
    "lower gamma tail": lambda z: tails.log_gamma_tail(np.exp(z) * [1, 5, 2000], z + np.array([1, 1, 3]), False),
    "upper gamma tail": lambda z: tails.log_gamma_tail(np.exp(z) * [1, 5, 20], z + np.array([-3, 2, 8]), True),
    "beta tail": lambda z: tails.log_beta_tail(
        np.exp(z) * [1, 30, 900], np.exp(z[..., ::-1]), z + np.array([3, 3, -2])
    ),
    "student tail": lambda z: tails.log_student_tail(np.exp(z) * [1, 4, 300], z * np.array([1, -3, -500])),
    "betaln": lambda z: special.betaln(np.exp(z[..., :1]), np.array([1.0, 7, 1e4])),
    "maximum": lambda z: np.maximum(z, 0.35) * np.minimum(z, z[..., ::-1] * 1.5),
    "normal draw": lambda z: np.square(vectors.normal_draw(np.exp(z), np.sin(z), z, SQUARE)),
    "sparse product": lambda z: np.exp(vectors.product(sparse.csr_array(np.eye(50, 3, -4)), z)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_special_functions_equal_their_twins(name, tmp_path):
    assert_stan_agrees(FUNCTIONS[name], np.array([0.3, 0.5, 0.4]), tmp_path)


STEPS = [
    lambda a, b: a + b,
    lambda a, b: a - b,
    lambda a, b: np.tanh(a * b),
    lambda a, b: a / (1.5 + np.cos(b)),
    lambda a, b: 2 - a * np.linspace(0, 1, vectors.length(a)),
    lambda a, b: np.arctan(vectors.total(a * b)),
    lambda a, b: vectors.concatenate([a, b, np.ones(1)])[..., np.arange(120) % 3],
    lambda a, b: np.sin(vectors.product(np.eye(120, vectors.length(a)) + 0.01, a)) * b,
    lambda a, b: a[..., :1] * np.log1p(np.square(b)),
]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 99), st.integers(0, 99)), min_size=1, max_size=14))
def test_any_expression(tmp_path_factory, program):
    def function(z):
        made = [z, z[..., 5:6]]
        for step, a, b in program:
            made.append(step(made[a % len(made)], made[b % len(made)]))
        return vectors.total(made[-1] * made[len(made) // 2]) + vectors.total(made[-2] + z)

    assert_stan_agrees(function, np.random.default_rng(2).normal(size=120), tmp_path_factory.mktemp("tape"), 1e-4)


def test_vectors_keep_the_fast_memory_layout(tmp_path):
    compiled(PROGRAM)
    options = [*stanc_flags(PROGRAM), "--debug-mem-patterns", f"--o={tmp_path / 'model.hpp'}"]
    lines = stanc(PROGRAM, options, chosen_toolchain()).splitlines()
    assert [line.split()[-2] for line in lines if line.endswith(": AoS")] == ["each:"]
    assert "vector[n] x: SoA" in lines
