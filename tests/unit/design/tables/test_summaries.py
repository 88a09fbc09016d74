import itertools

import numpy as np
import pandas as pd
import pytest

from priorline.design.tables.summaries import summary_rows

RANDOM = np.random.default_rng(3)
CASES = pd.DataFrame(
    {
        "site": np.repeat(["north", "south", "west"], 8),
        "plot": [f"p{number}" for number in range(24)],
        "x": RANDOM.normal(20, 3, 24).round(1),
        "y": RANDOM.poisson(40, 24),
    }
)


def row(statistic, cases=CASES, **labels):
    return pd.DataFrame([labels | cases[["x", "y"]].agg(statistic).round(2).to_dict()], columns=CASES.columns)


def blocks(make):
    return [part for site, cases in CASES.groupby("site") for part in make(site, cases)]


LAYOUTS = {
    "a sum in Finnish": [CASES, row("sum", site="Yhteensä")],
    "a mean with no label": [CASES, row("mean")],
    "a mean that looks like a case": [CASES, row("mean", site="west", plot="p24")],
    "mean and sd": [CASES, row("mean", plot="MW"), row("std", plot="Streuung")],
    "many statistics": [CASES, *(row(name, plot=name) for name in ("count", "mean", "std", "min", "median", "max"))],
    "each site's mean at the end": [CASES, *blocks(lambda site, cases: [row("mean", cases, plot=f"Moyenne {site}")])],
    "each site's sum, and theirs": [CASES, *blocks(lambda site, cases: [row("sum", cases, site=site)]), row("sum")],
    "a total on top": [row("sum", site="World"), CASES],
    "subtotals": blocks(lambda site, cases: [cases, row("sum", cases, site=site, plot="Σ")]),
    "named subtotals and a total": [
        *blocks(lambda site, cases: [cases, row("sum", cases, site=f"{site} Ergebnis")]),
        row("sum", site="Gesamtergebnis"),
    ],
    "means above their blocks": blocks(lambda site, cases: [row("mean", cases, site=site), cases]),
    "mean and sd of each block": blocks(
        lambda site, cases: [cases, row("mean", cases, site=site, plot="m"), row("std", cases, site=site, plot="s")]
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_summaries_are_no_cases(load, layout, save):
    frame = pd.concat(LAYOUTS[layout], ignore_index=True).astype({"site": "str", "plot": "str"})
    assert load(getattr(frame, save)(index=False)).column("x").tolist() == CASES.x.tolist()


def test_a_filter_can_ask_for_the_subtotals(load):
    table = load(pd.concat(LAYOUTS["subtotals"]).to_csv(index=False), filter='plot == "Σ"')
    assert table.column("y").tolist() == CASES.groupby("site").y.sum().tolist()


def test_the_total_of_a_long_table(load):
    cases = pd.concat([CASES] * 1000)
    assert load(pd.concat([cases, row("sum", cases, site="All")]).to_csv(index=False)).rows_read == len(cases)


def test_cases_are_kept():
    random = np.random.default_rng(4)
    corners = np.array([*itertools.product([40.0, 60], repeat=4), [50] * 4])
    tables = [
        pd.DataFrame(corners).assign(y=random.normal(size=17)),  # A design's centre is the mean of its corners.
        pd.DataFrame({"visit": list("abc") * 5, "time": [1, 2, 3] * 5, "sex": np.repeat([0, 1, 1, 0, 1], 3)}),
        pd.DataFrame({"x": [1, 2, 3, 4, 5, 5], "y": [2, 3, 5, 8, 9, 9]}),
        *(pd.DataFrame(random.integers(1, 6, (12, 2))).assign(g=list("abc") * 4) for _ in range(40)),
    ]
    assert not any(summary_rows(table).any() for table in tables)
