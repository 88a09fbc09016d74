import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from invented import TABLE, invented_fit
from priorline.errors import UserError
from priorline.plan.loading import convert, parse_yaml
from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.questions import answer, check_questions
from priorline.posterior.effects.statements import equivalences
from priorline.store.draws import Draws, Variable

FIT = invented_fit("real ~ scale(x) * f + poly(t, 2) + (1 | g)")


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("b_fb > b_fc", FIT["b_fb"] > FIT["b_fc"]),
        ("b_scale(x)+b_scale(x):fb>0.6", FIT["b_scale(x)"] + FIT["b_scale(x):fb"] > 0.6),
        ("exp(`b_poly(t, 2)1`) < 1.3 & sigma > 1", (np.exp(FIT["b_poly(t, 2)1"]) < 1.3) & (FIT["sigma"] > 1)),
        ("r_g[A, Intercept] <= r_g[B,Intercept]", FIT["r_g[A,Intercept]"] <= FIT["r_g[B,Intercept]"]),
    ],
)
def test_the_probability_is_the_share_of_draws(text, truth):
    assert 0 < answer(text, FIT.draws).probability == truth.mean() < 1


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("ab -+<>=(),[]#'\"\\é1.", min_size=1, max_size=8).map(str.strip).filter(bool))
def test_any_level_can_be_named(level):
    values = np.array([[[0.0, 1.0], [0.0, 3.0], [0.0, -1.0], [0.0, 2.0]]])
    draws = Draws({"b": Variable(values, {}, ["b_z", f"b_f{level}"])})
    assert answer(f"b_f{level} > b_z", draws).probability == 0.75


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("b_x > 0", r'no parameter is called "b_x".* b_scale\(x\)'),
        ("b_scale(z) > 0", r'no parameter is called "b_scale\(z\)"'),
        ("b_fb == 0", "rope"),
        ("b_fb = 0", "rope"),
        ("log(b_fb - 0.3) > 0", "no value in"),
        ("__import__('os') > 0", "cannot read"),
    ],
)
def test_a_faulty_statement_names_the_cause(text, message):
    with pytest.raises(UserError, match=message):
        answer(text, FIT.draws)


def test_names_are_checked_without_a_posterior():
    undefined_in_the_prior = "log(-b_fb) > 0"
    check_questions(
        Effects(statements=[undefined_in_the_prior], rope={"x": [0.1], "b": [0.1], "log(-b_fc)": [1]}),
        FIT.model,
        TABLE,
        {},
    )
    for asked in (Effects(statements=[undefined_in_the_prior, "b_fbb > 0"]), Effects(rope={"b_fbb": [0.1]})):
        with pytest.raises(UserError, match='Did you mean "b_fb"'):
            check_questions(asked, FIT.model, TABLE, {})


def regions(text):
    return convert(parse_yaml(text.encode()), Effects).regions()


def test_a_region_covers_slopes_expressions_and_predictors():
    asked = regions("rope: {b: 0.3, b_fb: [0, 0.2], b_fb - b_fc: 0.1, x: [0.4, 0.5]}")
    found = {e.term: e for e in equivalences(asked, FIT.draws, marginal_effects(FIT, TABLE), FIT.model) if not e.within}
    assert "b_Intercept" not in found
    assert found["b_fc"].probability == np.mean(np.abs(FIT["b_fc"]) <= 0.3)
    assert found["b_fb"].probability == np.mean(np.abs(FIT["b_fb"] - 0.1) <= 0.1)
    assert found["b_fb - b_fc"].probability == np.mean(np.abs(FIT["b_fb"] - FIT["b_fc"]) <= 0.1)
    slope = (FIT["b_scale(x)"] + (FIT["b_scale(x):fb"] + FIT["b_scale(x):fc"]) / 3) / TABLE.x.std()
    assert found["x"].probability == np.mean(np.abs(slope - 0.45) <= 0.05)


def test_regions_as_they_are_written():
    assert regions("rope: 0.1") == regions("rope: [-0.1, 0.1]") == {"b": (-0.1, 0.1)}
    for text in ("rope: [1, -1]", "rope: [1, 2, 3]", "rope: {b: -1}"):
        with pytest.raises(UserError, match="two rising numbers"):
            regions(text)
