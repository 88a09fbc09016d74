"""Related levels, series and monotonic effects, against multivariate normals that are written out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from dependent import RELATED, ROWS, from_zero, model_of, same, species, stationary, table
from priorline.engine.geometry.laplace import Laplace, Point
from priorline.engine.geometry.rounds import distinct_edges, plan_rounds, sparse_draw
from priorline.engine.layout import Layout
from priorline.engine.reduction import is_normal, reduce_model
from priorline.engine.simplexes import Simplexes
from priorline.engine.target import find_target

D = table()
STEP, GAPPY, Z = ((D.t - 2000) // 5).astype(int), D.gappy.astype(int), species(D.species)
PHYLO, X, EYE = Z @ RELATED @ Z.T, np.outer(D.x, D.x), np.eye(ROWS)
SD, SLOPE = "sd_species__Intercept", "sd_species__x"
MEMBERS = (Z * D.w1.to_numpy()[:, None] + species(D.other) * D.w2.to_numpy()[:, None]) / (D.w1 + D.w2).to_numpy()[
    :, None
]


def outer(vector):
    return np.outer(vector, vector)


def sloped(v):
    return (
        v[SD] ** 2 + v[SLOPE] ** 2 * X + v["cor_species 1,0"] * v[SD] * v[SLOPE] * np.add.outer(D.x.values, D.x.values)
    )


def rungs(v):
    return 3 * np.cumsum([0, *(v[f"simo_mo(k)[{k}]"] for k in (1, 2, 3))])[D.k.astype(int) - 1]


def second_order(v):
    return [v["pacf[1]"] * (1 - v["pacf[2]"]), v["pacf[2]"]]


# What follows `y ~ x +`, and the covariance of y beyond that of the intercept and the slope. `sigma` is 1 in it.
NORMAL = {
    "(1 | gr(species, cov = T))": lambda v: EYE + v[SD] ** 2 * PHYLO,
    "(1 | gr(species, cov = A))": lambda v: EYE + 2 * v[SD] ** 2 * PHYLO,
    "(1 | gr(species, cov = T)) + (1 | site)": lambda v: (
        EYE + v[SD] ** 2 * PHYLO + v["sd_site__Intercept"] ** 2 * same(D.site)
    ),
    "(1 | gr(species, cov = T)) + (1 | plot)": lambda v: (
        EYE + v[SD] ** 2 * PHYLO + v["sd_plot__Intercept"] ** 2 * same(D["plot"])
    ),
    "(1 | gr(species, cov = A)) + (1 | factor(species))": lambda v: (
        EYE + 2 * v[SD] ** 2 * PHYLO + v["sd_factor(species)__Intercept"] ** 2 * Z @ Z.T
    ),
    "(1 + x | gr(species, cov = T))": lambda v: EYE + sloped(v) * PHYLO,
    "(1 | gr(species, by = kind))": lambda v: EYE + Z @ Z.T * outer(D.kind.map({k: v[f"{SD}:kind{k}"] for k in "uv"})),
    "(1 | mm(species, other, weights = cbind(w1, w2)))": lambda v: (
        EYE + v["sd_mmspeciesother__Intercept"] ** 2 * MEMBERS @ MEMBERS.T
    ),
    "(1 | mm(species, other, weights = cbind(w1, w2), cov = T))": lambda v: (
        EYE + v["sd_mmspeciesother__Intercept"] ** 2 * MEMBERS @ RELATED @ MEMBERS.T
    ),
    "mo(k)": lambda v: EYE + outer(rungs(v)),
    "ar(t, site, p = 2)": lambda v: same(D.site) * from_zero(second_order(v), STEP),
    "ar(gappy, site)": lambda v: same(D.site) * from_zero([v["ar[1]"]], GAPPY),
    "ar(gappy, site, cov = TRUE)": lambda v: same(D.site) * stationary([v["ar[1]"]], GAPPY),
    "mo(k) + ar(t, site) + (1 | plot)": lambda v: (
        same(D.site) * from_zero([v["ar[1]"]], STEP) + outer(rungs(v)) + v["sd_plot__Intercept"] ** 2 * same(D["plot"])
    ),
}
LATENT = {
    "ar(gappy)": lambda v: EYE + v["sderr"] ** 2 * stationary([v["ar[1]"]], GAPPY),
    "ar(gappy, site, p = 2) + (1 | site)": lambda v: (
        EYE + same(D.site) * (v["sderr"] ** 2 * stationary(second_order(v), GAPPY) + v["sd_site__Intercept"] ** 2)
    ),
}
CASES = [(right, "gaussian") for right in NORMAL] + [(right, "lognormal") for right in LATENT]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # The search itself runs with them off.
PRIORS = {"b": "normal(0, 1)", "b_Intercept": "normal(0, 1)"}


@pytest.mark.parametrize(("right", "family"), CASES)
def test_the_marginal_likelihood_is_that_of_the_whole_covariance(right, family, tmp_path):
    """Whatever shortcuts the engine takes."""
    layout = Layout(reduce_model(model_of(f"y ~ x + {right}", tmp_path, family, PRIORS)))
    start = Point(np.zeros(len(layout.coefficients)), [np.zeros(block.size) for block in layout.blocks])
    y, gaps = np.log(D.y) if family == "lognormal" else D.y, []
    for free in np.random.default_rng(0).normal(0, 0.7, (3, len(layout.hypers))):
        free[layout.hypers.names.index("sigma")] = 0
        named = layout.named(hypers := layout.hypers.bound(free))
        covariance = 1 + X + (NORMAL | LATENT)[right]({name: named[name][0] for name in named.places})
        gaps.append(
            Laplace(layout).integrate(hypers, start).log_mass - stats.multivariate_normal(cov=covariance).logpdf(y)
        )
    assert np.ptp(gaps) < 1e-6


MAPPED = [
    ("y ~ x + (1 | gr(species, cov = T)) + (1 | site)", "gaussian"),
    ("n ~ (1 | gr(species, cov = T)) + (1 | plot)", "poisson"),
    ("n ~ (1 + x | gr(species, cov = A))", "poisson"),
    ("n ~ mo(k):x", "poisson"),
    ("n ~ ar(gappy, site, p = 2)", "poisson"),
]


@pytest.mark.parametrize(("formula", "family"), MAPPED)
def test_the_map_has_that_density_times_its_jacobian(formula, family, tmp_path):
    layout = Layout(reduce_model(model_of(formula, tmp_path, family)))
    whitening, laplace, gaps = find_target(layout).maps[0], Laplace(layout), []

    def flat(z):
        image = whitening(z)
        return np.hstack([layout.hypers.free(image.unknowns.hypers), image.free_coefficients, *image.unknowns.effects])

    for z in np.random.default_rng(1).normal(0, 0.6, (3, sum(whitening.sizes))):
        image, steps = whitening(z), 1e-5 * np.eye(len(z))
        values, roots = layout.named(hypers := image.unknowns.hypers), laplace.roots(layout.named(hypers))
        priors, log_determinant = laplace.related([np.linalg.inv(root @ root.mT) for root in roots], values)
        point = Point(image.free_coefficients, image.unknowns.effects)
        wanted = laplace.log_density(point, values, priors) + layout.hypers.log_prior(layout.hypers.free(hypers)).sum()
        wanted += log_determinant / 2 + np.linalg.slogdet((flat(z + steps) - flat(z - steps)) / 2e-5)[1]
        wanted -= sum(b.levels * np.linalg.slogdet(root[0])[1] for b, root in zip(layout.blocks, roots, strict=True))
        gaps.append(image.log_density + layout.likelihood(laplace.predictors(point), values).pointwise().sum() - wanted)
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize(
    "right", ["(1 | gr(species, cov = T)) + (1 | site)", "(1 | gr(species, cov = A)) + (1 | site)"]
)
def test_related_effects_that_are_integrated_out_are_exactly_standard_normal(right, tmp_path):
    target, rng = find_target(Layout(reduce_model(model_of(f"y ~ x + {right}", tmp_path)))), np.random.default_rng(2)
    assert target.maps[0].integrated >= 7
    for z in rng.normal(size=(2, target.size)):
        rest = rng.normal(size=target.maps[0].integrated)
        assert target.log_terms(np.r_[z, rest])[0] - target.log_terms(z)[0] == pytest.approx(-rest @ rest / 2)


@pytest.mark.parametrize("right", ["ar(t, site)", "mo(k)"])
def test_rows_that_are_no_plain_regression_are_not_rotated(right, tmp_path):
    model = model_of(f"y ~ x + {right}", tmp_path)
    assert not is_normal(model)
    assert sorted(reduce_model(model).rows.y) == sorted(D.y)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(seed=st.integers(0, 10**6), size=st.integers(1, 30))
def test_rounds_are_a_cholesky_factor_of_any_sparse_precision(seed, size):
    rng = np.random.default_rng(seed)
    ends = rng.integers(size, size=(rng.integers(2 * size), 2))
    edges = distinct_edges(ends[ends[:, 0] != ends[:, 1]], size)[0]
    precision, entries, score = np.zeros((size, size)), rng.normal(size=len(edges)), rng.normal(size=size)
    precision[*edges.T] = precision[*edges.T[::-1]] = entries
    precision += np.diag(np.abs(precision).sum(axis=1) + 0.1)
    z = np.vstack([np.zeros(size), np.eye(size)])
    drawn, log_determinant = sparse_draw(plan_rounds(size, edges), np.diag(precision), entries, score, z)
    np.testing.assert_allclose(drawn[0], np.linalg.solve(precision, score), atol=1e-9)
    np.testing.assert_allclose((drawn[1:] - drawn[0]).T @ (drawn[1:] - drawn[0]), np.linalg.inv(precision), atol=1e-9)
    assert log_determinant == pytest.approx(np.linalg.slogdet(precision)[1])


def test_broken_sticks_have_the_moments_of_their_dirichlet(tmp_path):
    layout = Layout(model_of("y ~ mo(k)", tmp_path, priors={"simo": "dirichlet(c(1, 2, 5))"}))
    simplexes, rng = Simplexes.of(layout.model.parameters("simplex")), np.random.default_rng(0)
    hypers = np.column_stack(
        [*(rng.beta(*own.prior.arguments, 40_000) for own in simplexes.fractions), np.ones(40_000)]
    )
    shares = layout.named(hypers)[simplexes.names]
    np.testing.assert_allclose(shares.mean(axis=0), stats.dirichlet([1, 2, 5]).mean(), atol=0.003)
    np.testing.assert_allclose(np.cov(shares.T), stats.dirichlet([1, 2, 5]).cov(), atol=0.001)
