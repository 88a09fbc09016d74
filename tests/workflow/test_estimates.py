import json

import pandas as pd
import pytest

from support import ROOT

CONFIG = f"""
datasets:
  attitude: {{path: {json.dumps(str(ROOT / "data/attitude.csv"))}}}
  new: {{path: new.csv}}
analyses:
  a:
    data: attitude
    formula: rating ~ scale(complaints)
    predict: new
    effects:
      questions: {{there: 'average(.over = "new")', among: average(.where = learning > 0)}}
      statements: [b_scale(complaints) > THRESHOLD]
"""


def test_the_classical_fit_needs_no_sampling_and_new_questions_need_none_again(project):
    folder = project.path / "results/analyses/a"
    targets = [f"results/analyses/a/{name}.csv" for name in ("effects", "predictions", "estimates")]
    project.write(CONFIG.replace("THRESHOLD", "0"))
    project.run("results/analyses/a/frequentist.csv", "--cores", 1)
    assert not (folder / "posterior.nc").exists()

    (project.path / "new.csv").write_text("complaints\n50\n")
    project.write(CONFIG.replace("THRESHOLD", "b_complaint"))
    refused = project.run("results/work/a/questions.json", check=False)
    assert 'no parameter is called "b_complaint"' in refused.stdout and not (folder / "posterior.nc").exists()

    project.write(CONFIG.replace("THRESHOLD", "0"))
    project.run(*targets, "--cores", 1)
    sampled, effects = (folder / "posterior.nc").stat().st_mtime_ns, pd.read_csv(folder / "effects.csv", index_col=0)
    # Under the weak default priors the posterior is centred on the published least-squares line.
    assert effects.loc["marginal_effect", "median"] == pytest.approx(0.75461, abs=0.015)
    assert effects.loc["statement", "probability"] > 0.999
    assert pd.read_csv(folder / "estimates.csv").classical_estimate.iloc[-1] == pytest.approx(6.993, abs=1e-3)

    project.write(CONFIG.replace("THRESHOLD", "30"))
    (project.path / "new.csv").write_text("complaints\n80\n")
    project.run(*targets, "--cores", 1)
    assert (folder / "posterior.nc").stat().st_mtime_ns == sampled
    assert pd.read_csv(folder / "effects.csv").probability.iloc[-1] < 0.001
    assert pd.read_csv(folder / "predictions.csv").expected.item() == pytest.approx(14.37632 + 80 * 0.75461, abs=0.3)

    answers = pd.read_csv(folder / "effects.csv").query("kind == 'quantity'").set_index("term")["median"]
    assert list(answers.index) == ["there", "among"]
    assert list(answers) == pytest.approx([14.37632 + 80 * 0.75461, 64.633], abs=0.3)

    project.write(CONFIG.replace("THRESHOLD", "b_complaint") + "seed: 2\n")
    failed = project.run(*targets, "--cores", 1, check=False)
    assert "b_complaint" in failed.stdout and not (folder / "effects.csv").exists()
