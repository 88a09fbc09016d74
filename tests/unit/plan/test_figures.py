import pytest

from priorline.errors import UserError
from priorline.plan.figures import drawing
from priorline.plan.loading import convert
from priorline.plan.project import Plan
from priorline.plan.schema.config import Analysis, Config
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.figures import Figures


def plan(shared=None, **analyses):
    full = {name: Analysis(data="table", **{"formula": "y ~ x"} | keys) for name, keys in analyses.items()}
    return Plan(Config(datasets={"table": Dataset(path="table.csv")}, analyses=full, figures=shared or Figures()))


def test_an_analysis_inherits_each_setting_that_it_leaves_out():
    shared = Figures(dpi=300, width=5, parameters=["sigma"], predictors=["x"])
    own = drawing(plan(shared, a={"figures": Figures(width=4, parameters=["b"])}), "a")
    assert (own.dpi, own.width, own.parameters, own.lines, own.inherited) == (300, 4, ("b",), 50, ("predictors",))


def test_lists_are_read_from_the_config():
    read = convert({"parameters": ["b", "sigma"], "predictors": "x"}, Figures)
    assert (read.parameters, read.predictors) == (["b", "sigma"], ["x"])
    with pytest.raises(UserError, match="room for 40 parameters"):
        convert({"parameters": [f"b_{at}" for at in range(41)]}, Figures)
