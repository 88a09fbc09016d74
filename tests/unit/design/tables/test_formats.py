import datetime
import decimal
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from priorline.errors import UserError

FILES = Path(__file__).parent / "files"
FLOATS = [float(f"{number:.15g}") for number in np.random.default_rng(1).normal(size=4) * [1, 1e-9, 1e9, 1]]
DOSES = {1: "none", 2: "low", 3: "high"}
FRAME = pd.DataFrame(
    {
        "x": [*FLOATS[:3], None],
        "dose": pd.Categorical(["high", "none", None, "low"], DOSES.values()),
        "site": ["Zürich", "", "None", "b "],
        "day": pd.to_datetime(["1970-01-11", "2020-01-01", None, "1969-12-31"]),
    }
)
EXPECTED = {
    "x": [*FLOATS[:3], None],
    "dose": ["high", "none", None, "low"],
    "site": ["Zürich", None, "None", "b"],
    "day": [10, 18262, None, -1],
}
CODED = FRAME.assign(dose=[3, 1, None, 2])
WRITERS = {
    "parquet": lambda path: FRAME.set_axis([5, 3, 9, 1]).to_parquet(path),
    "dta": lambda path: FRAME.to_stata(path, write_index=False, version=118, convert_dates={"day": "td"}),
    "sav": lambda path: pyreadstat.write_sav(CODED, path, variable_value_labels={"dose": DOSES}),
    "feather": lambda path: FRAME.to_feather(path),
    "xlsx": lambda path: FRAME.to_excel(path, index=False),
}


def saved(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"saved.{suffix}")
    return path.read_bytes()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_bits(load, values, tmp_path, suffix):
    table = load(saved(tmp_path, suffix))
    assert values(table) == EXPECTED
    if suffix != "xlsx":
        assert list(table.column("dose").cat.categories) == ["none", "low", "high"]
        assert list(table.frame.index) == [1, 2, 3, 4]


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_file_that_was_cut_short(load, tmp_path, suffix):
    with pytest.raises(UserError, match="damaged"):
        load(saved(tmp_path, suffix)[:300])


@pytest.mark.parametrize("name", ["plots.rds", "plots_version2_xz.rds"])
def test_a_tibble_from_r(load, values, name):
    table = load((FILES / name).read_bytes())
    expected = {
        "mass": [0.1 + 0.2, None, 1e-300, 4],
        "id": [1, 2, 3, 4],
        "count": [3, None, 0, 100000],
        "alive": [True, None, False, True],
        "dose": ["high", "low", None, "low"],
        "site": ["Zürich", None, "Genève", "None"],
        "code": ["7", "7", "9", "9"],
        "day": [10, None, 18262, -1],
        "moment": [0, 90, None, 86400],
        "scaled": [-1, -1, 1, 1],
    }
    assert values(table, *expected) == expected
    assert table.column("dose").dtype == pd.CategoricalDtype(["low", "high"])
    assert list(table.column("dose").cat.categories) == ["low", "high"]
    assert table.column("grade").dtype == pd.CategoricalDtype(["poor", "good"], ordered=True)
    for unusable in ("nested", "matrix"):
        with pytest.raises(UserError, match="other than one number or label"):
            table.column(unusable)


def test_dates_can_be_categories(load, values):
    table = load((FILES / "plots.rds").read_bytes(), factors=["day"])
    assert values(table, "day") == {"day": ["1970-01-11", None, "2020-01-01", "1969-12-31"]}


def test_an_r_object_that_is_no_table(load):
    with pytest.raises(UserError, match="not a data frame"):
        load((FILES / "matrix.rds").read_bytes())
    with pytest.raises(UserError, match=r"several data frames \(plots, survey\)"):
        load((FILES / "two_tables.RData").read_bytes())


def test_spss_scales_with_labelled_ends_are_numbers_and_declared_missing_values_are_missing(load, values, tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"scale": [1.0, 2, 3, 99], "grade": [2.0, 1, 1, 2]}),
        path := tmp_path / "survey.sav",
        variable_value_labels={"scale": {1: "never", 3: "always"}, "grade": {1: "poor", 2: "good"}},
        missing_ranges={"scale": [99]},
        variable_measure={"grade": "ordinal"},
    )
    table = load(path.read_bytes())
    assert values(table, "scale") == {"scale": [1, 2, 3, None]}
    assert table.column("grade").dtype == pd.CategoricalDtype(["poor", "good"], ordered=True)


def test_parquet_types(load, values):
    frame = pd.DataFrame(
        {
            "price": [decimal.Decimal("0.1"), decimal.Decimal("1.15")],
            "ok": [True, None],
            "year": pd.Categorical([2020, 2019]),
            "typed": ["1.5", "2.5"],
            "moment": pd.to_datetime(["2020-01-01 10:00", None]),
        }
    )
    table = load(frame.to_parquet())
    expected = {"price": [0.1, 1.15], "ok": [True, None], "year": ["2020", "2019"], "typed": [1.5, 2.5]}
    assert values(table, *expected) == expected
    assert table.column("moment").iloc[0] == pytest.approx(18262 + 10 / 24, abs=1e-9)


def test_a_sheet_as_people_lay_it_out(load, values):
    rows = [[], [None, "Survey"], [], [None, "x", "ok", "y"], [None, 1.234, True, 1], [], [None, "2.5", False, "n/a"]]
    content = workbook(About=[["Counted by hand"], ["in May"]], Data=rows, Other=[["z", "w"], [1, 2]])
    table = load(content)
    assert values(table) == {"x": [1.234, 2.5], "ok": [True, False], "y": [1, None]}
    assert list(table.frame.index) == [5, 7]
    assert load(content, sheet="Other").names == load(content, sheet="3").names == ["z", "w"]
    with pytest.raises(UserError, match='Did you mean "Data"'):
        load(content, sheet="data")


def test_text_cells_of_a_sheet_share_their_decimal_mark(load, values):
    content = workbook(Data=[["mass", "income"], ["12,39", "9.171"], ["28,8", "59.815"]])
    assert values(load(content), "income") == {"income": [9171, 59815]}


@pytest.mark.parametrize("cell", ["1,5", datetime.date(2020, 5, 1)])
def test_a_cell_that_the_spreadsheet_did_not_take_as_a_number(load, cell):
    with pytest.raises(UserError, match="row 4"):
        load(workbook(Data=[["x", "y"], [1.234, 1], [2.345, 2], [cell, 3]])).column("x")


def test_a_far_stray_cell_is_named_before_memory_is_filled(load):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[["x", "y"], [1, 2]], Stray=[["x", "y"], [1, 2]])))
    book["Data"]["XFD1048576"].number_format = "0.0"
    book["Stray"]["XFD1048576"] = "oops"
    book.save(file := io.BytesIO())
    assert load(file.getvalue()).names == ["x", "y"]
    with pytest.raises(UserError, match="as far as XFD1048576"):
        load(file.getvalue(), sheet="Stray")


def test_a_merged_label_belongs_to_each_of_its_rows(load, values):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=[[], [None, "site", "y"], *[[None, "a", 1]] * 4])))
    book.active.merge_cells("B3:B5")
    book.active.merge_cells("C5:C6")
    book.active["B6"] = "b"
    book.save(file := io.BytesIO())
    assert values(load(file.getvalue())) == {"site": ["a", "a", "a", "b"], "y": [1, 1, 1, None]}


def test_a_zip_archive_must_hold_one_table(load, values):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("survey/a.csv", "x,y\n1,2\n")
        archive.writestr("__MACOSX/survey/._a.csv", "")
    assert values(load(file.getvalue())) == {"x": [1], "y": [2]}
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("survey/b.csv", "x,y\n3,4\n")
    with pytest.raises(UserError, match="archive of 2 files"):
        load(file.getvalue())
