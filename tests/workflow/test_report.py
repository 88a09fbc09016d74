import json
from base64 import b64decode
from urllib.parse import unquote

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

from priorline.store.outputs import damaged_files, output_sets

CONFIG = """
strict: true
figures: {dpi: 50, frames: 2, lines: 5}
sampler: {chains: 2, draws: 500}
datasets:
  plots: {path: plots.csv}
analyses:
  counts:
    data: plots
    formula: count ~ 1
    family: poisson
"""


def test_a_strict_run_writes_and_stores_everything_and_then_fails(project):
    counts = np.random.default_rng(1).negative_binomial(1, 0.05, 40)  # Far too varied for a Poisson model.
    pd.DataFrame({"count": counts}).to_csv(project.path / "plots.csv", index=False)
    project.write(CONFIG)
    results = project.path / "results"
    report = results / "analyses/counts/report.html"

    for _ in range(2):  # The second run has nothing else to do.
        run = project.run(check=False)
        assert run.returncode and 'the checks of "counts" failed' in run.stdout
    index = BeautifulSoup((results / "index.html").read_text(), "html.parser")
    assert index.select_one("#analyses .badge").text == "fail"
    assert results / unquote(index.select_one("#analyses a")["href"]) == report
    version = results / "versions/counts" / json.loads(report.with_name("manifest.json").read_text())["id"]
    [stored] = output_sets(version)
    assert not damaged_files(stored)
    assert (stored / "figures/trace.png").exists()

    pages = [BeautifulSoup(path.read_text(), "html.parser") for path in (report, stored / "report.html")]
    assert pages[0].text == pages[1].text
    for whole, linked in zip(*(page.select("img") for page in pages), strict=True):
        assert b64decode(whole["src"].partition(",")[2]) == (stored / unquote(linked["src"])).read_bytes()

    before = report.read_bytes()
    report.unlink()
    project.run("results/analyses/counts/report.html")
    assert report.read_bytes() == before
    assert str(project.path) not in report.read_text()
    assert output_sets(version) == [stored]

    # A job that fails must not leave the old report standing as current.
    project.write(CONFIG + "    effects: {statements: [b_nothing > 0]}\n")
    for _ in range(2):
        assert project.run("results/analyses/counts/report.html", check=False).returncode
