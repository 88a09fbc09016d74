"""A simulated table, and fits of it whose draws come from narrow priors, for tests that work draw by draw."""

from pathlib import Path

import numpy as np
import pandas as pd

from priorline.design.tables.dataset import from_frame
from priorline.posterior.prior import draw_prior
from support import make_model

NARROW = {"sigma": "gamma(50, 50)", "shape": "gamma(50, 25)", "phi": "gamma(50, 5)", "zi": "beta(30, 70)"}


def typed(frame):
    """With the column types of table.parquet."""
    table = from_frame(frame)
    return pd.DataFrame({name: table.column(name) for name in frame})


TABLE = typed(pd.read_csv(Path(__file__).parent / "unit/posterior/classical/simulated.csv"))


def invented_fit(formula, family="gaussian", link=None, frame=TABLE, draws=400, **priors):
    model = make_model(formula, frame, family, link)
    response, unknowns = model.response, model.response.unknowns
    given = {"b": "normal(0.3, 0.1)", "b_Intercept": "normal(0, 1)" if family == "cumulative" else "normal(0.2, 0.1)"}
    given |= {name: NARROW[name] for name in unknowns if name in NARROW}
    for name in (predictor.parameter for predictor in response.predictors[1:]):
        given |= {slot: "normal(0.2, 0.05)" for slot in model.coefficients if slot.startswith(f"b_{name}_")}
    prefixes = {prefix for grouping in model.recipe.groupings for prefix in grouping.prefixes}
    given |= {f"sd_{prefix}": "gamma(50, 100)" for prefix in prefixes if prefix}
    given |= {"sd": "gamma(20, 20)"} if "| g" in formula and "" in prefixes else {}
    chosen = {key: prior for key, prior in (given | priors).items() if prior}
    return draw_prior(make_model(formula, frame, family, link, chosen), draws, seed=1)


def ends(draws):
    return np.quantile(draws, [0.5, 0.05, 0.95])
