import shutil

import pandas as pd
import pytest

from priorline.plan.lessons import lesson_targets
from priorline.plan.loading import load_config

CONFIG = """
lessons:
  steps: {kind: sequential, flips: [T, H, H]}
  three: {kind: discrete, heads: 2, flips: 10, theta: [0.1, 0.5, 0.9], priors: [[1, 2, 1]]}
  fine: {kind: grid, priors: "beta(5, 5)", data: {heads: 3000, flips: 10000}}
  walk: {kind: metropolis, priors: "uniform(0, 1)", data: {heads: 0, flips: 10}, proposal_sd: 0.1}
"""
WALK = {"sample_coin_by_hand", "compare_methods", "draw_lesson"}


def stale(project, targets):
    """The rules that a run would execute, and the lessons that they belong to."""
    lines = [line.strip() for line in project.run(*targets, "--dry-run").stdout.splitlines()]
    rules = {line.split()[1].rstrip(":") for line in lines if line.startswith(("rule ", "localrule "))}
    return rules, {line.split("=")[1].split(",")[0] for line in lines if line.startswith("wildcards:")}


def test_every_file_is_made_and_an_edit_reruns_only_what_it_affects(project, tmp_path_factory):
    checkout = tmp_path_factory.mktemp("checkout")
    for folder in ("scripts", "rules", "stan", "profiles"):
        shutil.copytree(project.checkout / folder, checkout / folder)
    shutil.copy(project.checkout / "Snakefile", checkout)
    project.checkout = checkout
    project.write(CONFIG)
    targets = lesson_targets(load_config(project.path / "config/config.yaml").lessons)
    project.run(*targets, "results/lessons/steps/updating.pdf")

    lessons = project.path / "results/lessons"
    assert (lessons / "steps/updating.pdf").read_bytes().startswith(b"%PDF")
    assert all((project.path / file).read_bytes().startswith(b"\x89PNG") for file in targets if file.endswith("png"))
    methods = pd.read_csv(lessons / "walk/methods.csv", index_col="method")
    assert methods.index.tolist() == ["exact", "grid", "metropolis", "nuts"]
    assert methods.loc["exact", "mean"] == pytest.approx(1 / 12)
    for row in methods.loc[["metropolis", "nuts"]].itertuples():
        assert row.mcse_mean < 0.003
        assert row.mean == pytest.approx(1 / 12, abs=4 * row.mcse_mean)

    project.write(CONFIG.replace("proposal_sd: 0.1", "proposal_sd: 0.2"))
    assert stale(project, targets) == (WALK, {"walk"})

    project.write(CONFIG)
    with (checkout / "scripts/priorline/figures/lessons/panels.py").open("a") as code:
        code.write("# An edit.\n")
    assert stale(project, targets)[0] == {"draw_lesson"}

    with (checkout / "stan/examples/coin.stan").open("a") as program:
        program.write("// An edit.\n")
    assert stale(project, ["results/lessons/walk/methods.csv"])[0] == {"sample_coin_with_stan", "compare_methods"}
