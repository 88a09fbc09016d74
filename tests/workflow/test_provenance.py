"""What lies under results/ belongs to the config, whatever was copied, checked out or dated anyhow."""

import os
import random
import shutil
import subprocess
import warnings

import pytest
import yaml

import priorline
from interruption import hashes
from support import ROOT, Project

A = "results/analyses/a"
PLACES = ("analyses", "comparisons", "lessons")
SEQUENCES = int(os.environ.get("PRIORLINE_SEQUENCES", 1))
# The values that each key of the analysis takes in turn. None removes the key.
CHOICES = {
    "formula": ["rating ~ complaints", "rating ~ learning", "rating ~ misspelt"],
    "priors": [None, {"b": "normal(0, 0.1)"}],
    "seed": [None, 2],
    "interval": [None, 0.5],
    "predict": [None, "d"],
    "by": [None, "half"],
}


def set_up(folder, **analyses):
    folder.mkdir(exist_ok=True)
    header, *rows = (ROOT / "data/attitude.csv").read_text().splitlines()
    (folder / "d.csv").write_text("\n".join([f"{header},half", *(f"{r},{'xy'[i % 2]}" for i, r in enumerate(rows))]))
    project = Project(folder)
    configure(project, analyses or {"a": {"formula": "rating ~ complaints"}})
    return project


def configure(project, analyses):
    analyses = {name: {"data": "d"} | {k: v for k, v in own.items() if v} for name, own in analyses.items()}
    sampler = {"chains": 2, "draws": 200}
    project.write(yaml.safe_dump({"sampler": sampler, "datasets": {"d": {"path": "d.csv"}}, "analyses": analyses}))


def results(project):
    found = hashes(project.path / "results")
    return {f"results/{name}": value for name, value in found.items() if name.startswith(PLACES)}


def git(project, *words):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b.c", *words], cwd=project.path, check=True)


def shuffle_dates(folder, rng):
    for path in sorted(folder.rglob("*")):
        os.utime(path, (0, rng.choice([1e8, 1e9, 4e9]) + rng.randrange(1000)))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = set_up(tmp_path_factory.mktemp("original"), a={"formula": "rating ~ complaints", "predict": "d"})
    project.run(f"{A}/predictions.csv")
    return project


@pytest.fixture
def clone(original, tmp_path):
    shutil.copytree(original.path, tmp_path / "clone", ignore=shutil.ignore_patterns(".snakemake"))
    shuffle_dates(tmp_path / "clone", random.Random(1))
    return Project(tmp_path / "clone")


def test_a_clone_repeats_nothing_and_a_removed_key_takes_only_its_result(clone):
    before = results(clone)
    assert "Nothing to be done" in clone.run(f"{A}/predictions.csv").stdout
    assert "predictions" in priorline.load("a", project=clone.path).tables
    configure(clone, {"a": {"formula": "rating ~ complaints"}})
    clone.run(f"{A}/summary.csv")
    del before[f"{A}/predictions.csv"]
    assert results(clone) == before
    assert (clone.path / "results/outdated/analyses/a/predictions.csv").exists()
    assert "predictions" not in priorline.load("a", project=clone.path).tables


def test_a_dry_run_in_a_clone_sees_an_edit_and_moves_nothing(clone):
    before = hashes(clone.path / "results")
    configure(clone, {"a": {"formula": "rating ~ learning"}})
    assert "rule prepare" in clone.run(f"{A}/summary.csv", "--dry-run").stdout
    assert hashes(clone.path / "results") == before
    with pytest.warns(UserWarning, match="outdated.*another model"):
        assert "outdated" in repr(priorline.load("a", project=clone.path))


def test_a_removed_analysis_leaves_its_versions_and_the_users_files(clone):
    mine = {"notes.txt": "mine", "figures/sketch.png": "mine too"}
    (clone.path / A / "figures").mkdir()
    for name, text in (mine | {"summary.csv": "annotated", "report.html": "not priorline's"}).items():
        (clone.path / A / name).write_text(text)
    stored = hashes(clone.path / "results/versions")
    configure(clone, {"b": {"formula": "rating ~ learning"}})
    assert "results/set_aside" in clone.run("results/analyses/b/audit.json").stdout
    assert set(hashes(clone.path / A)) == set(mine)
    aside = clone.path / "results/set_aside/analyses/a"
    assert {path.name: path.read_text() for path in aside.iterdir()} == {
        "summary.csv": "annotated",
        "report.html": "not priorline's",
    }
    assert hashes(clone.path / "results/versions") == stored
    with pytest.warns(UserWarning, match="not among the current results"):
        version = priorline.load("a", project=clone.path).version.id
    with warnings.catch_warnings(action="error"):
        assert priorline.load("a", version, clone.path).outdated


def test_results_without_records_are_made_again_from_the_stored_fit(clone):
    before = results(clone)
    shutil.rmtree(clone.path / "results/provenance")
    assert "using the stored fit" in clone.run(f"{A}/summary.csv").stdout
    del before[f"{A}/predictions.csv"]
    assert results(clone) == before


@pytest.mark.parametrize("seed", range(SEQUENCES))
def test_any_history_ends_as_a_run_from_scratch(original, tmp_path, seed):
    """Set PRIORLINE_SEQUENCES for more histories than the one that CI has time for."""
    rng, project = random.Random(seed), Project(shutil.copytree(original.path, tmp_path / "0"))
    (project.path / ".gitignore").write_text(".snakemake\n" + rng.choice(["", "work", "provenance", "versions"]))
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "first"], ["tag", "first"]):
        git(project, *words)

    def analyses():
        return yaml.safe_load((project.path / "config/config.yaml").read_text())["analyses"]

    def edit():
        ((name, own),) = analyses().items()
        key = rng.choice([*CHOICES, "name", "table"])
        if key == "table":
            table = project.path / "d.csv"
            table.write_text(table.read_text().rpartition("\n")[0])
        elif key == "name":
            configure(project, {"ab"[name == "a"]: own})
        else:
            configure(project, {name: own | {key: rng.choice([v for v in CHOICES[key] if v != own.get(key)])}})

    def copy():
        target = tmp_path / str(int(project.path.name) + 1)
        left_out = shutil.ignore_patterns(".snakemake", rng.choice(["work", "posterior.nc", "logs", "nothing"]))
        shutil.copytree(project.path, target, ignore=lambda at, names: () if "versions" in at else left_out(at, names))
        shuffle_dates(target, rng)
        project.path = target

    def commit():
        git(project, "add", ".")
        git(project, "commit", "-qm", "more", "--allow-empty")

    def reset():
        git(project, *rng.choice([["reset", "-q", "--hard"], ["checkout", "-q", "first", "--", "results/analyses"]]))

    def run():
        ((name, own),) = analyses().items()
        files = ["summary.csv"] + ["audit.json", "frequentist.csv", "loo.json"] * ("by" not in own)
        project.run(f"results/analyses/{name}/{rng.choice(files)}", check=False)

    for _ in range(3):
        for action in [edit, *rng.sample([edit, copy, commit, reset], 2), run]:
            action()
    left, scratch = results(project), Project(tmp_path / "scratch")
    shutil.copytree(project.path, scratch.path, ignore=shutil.ignore_patterns(".*", "results"))
    ((name, own),) = analyses().items()
    last = f"results/analyses/{name}/summary.csv"
    scratch.run(last, *left, check=False)
    assert left.items() <= results(scratch).items()
    assert bool(project.run(last, check=False).returncode) == ("misspelt" in own["formula"])
    assert results(project).items() <= results(scratch).items()
    assert results(project).get(last) == results(scratch).get(last)
