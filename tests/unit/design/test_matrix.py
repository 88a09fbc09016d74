"""Model matrices against R's, which r_answers.R wrote, and recipes on new data."""

import json
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pytest

from priorline.design.audit import Scaling, announce_dropped
from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.recipe import Recipe
from priorline.design.tables.dataset import from_frame, load_dataset
from priorline.design.terms.linear import Part
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset

ANSWERS = json.loads(Path(__file__).with_name("r_answers.json").read_text())
TABLE, NEW = pd.DataFrame(ANSWERS.pop("table"), index=range(1, 25)), pd.DataFrame(ANSWERS.pop("new"))


def design(formula, frame=TABLE, family=FAMILIES["gaussian"], **columns):
    return build_design(formula, from_frame(frame.assign(**columns)), family)


def reapply(fitted, frame, response=False):
    stored = msgspec.json.decode(msgspec.json.encode(fitted.recipe), type=Recipe)
    return apply_recipe(stored, from_frame(frame), response)


@pytest.mark.parametrize("formula", ANSWERS)
def test_matrix_is_that_of_r(formula):
    fitted, answer = design(formula), ANSWERS[formula]
    assert fitted.recipe.response.mean.linear.columns == answer["columns"]
    assert len(fitted.rows) == answer["rows"]
    sums = np.sqrt(np.arange(1, answer["rows"] + 1)) @ fitted.rows.x
    np.testing.assert_allclose(sums, answer["weighted_sums"], rtol=1e-9)
    if "new" in answer:
        np.testing.assert_allclose(reapply(fitted, NEW).x, answer["new"], rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize(
    "terms",
    [
        "I(x - mean(x)) + I(z/sd(z)) + I(z > median(z))",
        "factor(k) + relevel(f, 'None') + ok",
        "as.numeric(f) + cut(z, quantile(z), include.lowest = TRUE)",
        "factor(k, labels = c('u', 'v', 'w')) + cut(x, 2)",
    ],
)
def test_one_row_gives_what_it_gives_among_many(terms):
    fitted = design(f"y ~ {terms}")
    for row in range(6):
        np.testing.assert_array_equal(reapply(fitted, TABLE.iloc[[row]]).x[0], fitted.rows.x[row])


def test_dot_is_every_column_not_on_the_left():
    frame = TABLE[["y", "x", "z", "soil pH"]]
    assert design("y | weights(z) ~ .", frame).recipe.formula == "y | weights(z) ~ x + `soil pH`"
    assert design("log(z) ~ .^2 - y:x", frame).recipe.response.mean.linear.columns[4:] == ["y:`soil pH`", "x:`soil pH`"]


def test_python_keywords_are_ordinary_names():
    fitted = design("lambda ~ class + None", **{"lambda": TABLE.y, "class": TABLE.x, "None": TABLE.z})
    assert fitted.recipe.response.mean.linear.columns == ["Intercept", "class", "None"]


def test_offsets_add_up_and_follow_new_data():
    fitted = design("y ~ x + offset(log(z)) + offset(k)")
    np.testing.assert_allclose(fitted.rows.offset, np.log(TABLE.z) + TABLE.k)
    np.testing.assert_allclose(reapply(fitted, TABLE.assign(z=2 * TABLE.z)).offset - fitted.rows.offset, np.log(2))


def test_plain_intercept_keeps_treatment_coding():
    recipe = design("y ~ 0 + Intercept + g").recipe
    assert (recipe.response.mean.linear.columns, recipe.response.mean.linear.intercept) == (["Intercept", "gQ"], False)


def test_recipe_says_what_each_column_does():
    recipe = design("log(z) ~ scale(x)*g + factor(k) + offset(y) + (ok | f)").recipe
    assert (recipe.covariates, recipe.categorical) == (["x", "g", "k", "ok"], ["g", "k", "ok"])
    assert (recipe.response.columns, recipe.offset_columns, recipe.grouping_columns) == (["z"], ["y"], {"f": ["f"]})
    assert recipe.response.mean.linear.parts[2:] == [
        Part("factor(k)", [3, 4], ["k"]),
        Part("scale(x):g", [5], ["x", "g"]),
    ]


def test_audit():
    fitted = design("y ~ scale(x) + gaps + f", y=TABLE.y.mask(TABLE.index.isin([9, 20])))
    assert fitted.audit.dropped == {"y": [9, 20], "gaps": [2, 9]}
    assert fitted.audit.reference_levels == {"f": "A"}
    assert fitted.audit.scaling == {"scale(x)": Scaling(pytest.approx(TABLE.x.mean()), pytest.approx(TABLE.x.std()))}
    assert announce_dropped(fitted.audit) == "Dropped 3 of 24 rows for missing values in y (2), gaps (2)."
    assert list(fitted.frame.index) == list(fitted.rows.number) == [n for n in range(1, 25) if n not in (2, 9, 20)]
    assert announce_dropped(design("y ~ x").audit) is None


def test_the_first_declared_level_is_the_reference(tmp_path):
    (path := tmp_path / "doses.csv").write_text("y,dose\n1,high\n2,None\n4,low\n3,low\n")
    table = load_dataset(path, Dataset(path=str(path), levels={"dose": ["low", "None", "high"]}))
    assert build_design("y ~ dose", table, FAMILIES["gaussian"]).recipe.response.mean.linear.columns == [
        "Intercept",
        "doseNone",
        "dosehigh",
    ]


def test_a_level_whose_rows_are_all_dropped_goes():
    fitted = design("y ~ f", y=TABLE.y.mask(TABLE.f == "A"))
    assert fitted.recipe.response.mean.linear.columns == ["Intercept", "fNone"]
    assert list(fitted.frame.f.cat.categories) == ["b", "None"]


def test_a_fault_in_a_dropped_row_is_none():
    assert len(design("y ~ log(z) + I(gaps/z)", z=TABLE.z.mask(TABLE.gaps.isna(), 0)).rows) == 22


def test_new_data():
    fitted = design("y ~ x + f")
    rows = reapply(fitted, pd.DataFrame({"x": [1, None, 3], "f": ["None", "b", None]}))
    assert list(rows.number) == [0] and np.isnan(rows.y).all()
    assert len(reapply(fitted, pd.DataFrame({"x": [1], "f": [np.nan]}))) == 0
    with pytest.raises(UserError, match=r'level "Nome" of f .* "None"'):
        reapply(fitted, pd.DataFrame({"x": [1], "f": ["Nome"]}))
    with pytest.raises(UserError, match="x held numbers"):
        reapply(fitted, pd.DataFrame({"x": ["tall"], "f": ["b"]}))


def test_codes_match_when_new_data_read_them_as_numbers():
    fitted = design("y ~ f", f=TABLE.f.map({"A": "01", "b": "02", "None": "2b"}))
    assert reapply(fitted, pd.DataFrame({"f": [2]})).x.tolist() == [[1, 1, 0]]


def test_powers_of_a_year_are_not_aliased():
    assert len(design("y ~ year + I(year^2)", year=2000 + np.arange(24) % 7).recipe.response.mean.linear.columns) == 3


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ gapz", 'Did you mean "gaps"'),
        ("y ~ x - gapz", 'Did you mean "gaps"'),
        ("y ~ sqr(z)", 'Did you mean "sqrt"'),
        ("y ~ scale(x, centre = FALSE)", 'Did you mean "center"'),
        ("y ~ scale(log(k - 1))", r"log\(k - 1\) needs values above zero: k - 1 is 0 in row 13"),
        ("y ~ I(sqrt(-z) > 1)", r"sqrt\(-z\) needs values of zero or more"),
        ("y ~ I(x/(k - 10))", "divides by zero: k - 10 is 0 in row 1,"),
        ("y ~ log(f)", "numbers are needed"),
        ("y ~ I(f == c('A', 'b'))", "use %in%"),
        ("y ~ I(z > 0)", 'only one level, "TRUE"'),
        ("y ~ relevel(f, 'none')", 'Did you mean "None"'),
        ("y ~ factor(g, levels = c('p', 'q'))", 'Did you mean "Q"'),
        ("y ~ x + I(0*x + 3)", "is constant"),
        ("y ~ x + I(x)", r"I\(x\) repeats x"),
        ("y ~ x + k + z + I(2*x - z)", r"I\(2 \* x - z\) follows from x, z\."),
        ("y ~ f:g", "fNone:gQ follows from Intercept"),
        ("y ~ x + x:f - 1", "aliased"),  # R keeps every level of f here, and gives NA for the last.
        ("y ~ factor(x) + f*g*z", "only 24 complete rows"),
        ("I(0*y) ~ x", "0 in every row"),
        ("y ~ x + y", "both sides"),
        ("y ~ 0", "nothing to estimate"),
        ("y ~ x/2", r"Use I\("),
        ("y ~ x:offset(z)", "interaction"),
        ("y ~ x - offset(z)", "cannot be subtracted"),
        ("y ~ log(mo(k))", "population-level term"),
        ("y ~ soil pH", "backticks"),
        ("y ~ log(x", "ends too soon"),
        ("y = x", "=="),
        ("~ x", "a response"),
        ("y ~ __import__('os')", "cannot read"),
        pytest.param("y ~ " + "(" * 5000 + "x" + ")" * 5000, "nested more than 200", id="deep"),
        pytest.param("y ~ " + "x + " * 30_000 + "z", "100,000 characters", id="long"),
        pytest.param("y ~ " + "*".join(f"I(x^{k})" for k in range(40)), "2,000 terms", id="wide"),
    ],
)
def test_errors(formula, message):
    with pytest.raises(UserError, match=message):
        design(formula)


def test_an_id_column_is_refused_before_the_matrix_is_made():
    frame = pd.DataFrame({"y": np.arange(50_000.0), "id": np.arange(50_000)})
    with pytest.raises(UserError, match=r"factor\(id\) has 50,000 levels"):
        design("y ~ factor(id)", frame)


def test_a_formula_of_many_terms_is_not_deep():
    assert design("y ~ " + "x + " * 3000 + "z").recipe.response.mean.linear.columns == ["Intercept", "x", "z"]


def test_a_faulty_column_called_t_is_not_true(tmp_path):
    (path := tmp_path / "table.csv").write_text("y,T\n1,20.5\n2,21.5\n3,warm\n5,19.5\n")
    with pytest.raises(UserError, match="warm"):
        build_design("y ~ 0 + I(2*T)", load_dataset(path, Dataset(path="table.csv")), FAMILIES["gaussian"])
