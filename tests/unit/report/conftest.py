"""Reports without Stan: the draws come from the prior."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from browser import started
from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.plan.report import Source, Subject
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.checks.check import Check, verdict
from priorline.posterior.classical.estimates import side_by_side
from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.record import effects_table
from priorline.posterior.predictions import predict
from priorline.posterior.prior import draw_prior
from priorline.report.analysis import analysis_page
from priorline.report.material import Material
from priorline.store.files import write_csv, write_json
from priorline.store.versions import Manifest

SUBJECT = Subject(
    name="trial",
    interval=0.9,
    sampler=Sampler(chains=2, draws=50),
    seed=7,
    source=Source(Path("plots.csv"), Dataset(path="plots.csv"), "ab" * 32),
)
MANIFEST = Manifest(
    id="0123456789ab",
    analysis="trial",
    identity={},
    sampling={"adaptation": "short", "warmup": 75, "thin": 3, "adapt_delta": 0.7},
    software={"priorline": "0.1.0"},
    inputs={},
    files={"posterior.nc": "cd" * 32},
)
PASSED = Check("divergences", "pass", "divergent draws", 0, "No draw diverged.")


@pytest.fixture
def table():
    """Simulated."""
    rng, size = np.random.default_rng(1), 60
    x = rng.normal(size=size)
    return pd.DataFrame(
        {
            "x": x,
            "site": np.resize(["A", "B", "C"], size),
            "g": np.resize(list("pqrst"), size),
            "hours": rng.uniform(1, 3, size),
            "y": 1 + 2 * x + rng.normal(size=size),
            "count": rng.poisson(np.exp(1 + x / 2)),
            "time": rng.lognormal(x, 1),
            "share": rng.beta(2, 3, size),
            "yes": x + rng.logistic(size=size) > 0,
            "n": 10,
            "wins": rng.binomial(10, 1 / (1 + np.exp(-x))),
            "grade": np.digitize(x + rng.logistic(size=size), [-1, 1]) + 1,
            "side": np.resize([-1, 0, 0, 1, 1, 0], size),
            "patient": "Private Name",
        }
    )


@pytest.fixture
def material(tmp_path, table):
    def make(formula, family="gaussian", priors=None, frame=table, checks=(PASSED,), new=None):
        design = build_design(formula, from_frame(frame), FAMILIES[family], None)
        given = {key: parse_prior(text) for key, text in (priors or {}).items()}
        model = build_model(design.recipe, design.rows, given)
        fit = draw_prior(model, 100, seed=1)
        values = np.stack([draws.ravel() for draws in fit.draws.named.values()])
        lower, median, upper = np.quantile(values, [0.05, 0.5, 0.95], axis=1)
        summary = pd.DataFrame({"parameter": list(fit.draws.named), "median": median, "lower": lower, "upper": upper})
        summary = summary.assign(mean=median, sd=1, mcse_mean=0.1, rhat=1.002, ess_bulk=900, ess_tail=800)
        coefficients, described = classical_results(model, 0.9)
        results = {
            "summary.csv": summary,
            "estimates.csv": side_by_side(summary, coefficients, described.get("auxiliary", {})),
            "effects.csv": effects_table(marginal_effects(fit, design.frame), 0.9),
            "frequentist.json": described,
            "audit.json": design.audit,
            "checks.json": verdict(list(checks)),
        }
        if new is not None:
            results["predictions.csv"] = predict(fit, design.frame, from_frame(new), 0.9)
        for name, content in results.items():
            (write_csv if name.endswith(".csv") else write_json)(tmp_path / name, content)
        model.save(tmp_path / "model.npz")
        design.frame.to_parquet(tmp_path / "table.parquet")
        Image.new("RGB", (1050, 300), "grey").save(tmp_path / "trace.png")
        files = {name: tmp_path / name for name in [*results, "model.npz", "table.parquet"]}
        return Material(SUBJECT, MANIFEST, files, [tmp_path / "trace.png"])

    return make


@pytest.fixture
def read():
    """The page, with fields of the material replaced, as a function from a CSS selector to its elements' texts."""

    def page(material, **changes):
        soup = BeautifulSoup(analysis_page(replace(material, **changes)), "html.parser")
        return lambda selector: [" ".join(element.get_text().split()) for element in soup.select(selector)]

    return page


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with started(executable, tmp_path_factory.mktemp("chromium")) as running:
        yield running
