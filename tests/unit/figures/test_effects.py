import numpy as np
import pandas as pd

from invented import TABLE, invented_fit
from priorline.figures import effects as figures
from priorline.figures.results import read_effects
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.record import effects_table
from priorline.posterior.effects.variance import variance_shares
from priorline.posterior.prior import draw_prior
from priorline.store.files import write_csv
from support import make_model

ODD = ["=SUM(A1)", "None", "$x_1$"]


def tables(folder, fit, frame=TABLE):
    write_csv(folder / "effects.csv", effects_table(marginal_effects(fit, frame) + variance_shares(fit), 0.9))
    write_csv(folder / "curves.csv", effect_curves(fit, frame, 0.9))
    return read_effects(folder / "effects.csv"), read_effects(folder / "curves.csv")


def test_levels_stay_text_in_the_file_and_in_the_figures(tmp_path, words):
    frame = TABLE.assign(f=pd.Categorical.from_codes(TABLE.f.cat.codes, ODD))
    effects, curves = tables(tmp_path, invented_fit("count ~ x + f + (1 | g)", "poisson", frame=frame), frame)
    assert ",=SUM" not in (tmp_path / "effects.csv").read_text()
    assert curves.level[curves.term == "f"].tolist() == ODD
    assert "f: None vs =SUM(A1)" in words(figures.ratios(effects, 7, 0.9))
    assert "$x_1$" in words(figures.curves(curves, 7, 0.9))
    assert "residual" in words(figures.variance_shares(effects, 7, 0.9))


def test_ordinal_figures_name_the_categories(tmp_path, words):
    effects, curves = tables(tmp_path, invented_fit("grade ~ x", "cumulative"))
    assert "x: per unit, category 4" in words(figures.marginal_effects(effects, 7, 0.9))
    assert "Probability of each" in words(figures.curves(curves, 7, 0.9))


def test_effects_on_other_parameters_never_share_an_axis(tmp_path, words):
    effects, curves = tables(tmp_path, draw_prior(make_model("bf(real ~ x, sigma + nu ~ x)", TABLE, "student"), 200, 1))
    titles = [panel.title for panel in figures.marginal_effects(effects, 7, 0.9).facet.panels]
    assert titles == [f"Average change in {unit}" for unit in ("real", "sigma", "nu")]
    assert set(figures.curves(curves, 7, 0.9).data.unit) == {"real"}
    assert all(f"{name} against x" in words(figures.parameter_curves(curves, 7, 0.9)) for name in ("sigma", "nu"))


def test_absurd_draws_are_drawn(tmp_path, words):
    effects, curves = tables(tmp_path, invented_fit("count ~ x + f", "poisson", b="cauchy(0, 300)"))
    assert np.isinf(effects.upper).any()
    assert "Rate ratio" in words(figures.ratios(effects, 7, 0.9))
    assert "Average change" in words(figures.marginal_effects(effects, 7, 0.9))
    assert "cut off" in words(figures.curves(curves, 7, 0.9))
