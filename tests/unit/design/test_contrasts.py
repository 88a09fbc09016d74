from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from priorline.design.contrasts import polynomials
from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.tables.dataset import from_frame, load_dataset
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset

FILES = Path(__file__).parent / "tables" / "files"
FROM_R = pd.read_csv(FILES / "contrasts.csv")  # See make.R.
TRIAL = pd.DataFrame(
    {"f": list("abcde") * 4, "g": list("u" * 10 + "v" * 10), "x": np.arange(1, 21) ** 2 % 7, "y": np.arange(20.0)}
)


@pytest.mark.parametrize("formula", FROM_R.formula.unique())
def test_columns_are_those_of_r(formula):
    expected = FROM_R[FROM_R.formula == formula]
    if formula == "C(f, helmert):g":  # Aliased with the intercept, in R too.
        formula, expected = f"0 + {formula}", expected[1:]
    design = build_design(f"y ~ {formula}", from_frame(TRIAL), FAMILIES["gaussian"])
    assert design.recipe.response.mean.linear.columns == list(expected.column.replace("(Intercept)", "Intercept"))
    matrix = np.array([values.split() for values in expected["values"]], float).T
    np.testing.assert_allclose(design.rows.x, matrix, atol=1e-10)
    np.testing.assert_allclose(apply_recipe(design.recipe, from_frame(TRIAL[-1:])).x, matrix[-1:], atol=1e-10)


@pytest.mark.parametrize(
    ("column", "keys", "expected"),
    [
        ("summed", {}, {"summed1": [1, 0, -1], "summed2": [0, 1, -1]}),
        ("named", {}, {"named1": [-1, 1, 0], "named2": [-1, -1, 2]}),
        ("custom", {}, {"customab": [-0.5, 0.5, 0], "customrest": [-1, -1, 2]}),
        ("custom", {"contrasts": {"custom": "contr.treatment"}}, {"customb": [0, 1, 0], "customc": [0, 0, 1]}),
        ("summed", {"filter": 'summed != "b"'}, {"summedc": [0, 1, 0]}),
        ("country", {"contrasts": {"country": "contr.sum"}}, {"country1": [-1, 1, -1]}),
    ],
)
def test_contrasts_of_the_file_or_the_dataset_also_code_new_data(column, keys, expected):
    table = load_dataset(FILES / "survey.RData", Dataset(path="", **keys))
    design = build_design(f"when ~ {column}", table, FAMILIES["gaussian"])
    assert (
        dict(zip(design.recipe.response.mean.linear.columns[1:], design.rows.x[:3, 1:].T.tolist(), strict=True))
        == expected
    )
    new = from_frame(design.frame.astype({column: "str"})[1:2])
    np.testing.assert_array_equal(apply_recipe(design.recipe, new).x, design.rows.x[1:2])


def test_the_audit_claims_no_reference_level_under_sum_coding():
    audit = build_design("y ~ C(f, sum) + C(g, SAS)", from_frame(TRIAL), FAMILIES["gaussian"]).audit
    assert (audit.reference_levels, audit.contrasts) == ({"C(g, SAS)": "v"}, {"C(f, sum)": "contr.sum"})


@pytest.mark.parametrize(
    ("call", "message"),
    [("C(f, contr.summ)", 'mean "contr.sum"'), ("C(f, contr.sum(3))", "5 levels"), ("C(f, base = 9)", "5 levels")],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(UserError, match=message):
        build_design(f"y ~ {call}", from_frame(TRIAL), FAMILIES["gaussian"])


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(2, 90))
def test_polynomials_are_orthonormal_and_sum_to_zero(k):
    basis = np.column_stack([np.full(k, k**-0.5), polynomials(k, k - 1)])
    np.testing.assert_allclose(basis.T @ basis, np.eye(k), atol=1e-12)
