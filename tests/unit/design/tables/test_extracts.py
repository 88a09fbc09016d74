import pandas as pd
import pytest

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.tables.dataset import load_dataset
from priorline.plan.schema.dataset import Dataset

ROWS = 24
TABLE = pd.DataFrame(
    {
        "y": [f"{(i * 7) % 11},{i}" for i in range(ROWS)],
        "x": ["" if i == 4 else (i * 5) % 13 for i in range(ROWS)],
        "code": [("01", "1", "1.0")[i % 3] for i in range(ROWS)],
        "dose": [("low", "high")[i // 5 % 2] for i in range(ROWS)],
        "day": [f"2020-01-{i + 1:02}" for i in range(ROWS)],
        "ill": [("TRUE", "FALSE")[i // 2 % 2] for i in range(ROWS)],
        "name": ["" if i == 7 else f"Person {i}" for i in range(ROWS)],
    }
)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ scale(x) + (1 | code)", {}),
        ("y ~ dose * ill + day", {"levels": {"dose": ["low", "high"]}, "contrasts": {"dose": "contr.sum"}}),
        ("y ~ poly(z, 2)", {"rename": {"x": "z"}, "filter": "z > mean(z, na.rm = TRUE) - 3 & name != 'Person 3'"}),
        ("y ~ . - name - code", {}),
    ],
)
def test_an_extract_gives_the_same_design_and_holds_no_other_values(tmp_path, formula, options):
    whole, part = tmp_path / "whole.csv", tmp_path / "part.parquet"
    TABLE.to_csv(whole, sep=";", index=False)
    table = load_dataset(whole, Dataset(path=str(whole), **options)).watched()
    first = build_design(formula, table, FAMILIES["gaussian"])
    table.save_extract(part, first.frame.columns)
    again = build_design(formula, load_dataset(part, Dataset(path=str(part))), FAMILIES["gaussian"])
    assert (again.recipe, again.audit) == (first.recipe, first.audit)
    pd.testing.assert_frame_equal(again.frame, first.frame, check_exact=True)
    assert "Person" not in pd.read_parquet(part).to_csv()
