import runpy
import sys

from priorline.plan.paths import WORKFLOW


def test_the_script_writes_the_shipped_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["simulate.py", str(tmp_path)])
    runpy.run_path(str(WORKFLOW / "examples/simulate.py"), run_name="__main__")
    shipped = {path.name: path.read_bytes() for path in (WORKFLOW / "examples/data").glob("*_simulated.csv")}
    assert len(shipped) == 4
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == shipped
