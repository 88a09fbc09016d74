"""Formulas for other parameters than the mean, with brms's names and prior keys."""

import numpy as np
import pytest

from densities import table
from priorline.design.model import load_model
from priorline.errors import UserError
from priorline.posterior.prior import draw_prior
from support import make_model

TABLE = table("gaussian")
SCALE = "bf(y ~ x + (x | p | g), sigma ~ s + (1 | p | g) + (1 | h))"


def priors_of(formula, frame=TABLE, **given):
    return {p.name: p.prior for p in make_model(formula, frame, priors=given).parameters()}


def test_names_are_brmss():
    names = set(draw_prior(make_model(SCALE, TABLE), 2, 0).draws.named)
    assert {name for name in names if not name.startswith("r_")} == {
        *("b_Intercept", "b_x", "b_sigma_Intercept", "b_sigma_s"),
        *("sd_g__Intercept", "sd_g__x", "sd_g__sigma_Intercept", "sd_h__sigma_Intercept"),
        *("cor_g__Intercept__x", "cor_g__Intercept__sigma_Intercept", "cor_g__x__sigma_Intercept"),
    }
    assert {"r_g[0,x]", "r_g__sigma[0,Intercept]", "r_h__sigma[5,Intercept]"} <= names


def test_effects_in_two_formulas_are_correlated_only_by_an_id():
    assert make_model(SCALE.replace("| p |", "|"), TABLE).recipe.groupings[0].blocks == [[0, 1], [2]]


def test_a_bare_class_covers_the_mean_alone():
    priors = priors_of(SCALE, b="normal(0, 7)", sd="normal(0, 7)", Intercept="normal(0, 7)", sd_sigma="normal(0, 2)")
    assert {name for name, prior in priors.items() if prior.arguments == (0, 7)} == {
        *("Intercept", "b_x", "sd_g__Intercept", "sd_g__x")
    }
    assert priors["sd_h__sigma_Intercept"].arguments == (0, 2)


@pytest.mark.parametrize(("right", "names"), [("s", ["Intercept_sigma"]), ("0 + factor(o)", ["b_sigma_factor(o)0"])])
def test_defaults_for_sigma_follow_the_units(right, names):
    plain, scaled = (priors_of(f"bf(y ~ x, sigma ~ {right})", TABLE.assign(y=TABLE.y * unit)) for unit in (1, 1000))
    for name in names:
        assert np.subtract(scaled[name].arguments, plain[name].arguments) == pytest.approx([0, np.log(1000), 0])


def test_default_priors_count_a_row_as_often_as_its_weight():
    counted = TABLE.assign(w=np.arange(len(TABLE)) % 3.0)
    counted.loc[counted.w == 0, ["y", "s"]] = 1e6
    repeated = counted.loc[counted.index.repeat(counted.w.astype(int))].reset_index(drop=True)
    terms = "x + s + o + (s | g)"
    weighted, plain = make_model(f"y | weights(w) ~ {terms}", counted), make_model(f"y ~ {terms}", repeated)
    assert weighted.centre == pytest.approx(plain.centre)
    for ours, theirs in zip(weighted.parameters(), plain.parameters(), strict=True):
        assert ours.prior.arguments == pytest.approx(theirs.prior.arguments)


def test_one_formula_can_serve_two_parameters_and_a_model_survives_its_file(tmp_path):
    model = make_model("bf(y ~ x) + lf(sigma + nu ~ s)", TABLE, "student")
    model.save(tmp_path / "model.npz")
    assert load_model(tmp_path / "model.npz").specification == model.specification
    assert model.coefficients[2:] == ["b_sigma_Intercept", "b_sigma_s", "b_nu_Intercept", "b_nu_s"]


@pytest.mark.parametrize(
    ("formula", "priors", "cause"),
    [
        ("bf(y ~ x, zi ~ x)", {}, "has no parameter zi"),
        ("bf(y ~ x, sigma ~ x, sigma = 1)", {}, "given twice"),
        ("bf(y ~ x, sigma = -1)", {}, "not between 0 and inf"),
        ("bf(y ~ x, sigma = s)", {}, "write sigma ~"),
        ("bf(y ~ x, log(sigma) ~ s)", {}, "formula for one of the family's parameters"),
        ("bf(y ~ x, sigma ~ 0)", {}, "formula of sigma has no terms"),
        ("bf(y ~ x, sigma ~ s + I(2*s))", {}, "formula of sigma, some columns are aliased"),
        ("bf(y ~ x, center = FALSE)", {}, "`center` is not supported"),
        ("bf(y ~ x, sigma ~ x)", {"sigma": "normal(0, 1)"}, "Intercept_sigma"),
        ("bf(y ~ sigma_x, sigma ~ x)", {}, "would name two things"),
    ],
)
def test_errors(formula, priors, cause):
    with pytest.raises(UserError, match=cause):
        make_model(formula, TABLE.assign(sigma_x=TABLE.s), priors=priors)
