"""The numbers that figures show."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import special

from priorline.errors import UserError
from priorline.figures.data import data, totals
from priorline.figures.graph import arrange
from priorline.figures.intervals import group_effects, intervals, like_sized
from priorline.figures.lines import classical, confidence_band, lines
from priorline.figures.registry import FIGURES
from priorline.figures.trace import traced

ENDS = ["y", "lower", "upper"]


def caption(plot):
    return plot.labels.caption.replace("\n", " ")


def test_the_band_of_a_linear_model_is_that_of_statsmodels(analyse, layer, table):
    band = layer(classical(analyse("y ~ x + site")), "geom_ribbon").query("panel == 0")
    expected = smf.ols("y ~ x + site", table).fit().get_prediction(band[["x"]].assign(site="A")).summary_frame()
    np.testing.assert_allclose(band[ENDS], expected[["mean", "mean_ci_lower", "mean_ci_upper"]])


def test_the_band_of_counts_includes_the_offset(analyse, layer, table):
    band = layer(classical(analyse("count ~ x + offset(log(hours))", "poisson")), "geom_ribbon")
    fit = smf.glm("count ~ x", table, family=sm.families.Poisson(), offset=np.log(table["hours"])).fit()
    offset = np.full(len(band), np.log(table["hours"].quantile(0.5, interpolation="lower")))
    expected = fit.get_prediction(band[["x"]], offset=offset).summary_frame()
    np.testing.assert_allclose(band[ENDS], expected[["mean", "mean_ci_lower", "mean_ci_upper"]], rtol=1e-4)


def test_the_band_of_a_mean_category_follows_the_delta_method(analyse):
    results = analyse("grade ~ x", "cumulative")
    rows, described = results.model.rows[:5], results.classical_statistics
    estimates, covariance = np.array(described["estimates"]), np.array(described["covariance"])

    def mean(values):
        return 1 + special.expit(values[2] * rows.x[:, 1:] - values[:2]).sum(axis=1)

    gradient = np.array([mean(estimates + step) - mean(estimates - step) for step in 1e-6 * np.eye(3)]).T / 2e-6
    se = np.sqrt(np.diag(gradient @ covariance @ gradient.T))
    band = confidence_band(results.model, rows, described | {"interval": 0.01})
    np.testing.assert_allclose(band["y"], mean(estimates))
    np.testing.assert_allclose(band["upper"] - band["lower"], 2 * special.ndtri(0.505) * se, rtol=1e-4)


def test_posterior_lines_are_draws_in_the_users_units(analyse, layer, table):
    narrow = {"b_Intercept": "normal(1, 0.1)", "b": "normal(2, 0.1)"}
    results = analyse("y ~ scale(x)", priors=narrow, lines=7)
    curves = layer(lines(results), "geom_curves")
    intercept, slope = results.fit.thinned(7).coefficients[curves["curve"]].T
    assert curves["curve"].nunique() == 7
    np.testing.assert_allclose(curves["y"], intercept + slope * (curves["x"] - table["x"].mean()) / table["x"].std())


def test_a_binomial_is_shown_as_proportions(analyse, layer, table):
    plot = lines(analyse("wins | trials(n) ~ x", "binomial"))
    np.testing.assert_allclose(layer(plot, "geom_cloud")["y"], table["wins"] / 10)
    assert layer(plot, "geom_curves")["y"].between(0, 1).all()


def test_a_line_stops_where_the_formula_is_undefined(analyse, layer, table):
    frame = table.assign(top=table["x"] + table["hours"])
    curves = layer(lines(analyse("y ~ log(top - x)", frame=frame)), "geom_curves").query("panel == 1")
    assert frame["x"].median() < curves["x"].max() < frame["top"].median() < frame["x"].max()


def test_totals_show_the_empty_site(analyse, table):
    bars = totals(analyse("count ~ x + site", "poisson")).data
    assert bars["y"].tolist() == table.groupby("site")["count"].sum().tolist()
    assert bars["label"].iloc[-1] == "0"


@pytest.mark.parametrize(("formula", "total"), [("count ~ x", lambda table: table["count"].sum()), ("count ~ 1", len)])
def test_totals_without_categories_lose_no_row(analyse, table, formula, total):
    assert totals(analyse(formula, "poisson")).data["y"].sum() == total(table)


def test_thinning_is_stated_and_means_use_every_row(analyse, layer, table):
    plot = data(analyse("y ~ site", points=20))
    assert "a random 20 of the 90 rows" in caption(plot)
    np.testing.assert_allclose(layer(plot, "geom_cloud")["y"], table.groupby("site")["y"].mean())


def test_separation_does_not_stretch_the_axis(analyse):
    table = intervals(analyse("count ~ site", "poisson", {"b": "normal(0, 1)", "b_Intercept": "normal(0, 1)"})).data
    assert table["left"].min() > -4
    assert table.loc[~table["bayesian"], "remark"].str.contains("separation").tolist() == [False, False, True]


def test_parameters_in_other_units_get_their_own_axis():
    summary = pd.DataFrame({"lower": [1, 1e-5, -0.5, 2], "upper": [20, 2e-5, 0.5, 3]}, ["b_a", "b_b", "b_c", "b_d"])
    assert like_sized(summary, by_class=True) == [["b_a", "b_c", "b_d"], ["b_b"]]


def test_group_effects_keep_their_labels_when_sorted(analyse):
    results = analyse("y ~ x + (x | g)")
    plot = group_effects(results)
    for panel, row, median, lower in plot.data[["panel", "y", "x", "lower"]].itertuples(index=False):
        name = f"r_g[{plot.facet.panels[panel].y[row]},{['Intercept', 'x'][panel]}]"
        assert results.summary.loc[name, ["median", "lower"]].tolist() == pytest.approx([median, lower])
    assert plot.data.groupby("panel")["x"].is_monotonic_increasing.all()


def test_each_predictors_group_effects_get_their_own_panel(analyse):
    results = analyse("bf(y ~ x + (x | p | g), sigma ~ (1 | p | g))")
    plot = group_effects(results)
    assert [panel.title for panel in plot.facet.panels] == ["g: Intercept", "g: x", "g: sigma_Intercept"]
    for row, median in plot.data.query("panel == 2")[["y", "x"]].itertuples(index=False):
        name = f"r_g__sigma[{plot.facet.panels[2].y[row]},Intercept]"
        assert results.summary.at[name, "median"] == pytest.approx(median)


def test_the_graph_has_every_predictor_and_parameter(analyse):
    model = analyse("bf(y ~ x + (1 | p | g), sigma ~ site + (1 | p | g), nu = 4)", "student").model
    lines = [line for box in arrange(model)[0] for line in box.text.splitlines()]
    assert {"μ ~ 1 + x + r_g", "StudentT(nu, μ, sigma), nu = 4", *(p.name for p in model.parameters())} <= set(lines)
    assert "log(sigma) ~ 1 + site + r_g__sigma" in " ".join(lines)


def test_no_censored_row_is_lost(analyse, table):
    plot = data(analyse("time | cens(side + 2 * (side == 0) * yes, time + 1) ~ x", "weibull"))
    clouds = [one.geom.data for one in plot.layers if type(one.geom).__name__ == "geom_cloud"]
    assert (len(clouds), sum(map(len, clouds))) == (4, len(table))


def test_the_band_says_what_it_takes_as_known(analyse):
    assert "taking sigma as known" in caption(classical(analyse("time ~ x", "lognormal")))
    assert "as known" not in caption(classical(analyse("y ~ x")))


def test_without_a_classical_fit_its_figure_is_left_out(analyse):
    assert "needs a classical fit" in FIGURES["classical"].lacks(analyse("time | cens(side) ~ x", "weibull"))


def test_default_traces_are_few_and_of_every_kind(analyse):
    names, note = traced(analyse("y ~ x * site * dose + (1 | g)"))
    assert len(names) == 8 and {"b_Intercept", "sd_g__Intercept", "sigma"} <= set(names)
    assert "8 of 19" in note


def test_named_traces(analyse):
    assert traced(analyse("y ~ x", parameters=("sigma", "b")))[0] == ["sigma", "b_Intercept", "b_x"]
    with pytest.raises(UserError, match=r'no parameter is called "sigm"\. Did you mean "sigma"'):
        traced(analyse("y ~ x", parameters=("sigm",)))
    shared = analyse("y ~ x", parameters=("shape", "b_x"), inherited=("parameters",))
    assert traced(shared) == (["b_x"], "Not in this model: shape.")


def test_named_predictors(analyse):
    plot = data(analyse("y ~ x + site + dose", predictors=("dose", "x")))
    assert [panel.title for panel in plot.facet.panels] == ["dose", "x"]
    assert "2 of 3 predictors" in caption(plot)


def test_levels_stand_in_their_declared_order(analyse, table):
    frame = table.assign(site=pd.Categorical(table["site"], ["C", "A", "B"]))
    assert list(data(analyse("y ~ site", frame=frame)).facet.panels[0].x.values()) == ["C", "A", "B"]
