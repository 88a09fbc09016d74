"""Several responses and mi(): what a formula means, as in brms, and what is refused."""

import contextlib
import os

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorline.design.families import FAMILIES
from priorline.design.joint.writing import joint_formula, parts_of
from priorline.design.matrix import build_design
from priorline.design.model import load_model
from priorline.design.tables.dataset import from_frame
from priorline.engine.layout import Layout
from priorline.engine.reduction import reduce_model
from priorline.errors import UserError
from support import make_model

RNG, SIZE = np.random.default_rng(3), 24
TABLE = pd.DataFrame(
    {name: RNG.normal(5, 1, SIZE) for name in ("a", "b", "x", "z")}
    | {"g": np.resize(list("pqrs"), SIZE), "yes": np.arange(SIZE) % 2, "first": np.arange(SIZE) < 14, "se": 0.5},
    index=np.arange(1, SIZE + 1),
)
TABLE["gappy"] = TABLE.x.where(TABLE.index % 4 != 0)
TABLE["early"] = TABLE.z.where(TABLE["first"])


def names(formula, family="gaussian", **given):
    return [parameter.name for parameter in make_model(formula, TABLE, family, **given).parameters()]


@pytest.mark.parametrize(
    "formula",
    [
        "mvbind(a, b) ~ x",
        "bf(mvbind(a, b) ~ x) + set_rescor(TRUE)",
        "bf(a ~ x) + bf(b ~ x)",
        "mvbf(a ~ x, bf(b ~ x), rescor = TRUE)",
        'bf(a ~ x) + gaussian() + (bf(b ~ x) + brmsfamily("gaussian", link = "identity")) + set_rescor()',
    ],
)
def test_spellings_of_one_model(formula):
    assert names(formula) == ["Intercept_a", "b_a_x", "Intercept_b", "b_b_x", "sigma_a", "sigma_b", "rescor"]


def test_a_family_or_lf_belongs_to_the_formula_before_it():
    model = make_model('bf(a ~ x) + lf(sigma ~ z) + student() + bf(yes ~ x, family = bernoulli("probit"))', TABLE)
    assert [(r.family_name, r.mean.link_name) for r in model.recipe.responses] == [
        ("student", "identity"),
        ("bernoulli", "probit"),
    ]
    assert {"b_sigma_a_z", "nu_a"} <= {parameter.name for parameter in model.parameters()}
    assert not model.recipe.residuals


def test_correlated_student_residuals_share_one_nu():
    assert [name for name in names("mvbind(a, b) ~ 1", "student") if name.startswith("nu")] == ["nu"]


def test_only_terms_with_one_id_are_correlated_across_responses():
    (grouping,) = make_model("mvbind(a, b) ~ (1 | p | g) + (0 + x | g)", TABLE).recipe.groupings
    assert grouping.coefficients == ["a_Intercept", "a_x", "b_Intercept", "b_x"]
    assert grouping.blocks == [[0, 2], [1], [3]]


def test_a_bare_class_covers_every_response_and_a_narrower_key_wins():
    priors = {"b": "normal(0, 1)", "b_b": "normal(0, 2)", "sigma": "exponential(1)", "rescor": "lkj(3)"}
    keys = {p.name: p.key for p in make_model("mvbind(a, b) ~ x", TABLE, priors=priors).parameters() if p.key}
    assert keys == {"b_a_x": "b", "b_b_x": "b_b", "sigma_a": "sigma", "sigma_b": "sigma", "rescor": "rescor"}


def test_a_response_in_view_is_the_model_that_it_would_be_alone(tmp_path):
    make_model("bf(a ~ x + (1 | g)) + bf(b ~ z + offset(x), sigma ~ x)", TABLE).save(tmp_path / "model.npz")
    view, alone = load_model(tmp_path / "model.npz").of("b"), make_model("bf(b ~ z + offset(x), sigma ~ x)", TABLE)
    assert view.data_digest() == alone.data_digest()
    assert [(p.prior, p.column) for p in view.parameters()] == [(p.prior, p.column) for p in alone.parameters()]


def test_a_gap_drops_the_row_for_all_responses_unless_it_is_imputed_or_outside_the_subset():
    def used(formula):
        return len(build_design(formula, from_frame(TABLE), FAMILIES["gaussian"]).rows)

    assert used("bf(a ~ gappy) + bf(b ~ x)") == 18
    assert used("bf(a ~ mi(gappy)) + bf(gappy | mi() ~ z)") == 24
    assert used("bf(a | subset(first) ~ early) + bf(b ~ x)") == 24
    assert used("bf(a | subset(first) ~ gappy) + bf(b ~ x)") == 21


def test_a_given_intercept_prior_leaves_mi_uncentred_as_brms_does():
    formula = "bf(a ~ mi(gappy) + z) + bf(gappy | mi() ~ 1)"
    assert make_model(formula, TABLE).centre[1:3] == pytest.approx([TABLE.gappy.mean(), TABLE.z.mean()])
    assert make_model(formula, TABLE, priors={"Intercept_a": "normal(0, 1)"}).centre[1] == 0


def test_rows_with_unknown_values_are_never_merged():
    table = pd.DataFrame({"yes": [0, 0, 1, 1] * 3, "x": [np.nan] * 4 + [1, 1, 2, 2] * 2}, index=np.arange(1, 13))
    model = make_model("bf(yes ~ mi(x), family = bernoulli) + bf(x | mi() ~ 1)", table)
    layout = Layout(reduce_model(model))
    assert sorted(layout.model.rows.weights) == [1, 1, 1, 1, 4, 4]
    assert [block.size for block in layout.blocks] == [4]


def test_a_written_formula_gives_the_same_model():
    formula = "bf(a | weights(z) + subset(first) ~ mi(x), sigma ~ z, nu = 4) + student() + bf(x | mi(se) ~ 1)"
    model = make_model(formula, TABLE)
    again = make_model(joint_formula(parts_of(model.recipe), False), TABLE, "poisson")
    assert (again.data_digest(), again.parameters()) == (model.data_digest(), model.parameters())


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("a ~ mi(gappy)", r"bf\(gappy \| mi\(\) ~ 1\)"),
        ("a ~ me(x, se)", r"mi\(se\)"),
        ("bf(a ~ x) + bf(a ~ z)", "two formulas"),
        ("bf(a ~ x) + bf(b ~ a)", "set_rescor"),
        ("bf(a ~ x) + bf(yes ~ x, family = bernoulli) + set_rescor(TRUE)", "all responses gaussian"),
        ("bf(a | subset(first) ~ x) + bf(b ~ x) + set_rescor(TRUE)", "without subset"),
        ("bf(a ~ x) + bf(b ~ x, family = gausian)", '"gaussian"'),
        ("bf(a ~ x) + bf(b ~ x) + set_mecor(TRUE)", "set_mecor"),
        ("bf(a | mi() ~ mi(b)) + bf(b | mi() ~ mi(a))", "circle"),
        ("bf(a ~ log(mi(x))) + bf(x | mi() ~ 1)", "nothing else"),
        ("bf(a ~ (mi(x) | g)) + bf(x | mi() ~ 1)", "nothing else"),
        ("bf(a ~ k * z, k ~ mi(x), nl = TRUE) + bf(x | mi() ~ 1)", "non-linear"),
        ("bf(a ~ x + ar(p = 1)) + bf(b ~ x)", "only with one response"),
        ("bf(a ~ mi(x, idx = g)) + bf(x | mi() ~ 1)", "idx"),
        ("bf(a ~ mi(yes)) + bf(yes | mi() ~ 1, family = bernoulli)", "continuous family"),
        ("bf(a ~ mi(x)) + bf(x | mi(gappy) ~ 1)", "missing or negative in row 4"),
        ("bf(a ~ mi(x)) + bf(x | mi() + subset(first) ~ 1)", "outside of its subset"),
        ("bf(a | subset(x) ~ 1) + bf(b ~ 1)", "TRUE or FALSE"),
        ("bf(a ~ x) + bf(b ~ nothing)", "for the response b"),
    ],
)
def test_refusals(formula, words):
    with pytest.raises(UserError, match=words):
        make_model(formula, TABLE)


LEFT = ["a", "b", "yes", "gappy | mi()", "x | mi(se)", "mvbind(a, b)", "mvbind()", "a | subset(first)", "g | mi()"]
LEFT += ["early | mi() + subset(first)", "mvbind(a, gappy) | mi()", "b | mi(g)", "1 | mi()", "log(gappy) | mi()"]
RIGHT = ["1", "0", "z", ".", "mi(gappy)", "mi(x) * g", "mi(x):mi(gappy)", "I(mi(x)^2)", "mi()", "mi(early)", "mi(1)"]
RIGHT += ["(1 | p | g)", "(z | g)", "offset(z)", "early", "s(z, k = 4)", "z - mi(x)"]
REST = ["", "", "", ", sigma ~ mi(x)", ", family = lognormal", ", family = bernoulli()", ", family = 1", ", nu = 3"]
ENDS = ["", "", " + set_rescor(TRUE)", " + set_rescor(x)", " + student()", ' + lf(sigma ~ z, resp = "a")', " + lf()"]
terms = st.lists(st.sampled_from(RIGHT), min_size=1, max_size=2).map(" + ".join)
one = st.builds("bf({} ~ {}{})".format, st.sampled_from(LEFT), terms, st.sampled_from(REST))


@settings(derandomize=True, deadline=None, database=None, max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
@given(st.lists(one, min_size=1, max_size=3).map(" + ".join), st.sampled_from(ENDS))
def test_any_joint_formula_gives_a_model_or_a_plain_error(formula, end):
    with contextlib.suppress(UserError):
        model = make_model(formula + end, TABLE)
        for response in model.recipe.responses:
            view = model.of(response.name)
            assert np.isfinite(view.rows.x).all()
            assert len(view.coefficients) == view.rows.x.shape[1]
