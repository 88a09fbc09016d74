"""What many tests share."""

import os
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.engine.regression import fit_model
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.fit import Fit
from priorline.posterior.observed import Observed
from priorline.posterior.pointwise import program_fit
from priorline.store.draws import write_draws

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SURVEY = SHARED / "reference/data/vp_amphibs.rds"
needs_survey = pytest.mark.skipif(not SURVEY.exists(), reason="the survey states no licence, so it is not shipped")


def make_model(formula, frame, family="gaussian", link=None, priors=None, matrices=None):
    parsed = {key: parse_prior(text) for key, text in (priors or {}).items()}
    design = build_design(formula, from_frame(frame), FAMILIES[family], link, parsed, matrices)
    return build_model(design.recipe, design.rows, parsed)


def make_fit(model, seed=1, **sampler):
    return Fit(model, fit_model(model, Sampler(**sampler), seed, threads=2), seed)


def stored_fit(folder, draws, observed=None):
    """A program's fit, as the steps after sampling find it."""
    write_draws(path := Path(tempfile.mkdtemp(dir=folder)) / "posterior.nc", draws)
    return program_fit(path, observed or Observed(np.zeros(0), np.zeros(0, int), "y", False))


@dataclass
class Project:
    """A scratch project, run by the workflow in `checkout`."""

    path: Path
    checkout: Path = ROOT

    def write(self, config):
        (self.path / "config").mkdir(parents=True, exist_ok=True)
        (self.path / "config/config.yaml").write_text(textwrap.dedent(config))

    def run(self, *arguments, check=True, env=None):
        """The finished process, with all its output in `stdout`."""
        result = subprocess.run(
            [sys.executable, "-m", "snakemake", *map(str, arguments), "--snakefile", self.checkout / "Snakefile"],
            cwd=self.path,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert not (check and result.returncode), result.stdout
        return result
