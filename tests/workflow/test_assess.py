import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

CONFIG = """
sampler: {chains: 2}
datasets:
  plots: {path: plots.csv}
analyses:
  line: {data: plots, formula: y ~ x, kfold: {folds: 2, group: site}}
  flat: {data: plots, formula: y ~ 1}
  gappy: {data: plots, formula: y ~ x + gap}
comparisons:
  slope: [flat, line]
  unlike: [line, gappy]
"""


def test_checks_and_comparisons_run_from_a_config(project):
    x, noise, gap = np.random.default_rng(1).normal(size=(3, 60))
    gap[[4, 17]] = np.nan
    table = pd.DataFrame({"y": 2 * x + noise, "x": x, "gap": gap, "site": np.resize(list("abcdef"), 60)})
    table.to_csv(project.path / "plots.csv", index=False)
    project.write(CONFIG)
    results = project.path / "results"

    project.run(
        "results/comparisons/slope/comparison.csv",
        "results/analyses/line/kfold.json",
        "results/analyses/gappy/checks.json",
    )
    ranking = pd.read_csv(results / "comparisons/slope/comparison.csv")
    assert list(ranking["analysis"]) == ["line", "flat"]
    assert set(ranking["method"]) == {"kfold"}
    assert json.loads((results / "comparisons/slope/comparison.json").read_text())["winner"] == "line"
    assert json.loads((results / "analyses/line/kfold.json").read_text())["elpd_kfold"] == pytest.approx(
        ranking["elpd_kfold"][0]
    )
    line, flat = (pd.read_csv(next(results.glob(f"work/{name}/kfold/*/folds.csv"))) for name in ("line", "flat"))
    assert line.equals(flat)
    assert (line.groupby(table["site"])["fold"].nunique() == 1).all()
    assert not (results / "analyses/line/checks.json").exists()
    checks = json.loads((results / "analyses/gappy/checks.json").read_text())
    assert (checks["verdict"], checks["headline"]) == ("warn", "2 of 60 rows were dropped")

    refusal = project.run("results/comparisons/unlike/comparison.csv", check=False)
    assert refusal.returncode
    assert 'only "line" has rows 6, 19' in refusal.stdout


def test_a_comparison_refits_without_a_row_that_sways_the_fit(project):
    x = np.append(np.linspace(-1, 1, 29), 40)
    table = pd.DataFrame({"x": x, "y": np.random.default_rng(1).normal(3 * x), "s": 1})
    table.to_csv(project.path / "plots.csv", index=False)
    project.write(
        """
        datasets:
          plots: {path: plots.csv}
        analyses:
          line: {data: plots, formula: y | se(s) ~ x, priors: {b: "normal(0, 100)", Intercept: "normal(0, 100)"}}
          wrong: {data: plots, formula: y | se(s) ~ 1 + offset(x)}
        comparisons:
          slope: [wrong, line]
        """
    )
    project.run("results/comparisons/slope/comparison.csv")
    line = pd.read_csv(project.path / "results/comparisons/slope/comparison.csv").iloc[0]
    design = np.column_stack([np.ones(30), x])
    residual = np.eye(30) - design @ np.linalg.pinv(design)
    left = np.diag(residual)
    exact = stats.norm.logpdf(residual @ table.y / left, 0, left**-0.5).sum()
    assert (line.analysis, line.refitted, line.reliable) == ("line", 1, True)
    assert line.elpd_loo == pytest.approx(exact, abs=0.4)
