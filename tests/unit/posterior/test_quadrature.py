import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from priorline.posterior.quadrature import integrate_normal

# Each is of u, the shift's distance from where the row would have it, and of how sharp the likelihood is.
SHAPES = {
    "count": lambda u, n: n * (u - np.expm1(u)),
    "zero count": lambda u, n: -np.exp(u),
    "inflated zero": lambda u, n: np.log(0.1 + 0.9 * np.exp(-np.exp(u))),
    "binary": lambda u, n: special.log_expit(u),
    "censored": lambda u, n: special.log_ndtr(u * min(np.sqrt(n), 50)),
    "heavy tails": lambda u, n: -2 * np.log1p(n * u**2 / 3),
    "two peaks": lambda u, n: -8 * np.log1p(n * u**2 / 15),
    "weibull": lambda u, n: -(t := u * min(np.sqrt(n), 30)) - np.exp(-t),
}


def by_brute_force(log_density, centre, sd):
    near = np.geomspace(1e-7, 1, 20_000) * sd
    shift = np.unique(np.concatenate([np.linspace(-15, 15, 60_001) * sd, centre + near, centre - near]))
    with np.errstate(over="ignore"):
        values = log_density(shift) + stats.norm.logpdf(shift, 0, sd)
    return values.max() + np.log(np.trapezoid(np.exp(values - values.max()), shift))


@pytest.mark.parametrize("shape", SHAPES)
@settings(derandomize=True, max_examples=15, deadline=None)
@given(st.floats(-6, 6), st.floats(-2, 1), st.floats(0, 7))
def test_one_shift_matches_a_fine_grid(shape, distance, log_sd, log_sharpness):
    sd = 10**log_sd

    def log_density(shift):
        return SHAPES[shape](shift - distance * sd, 10**log_sharpness)

    found, error = integrate_normal(lambda shift: log_density(shift[..., 0]), np.full((1, 1, 1, 1), sd))
    assert found.item() == pytest.approx(by_brute_force(log_density, distance * sd, sd), abs=5e-3)
    assert error.item() < 0.02


@pytest.mark.parametrize("size", [1, 2, 3])
def test_normal_rows_match_the_closed_form_in_any_dimension(size):
    rng = np.random.default_rng(size)
    root, z, y = rng.normal(size=(5, 1, size, size)), rng.normal(size=(2, size)), rng.normal(size=2)
    found, _ = integrate_normal(lambda shift: stats.norm.logpdf(y, shift @ z.T, 0.01).sum(axis=-1), root)
    exact = [stats.multivariate_normal.logpdf(y, cov=z @ r @ r.T @ z.T + 1e-4 * np.eye(2)) for r in root[:, 0]]
    assert found[:, 0] == pytest.approx(exact, abs=1e-5)


def test_correlated_shifts_of_a_mean_and_a_log_scale():
    root = np.array([[1.0, 0], [0.3, 0.4]])
    found, _ = integrate_normal(lambda u: stats.norm.logpdf(1.5, u[..., 0], 0.5 * np.exp(u[..., 1])), root[None, None])
    v = np.linspace(-5, 5, 2001)  # Given the second shift, the first is normal and has a closed form.
    inner = stats.norm.pdf(1.5, 0.3 / 0.25 * v, np.sqrt(1 - 0.09 / 0.25 + 0.25 * np.exp(2 * v)))
    assert found.item() == pytest.approx(np.log(np.trapezoid(inner * stats.norm.pdf(v, 0, 0.5), v)), abs=5e-3)


def test_no_variance_leaves_the_density_and_an_impossible_row_stays_so():
    found, error = integrate_normal(lambda u: np.array([-3, -np.inf]) + u[..., 0], np.zeros((1, 2, 1, 1)))
    assert found[0] == pytest.approx([-3, -np.inf])
    assert error.max() < 1e-9
