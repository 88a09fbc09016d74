import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import priorline
from priorline.cli.restoring import with_stored_defaults, with_version
from priorline.engine.archiving import as_yaml
from priorline.engine.pinning import check_pin
from priorline.errors import UserError
from priorline.plan.digests import file_digest
from priorline.store.draws import read_draws, write_draws
from priorline.store.history import Version, find_version
from priorline.store.outputs import store_outputs
from priorline.store.versions import FORMAT, keep_input, note_use, store_version, version_id


@pytest.fixture
def later(stored):
    """A second version: another prior, one cell edited, and sigma larger by two of its sds."""
    Path("attitude.csv").write_text(stored.inputs["attitude.csv"].read_text().replace("\n43,", "\n34,", 1))
    draws = read_draws(stored.folder / "posterior.nc")
    sigma = draws.variables["sigma"]
    draws.variables["sigma"] = replace(sigma, values=sigma.values + 2 * sigma.values.std(ddof=1))
    write_draws(Path("later.nc"), draws)
    identity = stored.manifest.identity | {"data": "other"}
    config = (stored.folder / "config.yaml").read_bytes().replace(b"normal(0, 1)", b"normal(0, 2)")
    inputs = {"attitude.csv": keep_input(Path("attitude.csv"), file_digest(Path("attitude.csv")))}
    folder = stored.folder.with_name(version_id(identity))
    files = {"posterior.nc": Path("later.nc"), "config.yaml": config}
    store_version(folder, files, identity=identity, sampling={}, software={"priorline": "9"}, inputs=inputs)
    note_use(folder)
    return Version(folder)


def test_format_1_is_read(command, stored):
    assert command("verify") == (0, "attitude: 1 version, every file is intact\n")
    assert "rating ~ complaints (gaussian)" in command("history", "attitude")[1]
    fit = priorline.load("attitude", stored.id)
    assert fit.data.posterior["sigma"].shape == (2, 100)
    slope = fit.tables["summary"].set_index("parameter").loc["b_complaints"]
    assert slope["mean"] == pytest.approx(0.7546, abs=0.04)  # R's lm.


def test_history_keeps_its_order_when_an_edit_is_undone(command, stored, later):
    note_use(stored.folder)
    said = command("history", "attitude")[1]
    assert said.index(f"* {stored.id}") < said.index(f"  {later.id}")
    assert "priors.b: normal(0, 1) → normal(0, 2)" in said and "attitude.csv changed" in said


def test_history_survives_a_lost_log_and_a_damaged_version(command, stored, later):
    (stored.folder.parent / "history.tsv").unlink()
    (stored.folder / "manifest.json").write_bytes(b"\xff")
    status, said = command("history", "attitude")
    assert status == 0 and "damaged" in said and later.id in said


def test_diff_shows_config_cells_and_shifts(command, stored, later):
    status, said = command("diff", "attitude", stored.id[:4], later.id[:4].upper())
    assert status == 0 and said == command("diff", "attitude")[1]
    assert "rating: 1 cell changed (row 2: 43 → 34)" in said and "priorline: 0.1.0 → 9" in said
    shifts = {line.split()[0]: line.split()[-1] for line in said.splitlines()[-3:]}
    assert shifts == {"b_Intercept": "+0.00", "b_complaints": "+0.00", "sigma": "+2.00"}


def test_unknown_names_and_ambiguous_ids(command, stored):
    assert 'Did you mean "attitude"' in command("history", "atitude")[1]
    assert "no version" in command("restore", "attitude", "")[1]
    shutil.copytree(stored.folder, stored.folder.with_name(stored.id[:3] + "0" * 9))
    with pytest.raises(UserError, match="several"):
        find_version("attitude", stored.id[:3])
    assert "does not describe" in command("verify")[1]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
@pytest.mark.parametrize(
    "file", ["posterior.nc", "config.yaml", "manifest.json", "2a55*", "effects.csv", "sha256.json"]
)
def test_verify_names_each_damaged_file(command, stored, file, harm):
    Path("effects.csv").write_text("effect,median\nx,1\n")
    store_outputs(stored.folder, {"effects.csv": Path("effects.csv")})
    (path,) = Path("results").rglob(file)
    path.chmod(0o644)
    harm(path)
    status, said = command("verify")
    assert status == 1 and str(path) in said


def under_another_config(stored, old, new):
    """As release 0.1.0 could store it in a clone: every hash is right."""
    config, manifest = stored.folder / "config.yaml", stored.folder / "manifest.json"
    assert old in config.read_text()
    before = file_digest(config)
    config.write_text(config.read_text().replace(old, new))
    manifest.write_text(manifest.read_text().replace(before, file_digest(config)))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("~ complaints", "~ learning", "other coefficients"),
        ("gaussian", "poisson", "other family"),
        ("normal(0, 1)", "normal(0, 1.1)", "other priors"),
        ("~ complaints", "~ misspelt", "no column"),
    ],
)
def test_draws_of_another_model_are_neither_verified_nor_restored(command, stored, old, new, cause):
    under_another_config(stored, old, new)
    for words in (["verify"], ["restore", "attitude", stored.id]):
        status, said = command(*words)
        assert status == 1 and "does not fit its config" in said and cause in said
    assert not Path("config").exists()


def test_other_numbers_under_the_same_names_are_judged_by_a_refit(command, stored, monkeypatch):
    under_another_config(stored, "rating ~", "raises ~")
    for agrees in (True, False):
        monkeypatch.setattr("priorline.cli.verifying.reproduce", lambda *_, agrees=agrees: (agrees, "it differs"))
        status, said = command("verify")
        assert "sampled again" in said and status == (not agrees)


def test_format_2_is_read(command):
    shutil.copytree(Path(__file__).parents[2] / "stored/format_2", "results/versions")
    assert command("verify") == (0, "attitude: 1 version, every file is intact\n")


def test_a_later_format_is_not_called_damaged(command, stored):
    (stored.folder / "manifest.json").write_text(json.dumps({"format": FORMAT + 1}))
    assert "later priorline" in command("verify")[1]


def test_restoring_leaves_other_analyses_and_files_alone(stored):
    other = {"data": "attitude", "formula": "rating ~ raises"}
    current = {
        "seed": "5",
        "datasets": {"attitude": {"path": "data/attitude.csv"}},
        "analyses": {"other": other, "attitude": other | {"link": "log", "interval": "0.5"}},
    }
    taken = Path(f"data/restored/attitude-{stored.id}/attitude.csv")
    taken.parent.mkdir(parents=True)
    taken.write_text("edited by the user")
    wanted, folder = with_version(current, stored)
    own = wanted["analyses"]["attitude"]
    assert folder != taken.parent and wanted["datasets"][own["data"]] == {"path": f"{folder}/attitude.csv"}
    assert (own["seed"], own["interval"], own["version"], own.get("link")) == ("1", "0.5", stored.id, None)
    assert wanted["analyses"]["other"] == other and wanted["datasets"]["attitude"] == {"path": "data/attitude.csv"}

    stored.copy_inputs(Path("data"))
    wanted, folder = with_version(current, stored)
    assert folder is None and wanted["datasets"] == current["datasets"]


def test_a_default_prior_of_an_earlier_release_is_spelt_out(stored):
    stored.copy_inputs(Path("data"))
    stored.manifest.identity["priors"]["sigma"] = "exponential(0.5)"
    priors = with_stored_defaults(with_version({}, stored)[0], stored)["analyses"]["attitude"]["priors"]
    assert (priors["b"], priors["sigma"]) == ("normal(0, 1)", "exponential(0.5)")


def test_a_pin_holds_for_other_code_but_not_for_another_model(stored):
    identity, inputs, config = stored.manifest.identity, stored.manifest.inputs, as_yaml(stored.config)
    check_pin(stored.folder, identity | {"code": {}, "toolchain": {}, "stan": {}, "data": "rounded"}, config, inputs)
    priors = identity["priors"] | {"b_complaints": "normal(0, 1.001)"}
    for change, text, files in [
        ({"link": "log"}, config, inputs),
        ({"priors": priors}, config, inputs),
        ({"data": "other"}, config, {"attitude.csv": "0" * 64}),
        ({"data": "other"}, config.replace(b"rating", b"raises"), inputs),
    ]:
        with pytest.raises(UserError, match=f"other {next(iter(change))}"):
            check_pin(stored.folder, identity | change, text, files)


def test_prune_lists_and_removes_only_what_is_named(command, stored, later):
    table, own = stored.inputs["attitude.csv"], later.inputs["attitude.csv"]
    status, said = command("prune")
    assert (status, stored.id in said, later.id in said, stored.folder.exists()) == (0, True, False, True)

    status, said = command("prune", "attitude", stored.id, later.id)
    assert (status, "in use" in said, stored.folder.exists()) == (1, True, True)

    Path("config").mkdir()
    Path("config/config.yaml").write_text(f"analyses: {{attitude: {{version: {stored.id}}}}}")
    assert command("prune", "attitude", stored.id)[0] == 1

    Path("config/config.yaml").unlink()
    assert command("prune", "attitude", stored.id[:5])[0] == 0
    assert [path.exists() for path in (stored.folder, table, later.folder, own)] == [False, False, True, True]
