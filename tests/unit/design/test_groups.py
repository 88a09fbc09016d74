"""Group terms. Names and orders are those of brms 2.23."""

import numpy as np
import pandas as pd
import pytest

from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError

RNG = np.random.default_rng(1)
TABLE = pd.DataFrame({"y": RNG.normal(size=12), "x": RNG.normal(size=12), "g": [10, 2, 1] * 4, "Z": ["b", "a"] * 6})


def design(terms, **columns):
    return build_design(f"y ~ {terms}", from_frame(TABLE.assign(**columns)), FAMILIES["gaussian"])


@pytest.mark.parametrize(
    ("terms", "coefficients", "blocks"),
    [
        ("(1 | g)", ["Intercept"], [[0]]),
        ("(x | g)", ["Intercept", "x"], [[0, 1]]),
        ("(x + Z || g)", ["Intercept", "x", "Zb"], [[0], [1], [2]]),
        ("0 + (0 + Z | g)", ["Za", "Zb"], [[0, 1]]),
        ("(1 | g) + x + (0 + x:Z | g)", ["Intercept", "x:Za", "x:Zb"], [[0], [1, 2]]),
    ],
)
def test_coefficients_and_blocks(terms, coefficients, blocks):
    (grouping,) = design(terms).recipe.groupings
    assert (grouping.levels, grouping.coefficients, grouping.blocks) == (["1", "2", "10"], coefficients, blocks)


def test_a_group_term_leaves_the_intercept_alone():
    assert design("x + (0 + x | g)").recipe.response.mean.linear.columns == ["Intercept", "x"]
    assert design("0 + (1 | g)").rows.x.shape == (12, 0)


def test_nesting_and_order():
    fitted = design("(1 | Z/g) + (x | g)")
    assert [grouping.name for grouping in fitted.recipe.groupings] == ["g", "Z", "Z:g"]
    levels = fitted.recipe.groupings[2].levels
    assert levels == ["a_1", "a_10", "a_2", "b_1", "b_10", "b_2"]
    assert [levels[at] for at in fitted.rows.groups[2].level] == list(TABLE.Z + "_" + TABLE.g.astype(str))
    np.testing.assert_array_equal(fitted.rows.groups[0].z, np.column_stack([np.ones(12), TABLE.x]))


def test_a_row_without_its_group_is_dropped():
    assert design("(1 | g)", g=TABLE.g.mask(TABLE.index == 3)).audit.dropped == {"g": [3]}


def test_new_groups_are_numbered_on():
    recipe = design("(1 | g)").recipe

    def levels(**columns):
        return apply_recipe(recipe, from_frame(pd.DataFrame(columns)), response=False).groups[0].level.tolist()

    assert levels(g=[7, 10, 8, 7, None]) == [3, 2, 4, 3, 5]
    assert levels(g=["new", "2"]) == [3, 1]
    assert levels(other=[0, 0]) == [3, 3]


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("(1 | g) + (x | g)", "Intercept varies by g in two"),
        ("(1 | g:Z) + (1 | Z:g)", "in two group terms"),
        ("x + 1 | g", "in brackets"),
        ("x * (1 | g)", "interaction"),
        ("(0 | g)", "nothing varies"),
        ("(1 | gr(g, dist = 'student'))", "is supported"),
        ("(1 | I(x > 99))", "only one level"),
        ("(x + I(2*x) | g)", "aliased"),
    ],
)
def test_errors(terms, message):
    with pytest.raises(UserError, match=message):
        design(terms)


def test_cells_with_one_name_are_not_merged():
    with pytest.raises(UserError, match='both called "a_b_c"'):
        design("(1 | g:Z)", g=["a_b", "a"] * 6, Z=["c", "b_c"] * 6)
