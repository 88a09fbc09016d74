import numpy as np
import pandas as pd
import pytest

from priorline.errors import UserError
from priorline.figures.answers import studies
from priorline.figures.registry import FIGURES
from priorline.figures.theme import literal


def curves(results, name="interactions"):
    return [plot.curve for plot in FIGURES[name].shown(results)]


def test_an_interaction_is_one_pair_of_axes_with_the_observed_means(analyse, table, layer):
    results = analyse("y ~ site * g + hours")
    assert curves(results) == [("g", "site")]
    plot = FIGURES["interactions"].plot(results)
    assert set(plot.data["panel"]) == {0}
    assert np.allclose(layer(plot, "geom_point")["y"], table.groupby(["site", "g"])["y"].mean())
    fit, held = results.fit, np.sort(table["hours"])[44]
    assert plot.data["y"][0] == pytest.approx(np.median(fit["b_Intercept"] + held * fit["b_hours"]))


def test_a_group_has_its_own_line_and_not_that_of_a_crossed_one(analyse):
    results = analyse("y ~ x + (x | g) + (1 | site)", priors=dict.fromkeys(["Intercept", "b", "sd"], "normal(0, 0.5)"))
    fit, end = results.fit, FIGURES["group_lines"].plot(results).data.query("panel == 1").iloc[-1]
    line = fit["b_Intercept"] + fit["r_g[q,Intercept]"] + end["x"] * (fit["b_x"] + fit["r_g[q,x]"])
    assert [end["lower"], end["y"], end["upper"]] == pytest.approx(np.quantile(line, [0.025, 0.5, 0.975]))
    assert curves(analyse("y ~ x + (1 | g)"), "group_lines") == []


def test_curves_are_drawn_on_request(analyse, tmp_path):
    results = analyse("yes ~ x + hours + (1 | site)", "bernoulli", curves=("x:hours", "x:site"))
    assert curves(results) == [("x", "hours"), ("x", "", "site")]
    FIGURES["interactions"].save(results, tmp_path / "interactions.svg")
    assert (tmp_path / "interactions.svg").read_text().count("<svg") == 3
    assert curves(analyse("y ~ x", curves=("z",), inherited=("curves",))) == []
    for text, cause in (("x:huors", 'Did you mean "hours"'), ("x:x", "cannot draw")):
        with pytest.raises(UserError, match=cause):
            curves(analyse("y ~ x + hours", curves=(text,)))


def test_a_forest_has_each_study_with_its_confidence_interval(analyse):
    frame = pd.DataFrame({"study": list("dcba"), "y": [-1.0, 0.5, 0, 2], "v": [0.25, 1, 4, 1]})
    first = studies(analyse("y | se(sqrt(v)) ~ (1 | study)", frame=frame)).iloc[0]
    assert first["name"] == "d"
    assert [first["lower"], first["upper"]] == pytest.approx([-1.98, -0.02], abs=1e-4)


def test_a_long_name_wraps_at_its_joints():
    assert literal("cor_Subject__Intercept__Days", 18) == "cor_Subject__\nIntercept__Days"
