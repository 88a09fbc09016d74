import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from invented import TABLE, ends, invented_fit
from priorline.design.families import FAMILIES
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.posterior.predictions import EXPECTED, PREDICTED, predict

RESPONSES = {"REAL": "real", "POSITIVE": "size", "UNIT": "share", "COUNT": "count", "BINARY": "yes"}
RESPONSES |= {"SUCCESSES": "hits | trials(n)", "ORDINAL": "grade", "NOMINAL": "factor(w)"}
RESPONSES |= {"NONNEGATIVE": "I(size * yes)", "UNIT_WITH_ZERO": "I(share * yes)", "CLOSED_UNIT": "I(share^(w0) * yes)"}


def predictions(fit, frame):
    return predict(fit, TABLE, from_frame(pd.DataFrame(frame)), 0.9)


@pytest.mark.parametrize("family", FAMILIES)
def test_one_row_predicts_as_it_does_among_many(family):
    fit = invented_fit(
        f"{RESPONSES[FAMILIES[family].support.name]} ~ scale(x) + poly(t, 2) + f + (x | g)", family, draws=40
    )
    new = TABLE[:6].assign(g=["A", "P", "B", "Q", "R", "C"])
    many = predictions(fit, new)
    for number in (4, 5):
        alone = predictions(fit, new.loc[[number]])
        among = many[many.row == number].reset_index(drop=True)
        pd.testing.assert_frame_equal(alone[EXPECTED + PREDICTED], among[EXPECTED + PREDICTED], rtol=1e-9)


def test_doubling_the_exposure_doubles_the_expected_count():
    fit = invented_fit("count ~ x + offset(log(t))", "poisson")
    table = predictions(fit, {"x": 1.0, "t": [3.0, 6.0]})
    np.testing.assert_allclose(table[EXPECTED], np.outer([3, 6], ends(np.exp(fit["b_Intercept"] + fit["b_x"]))))
    assert (table[PREDICTED] % 1 == 0).all(axis=None)


def test_intervals_for_known_groups_new_groups_and_the_population():
    fit = invented_fit("real ~ x + (1 | g)", draws=20_000, sigma="normal(1, 1e-6)", sd="normal(2, 1e-6)")
    table = predictions(fit, {"x": 0.0, "g": ["A", "unseen"]})
    assert table.groups.tolist() == ["known", "new", "population average", "new", "population average"]
    np.testing.assert_allclose(table.loc[0, EXPECTED].tolist(), ends(fit["b_Intercept"] + fit["r_g[A,Intercept]"]))
    for place, columns, variance in ((3, EXPECTED, 4.01), (3, PREDICTED, 5.01), (4, EXPECTED, 0.01)):
        exact = stats.norm(0.2, np.sqrt(variance)).ppf([0.5, 0.05, 0.95])
        np.testing.assert_allclose(table.loc[place, columns].tolist(), exact, atol=0.05 * np.sqrt(variance))


def test_partly_known_groups_are_named():
    table = predictions(invented_fit("real ~ x + (1 | g) + (1 | f)"), {"x": [0.0], "g": "A"})
    assert table.groups[0] == "new f, known g"


def test_the_population_average_of_a_rate_is_above_the_typical_groups():
    fit = invented_fit("count ~ x + (1 | g)", "poisson")
    average = predictions(fit, {"x": [0.0]}).set_index("groups").loc["population average", EXPECTED]
    np.testing.assert_allclose(average.tolist(), ends(np.exp(fit["b_Intercept"] + fit["sd_g__Intercept"] ** 2 / 2)))


def test_an_unseen_level_or_absent_column_is_named():
    fit = invented_fit("count ~ f + offset(log(t))", "poisson")
    with pytest.raises(UserError, match='has not seen the level "d"'):
        predictions(fit, {"f": ["d"], "t": 1.0})
    with pytest.raises(UserError, match='no column called "t"'):
        predictions(fit, {"f": ["a"]})


def test_every_row_stays_and_notes_say_what_is_odd():
    table = predictions(invented_fit("real ~ x"), {"x": [0.0, np.nan, 50.0], "expected": ["p", "q", "r"]})
    assert table["expected (data)"].tolist() == ["p", "q", "r"]
    assert table.expected.isna().tolist() == [False, True, False]
    assert table.note.str[:27].tolist() == ["", "No prediction. x is missing", "x is outside the fitted ran"]


@pytest.mark.parametrize("response", ["hits | trials(n)", "cbind(hits, n - hits)"])
def test_a_binomial_without_trials_predicts_one_trial(response):
    fit = invented_fit(f"{response} ~ x", "binomial")
    one, ten = predictions(fit, {"x": [0.0]}), predictions(fit, {"x": [0.0], "n": 10, "hits": 0})
    np.testing.assert_allclose(ten[EXPECTED], 10 * one[EXPECTED])
    assert "one trial" in one.note[0]


def test_categories_keep_their_labels():
    labels = pd.Categorical.from_codes(TABLE.grade.astype(int) - 1, ["none", "low", "mid", "high"], ordered=True)
    fit = invented_fit("grade ~ x", "cumulative", frame=TABLE.assign(grade=labels))
    table = predictions(fit, {"x": [200.0]})
    assert table.category.tolist() == ["none", "low", "mid", "high"]
    assert (table.expected.round(6).tolist(), set(table.predicted)) == ([0, 0, 0, 1], {"high"})


def test_memory_does_not_grow_with_draws_times_rows():
    fit, peaks = invented_fit("real ~ x", draws=4000), []
    for count in (250, 1500):
        tracemalloc.start()
        predictions(fit, {"x": np.linspace(-1, 1, count)})
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.1 * 8 * 4000 * 1250


def test_intervals_of_new_observations_follow_sigma():
    fit = invented_fit("bf(real ~ 1, sigma ~ x)", draws=20_000, b=None, b_sigma_x="normal(1, 1e-6)")
    table = predictions(fit, {"x": [0.0, 2.0]})
    widths = table.predicted_upper - table.predicted_lower
    assert widths.tolist() == pytest.approx(2 * 1.645 * np.exp([0.2, 2.2]), rel=0.03)
