"""The figures of smooths and shrunken slopes, on simulated data."""

import numpy as np
import pytest

from priorline.figures.registry import FIGURES
from priorline.figures.saving import drawn


def test_a_curve_is_the_term_around_its_mean_and_the_points_add_the_residuals(analyse, table):
    results = analyse("y ~ s(log(hours), k = 5)", priors={"Intercept": "normal(0, 0.1)"})
    plot, curves = FIGURES["smooths"].plot(results), results.fit.linear_predictor(results.model.rows)
    centred = curves - curves.mean(axis=1, keepdims=True)
    assert plot.data["median"].iloc[-1] == pytest.approx(np.median(centred[:, table.hours.argmax()]))
    assert plot.data.x.iloc[-1] == pytest.approx(np.log(table.hours.max()))
    points = plot.layers[1].geom.data
    assert points.y.to_numpy() == pytest.approx(table.y[points.index].to_numpy() - curves.mean())


@pytest.mark.parametrize(
    ("formula", "family", "figure", "panels"),
    [
        ('count ~ s(x, by = site, k = 4) + s(hours, g, bs = "fs", k = 4) + s(g, bs = "re")', "poisson", "smooths", 4),
        ("grade ~ gp(x, k = 5, by = hours)", "cumulative", "smooths", 1),
        ("bf(y ~ t2(x, hours, k = 3), sigma ~ gp(x, hours, k = 3))", "gaussian", "surfaces", 2),
    ],
)
def test_each_curve_has_a_panel(analyse, formula, family, figure, panels):
    plot = FIGURES[figure].plot(analyse(formula, family))
    assert plot.data.panel.nunique() == panels
    with drawn(plot):
        pass


def test_shrunken_slopes_are_in_order(analyse):
    results = analyse("y ~ x + g + hours", priors={"b": "R2D2()", "b_x": "normal(0, 1)"})
    shown = FIGURES["shrinkage"].plot(results).data
    assert set(shown.parameter) == {"b_gq", "b_gr", "b_gs", "b_gt", "b_hours"}
    assert shown["median"].is_monotonic_increasing
