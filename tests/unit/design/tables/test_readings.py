"""A column has one reading: in a formula, in a filter and in new data."""

import datetime
import io
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.tables.dataset import from_frame
from priorline.design.tables.splitting import split_dataset
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset

SURVEY = (Path(__file__).parent / "files" / "survey.RData").read_bytes()
LONG = ["9007199254741000011", "9007199254741000012", "9007199254741999999"]
MARCH_31 = 19813  # R: as.numeric(as.Date("2024-03-31"))
quick = settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))


def text(cells):
    return "y,x\n" + "".join(f'{(row * 7) % 11}.{row},"{cell}"\n' for row, cell in enumerate(cells))


def fit(table, formula):
    return build_design(formula, table, FAMILIES["gaussian"])


def groups(recipe, table):
    levels = recipe.groupings[0].levels
    return [levels[at] if at < len(levels) else None for at in apply_recipe(recipe, table, False).groups[0].level]


@pytest.mark.parametrize("keys", [{}, {"factors": ["x"]}])
@pytest.mark.parametrize(
    ("ids", "stranger"),
    [
        (["1.1", "1.10", "2"], "1.100"),
        (["1.1", "1.2"], "1.10"),
        (["1.10", "1.20"], "1.1"),
        (["007", "7", "07"], "0007"),
        (["1E3", "1000", "2E3"], "2000"),
        (["1", "2", "3", "3b"], "03"),
        (["T", "F", "M"], "TRUE"),
        (LONG, "9007199254741000013"),
        (LONG[1:], LONG[0]),
    ],
)
def test_a_group_is_its_text(load, ids, stranger, keys):
    design = fit(load(text(ids * 2), **keys), "y ~ (1 | x)")
    assert groups(design.recipe, from_frame(design.frame)) == ids * 2
    for cell, expected in {stranger: None, **{own: own for own in ids}}.items():
        assert groups(design.recipe, load(text([cell]))) == [expected]


def test_long_whole_numbers_in_parquet_stay_exact_beside_a_gap(load):
    frame = pd.DataFrame({"y": [1.0, 2, 4, 3], "x": pd.array([*map(int, LONG), None], "Int64")})
    recipe = fit(load(frame.to_parquet()), "y ~ (1 | x)").recipe
    assert groups(recipe, load(frame[1:2].to_parquet())) == LONG[1:2]
    with pytest.raises(UserError, match="rounded"):
        groups(recipe, load(frame.astype(float).to_parquet()))
    with pytest.raises(UserError, match="rounded"):
        fit(load(text(["9.00720E+18", "9.00721E+18"] * 2)), "y ~ (1 | x)")


def test_a_number_in_new_data_is_the_one_level_that_it_can_be(load):
    new = pd.DataFrame({"x": [1.1]}).to_parquet()
    assert groups(fit(load(text(["1.10", "1.20"] * 2)), "y ~ (1 | x)").recipe, load(new)) == ["1.10"]
    with pytest.raises(UserError, match="could be any of"):
        groups(fit(load(text(["1.10", "1.1"] * 2)), "y ~ (1 | x)").recipe, load(new))


@pytest.mark.parametrize(
    ("cells", "formula", "names", "new"),
    [
        (["0.50", "1.00"], "factor(x)", ["factor(x)1"], "1"),
        (["1.1", "1.10"], "factor(x)", ["factor(x)1.10"], "1.10"),
        (["1", "2", "3+"], "factor(x)", ["factor(x)2", "factor(x)3+"], "3+"),
        (["none", "some", "50%"], "x", ["xnone", "xsome"], "some"),
        (["1 Feb 2024", "9 Jan 2024"], "factor(x)", ["factor(x)1 Feb 2024"], "1 Feb 2024"),
        (["T", "F"], "x", ["xTRUE"], "T"),
        (["2019.0", "2020.0"], "x + (1 | x)", ["x"], "2020"),
    ],
)
def test_one_new_row_is_read_as_it_was_among_many(load, cells, formula, names, new):
    design = fit(load(text(cells * 2)), f"y ~ {formula}")
    assert design.recipe.response.mean.linear.columns[1:] == names
    row = cells.index(new) if new in cells else 1
    assert apply_recipe(design.recipe, load(text([new])), False).x.tolist() == [design.rows.x[row].tolist()]


def test_new_data_follow_the_fitted_decimal_mark(load):
    recipe = fit(load("y;x\n1;0,5\n3;1,25\n2;4,0\n"), "y ~ x").recipe
    assert apply_recipe(recipe, load("id;x\na;1,234\n"), False).x[0, 1] == 1.234
    with pytest.raises(UserError, match="two ways"):
        apply_recipe(recipe, load("x\n1.234\n"), False)


@pytest.mark.parametrize(("ids", "chosen"), [(["1.1", "1.10"], "1.10"), (["1.10", "1.1"], "1.1"), (LONG[::2], LONG[2])])
def test_filters_and_splits_tell_codes_apart(load, tmp_path, ids, chosen):
    assert list(load(text(ids), filter=f'x == "{chosen}"').frame.index) == [3]
    parts = split_dataset(tmp_path / "table", Dataset(path=""), "x").parts
    assert {part.label: list(load(text(ids), filter=part.dataset.filter, factors=["x"]).frame.x) for part in parts} == {
        own: [own] for own in ids
    }
    with pytest.raises(UserError, match="in quotes"):
        load(text(ids), filter=f"x == {chosen}", factors=["x"])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-31",
        "2024/3/31",
        "31.03.2024",
        "31/03/2024",
        "3/31/2024",
        "Mar 31, 2024",
        "31 March 2024",
        "31MAR2024",
        "31-Mar-2024",
        "Sunday, March 31st, 2024",
        "2024年3月31日",
        "2024-03-31T00:00:00",
        "2024-03-31 02:00+02:00",
        "3/31/2024 12:00 AM",
    ],
)
def test_dates_count_days(load, values, cell):
    assert values(load(text([cell, "", "n/a"])), "x") == {"x": [MARCH_31, None, None]}


@quick
@given(
    st.lists(st.dates(datetime.date(1800, 1, 1), datetime.date(2200, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%d %B %Y"]),
)
def test_dates_are_right_or_ambiguous(load, days, form):
    table = load(text(day.strftime(form) for day in days))
    if "/" in form and all(day.day <= 12 for day in days) and any(day.day != day.month for day in days):
        with pytest.raises(UserError, match="day or the month first"):
            table.column("x")
    else:
        assert table.column("x").tolist() == [(day - datetime.date(1970, 1, 1)).days for day in days]


@pytest.mark.parametrize("cell", ["31/03/24", "Mar 2024", "Mar-24", "3. März 2024", "2024-02-30", "10:30", "31-Mar"])
def test_what_names_no_one_day_is_no_factor(load, cell):
    with pytest.raises(UserError, match="dates or times"):
        load(text([cell] * 4)).column("x")


@pytest.mark.parametrize("condition", ['> as.Date("2024-03-04")', '>= "2024-03-04"', '- as.Date("2024-03-04") > 0'])
def test_date_times_of_r_can_be_compared_with_dates(load, condition):
    assert list(load(SURVEY, filter=f"when {condition}").frame.index) == [4, 5, 6]


def test_dates_and_plain_numbers_are_not_confused(load):
    with pytest.raises(UserError, match="plain numbers"):
        load(text(["20240331"]), filter='x > as.Date("2024-01-01")')
    with pytest.raises(UserError, match="here holds dates"):
        apply_recipe(fit(load(text([1, 2, 4])), "y ~ x").recipe, load(text(["2024-03-31"])), False)


def test_new_dates_take_the_unit_and_the_zone_of_the_fit(load):
    recipe = fit(load(SURVEY), "age ~ when").recipe
    assert apply_recipe(recipe, load("when\n2024-03-01 12:00\n"), False).x[0, 1] == 1709290800  # 11:00 UTC
    recipe = fit(load("y,when\n1,2024-03-31\n2,2024-04-02\n"), "y ~ when").recipe
    assert apply_recipe(recipe, load(SURVEY), False).x[0, 1] == MARCH_31 - 29.5


@pytest.mark.parametrize(
    ("write", "shown", "stored"),
    [
        ("dta", "%tdDD/NN/CCYY", MARCH_31 + 3653),
        ("dta", "%-tcHH:MM", (MARCH_31 + 3653) * 86400e3),
        ("sav", "MOYR8", (MARCH_31 + 141428) * 86400),
        ("sav", "DATETIME23.2", (MARCH_31 + 141428) * 86400),
        ("xport", "YYMMDDN8", MARCH_31 + 3653),
        ("xport", "DATETIME20", (MARCH_31 + 3653) * 86400),
    ],
)
def test_dates_in_any_display_format(load, values, tmp_path, write, shown, stored):
    frame = pd.DataFrame({"x": [float(stored), None], "y": [1.0, 2]})
    getattr(pyreadstat, f"write_{write}")(frame, path := tmp_path / "saved", variable_format={"x": shown})
    assert values(load(path.read_bytes()), "x") == {"x": [MARCH_31, None]}


def test_what_r_keeps_in_attributes(load, values):
    assert values(load(SURVEY), "site", "country", "age") == {
        "site": ["1", None, "100000", "1", "100000", "1"],
        "country": ["NA", "DE", None, "NA", "DE", "DE"],
        "age": [31, None, 45, None, None, 60],
    }


def test_a_labelled_code_is_no_measurement(load, values):
    with pytest.raises(UserError, match=r'99 \("Weigert"\).*`missing: {trust: \[99\]}`'):
        load(SURVEY).column("trust")
    with pytest.raises(UserError, match="Weigert"):
        load(SURVEY, filter="trust > 3")
    assert values(load(SURVEY, missing={"trust": ["99"]}), "trust") == {"trust": [1, 2, 3, None, 5, 4]}
    assert values(load(SURVEY, filter="trust < 9"), "trust") == {"trust": [1, 2, 3, 5, 4]}
    assert load(SURVEY, missing={"trust": []}).column("trust").max() == 99


def test_ordered_categories_that_are_numbers(load):
    frame = pd.DataFrame({"x": pd.Categorical([2, 10, 1], [10, 2, 1], ordered=True)})
    frame.to_feather(file := io.BytesIO())
    assert load(file.getvalue()).column("x").dtype == pd.CategoricalDtype(["10", "2", "1"], ordered=True)
    assert load(frame.to_parquet()).column("x").dtype == pd.CategoricalDtype(["1", "2", "10"], ordered=True)
