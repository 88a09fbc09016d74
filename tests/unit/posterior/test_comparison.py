from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from priorline.errors import UserError
from priorline.plan.schema.kfold import KFold
from priorline.posterior.comparable import check_comparable
from priorline.posterior.comparison import Member, compare, conclude, stacking_weights
from priorline.posterior.kfold import Scores
from priorline.posterior.loo import Loo
from support import make_model

NOISE = np.resize([0.1, -0.1], 100)


def member(name, elpd, high=0, converged=True, kfold=None, p_loo=0.02):
    rows = np.arange(1, len(elpd) + 1)
    loo = Loo(rows, elpd, np.full(len(elpd), p_loo), np.where(rows <= high, 0.9, 0.1), np.zeros(4000), np.zeros(0))
    return Member(name, loo, converged, kfold)


def concluded(*members, kfold=None):
    return conclude(compare(list(members)), list(members), kfold)


def test_differences_and_their_errors_come_from_the_pointwise_values():
    base = np.linspace(-9, -1, 100)
    table = compare([member("worse", base - 0.2 + NOISE), member("better", base)])
    assert list(table.columns[:6]) == ["analysis", "elpd_loo", "elpd_diff", "se_diff", "weight", "reliable"]
    assert list(table["analysis"]) == ["better", "worse"]
    assert list(table["elpd_diff"]) == pytest.approx([0, -20])
    assert list(table["se_diff"]) == pytest.approx([0, np.sqrt(100 / 99)])
    assert list(table["weight"]) == [1, 0]


def test_stacking_matches_the_loo_package():
    y = 1.5 * stats.norm.ppf((np.arange(40) + 0.5) / 40)
    pointwise = stats.norm.logpdf(y[:, None], [-1, 0.7, 5], [1, 1.2, 1])
    assert stacking_weights(pointwise) == pytest.approx([0.404684, 0.595316, 0], abs=1e-4)  # loo 2.9.0


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6), st.floats(0.01, 300))
def test_no_shift_of_weight_improves_the_stack(seed, models, spread):
    pointwise = spread * np.random.default_rng(seed).standard_normal((60, models))
    density, weights = np.exp(pointwise - pointwise.max(axis=1, keepdims=True)), stacking_weights(pointwise)
    assert weights.sum() == pytest.approx(1, abs=1e-5)
    assert (density / (density @ weights)[:, None]).mean(axis=0).max() < 1 + 1e-3


@pytest.mark.parametrize(("gap", "noise", "winner"), [(0.2, 1, "a"), (0.03, 0.01, None), (0.2, 20, None), (0, 0, None)])
def test_a_winner_needs_a_lead_that_is_large_and_certain(gap, noise, winner):
    assert concluded(member("a", np.zeros(100)), member("b", noise * NOISE - gap)).winner == winner


def test_an_unreliable_score_keeps_its_numbers_and_never_wins():
    leader, other = member("a", np.zeros(100), high=1), member("b", NOISE - 30)
    assert list(compare([leader, other])["reliable"]) == [False, True]
    words = concluded(leader, other)
    assert (words.winner, words.reliable) == (None, False)
    assert words.conclusion.startswith("No model can be named best")
    assert '`kfold: {folds: 10}` for the analysis "a"' in words.cautions[0]


@pytest.mark.parametrize(("p_loo", "winner"), [(0.02, "a"), (8, None)])
def test_an_unreliable_score_loses_only_if_its_score_within_the_sample_would(p_loo, winner):
    assert concluded(member("a", np.zeros(100)), member("b", NOISE - 0.5, high=5, p_loo=p_loo)).winner == winner


def test_refits_are_counted_and_make_a_score_reliable():
    leader = member("a", np.zeros(100), high=2)
    loo = replace(leader.loo.rescored(np.arange(2), np.full(2, -1.0), np.zeros(2)), refitted=np.arange(2))
    words = concluded(replace(leader, loo=loo), member("b", NOISE - 3))
    assert (words.winner, words.reliable) == ("a", True)
    assert "2 exact refits" in words.method


def test_a_fit_that_did_not_converge_decides_nothing():
    words = concluded(member("a", np.zeros(100)), member("b", NOISE - 3, converged=False))
    assert words.winner is None
    assert "did not converge" in words.cautions[0]


def test_kfold_replaces_loo_and_its_error_counts_groups():
    def scores(elpd):
        return Scores(np.arange(100), np.arange(100) // 50, np.arange(100) // 50 + 1, elpd, np.full(100, True))

    a = member("a", np.zeros(100), high=5, kfold=scores(np.repeat([-1.0, -3.0], 50)))
    b = member("b", np.full(100, -1.0), kfold=scores(np.zeros(100)))
    last = compare([a, b]).iloc[1]
    assert (last["analysis"], last["elpd_diff"], last["se_diff"], last["reliable"]) == ("a", -200, 100, True)
    assert concluded(a, b, kfold=KFold(folds=2, group="site")).method.endswith("whole groups of site")


TABLE = pd.DataFrame(
    {"y": [1.0, 3, 2, 5, 4, 7], "x": [1.0, 2, 3, 4, 5, 6], "a": [1, np.nan, 4, 2, 8, 5], "b": [3, 1, 4, np.nan, 5, 9]},
    index=range(1, 7),
)


@pytest.mark.parametrize(
    ("first", "second", "family", "words"),
    [
        ("y ~ x", "y ~ a", "gaussian", 'only "one" has row 2'),
        ("y ~ b", "y ~ a", "gaussian", 'only "one" has row 2, and only "two" has row 4'),
        ("y ~ x", "log(y) ~ x", "gaussian", "`y ~ …` with `family: lognormal`"),
        ("y ~ 1", "x ~ 1", "gaussian", "one predicts y and the other x"),
        ("y ~ x", "y ~ x", "poisson", "gaussian gives densities and poisson gives probabilities"),
        ("y ~ x", "y | weights(x) ~ x", "gaussian", "weights() differs in rows 2, 3"),
        ("y ~ x", "y | cens(x > 5) ~ x", "gaussian", "cens() differs in rows 6"),
    ],
)
def test_unlike_observations_are_refused(first, second, family, words):
    with pytest.raises(UserError) as refusal:
        check_comparable({"one": make_model(first, TABLE), "two": make_model(second, TABLE, family)})
    assert words in str(refusal.value)


def test_other_predictors_and_families_compare():
    assert check_comparable({"a": make_model("y ~ x", TABLE), "b": make_model("y ~ 1", TABLE, "lognormal")}) is None
