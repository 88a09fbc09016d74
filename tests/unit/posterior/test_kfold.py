import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from exact import known_se_fit
from priorline.errors import UserError
from priorline.plan.schema.kfold import KFold, shared_kfold
from priorline.posterior.kfold import assign_folds, refit_rows, score_left_out, units_of, worth_refitting
from priorline.posterior.loo import cross_validate
from priorline.posterior.prior import draw_prior
from priorline.posterior.subset import renumbered, restricted
from support import make_model


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=80), st.integers(2, 5))
def test_folds_are_even_and_split_no_group(labels, count):
    units = units_of(pd.Series([*labels, *range(5)]))
    folds = pd.Series(assign_folds(units, KFold(folds=count), 1)).groupby(units)
    sizes = folds.first().value_counts()
    assert (folds.nunique() == 1).all()
    assert sorted(sizes.index) == list(range(1, count + 1))
    assert sizes.max() - sizes.min() <= 1


def test_the_order_of_levels_does_not_change_the_units():
    assert list(units_of(pd.Series(pd.Categorical(list("baab"), categories=list("ab"))))) == [0, 1, 1, 0]


def test_too_few_groups_and_missing_groups_are_refused():
    with pytest.raises(UserError, match=r'groups of "site", and there are only 3\. Set `folds: 3`'):
        assign_folds(np.arange(9) % 3, KFold(group="site"), 1)
    with pytest.raises(UserError, match='"site" is missing in rows 8'):
        units_of(pd.Series(["a", None], index=[7, 8], name="site"))


def test_one_member_sets_the_folds_for_all():
    assert shared_kfold("c", {"a": None, "b": KFold(folds=5), "c": KFold(folds=5)}) == KFold(folds=5)
    assert shared_kfold("c", {"a": None, "b": None}) is None
    with pytest.raises(UserError, match='"a" and "b" have different `kfold`'):
        shared_kfold("c", {"a": KFold(), "b": KFold(group="site")})


TABLE = pd.DataFrame({"y": [0.5, 1, -1, 2, 0, 1.5], "s": 1.0, "g": pd.Categorical(list("aabbcc"))})


def test_left_out_rows_are_scored_by_the_fit_to_the_rest():
    _, elpd = score_left_out(
        make_model("y | se(s) ~ 1", TABLE), np.arange(6) < 2, lambda rest: known_se_fit(rest).draws, 1
    )
    assert elpd == pytest.approx(stats.norm.logpdf([0.5, 1], 2.5 / 4, np.sqrt(1 + 1 / 4)), abs=0.02)


def test_a_left_out_group_has_its_effect_integrated_out():
    priors = {"Intercept": "normal(0, 0.001)", "sd": "normal(2, 0.001)"}
    model = make_model("y | se(s) ~ 1 + (1 | g)", TABLE, priors=priors)
    fit, elpd = score_left_out(model, np.arange(6) // 2 == 1, lambda rest: draw_prior(rest, 200, 1).draws, 1)
    assert fit.model.recipe.groupings[0].levels == ["a", "c"]
    assert elpd == pytest.approx(stats.norm.logpdf([-1, 2], 0, np.sqrt(5)), abs=1e-3)


def test_a_few_rows_with_a_high_k_are_scored_by_fits_without_them():
    x = np.append(np.linspace(-1, 1, 29), 25)
    y = np.random.default_rng(1).normal(x)
    fit = known_se_fit(make_model("y | se(s) ~ x", pd.DataFrame({"x": x, "y": y, "s": 1.0})))
    loo, design = cross_validate(fit), fit.model.rows.x
    assert list(worth_refitting(loo)) == [29]
    better, failed = (
        refit_rows(fit.model, loo, loo.high, lambda rest: known_se_fit(rest, 40_000).draws, lambda _, ok=ok: ok)
        for ok in (True, False)
    )
    hat = design[29] @ np.linalg.pinv(design)
    left = 1 - hat[29]
    assert better.elpd[29] == pytest.approx(stats.norm.logpdf((y[29] - hat @ y) / left, 0, left**-0.5), abs=0.06)
    assert better.elpd + better.p_loo == pytest.approx(loo.elpd + loo.p_loo)
    assert (list(better.high), list(better.refitted), list(failed.high)) == ([], [29], [29])
    assert not len(worth_refitting(loo.rescored(np.arange(10), np.zeros(10), np.ones(10))))


def test_known_levels_keep_their_own_effects():
    model = make_model("y | se(s) ~ 1 + (1 | g)", TABLE)
    kept = model.rows[np.array([2, 4])]
    assert restricted(model, kept).recipe.groupings[0].levels == ["b", "c"]
    assert list(renumbered(model, model.rows, kept).groups[0].level) == [2, 2, 0, 0, 1, 1]
