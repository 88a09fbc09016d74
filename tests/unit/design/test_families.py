"""Densities against scipy's, and each family's tail, mean, variance and draws against its own density."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from priorline.design.families import FAMILIES
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.links import LINKS
from priorline.design.rows import Rows
from priorline.design.support import Support
from priorline.plan.paths import family_names

CASES = [(family.name, link) for family in FAMILIES.values() for link in family.links]
RANGES = {Support.REAL: (-np.inf, np.inf), Support.POSITIVE: (0, np.inf), Support.UNIT: (0, 1)}
SCIPY = {
    "gaussian": lambda at: stats.norm(at.mu, at["sigma"]),
    "student": lambda at: stats.t(at["nu"], at.mu, at["sigma"]),
    "lognormal": lambda at: stats.lognorm(at["sigma"], 0, np.exp(at.mu)),
    "gamma": lambda at: stats.gamma(at["shape"], 0, at.mu / at["shape"]),
    "weibull": lambda at: stats.weibull_min(at["shape"], 0, at.mu / special.gamma(1 + 1 / at["shape"])),
    "beta": lambda at: stats.beta(at.mu * at["phi"], (1 - at.mu) * at["phi"]),
    "poisson": lambda at: stats.poisson(at.mu),
    "negbinomial": lambda at: stats.nbinom(at["shape"], at["shape"] / (at["shape"] + at.mu)),
    "binomial": lambda at: stats.binom(5, at.mu),
    "bernoulli": lambda at: stats.bernoulli(at.mu),
}


def likelihood(name, link, eta, size=2.0):
    family, ones = FAMILIES[name], np.ones(len(eta))
    trials = ones + 4 * (family.support is Support.SUCCESSES)
    rows = Rows(ones.astype(int), ones[:, None], 0 * ones, ones, trials, ones, ones, 0 * ones)
    values = {"sigma": size / 4, "shape": size, "phi": 3 * size, "nu": 8 + size, "disc": size / 3}
    parameters = {a.name: Linked(np.array([values.get(a.name, 0.3)])) for a in family.arguments}
    parameters |= {"mu": Linked(eta, LINKS[link]), "thresholds": Linked(np.array([-1, 0.2, 1.0]), per_row=False)}
    return Likelihood(family, parameters, rows)


def log_density(at, y):
    return replace(at, rows=replace(at.rows, y=y + 0 * at.rows.y)).pointwise()


def test_every_module_is_named_after_its_family():
    assert [family.name for family in FAMILIES.values()] == family_names()


@pytest.mark.parametrize(("family", "link"), [case for case in CASES if case[0] in SCIPY])
@settings(derandomize=True, max_examples=10, deadline=None)
@given(centre=st.floats(0.6, 1), size=st.floats(1, 6))
def test_the_log_density_is_scipys(family, link, centre, size):
    at = likelihood(family, link, centre + np.linspace(-0.5, 0.5, 20), size)
    y, theirs = at.simulate(np.random.default_rng(0)), SCIPY[family](at)
    y = y.clip(1e-9, 1 - 1e-9) if family == "beta" else y
    assert log_density(at, y) == pytest.approx(theirs.logpmf(y) if at.family.discrete else theirs.logpdf(y), abs=1e-7)


def test_zero_inflation_adds_a_point_mass():
    at = likelihood("zero_inflated_poisson", "log", np.zeros(2))
    assert np.exp(log_density(at, np.array([0.0, 2]))) == pytest.approx([0.3 + 0.7 / np.e, 0.7 / np.e / 2])


@pytest.mark.parametrize(
    ("link", "latent"), [("logit", stats.logistic), ("probit", stats.norm), ("cloglog", stats.gumbel_l)]
)
def test_ordered_categories_cut_a_latent_variable(link, latent):
    at, edges = likelihood("cumulative", link, np.full(4, 0.4), size=6), np.array([-np.inf, -1, 0.2, 1, np.inf])
    assert np.exp(log_density(at, np.arange(1.0, 5))) == pytest.approx(np.diff(latent.cdf(2 * (edges - 0.4))))


def integral(at, function, high=np.inf):
    """Of function(y) times the density, up to `high`."""
    if at.family.discrete:
        first = int(at.support is Support.ORDINAL)
        last = {Support.ORDINAL: 4, Support.COUNT: 150}.get(at.support, at.rows.trials[0])
        return sum(function(y) * np.exp(log_density(at, y))[0] for y in np.arange(first, min(last, high) + 1))
    low, end = RANGES[at.support]
    return integrate.quad(lambda y: function(y) * np.exp(log_density(at, y))[0], low, min(end, high))[0]


@pytest.mark.parametrize(("family", "link"), CASES)
def test_tails_and_moments_follow_from_the_density(family, link):
    at = likelihood(family, link, np.array([0.4]))
    y = np.array([{Support.BINARY: 0.0, Support.UNIT: 0.4}.get(at.support, 2.0)])
    mean, below = integral(at, lambda y: y), integral(at, lambda _: 1, y[0])
    assert integral(at, lambda _: 1) == pytest.approx(1)
    assert (at.cdf(y), np.exp(at.family.log_tail(y, at, True))) == pytest.approx((below, 1 - below), abs=1e-6)
    assert (at.mean(), at.variance()) == pytest.approx((mean, integral(at, lambda y: (y - mean) ** 2)), rel=1e-5)


@pytest.mark.parametrize(("family", "link"), CASES)
def test_draws_have_the_stated_mean_and_variance(family, link):
    at = likelihood(family, link, np.full(100_000, 0.4))
    y, one = at.simulate(np.random.default_rng(1)), at.select(slice(1))
    assert y.mean() == pytest.approx(one.mean()[0], abs=4.5 * np.sqrt(one.variance()[0] / len(y)))
    assert y.var() == pytest.approx(one.variance()[0], rel=0.05)


def test_censored_rows_take_tail_areas_and_weights_multiply():
    at = likelihood("gaussian", "identity", np.zeros(3), size=4)
    rows = replace(at.rows, censoring=np.array([-1, 0, 1]), weights=np.array([1, 2, 3.0]))
    expected = [stats.norm.logcdf(1), 2 * stats.norm.logpdf(1), 3 * stats.norm.logsf(1)]
    assert replace(at, rows=rows).pointwise() == pytest.approx(expected)


@pytest.mark.parametrize("family", ["poisson", "negbinomial"])
def test_a_count_censored_far_out_keeps_its_digits(family):
    at, beyond = likelihood(family, "log", np.zeros(1)), np.arange(5001, 5200)
    exact = special.logsumexp(SCIPY[family](at).logpmf(beyond))
    assert at.family.log_tail(np.array([5000.0]), at, True) == pytest.approx([exact], rel=1e-10)


def test_billions_of_counts_keep_their_digits():
    """So large a count is a gamma variable with the same shape."""
    at = likelihood("negbinomial", "log", np.log([3e11]))
    assert log_density(at, 4e11) == pytest.approx([stats.gamma(2, scale=1.5e11).logpdf(4e11)], abs=1e-7)


@pytest.mark.parametrize(("link", "exact"), [("logit", -60), ("probit", special.log_ndtr(-60)), ("cloglog", -60)])
def test_a_very_unlikely_success_keeps_its_digits(link, exact):
    assert likelihood("bernoulli", link, np.array([-60.0])).pointwise() == pytest.approx([exact])


def test_an_enormous_shape_is_a_poisson():
    assert likelihood("negbinomial", "log", np.ones(1), 1e15).pointwise() == pytest.approx(
        [stats.poisson.logpmf(1, np.e)]
    )


def test_absurd_means_do_not_overflow_the_generator():
    assert (likelihood("negbinomial", "log", np.full(5, 900.0)).simulate(np.random.default_rng(0)) > 1e9).all()
