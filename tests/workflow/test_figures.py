import numpy as np
import pandas as pd
from PIL import Image

CONFIG = """
sampler: {{chains: 2}}
figures: {{dpi: {dpi}}}
datasets:
  plots: {{path: plots.csv}}
analyses:
  line:
    data: plots
    formula: y ~ x
    figures: {{width: 5, parameters: [{parameter}]}}
"""
FIGURES = "results/analyses/line/figures"


def test_figures_are_targets_and_their_settings_never_sample(project):
    x, noise = np.random.default_rng(1).normal(size=(2, 40))
    pd.DataFrame({"y": 2 * x + noise, "x": x}).to_csv(project.path / "plots.csv", index=False)
    figures, posterior = project.path / FIGURES, project.path / "results/analyses/line/posterior.nc"

    project.write(CONFIG.format(dpi=50, parameter="b_x"))
    project.run(f"{FIGURES}/trace.png", f"{FIGURES}/trace.svg", f"{FIGURES}/prior_predictive.pdf")
    assert (figures / "prior_predictive.pdf").read_bytes().startswith(b"%PDF")
    assert (figures / "posterior_predictive.gif").exists()
    assert "b_x" in (figures / "trace.svg").read_text() and "sigma" not in (figures / "trace.svg").read_text()
    sampled = posterior.stat().st_mtime_ns

    project.write(CONFIG.format(dpi=60, parameter="sigma"))
    project.run(f"{FIGURES}/trace.png")
    with Image.open(figures / "trace.png") as image:
        assert image.width == 5 * 60
    assert posterior.stat().st_mtime_ns == sampled

    assert not (figures / "totals.png").exists()
    (figures / "lines.png").unlink()
    refused = project.run(f"{FIGURES}/totals.png", check=False)
    assert refused.returncode and "it needs a formula for counts" in refused.stdout
    assert "Traceback" not in refused.stdout and "backup" not in refused.stdout
    assert (figures / "lines.png").exists()
