import os
from pathlib import Path

import pytest
from msgspec import structs

from priorline.errors import UserError
from priorline.runtime import records
from priorline.runtime.records import Fingerprint, Job, content_hash, recording
from priorline.store.survey import clear_away, survey

MODEL, DRAWS, PAGE = "results/work/a/model.npz", "results/analyses/a/posterior.nc", "results/analyses/a/report.html"


def fingerprint(file, settings="first"):
    return Fingerprint(file, {}, settings, "code")


def make(file, *inputs, sources=None):
    job = Job(fingerprint(file), "a", {}, {source: fingerprint(source) for source in inputs}, sources or {}, [file])
    with recording(job):
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        Path(file).write_text(file)


def look(*changed):
    return survey(lambda job: job.step not in changed, lambda file: file in (MODEL, DRAWS, PAGE))


@pytest.fixture(autouse=True)
def chain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(MODEL), make(DRAWS, MODEL), make(PAGE, DRAWS)


def test_a_change_reaches_all_below_it_also_through_a_deleted_file():
    Path(DRAWS).unlink()
    assert list(look().current) == [MODEL, DRAWS, PAGE]
    assert set(look(MODEL).outdated) == {MODEL, PAGE}
    assert look(PAGE).outdated == [PAGE]


@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_text("edited")])
def test_a_job_runs_again_when_an_optional_output_is_lost(lose):
    listing, drawn, absent = "results/work/a/list.json", "results/analyses/a/one.png", "results/analyses/a/two.png"
    with recording(Job(fingerprint(listing), "a", {}, {DRAWS: fingerprint(DRAWS)}, {}, [listing], [drawn, absent])):
        Path(listing).write_text("one"), Path(drawn).write_text("picture")
    assert not look().outdated and not look().void
    assert {listing, drawn} <= set(look(DRAWS).outdated)
    lose(Path(drawn))
    assert look().outdated == [listing]


def test_a_folder_that_is_a_link_is_cleared_too():
    Path("results/analyses/a").rename("elsewhere")
    Path("results/analyses/a").symlink_to(Path("elsewhere").absolute())
    records.record_path(PAGE).write_text("<<<<<<< a conflict")
    clear_away(look(DRAWS))
    assert not list(Path("elsewhere").iterdir())
    assert Path("results/set_aside/analyses/a/report.html").read_text() == PAGE


def test_nothing_that_is_set_aside_is_replaced():
    for text in ("one", "two"):
        Path(PAGE).parent.mkdir(exist_ok=True)
        Path(PAGE).write_text(text)
        clear_away(look())
    assert {path.read_text() for path in Path("results/set_aside").rglob("*.html")} == {"one", "two"}


def test_a_job_refuses_an_input_of_another_fingerprint_or_content():
    record = records.read_record(MODEL)
    records.write_record(MODEL, structs.replace(record, fingerprint=fingerprint(MODEL, "second")))
    with pytest.raises(UserError, match="not made for this config"):
        make(DRAWS, MODEL)
    Path(DRAWS).write_text("of another branch")
    with pytest.raises(UserError, match="not made for this config"):
        make(PAGE, DRAWS)


def test_a_table_that_changes_under_a_job_leaves_nothing_current():
    Path("table.csv").write_text("edited")
    with pytest.raises(UserError, match="changed while"):
        make(MODEL, sources={"table.csv": "0" * 64})
    assert not look().current


def test_a_remembered_hash_sees_an_edit_that_keeps_size_and_date(monkeypatch):
    monkeypatch.setattr(records.time, "time", lambda: 2**40)
    (path := Path("large")).write_bytes(b"a" * records.LARGE)
    status, first = path.stat(), content_hash("large")
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_bytes(b"b" * records.LARGE)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert first != content_hash("large") == content_hash("large")
