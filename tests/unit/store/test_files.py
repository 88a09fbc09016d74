import subprocess
import sys

import pandas as pd
import pytest

from priorline.store.files import read_csv, write_csv

ORPHAN = """
from pathlib import Path
from priorline.runtime import runs
from priorline.store.files import atomic
from priorline.store.versions import publishing

runs.begin_run()
with publishing(Path("results/versions/a/id")) as staging, atomic(Path("results/summary.csv")) as temporary:
    (staging / "posterior.nc").write_text("half")
    temporary.write_text("half")
    runs.LATEST.write_text(str(runs.latest() + 1))
    {then}
"""


@pytest.mark.parametrize("then", ["pass", "runs.watch_for_successor(); runs.time.sleep(60)"], ids=["renaming", "busy"])
def test_a_job_that_a_later_run_ends_leaves_no_file(tmp_path, then):
    job = subprocess.run([sys.executable, "-c", ORPHAN.format(then=then)], cwd=tmp_path, capture_output=True)
    assert (job.returncode, job.stderr) == (1, b"")
    assert sorted(path.name for path in (tmp_path / "results").rglob("*")) == ["_staging", "versions"]


def test_text_that_was_guarded_for_spreadsheets_is_read_back_as_it_was(tmp_path):
    table = pd.DataFrame({"=a": ["=SUM(A1)", "-b_x / b_y", "'tis", "None"], "id": ["01", "02", "3", "4"], "n": -1.5})
    write_csv(tmp_path / "t.csv", table)
    assert read_csv(tmp_path / "t.csv", ["id"]).to_dict("list") == table.to_dict("list")
