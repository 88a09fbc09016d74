"""Any text gives a model or a UserError."""

import contextlib
import os

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorline.design.families import FAMILIES
from priorline.design.language.evaluation import evaluate_filter
from priorline.design.language.functions import FUNCTIONS
from priorline.design.language.parser import parse
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.recipe import Recipe
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
fuzz = settings(derandomize=True, deadline=None, database=None, max_examples=int(os.environ.get("FUZZ_EXAMPLES", 200)))

RNG = np.random.default_rng(1)
TABLE = from_frame(
    pd.DataFrame(
        {
            "y": RNG.integers(0, 2, 30),
            "x": RNG.normal(size=30),
            "z": np.r_[np.nan, RNG.uniform(1, 3, 29)],
            "f": [None, *RNG.choice(["a", "b", "c"], 29)],
            "ok": RNG.random(30) < 0.5,
            "none": np.nan,
        }
    )
)
ATOMS = ["x", "z", "f", "ok", "y", "none", ".", "0", "1", "2", "3", "1e308", "Inf", "NA", "NULL", "T", "'a'", "c(1,2)"]
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "|", "||", "&", "==", "<"]
CALLS = [name for name in FUNCTIONS if name[0].isalpha()] + ["offset", "cbind", "trials", "cens", "se", "weights"]
TAGS = ["", "", "", "", "", "", "ref=", "df=", "labels=", "knots=", "x=", "raw="]


def grow(inner):
    arguments = st.lists(st.builds(str.__add__, st.sampled_from(TAGS), inner), min_size=1, max_size=3).map(",".join)
    return st.one_of(
        st.builds("{}({})".format, st.sampled_from(CALLS), arguments),
        st.builds("{}{}{}".format, inner, st.sampled_from(OPERATORS), inner),
        st.builds(str.format, st.sampled_from(["({})", "I({})", "-{}", "(!{})", "(1|{})", "({}|f)"]), inner),
    )


expressions = st.recursive(st.sampled_from(ATOMS), grow, max_leaves=5)
scraps = st.lists(st.sampled_from([*ATOMS, *OPERATORS, *'()~,=`"\\ #', "log("]) | st.text(max_size=2)).map("".join)


def build_and_reapply(formula, family):
    try:
        design = build_design(formula, TABLE, family)
    except UserError:
        return
    assert np.isfinite(design.rows.x).all() and np.isfinite(design.rows.y).all()
    recipe = msgspec.json.decode(msgspec.json.encode(design.recipe), type=Recipe)
    alone, among = apply_recipe(recipe, from_frame(design.frame.iloc[-1:])), design.rows[-1:]
    for name, array in among.arrays().items():
        np.testing.assert_allclose(alone.arrays()[name], array, atol=1e-12)
    assert [group.level for group in alone.groups] == [group.level for group in among.groups]


@fuzz
@given(expressions)
def test_any_terms(terms):
    build_and_reapply(f"y ~ {terms}", FAMILIES["gaussian"])


@fuzz
@given(
    st.sampled_from(["{}", "y | trials({})", "y | cens({})", "cbind(y, {})"]),
    expressions,
    st.sampled_from(list(FAMILIES.values())),
)
def test_any_response(template, response, family):
    build_and_reapply(template.format(response) + " ~ 1", family)


@fuzz
@given(scraps | expressions)
def test_any_filter(text):
    with contextlib.suppress(UserError):
        assert evaluate_filter(text, TABLE.column, TABLE.frame.index).shape == (30,)


@fuzz
@given(scraps | expressions)
def test_any_text_is_refused_or_keeps_its_spelling(text):
    try:
        tree = parse(text)
    except UserError:
        return
    assert parse(tree.text) == tree
    build_and_reapply(f"y ~ {text}", FAMILIES["gaussian"])
