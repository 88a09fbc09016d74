import numpy as np
import pandas as pd
import pytest

from exact import fit_of, known_se_fit
from priorline.design.audit import Audit
from priorline.posterior.checks.check import Check, amount, verdict
from priorline.posterior.checks.rows import check_dropped, check_influence, check_separation
from priorline.posterior.checks.sampling import sampling_checks
from priorline.posterior.loo import cross_validate
from priorline.store.draws import Draws, Variable
from support import make_model

NOISE = np.random.default_rng(1).normal(size=(4, 1000))
FIRST = np.arange(4000).reshape(4, 1000)


def sampled(rhat=1.0, ess=2000, attributes=None, **statistics):
    healthy = {"diverging": FIRST < 0, "tree_depth": np.full((4, 1000), 3), "energy": NOISE}
    draws = Draws({"mu": Variable(NOISE, {}, ["mu"])}, healthy | statistics, attributes or {})
    columns = {"rhat": [rhat, np.nan], "ess_bulk": [3000, np.nan], "ess_tail": [ess, np.nan]}
    checks = sampling_checks(draws, pd.DataFrame(columns, index=["mu", "constant"]), "study")
    return {check.name: check.status for check in checks if check.status != "pass"}


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({}, {}),
        ({"rhat": 1.011}, {"convergence": "warn"}),
        ({"ess": 399}, {"convergence": "warn"}),
        ({"rhat": 1.2}, {"convergence": "fail"}),
        ({"rhat": np.nan}, {"convergence": "fail"}),
        ({"diverging": FIRST < 4}, {}),
        ({"diverging": FIRST < 5}, {"divergences": "warn"}),
        ({"diverging": FIRST < 41}, {"divergences": "fail"}),
        ({"attributes": {"max_treedepth": 3}}, {"tree_depth": "warn"}),
        ({"attributes": {"max_treedepth": 4}}, {}),
        ({"energy": NOISE.cumsum(axis=1)}, {"energy": "warn"}),
        ({"energy_change": NOISE / 2}, {"energy": "warn"}),
        ({"attributes": {"modes": "99.60%, 0.40%", "unweighed_modes": 0}}, {}),
        ({"attributes": {"modes": "1.00%, 99.00%", "unweighed_modes": 0}}, {"convergence": "warn"}),
        ({"attributes": {"modes": "100.00%, 0.00%", "unweighed_modes": 1}}, {"convergence": "fail"}),
    ],
)
def test_each_sampler_fault_has_its_own_check(fault, expected):
    assert sampled(**fault) == expected


def test_what_the_summary_leaves_out_must_converge_too():
    stuck = Variable(NOISE + np.arange(4)[:, None], {}, ["s_x1"], listed=False)
    summary = pd.DataFrame({"rhat": [1.0], "ess_bulk": 900, "ess_tail": 900}, index=["mu"])
    (check,) = sampling_checks(Draws({"mu": Variable(NOISE, {}, ["mu"]), "s": stuck}), summary, "study")
    assert check.status == "fail" and "s_x1" in check.message


def test_one_chain_is_not_said_to_agree_with_others():
    draws = Draws({"mu": Variable(NOISE[:1], {}, ["mu"])})
    good, bad = (pd.DataFrame({"rhat": [rhat], "ess_bulk": 900, "ess_tail": 900}) for rhat in (1.0, 1.2))
    assert "only chain" in sampling_checks(draws, good, "study")[0].message
    assert "`sampler: {chains: 4, draws: 4000}`" in sampling_checks(draws, bad, "study")[0].advice


def test_no_more_folds_are_advised_than_there_are_rows():
    fit = known_se_fit(make_model("y | se(s) ~ 1", pd.DataFrame({"y": [0.0, 1, 0, 30], "s": [1, 1, 1, 0.2]})), 1000)
    assert "`kfold: {folds: 4}`" in check_influence(fit, cross_validate(fit), "study").advice


def test_rows_far_from_a_separating_line_sway_nothing():
    x = np.array([*range(-20, 0), *range(1, 21)], dtype=float)
    model = make_model("y ~ 0 + x", pd.DataFrame({"y": (x > 0) * 1.0, "x": x}), "bernoulli")
    fit = fit_of(model, 2 + np.random.default_rng(1).gamma(4, 1, (1000, 1)))
    loo = cross_validate(fit)
    assert loo.pareto_k.max() > 1
    assert check_influence(fit, loo, "study").status == "pass"


def test_the_verdict_is_the_worst_status_and_the_headline_leads_with_it():
    checks = [Check("x", status, "", 0, "", brief=f"it\n{status}s") for status in ("pass", "warn", "fail", "warn")]
    assert verdict(checks)["verdict"] == "fail"
    assert verdict(checks)["headline"] == "it fails; it warns; and 1 more"
    assert verdict(checks[:1])["verdict"] == "pass"


def test_amounts_are_written_as_people_do():
    assert [amount(value) for value in (0.012345, 17.04, 12345, -3e12)] == ["0.0123", "17", "12,300", "-3e+12"]


def test_dropped_rows_are_named():
    check = check_dropped(Audit(rows_read=60, rows_filtered=10, rows_used=48, dropped={"age": [7, 31]}), "study")
    assert (check.status, check.message) == (
        "warn",
        "2 of 50 rows were dropped for missing values in age (rows 7, 31).",
    )


def test_separation_names_the_level_and_its_prior():
    table = pd.DataFrame({"y": [3.0, 1, 0, 0], "site": pd.Categorical(["A", "A", "B", "B"])})
    check = check_separation(make_model("y ~ site", table, "poisson", priors={"b": "normal(0, 1)"}), "study")
    assert "b_siteB is separated: y is 0 in every row of siteB" in check.message
    assert "decided by its prior, normal(0, 1)" in check.message


@pytest.mark.parametrize(
    ("outlier", "weight", "status"), [(0, 1, "pass"), (0, 30, "pass"), (30, 1, "warn"), (30, 30, "warn")]
)
def test_a_row_is_influential_by_its_value_and_not_by_its_weight(outlier, weight, status):
    table = pd.DataFrame({"y": np.resize([0.0, 1, -1], 12), "s": 1.0, "w": 1.0}, index=range(20, 32))
    table.loc[23, ["y", "w"]] = outlier, weight
    fit = known_se_fit(make_model("y | se(s) + weights(w) ~ 1", table))
    check = check_influence(fit, cross_validate(fit), "study")
    assert check.status == status
    assert ("23" in check.message) == (outlier > 0 or weight > 1)
