"""Smooths and Gaussian processes against brms and mgcv, whose answers smooth_answers.R wrote."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.special import gamma, kv

from priorline.design.curves.splines import Cubic, radial, radial_sums
from priorline.design.matrix import apply_recipe
from priorline.design.model import load_model
from priorline.design.parameters import Named
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.plan.schema.prior import parse_prior
from support import make_model

ANSWERS = json.loads(Path(__file__).with_name("smooth_answers.json").read_text())
ROWS = [0, 1, 16, 39]
COUNT = np.arange(1, 61)
TABLE = pd.DataFrame(
    {
        "y": np.sin(COUNT),
        "x": np.round(10 * (COUNT * 0.618 % 1) ** 1.5, 1),
        "z": np.round(5 + 3 * np.cos(COUNT**2), 2),
        "w": 1 + COUNT % 7,
        "month": 1 + COUNT % 12,
        "g": np.array(list("abc"))[COUNT // 2 % 3],
    }
).assign(o=lambda table: pd.Categorical(table.g, ordered=True))
# Where rounding picks mgcv's basis: the two free columns of a surface, the flat part of fs, and a cyclic margin.
LOOSE = {
    "s(x, z, k = 12)": (1e-5, 0.1),
    's(x, g, bs = "fs", k = 5)': (0.06, 1e-5),
    't2(x, month, bs = c("cr", "cc"))': (2e-3, 1e-5),
}


def model_of(term, table=TABLE, **priors):
    return make_model(f"y ~ {term}", table, priors=priors)


def new_rows(model, table):
    return apply_recipe(model.recipe, from_frame(table), response=False).x


@pytest.mark.parametrize("term", ANSWERS["smooths"])
def test_each_block_has_the_prior_covariance_of_brms(term):
    model, answer, blocks, free = model_of(term), ANSWERS["smooths"][term], [], []
    for own in model.recipe.terms[1:]:
        first, *rest = np.split(
            model.rows.x[ROWS, own.places], np.cumsum([len(own.columns) - own.penalised, *own.blocks[:-1]]), axis=1
        )
        blocks, free = blocks + rest, [*free, first]
    in_blocks, in_free = LOOSE.get(term, (1e-5, 1e-5))
    wanted = np.array(answer["blocks"])
    if "fs" in term:
        blocks, wanted = [blocks[0], np.hstack(blocks[1:])], [wanted[0], wanted[1] + wanted[2]]
    pairs = [(*pair, in_blocks) for pair in zip(blocks, wanted, strict=True)]
    for x, expected, share in [*pairs, (np.hstack(free), answer["free"], in_free)]:
        assert x @ x.T == pytest.approx(np.array(expected), abs=share * np.abs(expected).max())


@pytest.mark.parametrize("term", ANSWERS["processes"])
def test_a_process_has_the_basis_and_length_prior_of_brms(term):
    model, answer = model_of(term), ANSWERS["processes"][term]
    assert model.rows.x[ROWS, 1:] == pytest.approx(np.array(answer["x"]), abs=1e-6)
    assert np.array(model.recipe.terms[1].waves.frequencies) == pytest.approx(np.array(answer["frequencies"]))
    expected = parse_prior(np.ravel(answer["prior"])[0]).arguments
    assert model.parameters("term")[1].prior.arguments == pytest.approx(expected, rel=1e-4)


def exact(distance, nu):
    r = np.sqrt(2 * min(nu, 1e3)) * distance.clip(1e-9)
    return np.exp(-(distance**2) / 2) if np.isinf(nu) else 2 ** (1 - nu) / gamma(nu) * r**nu * kv(nu, r)


@pytest.mark.parametrize(
    ("term", "nu", "lengths"),
    [
        ("gp(x)", np.inf, [0.02, 0.1, 0.5, 2]),
        ('gp(x, cov = "matern52")', 2.5, [0.04, 0.3, 2]),
        ('gp(x, cov = "matern32")', 1.5, [0.05, 0.3, 2]),
        ('gp(x, k = 900, c = 2, cov = "exponential")', 0.5, [0.3]),
        ("gp(x, z)", np.inf, [0.1, 0.3, 1]),
        ('gp(x, z, cov = "matern52")', 2.5, [0.2, 1]),
    ],
)
def test_the_waves_give_the_exact_covariance(term, nu, lengths):
    model = model_of(term)
    own, x = model.recipe.terms[1], model.rows.x[:, 1:]
    points = TABLE[own.reads].to_numpy()
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    for length in lengths:
        scales = own.scales(Named.of([own.sd, own.lengths[0]], np.array([2, length])))
        assert x * scales**2 @ x.T / 4 == pytest.approx(exact(distances / distances.max() / length, nu), abs=0.03)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.floats(0.1, 3), min_size=3, max_size=9), st.booleans())
def test_a_cubic_is_the_spline_through_its_coefficients(gaps, cyclic):
    knots = np.cumsum([0, *gaps])
    values, x = np.cos(knots * 7), np.linspace(-3, knots[-1] + 3, 50)
    values[-1] = values[0]
    spline = CubicSpline(knots, values, bc_type="periodic" if cyclic else "natural")
    inside = x if cyclic else x.clip(0, knots[-1])
    found = Cubic(knots.tolist(), cyclic).columns(x[:, None]) @ values[: len(knots) - cyclic]
    assert found == pytest.approx(spline(inside) + spline(inside, 1) * (x - inside), abs=1e-8)


def test_running_sums_give_the_radial_functions():
    rng = np.random.default_rng(1)
    points, knots, weights = (
        rng.normal(0, 2, (30, 1)),
        np.sort(rng.normal(size=(9, 1)), axis=0),
        rng.normal(size=(9, 3)),
    )
    assert radial_sums(points, knots, weights) == pytest.approx(radial(points, knots) @ weights)


@pytest.mark.parametrize(
    "term", [*ANSWERS["smooths"], "gp(x, by = g)", "gp(x, z, k = 3, by = w)", "s(log(z)) + s(scale(x))"]
)
def test_a_stored_model_makes_the_same_columns_of_one_new_row(term, tmp_path):
    model = model_of(term)
    model.save(tmp_path / "model.npz")
    assert new_rows(load_model(tmp_path / "model.npz"), TABLE[16:17]) == pytest.approx(model.rows.x[16:17])


@pytest.mark.parametrize("term", ["s(x)", 's(x, bs = "cr")', "t2(x, z)", "gp(x)", "s(z, by = x)"])
def test_default_priors_are_free_of_units(term):
    def covariance(table):
        model = model_of(term, table)
        own = model.parameters("coefficient", "term")
        values = Named.of([p.name for p in own], np.array([p.prior.arguments[-1] for p in own]))
        sds = np.r_[values[[p.name for p in model.parameters("coefficient")]], model.scales(values)]
        return model.rows.x[:, 1:] * sds**2 @ model.rows.x[:, 1:].T

    moved = TABLE.assign(x=TABLE.x * 1e6 + 1e9 * ("by" not in term), y=TABLE.y * 10)
    assert covariance(moved) / 100 == pytest.approx(covariance(TABLE), abs=1e-5)


def test_a_cyclic_smooth_repeats_with_the_period_of_its_knots():
    model = model_of('s(month, bs = "cc", k = 6, knots = list(month = c(0.5, 12.5)))')
    first, later, last = new_rows(model, pd.DataFrame({"month": [1, 25, 12]}))
    assert first == pytest.approx(later)
    assert first != pytest.approx(last)


def test_priors_reach_smooths_by_class_term_and_name():
    priors = {"b": "normal(0, 1)", "sds": "normal(0, 2)", "sds_s(x)": "normal(0, 3)", "sds_s(x):gb": "normal(0, 4)"}
    priors |= {"sds_sigma": "normal(0, 5)", "lscale": "normal(0, 6)"}
    model = make_model("bf(y ~ s(x, by = g, k = 4) + s(z) + gp(w), sigma ~ s(x))", TABLE, priors=priors)
    assert {p.name: p.prior.arguments[1] for p in model.parameters() if p.key} == {
        **dict.fromkeys(["bs_s(x):ga_1", "bs_s(x):gb_1", "bs_s(x):gc_1", "bs_s(z)_1"], 1),
        **{"sds_s(z)": 2, "sds_s(x):ga": 3, "sds_s(x):gb": 4, "sds_s(x):gc": 3, "sds_sigma_s(x)": 5, "lscale_gp(w)": 6},
    }


@pytest.mark.parametrize(
    ("term", "words"),
    [
        ("s(w)", "w has 7 different values, and k is 10. Set k = 7 or lower"),
        ("s(g)", "write by = g"),
        ('s(w, bs = "re")', "write factor()"),
        ('s(x, bs = "ps")', '`bs` must be one of "tp"'),
        ("s(x, bs = cr)", "text in quotes"),
        ("s(x, m = 1)", "`m` is not supported"),
        ("s(x, 5)", "settings by name"),
        ("s(x, k = 1e9)", "whole number from 3 to 200"),
        ("s(x, z, w)", "one or two numbers"),
        ("s(x, I(2 * x))", "on one line"),
        ("s(x) + s(x, k = 5)", "s(x) twice"),
        ("x + s(x)", "aliased"),
        ("s(x):g", "cannot be part of an interaction"),
        ("te(x, z)", "write t2()"),
        ("t2(x, z, k = 50)", "2,500 columns, and the limit is 2,000"),
        ('s(month, bs = "cc", k = 5, knots = c(2, 12))', "beyond the `knots`"),
        ('s(x, bs = "cr", k = 5, knots = c(1, 2, 3))', "Give as many as k"),
        ("gp(x, c = 2)", "`c` goes with `k`"),
        ("gp(x, k = 5, c = 0.3)", "does not hold the data"),
        ("gp(x, z, k = 45)", "from 1 to 44"),
        ("gp(g)", "must be one column of numbers"),
    ],
)
def test_misuse_is_refused_with_the_way_out(term, words):
    with pytest.raises(UserError) as error:
        model_of(term)
    assert words in str(error.value)


def test_new_data_must_lie_where_the_basis_holds():
    with pytest.raises(UserError, match=r"holds for x from .* but it is 30 in row"):
        new_rows(model_of("gp(x)"), pd.DataFrame({"x": [30.0]}))
    with pytest.raises(UserError, match='not seen the level "d"'):
        new_rows(model_of("s(x, by = g)"), pd.DataFrame({"x": [3.0], "g": ["d"]}))
