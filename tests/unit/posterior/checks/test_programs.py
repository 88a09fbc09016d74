import numpy as np
import pandas as pd
import pytest
from scipy import stats

from priorline.errors import UserError
from priorline.posterior.checks.programs import assess_program, left_out_ranks
from priorline.posterior.comparable import check_comparable
from priorline.posterior.comparison import Member, compare
from priorline.posterior.loo import cross_validate
from priorline.posterior.observed import Observed, of_program
from priorline.store.draws import Draws, Variable
from support import make_model, stored_fit

NONE = np.zeros(0, int)


def normal_mean(y, rng):
    """Exact draws of y ~ normal(mu, 1) with a flat prior."""
    mu = rng.normal(y.mean(), len(y) ** -0.5, (2000, 1))
    return stats.norm.logpdf(y, mu), rng.normal(mu, 1, (2000, len(y)))


def poisson_mean(y, rng):
    rate = rng.gamma(y.sum() + 1, 1 / len(y), (2000, 1))
    return stats.poisson.logpmf(y, rate), rng.poisson(rate, (2000, len(y))).astype(float)


def written(folder, observed=None, **arrays):
    variables = {
        name: Variable(values[None], {f"{name}_dim_0": list(range(values.shape[1]))}, [])
        for name, values in arrays.items()
    }
    return stored_fit(folder, Draws(variables, {"lp": np.zeros((1, 2000))}), observed)


def findings(folder, y, log_lik, y_rep, discrete=False):
    fit = written(folder, Observed(y, NONE, "y", discrete), log_lik=log_lik, y_rep=y_rep)
    checks, _ = assess_program(fit, cross_validate(fit), 1, "a")
    return {check.name: check for check in checks if check.status != "pass"}


def test_scores_and_ranks_match_the_exact_ones(tmp_path):
    rng = np.random.default_rng(1)
    y = rng.normal(size=20)
    log_lik, y_rep = normal_mean(y, rng)
    left_out = stats.norm((y.sum() - y) / 19, np.sqrt(1 + 1 / 19))
    assert cross_validate(written(tmp_path, log_lik=log_lik)).elpd == pytest.approx(left_out.logpdf(y), abs=0.04)
    assert left_out_ranks(y, y_rep, log_lik, rng) == pytest.approx(left_out.cdf(y), abs=0.04)


def test_a_right_model_seldom_has_a_finding(tmp_path):
    """Tests at 0.5% each and a 99% band allow about 4 in 100; five or more of 30 would then be 1 in 150."""
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(15):
        y, counts = rng.normal(size=80), rng.poisson(2, 80).astype(float)
        alarms += bool(findings(tmp_path, y, *normal_mean(y, rng))) + bool(
            findings(tmp_path, counts, *poisson_mean(counts, rng), True)
        )
    assert alarms < 5


def test_overdispersed_counts_fail(tmp_path):
    rng = np.random.default_rng(1)
    y = rng.poisson(rng.exponential(6, 200)).astype(float)
    found = findings(tmp_path, y, *poisson_mean(y, rng), discrete=True)
    assert found["overdispersion"].status == "fail"
    assert found["overdispersion"].value == pytest.approx(y.var() / y.mean(), rel=0.05)
    assert "more zeros" in found["zeros"].brief
    assert "lighter" not in found["loo_pit"].brief


def test_outputs_that_cannot_be_used_are_findings(tmp_path):
    rng = np.random.default_rng(1)
    y = rng.normal(size=30)
    log_lik, y_rep = normal_mean(y, rng)
    assert "y_rep has 5 values, and y has 30" in findings(tmp_path, y, log_lik, y_rep[:, :5])["predictive"].message
    assert "`observed`" in findings(tmp_path, np.zeros(0), log_lik, y_rep)["predictive"].advice
    assert "NaN" in findings(tmp_path, y, log_lik, y_rep * np.nan)["predictive"].message
    log_lik[:, 3] = np.nan
    assert findings(tmp_path, y, log_lik, y_rep)["influential_rows"].brief == "log_lik is NaN for row 4"


@pytest.mark.parametrize(
    ("y", "rows", "refusal"),
    [
        ([1.0, 2, 4], [1, 2, 4], None),
        ([1.0, 2, 4], None, None),
        ([1.0, 2, 3, 4], [1, 2, 3, 4], 'only "own" has row 3'),
        ([1.0, 2, 3, 4], None, r"different rows \(3 and 4\)"),
        ([1.0, 4, 2], None, "differs in rows 2, 4"),
        ([1, 2, 4], [1, 2, 4], "densities and a program with int observations gives probabilities"),
        ([], None, "Under `observed`"),
    ],
)
def test_a_program_compares_only_on_the_same_observations(y, rows, refusal):
    frame = pd.DataFrame({"y": [1.0, 2, 3, 4], "x": [0, 1, np.nan, 5]}, index=[1, 2, 3, 4])
    own = of_program({"y": np.array(y)}, None, {"y": np.array(rows)} if rows else {}, {})
    members = {"own": own, "formula": make_model("y ~ x", frame)}
    if refusal:
        with pytest.raises(UserError, match=refusal):
            check_comparable(members)
    else:
        assert check_comparable(members) is None


def test_scores_of_groups_do_not_compare_with_scores_of_rows(tmp_path):
    log_lik, _ = normal_mean(np.arange(4.0), np.random.default_rng(1))
    members = [Member(f"of {n}", cross_validate(written(tmp_path, log_lik=log_lik[:, :n])), True) for n in (4, 2)]
    with pytest.raises(UserError, match="they score 4 and 2 observations"):
        compare(members)


def test_the_size_of_the_blocks_changes_no_finding(tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    y = np.r_[rng.normal(size=30), 25, rng.normal(size=9), -40]
    drawn = normal_mean(y, rng)
    whole = findings(tmp_path, y, *drawn)
    assert "rows 41, 31" in whole["influential_rows"].message or "rows 31, 41" in whole["influential_rows"].message
    monkeypatch.setattr("priorline.posterior.pointwise.READ_CELLS", 7 * 2000)
    monkeypatch.setattr("priorline.posterior.pointwise.BLOCK_CELLS", 3 * 2000)
    in_blocks = findings(tmp_path, y, *drawn)
    assert [check.message for check in in_blocks.values()] == [check.message for check in whole.values()]
