import tracemalloc
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from exact import known_se_fit
from invented import invented_fit
from priorline.posterior.loo import cross_validate
from support import make_model


def regression(rows, formula="y | se(s) ~ x", draws=4000):
    rng = np.random.default_rng(3)
    x = rng.normal(size=rows)
    table = pd.DataFrame({"x": x, "y": 1e6 + rng.normal(2 * x), "s": 1.0, "w": np.arange(rows) % 3.0})
    return known_se_fit(make_model(formula, table), draws)


def test_elpd_matches_the_exact_leave_one_out_densities():
    fit = regression(300)
    x, y = fit.model.rows.x, fit.model.rows.y
    hat = x @ np.linalg.pinv(x)
    left = 1 - np.diag(hat)
    exact = stats.norm.logpdf((y - hat @ y) / left, 0, left**-0.5)
    loo = cross_validate(fit)
    assert loo.elpd == pytest.approx(exact, abs=0.03)
    summary = loo.summary(0.9)
    assert summary["se"] == pytest.approx(np.sqrt(300) * exact.std(ddof=1), rel=0.01)
    assert summary["p_loo"] == pytest.approx(2, abs=0.5)
    assert (summary["high_pareto_k"], summary["reliable"]) == (0, True)


def test_r2_has_the_models_variance_and_weights_as_repeats():
    fit = regression(300, "y | se(s) + weights(w) ~ x")
    rows = fit.model.rows[np.repeat(np.arange(300), np.arange(300) % 3)]
    fitted = fit.coefficients @ rows.x.T
    expected = fitted.var(axis=1, ddof=1) / (fitted.var(axis=1, ddof=1) + 1)
    loo = cross_validate(fit)
    assert loo.r2 == pytest.approx(expected)
    assert loo.summary(0.5)["r2"]["lower"] == pytest.approx(np.quantile(expected, 0.25))


@pytest.mark.parametrize(
    ("formula", "family", "variance"),
    [
        ("real ~ x + (1 | g)", "gaussian", lambda fit, mean: fit["sigma"] ** 2),
        ("yes ~ x", "bernoulli", lambda fit, mean: (mean * (1 - mean)).mean(axis=1)),
        ("count ~ x", "negbinomial", lambda fit, mean: mean.mean(axis=1) + (mean**2).mean(axis=1) / fit["shape"]),
    ],
)
def test_r2_is_that_of_gelman_and_others(formula, family, variance):
    fit = invented_fit(formula, family, draws=50)
    mean = fit.likelihood(fit.model.rows).mean()
    explained = mean.var(axis=1, ddof=1)
    assert cross_validate(fit).r2 == pytest.approx(explained / (explained + variance(fit, mean)))


def test_r2_uses_the_residuals_where_the_model_has_no_variance():
    fit = invented_fit("real ~ x", "student", draws=50, nu="normal(1.5, 0.1)")
    mean = fit.linear_predictor(fit.model.rows)
    assert cross_validate(fit).r2 == pytest.approx(1 / (1 + (fit.model.rows.y - mean).var(axis=1) / mean.var(axis=1)))


def test_threads_change_no_digit():
    fit = regression(700)
    for one, three in zip(astuple(cross_validate(fit, 1)), astuple(cross_validate(fit, 3)), strict=True):
        assert one.tobytes() == three.tobytes()


def test_the_draws_by_rows_matrix_is_never_whole():
    fit = regression(4000)
    tracemalloc.start()
    cross_validate(fit)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 3
