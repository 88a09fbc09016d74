import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from priorline.design.tables.dataset import from_frame
from priorline.engine.interface import Declaration
from priorline.engine.nuts import Output, stan_json
from priorline.engine.program_data import program_data
from priorline.engine.programs import stan_variables
from priorline.engine.values import chain_starts, conform
from priorline.errors import UserError

INT, REAL, INTS, VECTOR, MATRIX = (
    Declaration(*d) for d in [("int", 0), ("real", 0), ("int", 1), ("real", 1), ("real", 2)]
)
TABLE = from_frame(
    pd.DataFrame(
        {
            "body mass": [1.5, 2.5, 3.5, 4.5, 5.5],
            "x": [1.0, 2.0, np.nan, 4.0, 5.0],
            "site": pd.Categorical(["b", "a", "z", "c", "a"]),
            "id": [308.0, 12.0, 5.0, 308.0, 12.0],
        },
        index=[1, 2, 3, 7, 9],
    )
)


def mapped(table=TABLE, **entries):
    return program_data({k: v[0] for k, v in entries.items()}, {k: v[1] for k, v in entries.items()}, table)


def test_every_variable_comes_from_the_same_complete_rows():
    data = mapped(
        N=("nrow()", INT),
        K=("ncol(X)", INT),
        J=("nlevels(g)", INT),
        L=("nlevels(site)", INT),
        X=("~ x + site", MATRIX),
        Z=("slopes(~ site)", MATRIX),
        y=("body mass", VECTOR),
        g=("index(id)", INTS),
        s=("site", INTS),
        big=("x > 2", INTS),
        total=("sum(`body mass`)", REAL),
        scale=("2.5", REAL),
        M=("length(w)", INT),
        w=(["1", "2", "3"], VECTOR),
    )
    assert json.loads(stan_json(data.values)) == {
        **{"N": 4, "K": 4, "J": 2, "L": 3, "M": 3, "total": 14, "scale": 2.5, "w": [1, 2, 3]},
        "X": [[1, 1, 1, 0], [1, 2, 0, 0], [1, 4, 0, 1], [1, 5, 0, 0]],
        "Z": [[1, 0], [0, 0], [0, 1], [0, 0]],
        **{"y": [1.5, 2.5, 4.5, 5.5], "g": [2, 1, 2, 1], "s": [2, 1, 3, 1], "big": [0, 0, 1, 1]},
    }
    labels = {variable.name: variable.labels for variable in data.record.variables}
    assert (labels["X"], labels["g"]) == (["Intercept", "x", "siteb", "sitec"], ["12", "308"])
    assert list(data.rows["y"]) == [1, 2, 7, 9]
    assert data.record.audit.dropped == {"x": [3]}


@pytest.mark.parametrize(
    ("value", "declared", "message"),
    [
        ("sitee", INTS, 'in `v: sitee`: the table has no column called "sitee". Did you mean "site"?'),
        ("site", VECTOR, "this is text"),
        ("x", REAL, "To count rows, write nrow()"),
        ("body mass", INTS, "but v[1] is 1.5"),
        ("x", MATRIX, 'declares "v" as a list of rows, but it has the size 4'),
        ("~ x + (1 | site)", MATRIX, "no offset, smooth or group term"),
        ("ncol(W)", INT, "ncol() takes another name"),
        ("log(x - 1)", VECTOR, "needs values above zero"),
        ("3e10", INT, "at most 2,147,483,647"),
        ([["1", "2"], ["3"]], MATRIX, "differ in length"),
        (["1", None], VECTOR, "missing value"),
        (["1", "NA"], VECTOR, "must hold only numbers"),
    ],
)
def test_a_fault_is_named(value, declared, message):
    with pytest.raises(UserError, match=re.escape(message)):
        mapped(v=(value, declared))


def test_names_must_match_the_data_block():
    with pytest.raises(UserError, match=re.escape('"N" (one whole number), "y" (a list of numbers)')):
        program_data({}, {"N": INT, "y": VECTOR}, None)
    with pytest.raises(UserError, match=r'has no "sigm"\. Did you mean "sigma"'):
        program_data({"sigm": "1"}, {"sigma": REAL}, None)
    with pytest.raises(UserError, match="name a dataset under `data`"):
        mapped(None, y=("rating", VECTOR))


def test_json_as_r_and_stan_write_it(tmp_path):
    text = '\ufeff{"N": [3.0], "one": 4, "none": [], "y": [NaN, Inf, -Inf, "-Inf", "NaN", Infinity], "note": "unused"}'
    (path := tmp_path / "data.json").write_text(text, encoding="utf-8")
    values = program_data(path, {"N": INT, "one": VECTOR, "none": MATRIX, "y": VECTOR}, None).values
    assert (
        stan_json(values)
        == b'{"N": 3, "one": [4.0], "none": [], "y": [NaN, Infinity, -Infinity, -Infinity, NaN, Infinity]}'
    )


@settings(derandomize=True, max_examples=50, deadline=None)
@given(arrays(float, array_shapes(min_dims=0, max_side=3)))
def test_any_real_array_reaches_stan_unchanged(array):
    value = conform("v", array.tolist(), Declaration("real", array.ndim), "here")
    np.testing.assert_array_equal(np.array(json.loads(stan_json({"v": value}))["v"]), array, strict=True)


def test_inits_are_checked():
    assert [start["mu"].tolist() for start in chain_starts({"mu": "2"}, {"mu": VECTOR}, 2)] == [[2], [2]]
    with pytest.raises(UserError, match='Did you mean "sigma"'):
        chain_starts({"sigm": "1"}, {"sigma": REAL}, 4)
    with pytest.raises(UserError, match="2 starts for 4 chains"):
        chain_starts([{}, {}], {}, 4)


def test_columns_in_stans_order_become_arrays():
    names = ["m[1,1]", "m[2,1]", "m[1,2]", "m[2,2]", "z[1,real]", "z[1,imag]", "t[1].2[1]", "chain"]
    variables = stan_variables(Output(names, np.arange(8.0).reshape(1, 1, 8), {}))
    found = {name: variable.values[0, 0].tolist() for name, variable in variables.items()}
    assert found == {"m": [[0, 2], [1, 3]], "z.real": [4], "z.imag": [5], "t.2": [[6]], "chain__": 7}
    assert variables["m"].names == ["m[1,1]", "m[1,2]", "m[2,1]", "m[2,2]"]
