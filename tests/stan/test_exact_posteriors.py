"""Draws against posteriors that mathematics gives: in closed form, or by quadrature."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import load_dataset
from priorline.engine.diagnostics import convergence, faults
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.prior import parse_prior
from support import ROOT, SURVEY, make_fit, make_model, needs_survey

PROBABILITIES = np.array([0.005, 0.025, 0.25, 0.5, 0.75, 0.975, 0.995])
RNG = np.random.default_rng(11)
X, NOISE = RNG.normal(size=(2, 30))


def assert_follows(fit, name, cdf):
    """Each quantile of the draws has the probability that it should, within Monte Carlo error."""
    assert not faults(fit.draws)
    ess = convergence(fit.draws).loc[name, ["ess_bulk", "ess_tail"]].min()
    error = np.sqrt(PROBABILITIES * (1 - PROBABILITIES) / ess)
    assert (np.abs(cdf(np.quantile(fit[name], PROBABILITIES)) - PROBABILITIES) < 4.5 * error).all()


def marginals(log_density, *axes):
    """Each axis's distribution function, by the midpoint rule on cells that need not be even."""
    grids = np.meshgrid(*((axis[1:] + axis[:-1]) / 2 for axis in axes), indexing="ij")
    log_mass = log_density(*grids) + sum(np.meshgrid(*(np.log(np.diff(axis)) for axis in axes), indexing="ij"))
    mass = special.softmax(log_mass)
    margins = [np.moveaxis(mass, i, 0).reshape(len(axis) - 1, -1).sum(axis=1) for i, axis in enumerate(axes)]
    return [
        lambda x, axis=axis, margin=margin: np.interp(x, axis, np.r_[0, np.cumsum(margin)])
        for axis, margin in zip(axes, margins, strict=True)
    ]


def test_known_errors_give_the_conjugate_normal():
    se = np.linspace(0.5, 2, 30)
    frame = pd.DataFrame({"x": X, "y": 1 + X + se * NOISE, "se": se})
    fit = make_fit(make_model("y | se(se) ~ x", frame, priors={"b_Intercept": "normal(2, 0.5)", "b": "normal(0, 1)"}))
    design = np.c_[np.ones(30), X] / se[:, None]
    covariance = np.linalg.inv(design.T @ design + np.diag([4, 1]))
    mean = covariance @ (design.T @ (frame.y / se) + [8, 0])
    for i, name in enumerate(["b_Intercept", "b_x"]):
        assert_follows(fit, name, stats.norm(mean[i], np.sqrt(covariance[i, i])).cdf)


def test_a_logistic_prior_on_the_log_odds_gives_the_conjugate_beta():
    frame = pd.DataFrame({"y": [0.0, 1, 1], "n": [3.0, 3, 4]})
    fit = make_fit(make_model("y | trials(n) ~ 1", frame, "binomial", priors={"Intercept": "logistic(0, 1)"}))
    assert_follows(fit, "b_Intercept", lambda x: stats.beta(3, 9).cdf(special.expit(x)))


def test_flat_priors_give_students_t_and_an_inverse_gamma():
    frame = pd.DataFrame({"x": X[:9], "y": X[:9] + NOISE[:9]})
    flat = {"Intercept": "uniform(-500, 500)", "b": "uniform(-500, 500)", "sigma": "uniform(0, 500)"}
    fit = make_fit(make_model("y ~ x", frame, priors=flat))
    (slope, _), (rss,), *_ = np.polyfit(frame.x, frame.y, 1, full=True)
    df = 9 - 2 - 1  # One fewer than least squares, since the prior is flat in sigma and not in its log.
    assert_follows(fit, "b_x", stats.t(df, slope, np.sqrt(rss / df / (8 * frame.x.var()))).cdf)
    assert_follows(fit, "sigma", lambda sigma: stats.invgamma(df / 2, scale=rss / 2).cdf(sigma**2))


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_the_tail_under_separation(link):
    x = np.r_[-3:0, 1:4].astype(float)
    priors = {"b": "student_t(3, 0, 2.5)", "Intercept": "normal(0, 1)"}
    fit = make_fit(make_model("y ~ x", pd.DataFrame({"x": x, "y": 1.0 * (x > 0)}), "bernoulli", link, priors))
    latent = {"logit": stats.logistic, "probit": stats.norm, "cloglog": stats.gumbel_l}[link]

    def log_density(a, b):
        with np.errstate(all="ignore"):
            rows = sum((latent.logcdf if value > 0 else latent.logsf)(a + b * value) for value in x)
        return rows + stats.norm.logpdf(a) + stats.t.logpdf(b, 3, 0, 2.5)

    intercept, slope = marginals(log_density, np.linspace(-6, 6, 150), np.sinh(np.linspace(-2, 8, 600)))
    assert_follows(fit, "b_Intercept", intercept)
    assert_follows(fit, "b_x", slope)


def test_a_category_without_counts_keeps_its_priors_tail():
    frame = pd.DataFrame({"y": [4.0, 6, 5, 0, 0, 0], "x": [0.0, 0, 0, 1, 1, 1]})
    fit = make_fit(make_model("y ~ x", frame, "poisson", priors={"b_Intercept": "normal(0, 2)", "b": "cauchy(0, 1)"}))

    def log_density(a, b):
        return 15 * a - 3 * np.exp(a) - 3 * np.exp(a + b) + stats.norm.logpdf(a, 0, 2) + stats.cauchy.logpdf(b)

    assert_follows(fit, "b_x", marginals(log_density, np.linspace(0, 3, 100), np.sinh(np.linspace(-16, 2, 2000)))[1])


@pytest.mark.parametrize(
    ("prior", "density", "ends"),
    [
        ("uniform(-1, 9.5)", stats.uniform(-1, 10.5), (-1, 9.5)),  # The data press against the bound.
        ("normal(0, 1)", stats.norm(0, 1), (-6, 14)),  # The prior wins, and sigma grows to cover the gap.
        ("student_t(3, 0, 1)", stats.t(3, 0, 1), (-10, 18)),  # The data win.
    ],
)
def test_a_prior_at_odds_with_the_data(prior, density, ends):
    y = 10 + NOISE[:8]
    priors = {"Intercept": prior, "sigma": "normal(0, 10)"}
    fit = make_fit(make_model("y ~ 1", pd.DataFrame({"y": y}), priors=priors))

    def log_density(mean, sigma):
        return (
            sum(stats.norm.logpdf(v, mean, sigma) for v in y) + density.logpdf(mean) + stats.norm.logpdf(sigma, 0, 10)
        )

    mean, sigma = marginals(log_density, np.linspace(*ends, 1500), np.geomspace(0.1, 60, 300))
    assert_follows(fit, "b_Intercept", mean)
    assert_follows(fit, "sigma", sigma)


def test_eight_schools_by_quadrature():
    schools = pd.read_csv(ROOT / "data/schools.csv").astype({"effect": float, "se": float, "school": "category"})
    priors = {"Intercept": "normal(0, 5)", "sd": "cauchy(0, 5)"}
    fit = make_fit(make_model("effect | se(se) ~ 1 + (1 | school)", schools, priors=priors))

    def log_density(mu, tau):
        rows = sum(
            stats.norm.logpdf(y, mu, np.hypot(se, tau)) for y, se in zip(schools.effect, schools.se, strict=True)
        )
        return rows + stats.norm.logpdf(mu, 0, 5) + stats.cauchy.logpdf(tau, 0, 5)

    mu, tau = marginals(log_density, np.linspace(-15, 25, 300), np.geomspace(1e-5, 200, 600))
    assert_follows(fit, "b_Intercept", mu)
    assert_follows(fit, "sd_school__Intercept", tau)
    assert fit.draws.statistics["diverging"].sum() <= 4


def test_group_effects_of_counts_by_quadrature():
    counts = np.array([0.0, 1, 1, 3, 4, 9])
    frame = pd.DataFrame({"y": counts, "g": np.arange(6.0)})
    fit = make_fit(
        make_model("y ~ (1 | g)", frame, "poisson", priors={"Intercept": "normal(0, 2)", "sd": "normal(0, 1)"})
    )
    z = np.linspace(-7, 7, 141)

    def log_density(a, sd):
        rate = np.exp(a[..., None] + sd[..., None] * z)
        rows = sum(np.log(stats.poisson.pmf(y, rate) @ stats.norm.pdf(z) + 1e-300) for y in counts)
        return rows + stats.norm.logpdf(a, 0, 2) + stats.norm.logpdf(sd)

    intercept, sd = marginals(log_density, np.linspace(-4, 4, 100), np.linspace(0, 4.5, 113))
    assert_follows(fit, "b_Intercept", intercept)
    assert_follows(fit, "sd_g__Intercept", sd)


def test_two_modes_of_heavy_tails_get_their_weights():
    y = np.where(np.arange(30) % 2, 10, -10) + 0.3 * NOISE
    priors = {"Intercept": "normal(0, 20)", "sigma": "exponential(10)"}
    fit = make_fit(make_model("bf(y ~ 1, nu = 1)", pd.DataFrame({"y": y}), "student", priors=priors))

    def log_density(mean, sigma):
        return sum(stats.cauchy.logpdf(v, mean, sigma) for v in y) + stats.norm.logpdf(mean, 0, 20) - 10 * sigma

    assert len(fit.draws.attributes["modes"].split()) == 2
    assert_follows(fit, "b_Intercept", marginals(log_density, np.linspace(-13, 13, 2000), np.geomspace(0.05, 4, 80))[0])


def test_a_spread_with_a_formula_by_quadrature():
    x = np.arange(12) % 2.0
    y = NOISE[:12] * np.exp(x)
    priors = {"Intercept": "normal(0, 2)", "b_sigma_Intercept": "normal(0, 1)", "b_sigma": "normal(0, 1)"}
    fit = make_fit(make_model("bf(y ~ 1, sigma ~ x)", pd.DataFrame({"x": x, "y": y}), priors=priors))

    def log_density(mean, level, slope):
        rows = sum(stats.norm.logpdf(v, mean, np.exp(level + slope * u)) for u, v in zip(x, y, strict=True))
        return rows - (mean**2 / 4 + level**2 + slope**2) / 2

    exact = marginals(log_density, np.linspace(-3, 3, 90), np.linspace(-2, 2.5, 90), np.linspace(-2, 3.5, 90))
    for name, cdf in zip(["b_Intercept", "b_sigma_Intercept", "b_sigma_x"], exact, strict=True):
        assert_follows(fit, name, cdf)


def test_sigma_keeps_its_prior_down_to_zero_when_no_residual_is_left():
    frame = pd.DataFrame({"y": NOISE[:3], "u": X[:3], "v": X[3:6]})
    priors = {"Intercept": "normal(0, 1000)", "b": "normal(0, 1000)", "sigma": "normal(0, 1)"}
    assert_follows(make_fit(make_model("y ~ u + v", frame, priors=priors)), "sigma", stats.halfnorm.cdf)


def test_thinning_keeps_the_energy_step_of_single_iterations():
    draws = make_fit(make_model("y ~ x", pd.DataFrame({"x": X, "y": NOISE}))).draws
    assert draws.attributes["thin"] > 1
    # On a standard normal, E-BFMI is about 1. Independent draws would give 2.
    assert np.mean(draws.statistics["energy_change"] ** 2) / draws.statistics["energy"].var() == pytest.approx(
        1, abs=0.3
    )


def test_a_failed_short_run_is_retried_with_full_adaptation():
    """With a row for each level, only the sum of the two variances is known: a bent ridge."""
    frame = pd.DataFrame({"y": np.random.default_rng(0).normal(size=100), "row": np.arange(100.0)})
    fit = make_fit(make_model("y ~ (1 | row)", frame))
    assert fit.draws.attributes["adaptation"] == "full"
    assert not faults(fit.draws)


def test_a_depth_cap_counts_only_when_the_user_set_it():
    model = make_model("y ~ x", pd.DataFrame({"x": X, "y": NOISE}))
    assert "max_treedepth" not in make_fit(model).draws.attributes
    assert make_fit(model, max_treedepth=5).draws.attributes["max_treedepth"] == 5


def test_rescaling_x_and_y_rescales_the_posterior():
    frame = pd.DataFrame({"x": X, "y": X + NOISE, "g": np.arange(30.0) % 5})
    plain = make_fit(make_model("y ~ x + (1 | g)", frame))
    scaled = make_fit(make_model("y ~ x + (1 | g)", frame.assign(x=1e6 * frame.x, y=1e-4 * frame.y)), seed=2)
    for name, factor in {"b_Intercept": 1e-4, "b_x": 1e-10, "sigma": 1e-4, "sd_g__Intercept": 1e-4}.items():
        assert stats.ks_2samp(plain[name] * factor, scaled[name]).statistic < 0.06


@pytest.mark.parametrize("formula", ["y ~ year * site", "y ~ year + I(year^2)"])
def test_adding_2000_to_a_predictor_barely_moves_the_fitted_values(formula):
    year, site = np.arange(30.0) % 10, np.arange(30) // 15
    y = 0.1 * (year - 4) ** 2 + 0.5 * year * site + 0.5 * NOISE
    frame = pd.DataFrame({"year": year, "site": pd.Categorical(np.array(["a", "b"])[site]), "y": y})
    fits = [make_fit(make_model(formula, frame.assign(year=year + shift))) for shift in (0, 2000)]
    near, far = (fit.linear_predictor(fit.model.rows) for fit in fits)
    assert (np.abs(near.mean(axis=0) - far.mean(axis=0)) < 0.5 * near.std(axis=0)).all()


def test_a_factor_with_many_levels_stays_exact():
    rng = np.random.default_rng(5)
    level = np.arange(800) % 40
    frame = pd.DataFrame({"g": level * 1.0, "x": rng.normal(size=800), "y": 1.0 * rng.poisson(50 + level)})
    priors = {"b": "normal(0, 100)", "b_x": "normal(0, 1e-6)"}  # Together, 39 default priors would move the intercept.
    fit = make_fit(make_model("y ~ factor(g) + x", frame, "poisson", priors=priors))
    totals = frame.groupby("g").y.sum()
    # With a nearly flat prior, a level's rate is gamma.
    assert_follows(fit, "b_Intercept", lambda a: stats.gamma(totals[0], scale=1 / 20).cdf(np.exp(a)))
    assert_follows(fit, "b_factor(g)39", lambda b: stats.betaprime(totals[39], totals[0]).cdf(np.exp(b)))


@needs_survey
def test_the_published_posterior_of_the_empty_site():
    dataset = Dataset(path="", rename={"sites": "site"}, filter='species == "BS"', factors=["year"])
    formula = "count ~ scale(jday) + scale(canopy) + year + site + offset(log(samples/proparea))"
    design = build_design(formula, load_dataset(SURVEY, dataset), FAMILIES["poisson"])
    model = build_model(design.recipe, design.rows, {"b": parse_prior("normal(0, 1)")})
    draws = make_fit(model)["b_siteGB8"]
    assert len(model.rows) == 109
    assert (draws.mean(), draws.std()) == pytest.approx((-2.80, 0.53), abs=0.04)


TRUE, ERROR = np.random.default_rng(4).normal(size=(2, 40))
GAPS = pd.DataFrame(
    {"x": np.where(np.arange(40) % 2, np.nan, TRUE), "y": 2 * TRUE + ERROR, "se": 0.5},
    index=np.arange(1, 41),
).assign(yes=lambda table: table.y > 0)
PINNED = {"Intercept": "normal(0, 0.0001)", "sigma": "normal(1, 0.0001)"}


def test_integrated_values_are_drawn_from_their_conditional_normal():
    model = make_model("bf(y ~ mi(x)) + bf(x | mi(se) ~ 1)", GAPS, priors=PINNED | {"b": "normal(2, 0.0001)"})
    fit = make_fit(model)
    # The precisions add: 1 from x's own formula, 2² from y, and 1 / 0.5² from a measurement.
    assert_follows(fit, "Ymi_x[2]", stats.norm(2 * GAPS.y[2] / 5, 5**-0.5).cdf)
    assert_follows(fit, "Ymi_x[3]", stats.norm((2 * GAPS.y[3] + 4 * GAPS.x[3]) / 9, 1 / 3).cdf)


def test_the_slope_of_a_half_missing_predictor_in_a_logistic_regression():
    formula = "bf(yes ~ mi(x), family = bernoulli) + bf(x | mi() ~ 1)"
    fit = make_fit(make_model(formula, GAPS, priors=PINNED | {"b": "normal(0, 2)"}))
    # By symmetry a row without x says nothing of the slope, and tilts its own x by the chance of its outcome.
    grid, seen = np.linspace(-8, 12, 2001), GAPS.dropna()
    signs = np.where(seen.yes, 1, -1)
    slope = stats.norm.pdf(grid, 0, 2) * special.expit(np.outer(grid, signs * seen.x)).prod(axis=1)
    value = stats.norm.pdf(grid) * (slope @ special.expit(np.outer(grid, grid) * (1 if GAPS.yes[2] else -1)))
    for name, density in {"b_yes_mi(x)": slope, "Ymi_x[2]": value}.items():
        cdf = (density.cumsum() - density / 2) / density.sum()
        assert_follows(fit, name, lambda at, cdf=cdf: np.interp(at, grid, cdf))
