"""The density of what a joint model observes, against scipy's distributions and quadrature."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.tables.dataset import from_frame
from priorline.engine.diagnostics import suspects
from priorline.errors import UserError
from priorline.posterior.checks.gaps import imputation_advice
from priorline.posterior.checks.responses import whole_edits
from priorline.posterior.comparable import check_comparable
from priorline.posterior.predictions import predict
from priorline.posterior.prior import draw_prior
from priorline.store.draws import Variable
from support import make_model

RNG, SIZE, NAN = np.random.default_rng(5), 12, np.nan
TABLE = pd.DataFrame({name: RNG.normal(size=SIZE) for name in "abcz"}, index=np.arange(1, SIZE + 1)).assign(
    x=lambda t: t.a.where(t.index % 3 != 0) + t.c,
    v=lambda t: t.b.where(t.index % 2 != 0) - t.c,
    p=lambda t: np.exp(t.x),
    yes=np.arange(SIZE) % 2,
    se=np.resize([0.3, 0, 0.8, 0.5], SIZE),
    w=np.resize([1, 2.5, 0], SIZE),
)
PRIORS = {"Intercept": "normal(0, 1)", "b": "normal(0, 1)", "sigma": "uniform(0.5, 1.5)"}


def drawn(formula, family="gaussian"):
    """One draw of the parameters, by name, and each row's log density there."""
    fit = draw_prior(make_model(formula, TABLE, family, priors=PRIORS), 1, seed=2)
    return {name: fit[name][0] for name in fit.draws.named}, np.hstack(list(fit.pointwise()))[0]


def normal_margin(y, mean, covariance):
    """Of the entries that are present."""
    seen = ~np.isnan(y)
    return stats.multivariate_normal(mean[seen], covariance[np.ix_(seen, seen)]).logpdf(y[seen]) if seen.any() else 0


def scale_matrix(at, names):
    sds, matrix = np.array([at[f"sigma_{name}"] for name in names]), np.eye(len(names))
    for i, j in zip(*np.triu_indices(len(names), 1), strict=True):
        matrix[i, j] = matrix[j, i] = at[f"rescor__{names[i]}__{names[j]}"]
    return matrix * np.outer(sds, sds)


def line(at, name, row):
    return at[f"b_{name}_Intercept"] + at[f"b_{name}_z"] * row.z


@pytest.mark.parametrize("family", ["gaussian", "student"])
def test_correlated_residuals(family):
    at, found = drawn("mvbind(a, b, c) | weights(w) ~ z", family)
    residuals = np.column_stack([TABLE[name] - line(at, name, TABLE) for name in "abc"])
    shape = scale_matrix(at, "abc")
    law = stats.multivariate_t(shape=shape, df=at["nu"]) if "nu" in at else stats.multivariate_normal(cov=shape)
    assert found == pytest.approx(TABLE.w * law.logpdf(residuals))


def test_responses_of_different_families_add_up_within_their_subsets():
    at, found = drawn("bf(a | subset(z > 0) ~ z) + bf(yes | weights(w) ~ z, family = bernoulli)")
    first = stats.norm.logpdf(TABLE.a, line(at, "a", TABLE), at["sigma_a"]) * (TABLE.z > 0)
    assert found == pytest.approx(
        first + TABLE.w * stats.bernoulli.logpmf(TABLE.yes, special.expit(line(at, "yes", TABLE)))
    )


def test_missing_correlated_responses_leave_the_margin_of_the_others():
    at, found = drawn("bf(mvbind(x, v) | mi() ~ z) + set_rescor(TRUE)")
    means = np.column_stack([line(at, name, TABLE) for name in "xv"])
    expected = [
        normal_margin(y, m, scale_matrix(at, "xv")) for y, m in zip(TABLE[["x", "v"]].values, means, strict=True)
    ]
    assert found == pytest.approx(expected, abs=1e-9)


def test_a_chain_of_missing_and_noisy_predictors_is_a_multivariate_normal():
    at, found = drawn("bf(a ~ z * mi(x) + mi(v)) + bf(v | mi() ~ z + mi(x)) + bf(x | mi(se) ~ z)")
    for row, value in zip(TABLE.itertuples(), found, strict=True):
        paths = [[0, 0, 0], [at["b_v_mi(x)"], 0, 0], [at["b_a_mi(x)"] + at["b_a_z:mi(x)"] * row.z, at["b_a_mi(v)"], 0]]
        total = np.linalg.inv(np.eye(3) - paths)
        covariance = total * [at[f"sigma_{name}"] ** 2 for name in "xva"] @ total.T + np.diag([row.se**2, 0, 0])
        mean = total @ [line(at, name, row) for name in "xva"]
        assert value == pytest.approx(normal_margin(np.array([row.x, row.v, row.a]), mean, covariance))


def test_a_missing_predictor_of_a_binary_response_is_integrated_out():
    at, found = drawn("bf(yes ~ z + mi(p) + I(mi(p)^2), family = bernoulli) + bf(p | mi() ~ z, family = lognormal)")
    for row, value in zip(TABLE.itertuples(), found, strict=True):

        def density(p, row=row):
            eta = line(at, "yes", row) + at["b_yes_mi(p)"] * p + at["b_yes_I(mi(p)^2)"] * p**2
            law = stats.lognorm(at["sigma_p"], scale=np.exp(line(at, "p", row)))
            return special.expit(eta if row.yes else -eta) * law.pdf(p)

        expected = integrate.quad(density, 0, np.inf)[0] if np.isnan(row.p) else density(row.p)
        assert value == pytest.approx(np.log(expected), abs=2e-3)


def test_predictions_are_those_of_each_response_in_turn():
    fit = draw_prior(make_model("bf(a ~ z) + bf(yes ~ z, family = bernoulli)", TABLE, priors=PRIORS), 101, seed=2)
    table = predict(fit, TABLE, from_frame(TABLE[["z"]].head(2)), 0.9)
    assert list(zip(table.row, table.response, strict=True)) == [(1, "a"), (1, "yes"), (2, "a"), (2, "yes")]
    eta = fit["b_yes_Intercept"] + fit["b_yes_z"] * TABLE.z[2]
    assert table.expected[3] == pytest.approx(np.median(special.expit(eta)))


def test_joint_scores_compare_only_with_those_of_the_same_responses():
    both = make_model("mvbind(a, b) ~ z", TABLE)
    check_comparable({"both": both, "apart": make_model("bf(b ~ 1) + bf(a ~ c) + set_rescor(FALSE)", TABLE)})
    with pytest.raises(UserError, match=r"one predicts \(a, b\), and the other \(a\)"):
        check_comparable({"both": both, "one": make_model("a ~ z", TABLE)})


def pasted(advice):
    return re.search(r"`formula: (.+?)` for", advice)[1]


def test_the_finding_on_dropped_rows_gives_a_formula_that_keeps_them():
    formula, table = "yes ~ z * x", from_frame(TABLE)
    audit = build_design(formula, table, FAMILIES["bernoulli"]).audit
    model = make_model(formula, TABLE, "bernoulli", priors={"b": "normal(0, 1)", "b_z:x": "normal(0, 2)"})
    advice = imputation_advice(model, table, audit, "own")
    assert "To keep 4 rows more" in advice
    renamed = dict.fromkeys(re.findall(r"` to `(.+?)`", advice), "normal(0, 1)")
    assert list(renamed) == ["b_yes", "b_yes_z:mi(x)"]
    assert len(make_model(pasted(advice), TABLE, "bernoulli", priors=renamed).rows) == SIZE


def test_advice_for_one_response_keeps_the_others_and_the_imputation():
    recipe = make_model("bf(a ~ mi(x)) + bf(x | mi() ~ z)", TABLE).recipe
    curved = whole_edits('Set `formula: a ~ mi(x) + I(x^2)` for the analysis "own".', recipe, "a", "own")
    model = make_model(pasted(curved), TABLE)
    assert (len(model.rows), model.coefficients[2]) == (SIZE, "b_a_I(mi(x)^2)")
    robust = whole_edits('Try `family: student` for the analysis "own".', recipe, "x", "own")
    assert [r.family_name for r in make_model(pasted(robust), TABLE).recipe.responses] == ["gaussian", "student"]
    assert "formula" not in whole_edits('Set `formula: a ~ ns(x, 3)` for the analysis "own".', recipe, "a", "own")


def test_of_many_unlisted_numbers_those_that_mix_badly_are_diagnosed():
    values = np.random.default_rng(1).normal(size=(4, 400, 1000))
    values[0, :, 7] += 0.5
    values[1, :, 8] *= 1.6
    found = suspects(Variable(values, {}, [str(place) for place in range(1000)], listed=False))
    assert {"7", "8"} <= set(found)
    assert len(found) <= 100
