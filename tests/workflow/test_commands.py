import json
import re
import shutil
import signal
import subprocess
import sys

import pandas as pd
from plotnine import ggplot

import priorline
from support import ROOT

SUMMARY = "results/analyses/attitude/summary.csv"


def call(folder, *words, program="priorline", status=0):
    command = [sys.executable, "-m", program, *words]
    result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == status, result.stdout
    return result.stdout


def test_a_version_of_format_1_comes_back_after_everything_has_changed(tmp_path, monkeypatch):
    call(tmp_path, "init")
    shutil.copytree(ROOT / "tests/stored/format_1", tmp_path / "results/versions")
    (stored,) = tmp_path.glob("results/versions/*/*/posterior.nc")
    table, config = tmp_path / "data/attitude.csv", tmp_path / "config/config.yaml"
    table.write_text(edited := table.read_text().replace("\n43,", "\n34,"))
    config.write_text(mine := config.read_text().replace("~ complaints", "~ raises").replace("seed: 1", "seed: 2"))
    (tmp_path / "Snakefile").write_text("not priorline's(")
    (tmp_path / "profiles/default").mkdir(parents=True)
    (tmp_path / "profiles/default/config.yaml").write_text("dry-run: true")

    call(tmp_path, "run", SUMMARY)
    assert "b_raises" in (tmp_path / SUMMARY).read_text()
    assert re.search(
        "identical|within Monte Carlo", call(tmp_path, "verify", "attitude", stored.parent.name, "--refit")
    )

    monkeypatch.setenv("PRIORLINE_CACHE", str(tmp_path / "no toolchain"))
    old = priorline.load("attitude", stored.parent.name[:5], tmp_path)
    assert isinstance(old.figures["intervals"], ggplot) and "b_complaints" in set(old.tables["summary"].parameter)

    call(tmp_path, "restore", "attitude", stored.parent.name[:5])
    assert (tmp_path / "results/analyses/attitude/posterior.nc").read_bytes() == stored.read_bytes()
    assert table.read_text() == edited and (tmp_path / "config/config.before-restore.yaml").read_text() == mine
    assert "attitude: sample" not in call(tmp_path, "run")
    assert not (tmp_path / "no toolchain").exists()
    current = priorline.load("attitude", project=tmp_path)
    assert {"effects", "frequentist"} <= set(current.tables) and isinstance(current.figures["lines"], ggplot)

    config.write_text(config.read_text().replace("normal(0, 1)", "normal(0, 3)"))
    assert "Remove `version`" in call(tmp_path, "run", SUMMARY, status=1)


def test_a_version_keeps_only_what_its_model_reads_and_comes_back_from_that(tmp_path):
    project, table = tmp_path / "project", tmp_path / "home of alice" / "survey.csv"
    (project / "config").mkdir(parents=True)
    table.parent.mkdir()
    rows = pd.read_csv(ROOT / "data/attitude.csv")
    rows.assign(name=[f"Person {i}" for i in rows.index], wave=rows.index % 2).to_csv(table, index=False)
    analysis = {"data": "d", "formula": "rating ~ scale(moans)", "by": "wave", "sampler": {"chains": 2, "draws": 200}}
    dataset = {"path": str(table), "rename": {"complaints": "moans"}, "filter": "raises > 50"}
    (project / "config/config.yaml").write_text(json.dumps({"datasets": {"d": dataset}, "analyses": {"a": analysis}}))
    summary = project / "results/analyses/a.1/summary.csv"
    call(project, "run", summary.relative_to(project))
    first, (version,) = summary.read_bytes(), project.glob("results/versions/a.1/*/")
    (kept,) = project.glob("results/versions/_inputs/*")
    expected = rows.query("raises > 50 and index % 2 == 1")[["rating", "complaints"]]
    assert pd.read_parquet(kept).to_numpy().tolist() == expected.to_numpy().tolist()
    assert not any(b"alice" in path.read_bytes() for path in version.iterdir())

    table.write_text(table.read_text().replace("\n63,64,", "\n36,64,"))
    call(project, "run", summary.relative_to(project))
    assert "rating: 1 cell changed (row 3: 63 → 36)" in call(project, "diff", "a.1")
    assert "identical" in call(project, "verify", "a.1", version.name, "--refit")
    call(project, "restore", "a.1", version.name)
    assert summary.read_bytes() == first


def test_fit_goes_from_a_file_to_a_verdict(tmp_path):
    shutil.copyfile(ROOT / "data/attitude.csv", tmp_path / "my survey.csv")
    said = call(tmp_path, "fit", "my survey.csv", "rating ~ complaints")
    median = float(re.search(r"^b_complaints +(\S+)", said, re.MULTILINE)[1])
    assert abs(median - 0.7546) < 0.02  # R's lm.
    assert re.search("^Verdict: (PASS|WARN)", said, re.MULTILINE)
    assert (tmp_path / "results/analyses/my_survey/report.html").exists()


def test_the_documented_module_follows_the_table_that_a_lab_makes(tmp_path):
    page = (ROOT / "docs/python.md").read_text().partition("## As a Snakemake module")[2]
    snakefile, config = (re.search(f"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("python", "yaml"))
    (tmp_path / "Snakefile").write_text(snakefile)
    (tmp_path / "lab.yaml").write_text(config)
    lines = (ROOT / "data/attitude.csv").read_text().splitlines(keepends=True)
    words = ["results/analyses/ratings/summary.csv", "--cores", "2"]
    for rows in (lines, lines[:-5]):
        (tmp_path / "raw.csv").write_text("".join(rows))
        call(tmp_path, *words, program="snakemake")
        manifest = json.loads((tmp_path / "results/analyses/ratings/manifest.json").read_text())
        kept = tmp_path / "results/versions/_inputs" / manifest["inputs"]["tidy.csv"]
        assert len(pd.read_parquet(kept)) == len(rows) - 1
    assert "Nothing to be done" in call(tmp_path, *words, program="snakemake")


def test_planning_imports_nothing_heavy(tmp_path):
    call(tmp_path, "init")
    said = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "priorline", "run", "results/analyses/attitude/audit.json"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "snakemake.cli" in imported and not imported & {"numpy.lib", "pandas", "requests.api", "PIL.ExifTags"}


def test_a_wrong_target_or_config_gets_the_way_out(tmp_path):
    call(tmp_path, "init")
    (tmp_path / "empty.yaml").touch()
    for words, advice in {
        SUMMARY.replace("summary", "sumary"): 'Did you mean "summary.csv"?',
        SUMMARY.replace("attitude", "atitude"): 'Did you mean "attitude"?',
        "--configfile=absent.yaml": "absent.yaml does not exist",
        "--configfile=empty.yaml": "it is empty",
    }.items():
        said = call(tmp_path, "run", words, status=1)
        assert advice in said and len(said.splitlines()) == 1


def test_ctrl_c_twice_gives_no_traceback(tmp_path):
    call(tmp_path, "init")
    with subprocess.Popen(
        [sys.executable, "-m", "priorline", "run", "results/analyses/attitude/frequentist.csv"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        for cue in ("prepare", "Terminating"):
            assert any(cue in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode in (130, -signal.SIGINT)
