"""An edit reruns what it affects, all of it, and nothing else. Every finished fit is kept."""

import functools
import hashlib
import http.server
import io
import json
import os
import re
import shutil
import threading
from dataclasses import replace

import pandas as pd
import pytest
import yaml

from support import ROOT, Project

CONFIG = """
seed: 1
datasets:
  first: {path: first.csv}
  second: {path: second.csv}
analyses:
  a:
    data: first
    formula: rating ~ complaints
    priors:
      b: normal(0, 10)
  b:
    data: second
    formula: rating ~ learning
    family: poisson
"""
A = "results/analyses/a"
TARGETS = [f"results/analyses/{name}/{file}" for name in "ab" for file in ("summary.csv", "frequentist.csv")]
TARGETS += ["results/work/a/figures.json"]
# What lies between the draws of `a` and its figures.
AFTER_DRAWS = {(rule, "a") for rule in ("cross_validate", "check", "estimate_effects", "draw_figures")}
AFTER_MODEL = AFTER_DRAWS | {("sample", "a"), ("fit_classical", "a")}


def set_up(path):
    project = Project(path)
    project.write(CONFIG)
    for name in ("first.csv", "second.csv"):
        shutil.copy(ROOT / "data/attitude.csv", path / name)
    return project


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = set_up(tmp_path_factory.mktemp("original"))
    project.run(*TARGETS, "--cores", 2)
    return project


@pytest.fixture
def finished(original, tmp_path):
    return Project(shutil.copytree(original.path, tmp_path / "project"))


def pending(project):
    """The jobs that a run would start, by rule and first wildcard."""
    output = project.run(*TARGETS, "--dry-run").stdout
    jobs = re.findall(r"(?m)^(?:local)?rule (\w+?)(?:_\d+)?:\n(?:    .*\n)*?    wildcards: \w+=([^,\n]+)", output)
    assert jobs or "Nothing to be done" in output, output
    return set(jobs)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def versions(project, name="a"):
    return {folder.name: contents(folder) for folder in (project.path / "results/versions" / name).glob("*/")}


def test_a_second_run_does_nothing_even_after_a_touch(finished):
    (finished.path / "first.csv").touch()
    edit(finished.path / "config/config.yaml", "seed: 1", "# A remark.\nseed: 1")
    assert pending(finished) == set()


def test_another_folder_and_another_number_of_cores_give_the_same_bytes(original, tmp_path):
    other = set_up(tmp_path / "other place")
    other.run(*TARGETS, "--cores", 1)
    ours, theirs = (contents(project.path / "results/analyses") for project in (original, other))
    assert {"posterior.nc", "summary.csv", "trace.png", "prior_predictive.gif"} <= {path.name for path in ours}
    assert [path for path in ours | theirs if ours.get(path) != theirs.get(path)] == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("normal(0, 10)", "normal(0, 1)", AFTER_MODEL | {("prepare", "a")}),
        ("~ complaints", "~ complaints + raises", AFTER_MODEL | {("prepare", "a")}),
        ("seed: 1", "seed: 2", AFTER_DRAWS | {("sample", "a"), ("sample", "b")}),
        ("seed: 1", "figures: {dpi: 100}", {("draw_figures", "a")}),
        ("analyses:", "analyses:\n  c: {data: first, formula: rating ~ 1}", set()),
    ],
)
def test_an_edit_to_the_config(finished, old, new, expected):
    edit(finished.path / "config/config.yaml", old, new)
    assert pending(finished) == expected


def test_an_edit_to_a_table_that_keeps_an_old_modification_time(finished):
    edit(finished.path / "first.csv", "43,51", "44,51")
    os.utime(finished.path / "first.csv", (0, 0))
    assert pending(finished) == AFTER_MODEL | {("prepare", "a")}


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("stan/functions/tails.stan", AFTER_DRAWS | {("sample", "a"), ("sample", "b")}),
        ("scripts/priorline/figures/theme.py", {("draw_figures", "a")}),
        ("scripts/priorline/engine/tuning.py", AFTER_DRAWS | {("sample", "a"), ("sample", "b")}),
        ("scripts/priorline/report/pages.py", set()),
    ],
)
def test_an_edit_to_the_code(finished, tmp_path, file, expected):
    checkout = tmp_path / "checkout"
    for folder in ("scripts", "stan", "rules", "profiles"):
        shutil.copytree(ROOT / folder, checkout / folder)
    shutil.copy(ROOT / "Snakefile", checkout)
    with (checkout / file).open("a") as source:
        source.write("\n")
    assert pending(replace(finished, checkout=checkout)) == expected


def test_fits_are_kept_and_an_undone_edit_does_not_sample(finished):
    config, summary = finished.path / "config/config.yaml", finished.path / A / "summary.csv"
    first, before = versions(finished), summary.read_bytes()
    edit(config, "normal(0, 10)", "normal(0, 0.1)")
    assert "compiling" not in finished.run(f"{A}/summary.csv").stdout
    both = versions(finished)
    (new,) = both.keys() - first.keys()
    stored = yaml.safe_load((finished.path / "results/versions/a" / new / "config.yaml").read_text())
    assert stored["analyses"]["a"]["priors"] == {"b": "normal(0, 0.1)"}
    assert json.loads((finished.path / A / "manifest.json").read_text())["id"] == new

    edit(config, "normal(0, 0.1)", "normal(0, 10)")
    assert "using the stored fit" in finished.run(f"{A}/summary.csv").stdout
    assert summary.read_bytes() == before

    edit(config, "seed: 1", "interval: 0.5")
    assert "using the stored fit" in finished.run(f"{A}/summary.csv", "--forceall").stdout
    assert (pd.read_csv(summary).lower > pd.read_csv(io.BytesIO(before)).lower).all()
    finished.run(*TARGETS, "--delete-all-output")
    assert not summary.exists()
    assert versions(finished) == both
    assert len(list((finished.path / "results/versions/_inputs").iterdir())) == 2  # One for all fits of a, one for b.


def test_a_fault_in_one_table_stops_only_its_analysis_and_loses_nothing(finished):
    before, stored = contents(finished.path / A), versions(finished)
    edit(finished.path / "first.csv", "43,51", "43,many")
    edit(finished.path / "config/config.yaml", "~ learning", "~ raises")
    for _ in range(2):  # The second run must not take the old results for current ones.
        result = finished.run(*TARGETS, check=False)
        assert result.returncode
        assert re.search(r"^a: .*complaints.*many", result.stdout, re.MULTILINE)
        assert "Traceback" not in result.stdout
    assert not (finished.path / A).exists()
    assert (contents(finished.path / "results/outdated/analyses/a"), versions(finished)) == (before, stored)
    assert "b_raises" in (finished.path / "results/analyses/b/summary.csv").read_text()


def test_a_missing_table_and_a_mistake_in_the_config_are_told_briefly(project):
    project.write(CONFIG)
    result = project.run(f"{A}/summary.csv", check=False)
    assert result.returncode and re.search(r"^a: .*first.csv", result.stdout, re.MULTILINE)
    project.write(CONFIG.replace("family", "famly"))
    result = project.run(check=False)
    assert result.returncode
    assert result.stdout.splitlines()[-1] == (
        'config/config.yaml: analyses.b: no key is called "famly". Did you mean "family"?'
    )


def test_a_table_by_address_gives_the_same_fit(original, project):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=ROOT / "data")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        checksum = hashlib.sha256((ROOT / "data/attitude.csv").read_bytes()).hexdigest()
        source = f"url: 'http://127.0.0.1:{server.server_port}/attitude.csv', sha256: {checksum}"
        project.write(CONFIG.replace("path: first.csv", source))
        project.run(f"{A}/summary.csv")
        server.shutdown()
    assert (project.path / A / "posterior.nc").read_bytes() == (original.path / A / "posterior.nc").read_bytes()


def test_chains_that_do_not_converge_are_announced_and_kept(project):
    project.write(
        """
        datasets: {two: {path: two.csv}}
        analyses:
          a:
            data: two
            formula: y ~ 1
            family: student
            priors: {nu: "uniform(1, 1.5)", sigma: exponential(10)}
            sampler: {max_treedepth: 1, adapt_delta: 0.999, draws: 300} # Single, tiny steps.
        """
    )
    pd.DataFrame({"y": [side * 10 + i / 30 for i in range(15) for side in (-1, 1)]}).to_csv(project.path / "two.csv")
    output = project.run(f"{A}/summary.csv").stdout
    assert "full adaptation" in output and "a: WARNING: NOT CONVERGED: R-hat" in output
    assert json.loads((project.path / A / "manifest.json").read_text())["sampling"]["adaptation"] == "full"
