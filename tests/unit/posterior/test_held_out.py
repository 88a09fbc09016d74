"""With known variances a Gaussian multilevel model has exact draws, and exact predictions of what is left out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

from priorline.design.naming import group_effects_variable
from priorline.posterior.fit import Fit
from priorline.posterior.held_out import alone, company, in_company
from priorline.posterior.kfold import score_left_out
from priorline.posterior.loo import cross_validate
from priorline.posterior.prior import draw_prior
from priorline.store.draws import Draws
from support import make_model

SE, ROWS = 0.02, 36
FORMULAS = [
    "(1 | obs)",
    "(1 | obs) + (0 + x | twin)",
    "(x || obs)",
    "(x || pair)",
    "(1 | mixed) + (0 + x | obs)",
]


def model_of(terms):
    rng, row = np.random.default_rng(1), np.arange(ROWS)
    groups = {"obs": row, "twin": row, "pair": row // 2, "mixed": np.minimum(row, 30)}
    table = pd.DataFrame({"x": rng.normal(size=ROWS), "y": 0.0, "s": SE} | groups).assign(y=rng.normal(size=ROWS))
    model = make_model(f"y | se(s) ~ 1 + {terms}", table, priors={"sd": "normal(1, 1e-6)"})
    y = design(model) @ rng.normal(size=design(model).shape[1]) + SE * rng.normal(size=ROWS)
    return replace(model, rows=replace(model.rows, y=y))


def design(model):
    """The intercept and every effect, all of which are standard normal."""
    columns = [linalg.khatri_rao(np.eye(g.level.max() + 1)[:, g.level], g.z.T).T for g in model.rows.groups]
    return np.hstack([model.rows.x, *columns])


def exact_draws(model, count=1000):
    x = design(model)
    covariance = np.linalg.inv(x.T @ x / SE**2 + np.eye(x.shape[1]))
    values = np.random.default_rng(2).multivariate_normal(covariance @ x.T @ model.rows.y / SE**2, covariance, count)
    variables = dict(draw_prior(model, count, 1).draws.variables)
    for name in ["b", *(group_effects_variable(grouping, "") for grouping in model.recipe.groupings)]:
        own, values = np.split(values, [len(variables[name].names)], axis=1)
        variables[name] = replace(variables[name], values=own.reshape(variables[name].values.shape))
    return Draws(variables)


def exact_scores(model, left_out):
    x, y = design(model), model.rows.y
    joint = x @ x.T + SE**2 * np.eye(ROWS)
    gain = np.linalg.solve(joint[~left_out][:, ~left_out], joint[~left_out][:, left_out]).T
    variance = np.diag(joint[left_out][:, left_out] - gain @ joint[~left_out][:, left_out])
    return stats.norm.logpdf(y[left_out], gain @ y[~left_out], np.sqrt(variance))


@pytest.mark.parametrize("terms", FORMULAS[:-1])
def test_loo_is_exact_where_rows_have_effects_to_themselves(terms):
    model = model_of(terms)
    loo = cross_validate(Fit(model, exact_draws(model)))
    exact = np.concatenate([exact_scores(model, np.arange(ROWS) == i) for i in range(ROWS)])
    assert len(loo.integrated) > 0.8 * ROWS
    assert loo.elpd[loo.integrated] == pytest.approx(exact[loo.integrated], abs=0.1)
    assert loo.elpd.sum() == pytest.approx(exact.sum(), abs=1)
    assert not len(loo.high)


@pytest.mark.parametrize("terms", FORMULAS)
def test_kfold_is_exact_for_unseen_levels_and_for_slopes_that_the_rest_leave_open(terms):
    model, left_out = model_of(terms), np.arange(ROWS) % 3 == 0
    _, elpd = score_left_out(model, left_out, exact_draws, 1)
    assert elpd == pytest.approx(exact_scores(model, left_out), abs=0.15)


def test_large_counts_with_an_effect_for_each_row_are_lognormal():
    y = np.array([2e5, 3e6, 5e7, 9e5])
    table = pd.DataFrame({"y": y, "obs": range(4)})
    priors = {"Intercept": "normal(14, 1e-6)", "sd": "normal(1.5, 1e-6)"}
    model = make_model("y ~ 1 + (1 | obs)", table, "poisson", priors=priors)
    _, elpd = score_left_out(model, np.arange(4) < 3, lambda rest: draw_prior(rest, 20, 1).draws, 1)
    assert elpd == pytest.approx(stats.lognorm.logpdf(y[:3], 1.5, 0, np.exp(14)), abs=1e-4)


def test_effects_in_the_mean_and_the_spread_are_integrated_out_together():
    table = pd.DataFrame({"y": [0.3, -2.5, 4.0, 1.0, 0.0, 2.0], "g": [0, 1, 2, 2, 3, 3]})
    priors = dict.fromkeys(["Intercept", "Intercept_sigma"], "normal(0, 1e-6)")
    priors |= dict.fromkeys(["sd", "sd_sigma"], "normal(0.7, 1e-6)")
    model = make_model("bf(y ~ 1 + (1 | p | g), sigma ~ 1 + (1 | p | g))", table, priors=priors)
    fit, rows, v = draw_prior(model, 3, 1), model.rows, np.linspace(-5, 5, 2001)[:, None]
    correlation, others = fit["cor_g__Intercept__sigma_Intercept"], company(rows, rows, among=True)

    def density(*y):
        """Given the spread's effect v, the rows of a group are jointly normal."""
        left = np.array(y) - (correlation * v)[..., None]
        covariance = 0.49 * (1 - correlation**2)[:, None, None] + np.exp(2 * v)[..., None, None] * np.eye(len(y))
        distance = (left * np.linalg.solve(covariance, left[..., None])[..., 0]).sum(axis=-1)
        given = np.exp(-distance / 2) / np.sqrt(np.linalg.det(2 * np.pi * covariance))
        return np.log(np.trapezoid(given * stats.norm.pdf(v, 0, 0.7), v, axis=0))

    ((_, values, accurate),) = alone(fit, rows, others, np.arange(2))
    assert accurate.all()
    assert values == pytest.approx(np.transpose([density(0.3), density(-2.5)]), abs=2e-3)
    ((_, values, _),) = in_company(fit, rows, others, np.array([2]))
    assert values[:, 0] == pytest.approx(density(4.0, 1.0) - density(1.0), abs=5e-3)
