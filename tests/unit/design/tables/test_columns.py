import math

import pytest

from priorline.errors import UserError


@pytest.fixture
def column(load, values):
    def column(cells, separator="\t", other="1", **keys):
        text = f"x{separator}other\n" + "".join(f'"{cell}"{separator}"{other}"\n' for cell in cells.split("|"))
        return values(load(text, **keys), "x")["x"]

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("1|NA||n/a|#DIV/0!|.|-|NULL|NaN|2", [1, *[None] * 8, 2]),
        ("+1|1e3|.5|5.|-Inf", [1, 1000, 0.5, 5, -math.inf]),
        ("1,234.5|12|1,000,000", [1234.5, 12, 1e6]),
        ("1.234,5|12|1.000", [1234.5, 12, 1000]),
        ("1 234,5|1'000", [1234.5, 1000]),
        ("1,234|0,567", [1.234, 0.567]),
        ("1.234|5.678", [1.234, 5.678]),
        ("−1.5|(2.5)|3.5-", [-1.5, -2.5, -3.5]),
        ("$1,200.50|-$3", [1200.5, -3]),
        ("TRUE|false||N/A", [True, False, None, None]),
        ("T|F", [True, False]),
        ("F|F", ["F", "F"]),
        ("None|NA|Na|missing|low", ["None", None, "Na", "missing", "low"]),
        ("+|-|++", ["+", "-", "++"]),
        ("low|low|high|1", ["low", "low", "high", "1"]),
        ("5mg|10mg|5mg|10mg", ["5mg", "10mg", "5mg", "10mg"]),
        ("caf\u00e9|cafe\u0301", ["café", "café"]),
        ("90071992547409921|90071992547409922", ["90071992547409921", "90071992547409922"]),
    ],
)
def test_cells_mean_what_people_mean(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1|2|ten|4", r'"x" holds numbers, but not in row 4 \("ten"\).*`factors: \[x\]`'),
        ("1|None|3", r'row 3 \("None"\)'),
        ("ND|ND|ND|ND|0.1|0.2", r'row 2 \("ND"\)'),
        ("1.5|2.5|3,5", r'does not fit row 4 \("3,5"\)'),
        ("1,234|5,678", "can be read in two ways"),
        ("12%|15%|31%", "with a unit"),
        ("1.2 kg|3.1 g|5.0 lb", "with a unit"),
        ("$1|€2|$3|€4|$5", "with a unit"),
        ("0%|50%|0%|50%|0%|50%", "with a unit"),
        ("4 °C|20 °C|4 °C|20 °C", "with a unit"),
        ("m|f|N/A|.", r'row 4 \("N/A"\), row 5 \("."\).*`missing: {x: \[".", "N/A"\]}`'),
        ("west|East|West", r'case or spaces: row 2 \("west"\) and row 4 \("West"\)'),
        ("a b|a  b", "case or spaces"),
    ],
)
def test_doubtful_columns_are_refused(column, cells, message):
    with pytest.raises(UserError, match=message):
        column(cells)


def test_the_rest_of_the_file_settles_the_decimal_mark(column):
    assert column("1,234|12", ";", other="0,5") == [1.234, 12]
    assert column("1.234|12", ";", other="0,5") == [1234, 12]
    assert column("1,234|12", ",", other="0.5") == [1234, 12]
    assert column("1.234|12", ";", other="0.5") == [1.234, 12]


@pytest.mark.parametrize(("separator", "other"), [(";", "1"), (",", "1,2")])
def test_only_the_config_can_settle_some_decimal_marks(column, separator, other):
    with pytest.raises(UserError, match="`decimal"):
        column("1.234|12", separator, other)
    assert column("1.234|12", separator, other, decimal=",") == [1234, 12]
    assert column("1.234|12", separator, other, decimal=".") == [1.234, 12]


@pytest.mark.parametrize(
    ("cells", "keys", "expected"),
    [
        ("1|2|3+", {"factors": ["x"]}, ["1", "2", "3+"]),
        ("01|2.0|2.50|n/a", {"factors": ["x"]}, ["1", "2", "2.5", None]),
        ("1.1|1.10|2", {"factors": ["x"]}, ["1.1", "1.10", "2"]),
        ("m|N/A|.", {"missing": {"x": ["N/A", "."]}}, ["m", None, None]),
        ("m|N/A", {"missing": {"x": []}}, ["m", "N/A"]),
        ("3.5|-999.0|-999", {"missing": {"x": ["-999"]}}, [3.5, None, None]),
        ("2020-01-05|2020-02-05", {"factors": ["x"]}, ["2020-01-05", "2020-02-05"]),
        ("1|2", {"levels": {"x": ["02", "01"]}}, ["01", "02"]),
        ("1.1|1.10", {"levels": {"x": ["1.1", "1.10"]}}, ["1.1", "1.10"]),
        ("AA|Aa|aa", {"levels": {"x": ["AA", "Aa", "aa"]}}, ["AA", "Aa", "aa"]),
        ("EU|NA|", {"levels": {"x": ["NA", "EU"]}}, ["EU", "NA", None]),
    ],
)
def test_declared_categories(column, cells, keys, expected):
    assert column(cells, **keys) == expected
