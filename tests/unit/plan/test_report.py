import msgspec

from priorline.plan.fanout import FannedPlan
from priorline.plan.report import INDEX, STRICT_RECEIPT, targets
from priorline.plan.schema.config import Config


def plan_of(top=None, **keys):
    analyses = {"a": {"data": "d", "formula": "y ~ x", **keys}, "b": {"data": "d", "formula": "y ~ 1"}}
    config = {"datasets": {"d": {"path": "d.csv"}, "new": {"path": "new.csv"}}, "analyses": analyses}
    return FannedPlan(msgspec.convert(config | (top or {}), Config))


def added(plan):
    return set(targets(plan)) - set(targets(plan_of()))


def test_a_full_run_makes_what_the_config_asks_for():
    assert {INDEX, "results/analyses/a/report.html", "results/analyses/b/posterior.nc"} <= set(targets(plan_of()))
    assert added(plan_of(predict="new", kfold={})) == {
        "results/analyses/a/predictions.csv",
        "results/analyses/a/kfold.json",
    }
    assert "results/analyses/a/figures/calibration_ranks.png" in added(plan_of(calibration={}))
    assert "results/comparisons/c/comparison.csv" in added(plan_of({"comparisons": {"c": ["a", "b"]}}))
    assert added(plan_of({"strict": True})) == {STRICT_RECEIPT}


def test_a_program_has_no_files_of_a_formula():
    files = {path.removeprefix("results/analyses/a/") for path in targets(plan_of(formula=None, stan="a.stan"))}
    assert {"report.html", "summary.csv", "checks.json"} <= files
    assert not {"audit.json", "effects.csv", "frequentist.csv"} & files
