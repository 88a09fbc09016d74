"""The survival figure, on R's `veteran` data."""

import pandas as pd
import pytest

from priorline.figures.registry import FIGURES
from support import ROOT


def test_the_steps_are_kaplan_meiers_and_only_event_times_have_the_figure(analyse, layer):
    results = analyse("Surv(time, status) ~ celltype", "cox", frame=pd.read_csv(ROOT / "data/veteran.csv"))
    steps = layer(FIGURES["survival"].plot(results), "geom_path").query("panel == 0 and time <= 100")
    assert steps["share"].min() == pytest.approx(0.417994507)  # From survfit.
    assert "event times" in FIGURES["survival"].lacks(analyse("y ~ site"))
