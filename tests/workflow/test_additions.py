"""A new family and a new kind of term are one module each, and every stage works for them untouched."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy import stats

from support import ROOT, Project

CONFIG = """
sampler: {chains: 2}
figures: {dpi: 50, frames: 2}
datasets:
  made: {path: made.csv}
analyses:
  new:
    data: made
    formula: y ~ z + bumps(x)
    family: invented
    priors: {Intercept: "normal(1, 1)", b: "normal(0, 1)"}
    predict: made
    calibration: {simulations: 20}
"""
STEEPNESS, SLOPE = 8.0, 0.4


def test_a_family_and_a_term_that_nothing_else_knows(tmp_path):
    checkout = tmp_path / "checkout"
    for folder in ("scripts", "rules", "stan", "profiles"):
        shutil.copytree(ROOT / folder, checkout / folder)
    shutil.copy(ROOT / "Snakefile", checkout)
    shutil.copytree(ROOT / "tests/workflow/additions", checkout / "scripts/priorline/design", dirs_exist_ok=True)
    project, rng = Project(tmp_path / "project", checkout), np.random.default_rng(1)
    project.write(CONFIG)
    x, z = rng.uniform(0, 6, 200), rng.normal(size=200)
    truth = stats.fisk(STEEPNESS, scale=np.exp(1 + SLOPE * z + 0.6 * np.sin(x)))
    y = truth.rvs(random_state=rng)
    pd.DataFrame({"y": y, "x": x, "z": z}).to_csv(project.path / "made.csv", index=False)

    project.run(env={"PYTHONPATH": str(checkout / "scripts")})

    results = project.path / "results/analyses/new"
    summary = pd.read_csv(results / "summary.csv", index_col="parameter")
    assert set(summary.index) == {"b_Intercept", "b_z", "height_bumps(x)", "steepness"}
    for name, value in (("b_z", SLOPE), ("steepness", STEEPNESS)):
        assert summary.at[name, "mean"] == pytest.approx(value, abs=3 * summary.at[name, "sd"])
    assert json.loads((results / "checks.json").read_bytes())["verdict"] == "pass"
    assert json.loads((results / "calibration.json").read_bytes())["check"]["status"] == "pass"
    assert json.loads((results / "loo.json").read_bytes())["elpd_loo"] == pytest.approx(truth.logpdf(y).sum(), abs=12)
    np.testing.assert_allclose(pd.read_csv(results / "predictions.csv")["expected"], truth.mean(), rtol=0.2)
    effects = pd.read_csv(results / "effects.csv").set_index(["kind", "term"])["median"]
    assert effects["ratio", "z"] == pytest.approx(np.exp(summary.at["b_z", "median"]), rel=0.01)
    assert effects["marginal_effect", "x"] == pytest.approx(np.mean(0.6 * np.cos(x) * truth.mean()), abs=0.15)

    drawn = {path.stem for path in (results / "figures").iterdir()}
    assert {"model", "posteriors", "curves", "lines", "loo_pit", "posterior_predictive", "calibration_ranks"} <= drawn
    page = BeautifulSoup((results / "report.html").read_text(), "html.parser")
    assert len(page.select("img")) == len(drawn)
    model = " ".join(page.select_one("#model").get_text().split())
    assert "yi ∼ Invented(μi, steepness) μ is the median. steepness is how fast the tails fall." in model
    assert "log(μi) = b_Intercept + b_z · zi + bumps(x)i bumps(x) is a sum of bell curves." in model
    assert "height_bumps(x)" in model
