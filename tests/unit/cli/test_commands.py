import subprocess
import sys
from pathlib import Path

import pytest

from priorline.cli.arguments import parse
from priorline.cli.fitting import parse_priors, table_name, with_analysis
from priorline.cli.printing import rounded
from priorline.errors import UserError
from priorline.plan.loading import load_config
from priorline.plan.paths import CONFIG


@pytest.mark.parametrize("words", [[], ["--help"], ["--version"], ["run", "-n", "--help"], ["fit", "--help"]])
def test_help_imports_nothing_heavy(words):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "priorline", *words], capture_output=True, text=True
    )
    assert result.returncode == 0 and "priorline" in result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {"snakemake", "numpy", "yaml", "msgspec"}


def test_init_makes_a_valid_project_and_overwrites_nothing(command):
    assert command("init", "a b")[0] == 0
    config = load_config("a b" / CONFIG)
    assert all(Path("a b", dataset.path).is_file() for dataset in config.datasets.values())
    assert "exists already" in command("init", "a b")[1]
    Path("data").mkdir()
    Path("data/attitude.csv").write_text("mine")
    assert command("init")[0] == 1
    assert Path("data/attitude.csv").read_text() == "mine" and not CONFIG.exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["nowhere.csv", "y ~ x"], "no such file"),
        (["t.csv", "y ~ xx"], '"xx"'),
        (["t.csv", "y ~ x", "--family", "poison"], 'Did you mean "poisson"'),
        (["t.csv", "y ~ x", "--family", "bernoulli"], "y"),
        (["t.csv", "y ~ x", "--prior", "b_z=normal(0, 1)"], "b_z"),
        (["t.csv", "y ~ x", "--prior", "b=normal(0)"], "normal(location, scale)"),
        (["t.csv", "y ~ x", "--prior", "normal(0, 1)"], "KEY=PRIOR"),
        (["t.csv", "y ~ x", "--name", "../up"], "not safe"),
    ],
)
def test_a_mistaken_fit_leaves_nothing_behind(command, words, message):
    Path("t.csv").write_text("x,y\n1,2.5\n2,3.1\n3,5.2\n4,4.4\n")
    status, said = command("fit", *words)
    assert status == 1 and message in said
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize("original", [None, b"# Mine.\nseed: 3\n"])
def test_a_fit_that_gives_no_draws_is_taken_back(command, monkeypatch, original):
    Path("t.csv").write_text("x,y\n1,2.5\n2,3.1\n3,5.2\n4,4.4\n")
    if original:
        CONFIG.parent.mkdir()
        CONFIG.write_bytes(original)
    seen = []
    monkeypatch.setattr("priorline.cli.trials.run_workflow", lambda _: seen.extend(load_config(CONFIG).analyses))
    assert command("fit", "t.csv", "y ~ x")[0] == 1
    assert seen == ["t"]
    assert (CONFIG.read_bytes() if CONFIG.exists() else None) == original


def test_fit_says_what_it_replaces_and_keeps_a_copy(command, monkeypatch):
    Path("t.csv").write_text("x,y\n1,2.5\n2,3.1\n3,5.2\n4,4.4\n")
    monkeypatch.setattr("priorline.cli.trials.run_workflow", lambda _: True)
    monkeypatch.setattr("priorline.cli.fitting.print_result", lambda *_: "pass")
    assert command("fit", "t.csv", "y ~ x", "--prior", "b_x=normal(0.3, 0.1)") == (0, "")
    for backup, formula in (("before-fit", "y ~ 1"), ("before-fit-2", "y ~ log(x)")):
        typed = CONFIG.read_text()
        said = command("fit", "t.csv", formula)[1]
        assert f"→ {formula}" in said and ("priors.b_x: normal(0.3, 0.1) → (not set)" in said) == (formula == "y ~ 1")
        assert Path(f"config/config.{backup}.yaml").read_text() == typed


def test_fit_names_a_lack_of_memory(command, monkeypatch):
    Path("t.csv").write_text("x,y\n1,2.5\n")
    monkeypatch.setattr("priorline.cli.fitting.prepared", lambda *_: bytearray(2**60))
    status, said = command("fit", "t.csv", "y ~ x")
    assert status == 1 and "ran out of memory" in said and not CONFIG.exists()


@pytest.mark.parametrize("order", ["T F --prior A B", "--prior A B T F", "T --prior A F --prior B"])
def test_priors_may_stand_anywhere(order):
    meant = {"T": "t.csv", "F": "y ~ poly(x, degree=2)", "A": "b=normal(0, 1)", "B": "sigma=exponential(1)"}
    options = parse(["fit", *(meant.get(word, word) for word in order.split())])
    assert [str(options["table"]), options["formula"], *options["priors"]] == list(meant.values())


def test_refitting_keeps_what_fit_cannot_say():
    own = {"data": "d", "formula": "y ~ 1", "priors": {"b": "normal(0, 1)"}, "interval": "0.9", "version": "a" * 12}
    current = {"datasets": {"d": {"path": "./t.csv", "filter": "x > 1"}}, "analyses": {"t": own}}
    _, wanted = with_analysis(current, None, Path("t.csv"), {"formula": "y ~ x"})
    assert wanted == current | {"analyses": {"t": {"data": "d", "formula": "y ~ x", "interval": "0.9"}}}


def test_a_new_analysis_gets_the_whole_table():
    current = {"datasets": {"t": {"path": "t.csv", "filter": "x > 1"}}}
    _, wanted = with_analysis(current, "new", Path("t.csv"), {"formula": "y ~ x"})
    assert wanted["datasets"] == current["datasets"] | {wanted["analyses"]["new"]["data"]: {"path": "t.csv"}}
    assert len(wanted["datasets"]) == 2


def test_a_table_of_the_same_name_replaces_no_analysis():
    current = {"datasets": {"t": {"path": "2023/t.csv"}}, "analyses": {"t": {"data": "t", "formula": "y ~ x"}}}
    with pytest.raises(UserError, match="another table"):
        with_analysis(current, None, Path("2024/t.csv"), {"formula": "y ~ x"})


def test_names_and_priors_as_people_type_them():
    assert [table_name(Path(file)) for file in ("Étude (2).xlsx", "a.b.csv.gz", "_.csv")] == ["Étude_2", "a.b", "table"]
    assert parse_priors(["b_I(x == 1)TRUE = normal(0, 1)"]) == {"b_I(x == 1)TRUE": "normal(0, 1)"}


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [(1.23456, 0.012, "1.235"), (1234.5, 300, "1234"), (-0.0001, 0.5, "0.00"), (3.216e-12, 2e-13, "3.22e-12")],
)
def test_numbers_show_two_digits_of_their_uncertainty(value, spread, text):
    assert rounded(value, spread) == text
