import json
import pkgutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from priorline.design.tables.dataset import load_dataset
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.classical.estimates import side_by_side
from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.separation import separated_columns
from support import ROOT, SURVEY, make_model, needs_survey

HERE = Path(__file__).parent
DATA = pd.read_csv(HERE / "simulated.csv")
FROM_R = json.loads((HERE / "expected.json").read_text())


def fit(formula, family="gaussian", link=None, data=DATA, interval=0.95):
    table, described = classical_results(make_model(formula, data, family, link), interval)
    return table.set_index("parameter"), described


@pytest.mark.parametrize("case", FROM_R)
def test_agrees_with_r(case):
    kind, formula = case.split(": ")
    (table, described), want = fit(formula, *kind.split()), FROM_R[case]
    np.testing.assert_allclose((table.estimate - want["estimate"]) / want["se"], 0, atol=1e-3)
    np.testing.assert_allclose(table.se, want["se"], rtol=1e-3)
    if "p_value" in want:
        np.testing.assert_allclose(table.p_value, want["p_value"], atol=1e-4)
    assert {name: described[name] for name in want["statistics"]} == pytest.approx(want["statistics"], rel=2e-4)


def test_published_attitude_figures():
    table, described = fit("rating ~ 1 + complaints", data=pd.read_csv(ROOT / "data/attitude.csv"))
    assert table[["estimate", "se"]].round(5).to_numpy().tolist() == [[14.37632, 6.61999], [0.75461, 0.09753]]
    assert table.loc["b_complaints", ["lower", "upper"]].tolist() == pytest.approx([0.55482, 0.95440], abs=1e-5)
    assert (round(described["residual_standard_error"], 3), described["df_residual"]) == (6.993, 28)
    assert (round(described["r_squared"], 4), round(described["adjusted_r_squared"], 4)) == (0.6813, 0.6699)
    assert round(described["f_statistic"], 2) == 59.86


@needs_survey
def test_published_salamander_figures():
    dataset = Dataset(path=str(SURVEY), rename={"sites": "site"}, filter='species == "BS"', factors=["year"])
    survey = load_dataset(SURVEY, dataset)
    frame = pd.DataFrame(
        {c: survey.column(c) for c in ("count", "jday", "canopy", "year", "site", "samples", "proparea")}
    )
    formula = "count ~ scale(jday) + scale(canopy) + year + site + offset(log(samples/proparea))"
    table, described = fit(formula, "poisson", data=frame)
    assert table.loc["b_siteGB8", ["estimate", "se"]].tolist() == pytest.approx([-16.49, 359.62], abs=0.005)
    assert list(table.index[table.note.str.contains("separation")]) == ["b_siteGB8"]
    names = ("null_deviance", "df_null", "residual_deviance", "df_residual", "aic")
    assert [round(described[name], 1) for name in names] == [2208.4, 108, 1503.8, 101, 1857.9]


def test_beta_and_zero_inflated_agree_with_their_statsmodels_classes():
    from statsmodels.discrete.count_model import ZeroInflatedPoisson
    from statsmodels.othermod.betareg import BetaModel

    x = np.column_stack([np.ones(len(DATA)), DATA.x])
    beta = BetaModel(DATA.share.to_numpy(), x).fit(disp=False)
    table, described = fit("share ~ x", "beta")
    np.testing.assert_allclose([table.estimate, table.se], [beta.params[:2], beta.bse[:2]], atol=1e-4)
    assert described["auxiliary"]["phi"] == pytest.approx(np.exp(beta.params[2]), rel=1e-3)
    inflated = ZeroInflatedPoisson(DATA.none.to_numpy(), x, exposure=DATA.t.to_numpy()).fit(disp=False, gtol=1e-8)
    table, described = fit("none ~ x + offset(log(t))", "zero_inflated_poisson")
    np.testing.assert_allclose(table.estimate, inflated.params[1:], atol=1e-4)
    assert described["aic"] == pytest.approx(inflated.aic)


def test_known_standard_errors_give_the_inverse_variance_mean():
    table, _ = fit("real | se(t) ~ 1")
    precision = DATA.t**-2
    assert table.estimate.item() == pytest.approx(np.average(DATA.real, weights=precision))
    assert table.se.item() == pytest.approx(precision.sum() ** -0.5)


@pytest.mark.parametrize("family", ["negbinomial", "zero_inflated_poisson", "zero_inflated_negbinomial"])
def test_counts_with_no_extra_variation_give_the_poisson_fit(family):
    (table, described), (poisson, _) = fit("w ~ x", family), fit("w ~ x", "poisson")
    np.testing.assert_allclose(table[["estimate", "se"]], poisson[["estimate", "se"]], atol=1e-4)
    assert described["notes"]


@pytest.mark.parametrize(
    ("formula", "family", "expected"),
    [
        ("none ~ x + f", "negbinomial", ["b_fc"]),
        ("none ~ x + f", "zero_inflated_poisson", ["b_fc"]),
        ('none ~ x + relevel(f, "c") - x', "poisson", ["b_Intercept", 'b_relevel(f, "c")a', 'b_relevel(f, "c")b']),
        ("I(x > 0) ~ x", "bernoulli", ["b_Intercept", "b_x"]),
        ('ifelse(f == "b", n, hits) | trials(n) ~ x + f', "binomial", ["b_fb"]),
        ('ifelse(f == "c", 4, grade) ~ x + f', "cumulative", ["b_fc"]),
        ("I(x > 0) | weights(w0) ~ f", "bernoulli", []),
        ("grade ~ x + f", "cumulative", []),
    ],
)
def test_separation_is_named_and_has_no_interval(formula, family, expected):
    table, _ = fit(formula, family)
    assert list(table.index[table.note.str.contains("separation")]) == expected
    assert list(table.index[table.lower.isna()]) == expected


def test_a_level_that_is_all_censored_is_separated():
    assert separated_columns(make_model('size | cens(f == "b") ~ x + f', DATA, "weibull")) == ["b_fb"]


@pytest.mark.parametrize(
    ("formula", "family", "reason"),
    [
        ("real ~ x", "student", "student family"),
        ("real | cens(yes) ~ x", "gaussian", "censored"),
        ("count ~ x + (1 | g)", "poisson", "mixed models"),
        ("real ~ x + (1 | g) + (1 | f)", "gaussian", "one grouping"),
        ('I(hits * (f != "c")) | trials(n * (f != "c")) ~ f', "binomial", "no trials"),
    ],
)
def test_without_a_fit_the_table_is_empty_and_the_reason_is_given(formula, family, reason):
    table, described = fit(formula, family)
    assert table.empty
    assert not described["available"]
    assert reason in described["reason"]


def test_estimates_stand_side_by_side():
    table, described = fit("real ~ x + (1 | g)")
    names = ["b_Intercept", "b_x", "sd_g__Intercept", "sigma", "r_g[A,Intercept]"]
    summary = pd.DataFrame({"parameter": names} | dict.fromkeys(["median", "lower", "upper", "mean", "sd"], 1.0))
    both = side_by_side(summary, table.reset_index(), described["auxiliary"])
    assert both.parameter.tolist() == names[:4]
    assert both.classical_estimate.tolist() == [*table.estimate, *described["auxiliary"].values()]
    assert side_by_side(summary, table.reset_index()[:0], {}).classical_estimate.isna().all()


def test_a_row_with_a_vanishing_mean_has_no_weight():
    far = pd.concat([DATA, DATA[:1].assign(x=-200, count=0)], ignore_index=True)
    with_row, without = fit("count ~ x", "poisson", data=far)[0], fit("count ~ x", "poisson")[0]
    np.testing.assert_allclose(with_row[["estimate", "se"]], without[["estimate", "se"]], rtol=1e-3)


def test_units_of_a_gamma_response_move_only_the_intercept():
    tiny, plain = fit("I(size * 1e-20) ~ x", "gamma")[0], fit("size ~ x", "gamma")[0]
    np.testing.assert_allclose(tiny.estimate - plain.estimate, [np.log(1e-20), 0], atol=1e-6)


def test_reml_finds_the_lower_of_two_optima():
    """Slopes of 1 within groups and -1 between them. A vast group sd is the better account, and gives the first."""
    rng, g = np.random.default_rng(1), np.repeat(np.arange(40), 3)
    centre, within = rng.normal(0, 30, 40)[g], np.tile([-1.0, 0, 1], 40)
    data = pd.DataFrame({"g": g, "x": centre + within, "y": within - centre + rng.normal(0, 0.05, 120)}, dtype=float)
    table, described = fit("y ~ x + (1 | g)", data=data)
    assert table.estimate["b_x"] == pytest.approx(within @ data.y / 80, abs=0.005)
    assert "another optimum" in described["notes"][-1]


@pytest.mark.parametrize("empty", [[1], [2], [3], [5], [2, 3], [1, 2], [4, 5]])
def test_an_empty_category_changes_no_slope(empty):
    counts = [30.0, 25, 12, 20, 9, 8, 15, 14, 30, 33]
    data = pd.DataFrame({"r": np.tile(np.arange(1.0, 6), 2), "x": np.repeat([0.0, 1], 5), "n": counts})
    data.loc[data.r.isin(empty), "n"] = 0
    rest = data[data.n > 0].assign(r=lambda kept: kept.r.rank(method="dense"))
    table, without = (fit("r | weights(n) ~ x", "cumulative", data=rows)[0] for rows in (data, rest))
    np.testing.assert_allclose(*(t.loc["b_x", ["estimate", "se"]].astype(float) for t in (table, without)), rtol=1e-3)
    assert table.estimate[:4].is_monotonic_increasing
    assert table.note.str.contains("separation").any() == bool({1, 5} & set(empty))


@pytest.mark.parametrize(
    ("formula", "family", "solver"),
    [
        ("real ~ x + (x | g)", "gaussian", "scipy.optimize._minimize._minimize_bfgs"),
        ("grade ~ x", "cumulative", "scipy.optimize._minimize._minimize_trustregion_exact"),
        ("share ~ x", "beta", "scipy.optimize._minimize._minimize_trustregion_exact"),
        ("none ~ x", "zero_inflated_poisson", "scipy.optimize._minimize._minimize_trustregion_exact"),
    ],
)
def test_a_search_that_stops_early_gives_no_numbers(formula, family, solver, monkeypatch):
    whole = pkgutil.resolve_name(solver)
    monkeypatch.setattr(solver, lambda *args, **options: whole(*args, **options | {"maxiter": 0}))
    table, described = fit(formula, family)
    assert table.empty
    assert "did not converge" in described["reason"]


@pytest.mark.parametrize("family", ["poisson", "negbinomial"])
def test_a_glm_that_claims_to_have_converged_is_not_believed(family, monkeypatch):
    monkeypatch.setattr("priorline.posterior.classical.generalised.TOLERANCE", 1e3)
    assert "did not converge" in fit("I(count^3) ~ x", family)[1]["reason"]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("bf(real ~ x, sigma ~ x)", "a formula for sigma"),
        ("bf(real ~ x, sigma = 2)", "fixed at 2"),
    ],
)
def test_a_model_beyond_a_regression_says_why_it_has_no_classical_fit(formula, cause):
    table, described = fit(formula)
    assert table.empty
    assert cause in described["reason"]


def test_a_level_without_zeros_is_separated_in_the_formula_of_zi():
    data = pd.DataFrame({"y": [0, 2, 1, 0, 3, 1, 2, 4], "f": list("aaaabbbb")})
    assert separated_columns(make_model("bf(y ~ f, zi ~ f)", data, "zero_inflated_poisson")) == ["b_zi_fb"]
