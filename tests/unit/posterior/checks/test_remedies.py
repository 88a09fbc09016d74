"""All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from exact import fit_of
from priorline.design.audit import Audit
from priorline.design.families import FAMILIES
from priorline.design.links import LINKS
from priorline.posterior.checks.analysis import varying_slopes
from priorline.posterior.checks.check import NO_EDIT, Check
from priorline.posterior.checks.remedies import best_link, best_rival
from priorline.posterior.checks.replicates import replicate
from priorline.posterior.checks.rows import check_dropped
from priorline.posterior.checks.sampling import advise_centring
from priorline.posterior.checks.shares import share_checks
from priorline.posterior.classical.fitting import fit_classical
from support import make_model

THREE = "logit", "probit", "cloglog"
POSITIVE = {"lognormal": stats.lognorm, "gamma": stats.gamma, "weibull": stats.weibull_min}


@pytest.mark.parametrize("true", POSITIVE)
def test_every_positive_family_points_to_the_true_one_and_that_to_none(true):
    ratios = POSITIVE[true].rvs(0.6 if true == "lognormal" else 3, size=2000, random_state=1)
    rows = make_model("y ~ 1", pd.DataFrame({"y": ratios / ratios.mean()})).rows
    advised = [best_rival(rows, FAMILIES[name], FAMILIES[name].remedies["shape"]) for name in POSITIVE]
    assert advised == [None if name == true else true for name in POSITIVE]


@pytest.mark.parametrize(("current", "advised"), [("logit", "cloglog"), ("cloglog", None)])
def test_a_link_is_advised_only_if_it_fits_better(current, advised):
    x = np.linspace(-3, 1.5, 10)
    true = 1 - np.exp(-np.exp(x))
    line = optimize.curve_fit(lambda x, a, b: LINKS[current].inverse(a + b * x), x, true)[0]
    predicted = LINKS[current].inverse(line[0] + line[1] * x)
    table = pd.DataFrame({"outcome": "y", "cases": 1000, "predicted": predicted, "observed": true})
    assert best_link(table, current, THREE) == advised


@pytest.mark.parametrize(("gap", "status"), [(0, "pass"), (0.6, "warn")])
def test_odds_that_are_not_proportional_name_the_predictor_and_no_link(gap, status):
    rng = np.random.default_rng(1)
    x, arm = rng.normal(size=1500), np.arange(1500) % 2
    above = special.expit(x[:, None] + [1, -1] + arm[:, None] * [gap, -gap])
    y = pd.Categorical.from_codes((rng.random((1500, 1)) < above).sum(axis=1), ["low", "mid", "high"], ordered=True)
    frame = pd.DataFrame({"y": y, "x": x, "arm": pd.Categorical.from_codes(arm, ["a", "b"])})
    best = fit_classical(model := make_model("y ~ x + arm", frame, "cumulative"))
    fit = fit_of(model, rng.multivariate_normal(best.estimates, best.covariance, 200))
    (odds, shares), _ = share_checks(replicate(fit, rng), "study")
    assert (odds.status, odds.value) == (status, pytest.approx(2 * gap, abs=0.35))
    assert "link:" not in odds.advice + shares.advice
    if gap:
        assert odds.brief == "the effect of arm differs along the scale"
        assert "`formula: y ~ x + cs(arm)`" in odds.advice and "`family: acat`" in odds.advice


def test_gaps_are_never_to_be_filled_and_only_a_predictor_can_be_taken_out():
    def advice(**dropped):
        return check_dropped(
            Audit(rows_read=50, rows_filtered=0, rows_used=46, dropped=dropped), "a", response=["y"]
        ).advice

    assert NO_EDIT in advice(y=[1, 2, 3, 4])
    assert NO_EDIT in advice(y=[1, 2, 3, 4], age=[1, 2, 3, 4])
    assert "Without age" in advice(y=[1], age=[1, 2, 3, 4]) and "3 rows would return" in advice(y=[1], age=[1, 2, 3, 4])


@pytest.mark.parametrize(
    ("term", "centre"), [("(year | g)", True), ("(year || g)", True), ("(0 + year | g)", False), ("(x | g)", False)]
)
def test_an_uncentred_varying_slope_is_named(term, centre):
    row = np.arange(44.0)
    frame = pd.DataFrame({"y": np.sin(row), "x": np.cos(row), "year": 2010 + row % 11, "g": row // 11})
    checks = [Check("convergence", "fail", "", 1, "", "More draws."), Check("energy", "pass", "", 1, "")]
    failed, passed = advise_centring(checks, varying_slopes(make_model(f"y ~ year + {term}", frame)), "study")
    assert ("Replace `year` with `I(year - 2015)`" in failed.advice) == centre
    assert not passed.advice
