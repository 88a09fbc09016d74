import bz2
import contextlib
import csv
import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from priorline.errors import UserError

CLEAN = "site,mass,n\nZürich,1.5,3\nNone,,4\nLa Côte,-2.25,5\n"
EXPECTED = {"site": ["Zürich", "None", "La Côte"], "mass": [1.5, None, -2.25], "n": [3, 4, 5]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "excel unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " ,\u00a0"),
    "padded quotes": 'site, mass, n\n "Zürich", "1.5", 3\n"None", "", 4\n"La Côte", -2.25, 5\n',
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separators that end the rows": CLEAN.replace("\n", ",\n").replace("n,\n", "n\n"),
    "excel's hint": "sep=;\n" + EUROPEAN,
    "title": "Survey of 2020, north\n\n" + CLEAN,
    "padded title": "Survey;;\n;;\n" + EUROPEAN,
    "facts above": "Exported:,2020-01-01\nRows:,3\n" + CLEAN,
    "comments": "# site, mass in g, count\n# by hand\n" + CLEAN,
    "headings above the header": ",Measured,Counted\n" + CLEAN,
    "units": CLEAN.replace("n\n", "n\n,g,eggs\n", 1),
    "questions": CLEAN.replace("n\n", "n\nWhere?,How heavy?,How many?\n", 1),
    "qualtrics": CLEAN.replace("n\n", "n\nSite,Mass,Eggs\n" + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n", 1),
    "note beneath": CLEAN + "\nSource: field book\n",
    "total beneath": CLEAN + "Total,-0.75,12\n",
    "pasted twice": CLEAN.replace("None", "site,mass,n\nNone"),
    "write.csv": '"","site","mass","n"\n"1","Zürich",1.5,3\n"2","None",NA,4\n"3","La Côte",-2.25,5\n',
    "write.table": '"site" "mass" "n"\n"1" "Zürich" 1.5 3\n"2" "None" NA 4\n"3" "La Côte" -2.25 5\n',
    "aligned": 'site       mass  n\nZürich      1.5  3\nNone         NA  4\n"La Côte" -2.25  5\n',
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
}
quick = settings(derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("way", SAVED)
def test_the_same_table_however_it_was_saved(load, values, way):
    assert values(load(SAVED[way])) == EXPECTED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y\n1\n2\n", {"y": [1, 2]}),
        ("name\nred oak\nelm\nash\n", {"name": ["red oak", "elm", "ash"]}),
        ("a,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        (",b\n1,y\n2,w\n", {"b": ["y", "w"]}),
        ("id,2019,2020\na,1,2\nb,3,4\n", {"id": ["a", "b"], "2019": [1, 3], "2020": [2, 4]}),
        ("mass, g;n\n1,5;2\n2,5;3\n", {"mass, g": [1.5, 2.5], "n": [2, 3]}),
        ("Trees, north\n\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ('x,size\n1,5" pipe\n2,"a ""b"""\n', {"x": [1, 2], "size": ['5" pipe', 'a "b"']}),
        ("x,y,z\n1,2,3\n4,5\n", {"x": [1, 4], "y": [2, 5], "z": [3, None]}),
        ("g,y\nGood,1\nPoor,2\nAverage,9\n", {"g": ["Good", "Poor", "Average"], "y": [1, 2, 9]}),
    ],
)
def test_odd_tables_are_not_mistaken_for_others(load, values, text, expected):
    assert values(load(text)) == expected


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("Title\n\nx,y\n1,a\n\n2,b\n", [4, 6]),
        ("sep=,\r\n\r\nx,y\r\n1,a\r\n2\r\n\r\n3,c,\r\n4,d\r\n", [4, 5, 7, 8]),
        ('x,y\n1,"two\nlines"\n2,b\n', [2, 4]),
        ('x,"y\n(g)"\n1,2\n2,3\n', [3, 4]),
    ],
)
def test_rows_are_numbered_by_their_lines(load, text, lines):
    assert list(load(text).frame.index) == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("x,y\n", "no rows of data"),
        ("x,y\n,\n", "no rows of data"),
        ("1,2\n3,4\n", "Add a header row"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells, but the header has 2"),
        ("x,y\n1,2,5\n3,4,5\n", "line 2 has 3 cells"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', "line 3 opens a quote"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d"\n5,e\n', "line 3 opens a quote"),
        ('x,y\n1,a\n"2,b\n3,c\n4,d\n', "line 3 opens a quote"),
        ('x,y\n1,a\n2,"b\n3,c', "line 3 opens a quote"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "no format that priorline reads"),
        ("<!DOCTYPE html><html>", "a web page"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut short"),
        ("x," * 50_001 + "\n", "the limit is 50,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_is_explained(load, content, message):
    with pytest.raises(UserError, match=message):
        load(content)


def test_another_code_page_can_be_named(load, values):
    content = "city,n\nŁódź,1\n".encode("cp1250")
    assert values(load(content, encoding="cp1250"))["city"] == ["Łódź"]
    with pytest.raises(UserError, match="does not decode"):
        load(content, encoding="utf-8")


@quick
@given(
    st.lists(st.tuples(st.floats(allow_nan=False), st.text('ab ,;"é\t|', max_size=6)), min_size=2, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([".", ","]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_written_tables_come_back_exactly(load, rows, separator, decimal, line_end):
    file = io.StringIO()
    cells = [(repr(number).replace(".", decimal), f"w{word}w") for number, word in rows]
    csv.writer(file, delimiter=separator, lineterminator=line_end).writerows([("x", "word"), *cells])
    table = load(file.getvalue(), decimal=decimal)
    assert table.column("x").tolist() == [number for number, _ in rows]
    assert table.frame["word"].tolist() == [word for _, word in cells]


@settings(quick, max_examples=300)
@given(st.lists(st.sampled_from([*'xy12.,,;\t \n\n\n\r"-(é', "NA", "Total", "sep=", "1.234", "TRUE"]), max_size=40))
def test_any_text_gives_columns_or_a_clear_error(load, pieces):
    with contextlib.suppress(UserError):
        table = load("".join(pieces))
        assert table.frame.index.is_unique
        for name in table.names:
            with contextlib.suppress(UserError):
                assert table.column(name).dtype.name in ("float64", "boolean", "category")
