import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from priorline.design.densities import DENSITIES, TruncatedPrior, draw_correlations, log_kernel
from priorline.design.model import load_model
from priorline.design.priors import Parameter
from priorline.errors import UserError
from priorline.plan.schema.prior import ARGUMENTS, Prior
from support import make_model

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "y": RNG.normal(5, 2, 40),
        "k": RNG.poisson(3, 40),
        "x": RNG.normal(size=40),
        "t": RNG.uniform(1, 2, 40),
        "d": np.arange(40) % 4 == 0,
        "g": np.arange(40) % 5,
    }
).astype(float)


def priors(formula, frame=FRAME, family="gaussian", **given):
    return {p.name: p.prior for p in make_model(formula, frame, family, priors=given).parameters()}


def test_gaussian_defaults():
    found, sy = priors("y ~ x + offset(t) + (1 | g)"), (FRAME.y - FRAME.t).std()
    assert found["Intercept"].arguments == pytest.approx((3, (FRAME.y - FRAME.t).mean(), 2.5 * sy))
    assert found["b_x"].arguments == pytest.approx((3, 0, 2.5 * sy / FRAME.x.std(ddof=0)))
    assert found["sigma"].arguments == found["sd_g__Intercept"].arguments == pytest.approx((3, 0, 2.5 * sy))


def test_count_defaults_allow_for_the_offset_and_a_two_valued_column():
    found = priors("k ~ d + offset(log(t))", family="negbinomial")
    assert found["Intercept"].arguments == pytest.approx((3, np.log((FRAME.k.sum() + 0.5) / FRAME.t.sum()), 2.5))
    assert found["b_d"].arguments[2] == pytest.approx(2.5 * np.sqrt(40 / 39))
    assert found["shape"] == Prior("inv_gamma", (0.4, 0.3))


def test_separation_moves_no_default():
    separated = FRAME.assign(d=(FRAME.x > FRAME.x.median()) * 1.0)
    shuffled = separated.assign(d=np.random.default_rng(1).permutation(separated.d))
    found = priors("d ~ x", separated, family="bernoulli")
    assert found == priors("d ~ x", shuffled, family="bernoulli")
    assert found["b_x"].arguments == pytest.approx((3, 0, 2.5 / FRAME.x.std(ddof=0)))


def test_without_an_intercept_the_scale_covers_the_level_of_y():
    assert priors("y ~ 0 + x")["sigma"].arguments[2] == pytest.approx(2.5 * np.sqrt((FRAME.y**2).mean()))


@settings(derandomize=True, max_examples=20, deadline=None)
@given(x_unit=st.floats(1e-6, 1e6), y_unit=st.floats(1e-6, 1e6), shift=st.floats(-100, 100))
def test_defaults_follow_units_and_shifts(x_unit, y_unit, shift):
    formula = "y ~ x + t + (0 + t | g)"
    plain = priors(formula)
    moved = priors(formula, FRAME.assign(x=(FRAME.x + shift) * x_unit, y=(FRAME.y + shift) * y_unit))
    for name, prior in plain.items():
        factor = y_unit / x_unit if name == "b_x" else y_unit
        assert moved[name].arguments[2] == pytest.approx(prior.arguments[2] * factor)
    assert moved["Intercept"].arguments[1] / y_unit == pytest.approx(FRAME.y.mean() + shift, abs=1e-9)


def test_the_narrower_key_wins_and_b_leaves_the_intercept():
    given = {"b": "normal(0, 1)", "b_t": "normal(0, 2)", "sd": "normal(0, 3)", "sd_g": "normal(0, 4)"}
    found = priors("y ~ x + t + (x | g) + (1 | d)", **given, sd_g__x="normal(0, 5)", cor="lkj(6)")
    names = ["b_x", "b_t", "sd_d__Intercept", "sd_g__Intercept", "sd_g__x", "cor_g"]
    assert [found[name].arguments[-1] for name in names] == [1, 2, 3, 4, 5, 6]
    assert found["Intercept"].distribution == "student_t"


def test_b_covers_an_explicit_intercept_column():
    assert priors("y ~ 0 + Intercept + x", b="normal(0, 1)")["b_Intercept"] == Prior("normal", (0, 1))


def test_only_the_centred_intercept_centres_the_columns():
    assert make_model("y ~ t", FRAME).centre == pytest.approx([0, FRAME.t.mean()])
    assert not make_model("y ~ t", FRAME, priors={"b_Intercept": "normal(0, 1)"}).centre.any()


@pytest.mark.parametrize(
    ("formula", "family", "link", "given", "message"),
    [
        ("y ~ scale(x)", "gaussian", None, {"b_x": "normal(0, 1)"}, r'Did you mean "b_scale\(x\)"'),
        ("y ~ x", "gaussian", None, {"sigam": "normal(0, 1)"}, 'Did you mean "sigma"'),
        ("k ~ x", "poisson", None, {"sigma": "normal(0, 1)"}, 'no parameter that "sigma" covers'),
        ("y | se(t) ~ x", "gaussian", None, {"sigma": "normal(0, 1)"}, 'no parameter that "sigma" covers'),
        ("y ~ x", "gaussian", None, {"sigma": "uniform(-2, -1)"}, "leaves no room for sigma"),
        ("y ~ x", "gaussian", None, {"b": "lkj(1)"}, "correlations take an lkj"),
        ("y ~ (x | g)", "gaussian", None, {"cor": "normal(0, 1)"}, "correlations take an lkj"),
        ("k ~ x", "poisson", "probit", {}, "no probit link"),
        ("k | se(t) ~ x", "poisson", None, {}, r"se\(\) does not go with family poisson"),
        ("d | cens(d) ~ x", "bernoulli", None, {}, r"cens\(\) does not go with family bernoulli"),
        ("d ~ x", "binomial", None, {}, "trials"),
    ],
)
def test_refusals(formula, family, link, given, message):
    with pytest.raises(UserError, match=message):
        make_model(formula, FRAME, family, link, given)


def test_the_kernels_of_two_shares_make_a_beta():
    kernel, marginal = DENSITIES["dirichlet"]
    x = np.linspace(0.1, 0.9, 9)
    assert np.ptp(kernel(x, 2, 5) + kernel(1 - x, 5, 2) - stats.beta(2, 5).logpdf(x)) < 1e-12
    assert marginal(2, 5).mean() == pytest.approx(2 / 7)


@pytest.mark.parametrize("name", [name for name in DENSITIES if name != "dirichlet"])
def test_kernels_and_truncated_distributions_agree(name):
    arguments = (0.1, 0.9) if name == "uniform" else (3, 0.4, 1.5)[-len(ARGUMENTS[name]) :]
    parameter = Parameter("x", "auxiliary", Prior(name, arguments), None, 0.2, 0.8)
    prior, x = TruncatedPrior(parameter), np.linspace(0.2, 0.8, 2001)
    assert np.ptp(np.log(prior.pdf(x)) - log_kernel(parameter, x)) < 1e-9
    cdf = integrate.cumulative_trapezoid(prior.pdf(x), x, initial=0)
    assert cdf[-1] == pytest.approx(1, abs=1e-5)
    assert prior.ppf(cdf[1:-1]) == pytest.approx(x[1:-1], abs=1e-5)


def test_lkj_draws_have_its_beta_marginals():
    matrices = draw_correlations(2, 4, 5000, np.random.default_rng(1))
    for i, j in zip(*np.tril_indices(4, -1), strict=True):
        assert stats.kstest(matrices[:, i, j], stats.beta(3, 3, -1, 2).cdf).pvalue > 1e-3


def test_a_model_survives_saving(tmp_path):
    model = make_model("y | weights(t) ~ poly(x, 2) + (x | g)", FRAME)
    model.save(tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    assert (loaded.parameters(), loaded.data_digest()) == (model.parameters(), model.data_digest())
