"""Densities against scipy's, and each family's tail, mean, variance and draws against its own density."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from priorline.design.baseline import Baseline
from priorline.design.families import FAMILIES
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.links import LINKS
from priorline.design.rows import Rows
from priorline.design.support import Support
from priorline.plan.paths import family_names

CASES = [(family.name, link) for family in FAMILIES.values() for link in family.links]
SCIPY = {
    "gaussian": lambda at: stats.norm(at.mu, at["sigma"]),
    "student": lambda at: stats.t(at["nu"], at.mu, at["sigma"]),
    "lognormal": lambda at: stats.lognorm(at["sigma"], 0, np.exp(at.mu)),
    "gamma": lambda at: stats.gamma(at["shape"], 0, at.mu / at["shape"]),
    "weibull": lambda at: stats.weibull_min(at["shape"], 0, at.mu / special.gamma(1 + 1 / at["shape"])),
    "exponential": lambda at: stats.expon(0, at.mu),
    "beta": lambda at: stats.beta(at.mu * at["phi"], (1 - at.mu) * at["phi"]),
    "poisson": lambda at: stats.poisson(at.mu),
    "negbinomial": lambda at: stats.nbinom(at["shape"], at["shape"] / (at["shape"] + at.mu)),
    "binomial": lambda at: stats.binom(5, at.mu),
    "bernoulli": lambda at: stats.bernoulli(at.mu),
    "geometric": lambda at: stats.geom(1 / (1 + at.mu), -1),
    "beta_binomial": lambda at: stats.betabinom(5, at.mu * at["phi"], (1 - at.mu) * at["phi"]),
    "shifted_lognormal": lambda at: stats.lognorm(at["sigma"], at["ndt"], np.exp(at.mu)),
    "exgaussian": lambda at: stats.exponnorm(at["beta"] / at["sigma"], at.mu - at["beta"], at["sigma"]),
    "skew_normal": lambda at: rescaled(stats.skewnorm, at["alpha"], at.mu, at["sigma"]),
    "asym_laplace": lambda at: stats.laplace_asymmetric(np.sqrt(3 / 7), at.mu, at["sigma"] / np.sqrt(0.21)),
}


def rescaled(distribution, shape, mean, sd):
    scale = sd / distribution.std(shape)
    return distribution(shape, mean - scale * distribution.mean(shape), scale)


def likelihood(name, link, eta, size=2.0):
    family, ones = FAMILIES[name], np.ones(len(eta))
    trials = ones + 4 * (family.support is Support.SUCCESSES)
    rows = Rows(ones.astype(int), ones[:, None], 0 * ones, ones, trials, ones, ones, 0 * ones)
    values = {
        "sigma": size / 4,
        "shape": size,
        "phi": 3 * size,
        "nu": 8 + size,
        "disc": size / 3,
        "alpha": 9 - 3 * size,
    }
    parameters = {"mu": Linked(eta, LINKS[link])}
    parameters |= {a.name: Linked(np.array([values.get(a.name, 0.3)])) for a in family.arguments}
    parameters |= {name: Linked(np.array([value])) for name, value in family.constants.items()}
    if family.support is Support.ORDINAL:
        parameters["thresholds"] = Linked(np.array([-1, 0.2, 1.0]), per_row=False)
    if family.support is Support.NOMINAL:
        parameters |= {"mu3": Linked(-eta), "mu4": Linked(2 * eta)}
    if "bhaz" in family.response_terms:  # With so much hazard before the horizon that the restricted mean is the mean.
        parameters |= {f"share {k}": Linked(np.array([share])) for k, share in enumerate([1.0, 6, 6, 6, 6])}
        return Likelihood(family, parameters, rows, Baseline("sbhaz", (0.0, 15.0, 41.0), 40.0))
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


def integral(at, function, high=np.inf, low=-np.inf):
    """Of function(y) times the density, from `low` to `high`."""
    if at.family.discrete:
        first = int(at.support.categorical)
        last = {Support.ORDINAL: 4, Support.NOMINAL: 4, Support.COUNT: 150}.get(at.support, at.rows.trials[0])
        return sum(function(y) * np.exp(log_density(at, y))[0] for y in np.arange(max(first, low), min(last, high) + 1))

    def weighted(y):
        return function(y) * np.exp(log_density(at, y))[0]

    low, high = np.clip([low, high], *at.support.bounds)
    return integrate.quad(weighted, low, high)[0] + sum(weighted(y) for y in at.support.atoms if low <= y <= high)


@pytest.mark.parametrize(("family", "link"), CASES)
def test_tails_and_moments_follow_from_the_density(family, link):
    at = likelihood(family, link, np.array([0.4]))
    y = np.array([0.0 if at.support is Support.BINARY else 0.4 if at.support.bounds[1] == 1 else 2.0])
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


LIMITED = [name for name, family in FAMILIES.items() if "trunc" in family.response_terms]


def truncated(at, **bounds):
    return replace(at, rows=replace(at.rows, given={name: bound + 0 * at.rows.y for name, bound in bounds.items()}))


@pytest.mark.parametrize("family", LIMITED)
@pytest.mark.parametrize("sides", [["lb"], ["ub"], ["lb", "ub"]])
def test_truncation_rescales_the_density_and_all_that_follows_from_it(family, sides):
    many = likelihood(family, FAMILIES[family].links[0], np.full(20_000, 0.4))
    lb, y, ub = (0.3, 0.5, 0.8) if many.support.bounds[1] == 1 else (1.0, 2.0, 3.0)
    bounds = {side: {"lb": lb, "ub": ub}[side] for side in sides}
    whole, low, high = many.select(slice(1)), bounds.get("lb", -np.inf), bounds.get("ub", np.inf)
    at, mass = truncated(whole, **bounds), integral(whole, lambda _: 1, high, low)
    mean = integral(whole, lambda y: y, high, low) / mass
    variance = integral(whole, lambda y: (y - mean) ** 2, high, low) / mass
    assert log_density(at, y) == pytest.approx(log_density(whole, y) - np.log(mass), abs=1e-6)
    assert at.cdf(np.array([y])) == pytest.approx(integral(whole, lambda _: 1, y, low) / mass, abs=1e-6)
    assert (at.mean(), at.variance()) == pytest.approx((mean, variance), rel=2e-3, abs=1e-3)
    drawn = truncated(many, **bounds).simulate(np.random.default_rng(2))
    assert low <= drawn.min() and drawn.max() <= high
    assert drawn.mean() == pytest.approx(mean, abs=4.5 * np.sqrt(variance / len(drawn)))


@settings(derandomize=True, max_examples=15, deadline=None)
@given(low=st.floats(-60, 60), width=st.floats(0.01, 30))
def test_a_normal_truncated_anywhere_is_scipys(low, width):
    at = truncated(likelihood("gaussian", "identity", np.zeros(300), size=4), lb=low, ub=low + width)
    theirs, y = stats.truncnorm(low, low + width), at.simulate(np.random.default_rng(0))
    assert log_density(at, y) == pytest.approx(theirs.logpdf(y), abs=1e-6)
    assert at.mean()[0] == pytest.approx(theirs.mean(), abs=1e-5)
    assert stats.kstest(y, theirs.cdf).pvalue > 1e-3


@pytest.mark.parametrize(("mean", "lb"), [(1e-4, 1), (2, 200), (1e5, 99_000), (1e5, 105_000)])
def test_a_count_truncated_anywhere_has_its_moments(mean, lb):
    at, counts = truncated(likelihood("poisson", "log", np.full(500, np.log(mean))), lb=lb), np.arange(lb, lb + 9000)
    theirs = stats.rv_discrete(values=(counts - lb, special.softmax(stats.poisson.logpmf(counts, mean))))
    assert (at.mean()[0] - lb, at.variance()[0]) == pytest.approx(theirs.stats(), rel=2e-3)
    assert at.simulate(np.random.default_rng(0)).mean() - lb == pytest.approx(theirs.mean(), abs=theirs.std() / 5)


@pytest.mark.parametrize("family", ["skew_normal", "exgaussian", "asym_laplace"])
@pytest.mark.parametrize("y", [-40.0, -1.0, 0.3, 2.0, 40.0])
def test_skewed_tails_keep_their_digits(family, y):
    at, sign = likelihood(family, "identity", np.zeros(1)), np.sign(y)
    here = log_density(at, y)[0]
    beyond = integrate.quad(lambda t: np.exp(log_density(at, y + sign * np.exp(t))[0] - here + t), -30, 5, limit=99)[0]
    assert at.log_tail(np.array([y]), y > 0) == pytest.approx([here + np.log(beyond)], abs=1e-6)


@pytest.mark.parametrize("trials", [150, 20_000])
def test_beta_binomial_tails_of_many_trials(trials):
    at = likelihood("beta_binomial", "logit", np.full(4, -2.0))
    at, y = (
        replace(at, rows=replace(at.rows, trials=np.full(4, float(trials)))),
        np.array([0.02, 0.1, 0.5, 0.98]) * trials,
    )
    masses = stats.betabinom.pmf(np.arange(trials + 1), trials, 6 * at.mu[0], 6 - 6 * at.mu[0])
    assert np.exp(at.log_tail(y, True)) == pytest.approx([masses[round(k) + 1 :].sum() for k in y], rel=1e-3)


def test_an_interval_far_in_either_tail_keeps_its_digits():
    at = likelihood("gaussian", "identity", np.zeros(2), size=4)
    rows = replace(at.rows, y=np.array([50, -50.01]), censoring=np.full(2, 2), given={"y2": np.array([50.01, -50])})
    exact = stats.norm.logsf(50) + np.log(-np.expm1(stats.norm.logsf(50.01) - stats.norm.logsf(50)))
    assert replace(at, rows=rows).pointwise() == pytest.approx([exact, exact])


def test_exposure_scales_a_count_and_errors_add_to_sigma():
    counts = truncated(likelihood("negbinomial", "identity", np.array([1.5])), rate=3.0)
    assert log_density(counts, 4.0) == pytest.approx([stats.nbinom.logpmf(4, 6, 2 / 3.5)])
    noisy = truncated(likelihood("gaussian", "identity", np.zeros(1), size=12), se_sigma=4.0)
    assert log_density(noisy, 1.0) == pytest.approx([stats.norm.logpdf(1, 0, 5)])


def test_ordinal_steps_are_the_ratios_that_name_them():
    def shares(family):
        return FAMILIES[family].probabilities(likelihood(family, "cloglog", np.array([0.4]), size=3))[0]

    past, cdf = 0.4 - np.array([-1, 0.2, 1]), stats.gumbel_l.cdf
    stop, go_on, adjacent = map(shares, ("sratio", "cratio", "acat"))
    assert (stop / np.cumsum(stop[::-1])[::-1])[:-1] == pytest.approx(cdf(-past))
    assert 1 - (go_on / np.cumsum(go_on[::-1])[::-1])[:-1] == pytest.approx(cdf(past))
    assert adjacent[1:] / (adjacent[1:] + adjacent[:-1]) == pytest.approx(cdf(past))


def test_the_ends_of_a_proportion():
    ordered, both = (likelihood(name, "logit", np.ones(1)) for name in ("ordered_beta", "zero_one_inflated_beta"))
    assert np.r_[ordered.probability(0), ordered.probability(1)] == pytest.approx(
        special.expit([-0.7, 0.7 - np.exp(0.3)])
    )
    assert (both.probability(0), both.probability(1)) == pytest.approx((0.21, 0.09))


def test_the_cauchit_keeps_its_digits():
    at = likelihood("bernoulli", "cauchit", eta := np.array([-1e12, -3, 0, 50]))
    assert at.pointwise() == pytest.approx(stats.cauchy.logcdf(eta), rel=1e-10)


@pytest.mark.parametrize("family", ["zero_inflated_poisson", "hurdle_poisson"])
def test_an_interval_between_the_zeros_and_the_bulk_keeps_its_digits(family):
    at = likelihood(family, "log", np.log([200.0]))
    exact = np.log(0.7) + special.logsumexp(stats.poisson.logpmf([3, 4, 5], 200))
    assert at.log_between(np.array([2.0]), np.array([5.0])) == pytest.approx([exact])
