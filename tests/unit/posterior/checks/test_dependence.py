"""All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from exact import known_se_fit
from priorline.design.tables.dataset import from_frame, load_dataset
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.checks.assess import dependence_checks
from priorline.posterior.checks.check import NO_EDIT
from priorline.posterior.checks.columns import column_of, read_columns
from priorline.posterior.checks.correlation import clustered, serial
from priorline.posterior.checks.dependence import Residuals, Usage, check_dependence
from support import make_model

RNG, ROW = np.random.default_rng(1), np.arange(400)
X, NOISE, OTHER = RNG.normal(size=(3, 400))
SERIES = signal.lfilter([0.8], [1, -0.6], NOISE)  # AR(1), with a variance of 1.
SITE = RNG.integers(25, size=400)
PLAIN = pd.DataFrame({"y": X + NOISE, "x": X, "s": 1.0})


def checked(frame, formula="y | se(s) ~ x"):
    frame = frame.set_axis(np.arange(len(frame)) + 1)
    fit = known_se_fit(make_model(formula, frame), 100)
    return dependence_checks(fit, read_columns(from_frame(frame), fit.model.rows.number), "study")[0]


def shuffled(frame):
    return frame.sample(frac=1, random_state=1)


def test_the_statistics_estimate_their_correlations():
    rng, level = np.random.default_rng(2), np.arange(40_000) // 5
    noise = rng.normal(size=40_000)
    assert serial(signal.lfilter([1], [1, -0.6], noise), slice(None)).correlation == pytest.approx(0.6, abs=0.02)
    found = clustered(noise + rng.normal(0, 0.5, 8000)[level], level)
    assert (found.correlation, found.inflation) == pytest.approx((0.2, 1 + 4 * 0.2), rel=0.08)


@pytest.mark.parametrize(
    "level", [ROW % 5, ROW // 2, np.minimum(RNG.zipf(1.5, 400), 40)], ids=["few", "pairs", "uneven"]
)
@pytest.mark.parametrize("rare", [False, True])
def test_the_cluster_test_keeps_its_level(level, rare):
    rng = np.random.default_rng(3)
    residuals = 1.0 * (rng.random((500, 400)) < 0.03) if rare else rng.normal(size=(500, 400))
    assert sum(clustered(residual, level).z > 2.326 for residual in residuals) <= 11  # 5 are expected at 1%.


def test_a_series_in_the_order_of_the_file_has_no_edit():
    check = checked(PLAIN.assign(y=X + SERIES))
    assert (check.status, check.value) == ("warn", pytest.approx(0.6, abs=0.12))
    assert "order of the file" in check.brief
    assert NO_EDIT in check.advice


@pytest.mark.parametrize(
    "time",
    [{"Year": 1600 + ROW}, {"when": pd.date_range("2020-01-01", periods=400, freq="h")}, {"lauf": ROW}],
    ids=["named", "dated", "counter"],
)
def test_a_shuffled_series_is_found_along_its_column(time):
    assert f"along {next(iter(time))}" in checked(shuffled(PLAIN.assign(y=X + SERIES, **time))).brief


def test_each_unit_has_its_own_series():
    frame = shuffled(PLAIN.assign(y=X + SERIES, week=ROW % 100, pond=pd.Categorical(ROW // 100)))
    assert "along week within each pond" in checked(frame).brief


def test_a_trend_gets_a_curve_once():
    frame = PLAIN.assign(y=X + NOISE + 2 * np.sin(ROW / 60), day=ROW)
    assert "Add `+ ns(day, 5)`" in checked(frame).advice
    assert checked(frame, "y | se(s) ~ x + ns(day, 5)").status == "pass"
    assert NO_EDIT in checked(frame.assign(y=frame.y - NOISE + SERIES), "y | se(s) ~ x + ns(day, 5)").advice


def test_a_grouping_is_named_among_many_columns_and_its_values_are_not():
    labels = pd.Series(SITE).map("Secret clinic {}".format)
    noise = {f"c{j}": np.random.default_rng(j).integers(5 + j, size=400) for j in range(40)}
    check = checked(PLAIN.assign(y=X + NOISE + OTHER[SITE], **noise, clinic=labels))
    assert "`+ (1 | clinic)`" in check.advice
    assert "Secret" not in repr(check)


def test_a_response_that_is_repeated_gets_no_group_term():
    check = checked(PLAIN.assign(y=NOISE[SITE], person=SITE))
    assert "one row for each" in check.advice


@pytest.mark.parametrize("keys", [["y"], ["x"], ["site", "y"], ["case"], ["copy"], ["age"], ["sex"], ["band"]])
@pytest.mark.parametrize("ascending", [True, False])
def test_sorting_and_predictors_that_are_left_out_are_no_dependence(keys, ascending):
    age, sex = (50 + 10 * OTHER).round(), ROW % 2
    frame = PLAIN.assign(y=X + NOISE + age / 10 + 2 * sex, site=SITE, age=age, sex=sex)
    frame = frame.assign(case=frame.y > 6, copy=frame.y + NOISE[::-1], band=pd.cut(frame.y, 6, labels=list("fbdace")))
    frame = shuffled(frame).sort_values(keys, ascending=ascending, kind="stable").drop(columns="case")
    assert checked(frame.assign(row=ROW)).status == "pass"


def test_a_faulty_column_that_is_not_used_stops_nothing(tmp_path):
    days = pd.date_range("2020-01-01", periods=400).strftime("%Y-%m-%d")
    frame = shuffled(PLAIN.assign(y=X + SERIES, seen=days, note=[*map(str, ROW[1:]), "lost"], blank=""))
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    table = load_dataset(path, Dataset(path=str(path)))
    fit = known_se_fit(make_model("y | se(s) ~ x", pd.DataFrame({name: table.column(name) for name in "yxs"})), 100)
    (check,) = dependence_checks(fit, read_columns(table, fit.model.rows.number), "study")
    assert "along seen" in check.brief


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 3, 4, 5, 6, 1e300, np.nan, np.inf])] * 3), min_size=20, max_size=80)
)
def test_any_columns_give_a_number(cells):
    columns = [
        column_of(name, np.array(c)) for name, c in zip(["day", "id", "a"], zip(*cells, strict=True), strict=True)
    ]
    noise = NOISE[: len(cells)]
    rows, usage = Residuals(noise, 0 * noise, noise, 0 * ROW[: len(cells)]), Usage("y ~ 1", ["y"], ["y"], [])
    assert abs(check_dependence(rows, columns, usage, "study").value) <= 1
