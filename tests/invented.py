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
    response = model.response
    intercept = "normal(0, 1)" if response.mean.linear.thresholds else "normal(0.2, 0.1)"
    given = {} if response.mean.prefix else {"b": "normal(0.3, 0.1)", "b_Intercept": intercept}
    given |= {name: NARROW[name] for name in response.unknowns if name in NARROW}
    for prefix in (predictor.prefix for predictor in response.predictors if predictor.prefix):
        given |= {name: "normal(0.2, 0.05)" for name in model.coefficients if name.startswith(f"b_{prefix}_")}
    prefixes = {prefix for grouping in model.recipe.groupings for prefix in grouping.prefixes}
    given |= {f"sd_{prefix}": "gamma(50, 100)" for prefix in prefixes if prefix}
    given |= {"sd": "gamma(20, 20)"} if "| g" in formula and "" in prefixes else {}
    chosen = {key: prior for key, prior in (given | priors).items() if prior}
    return draw_prior(make_model(formula, frame, family, link, chosen), draws, seed=1)


def ends(draws):
    return np.quantile(draws, [0.5, 0.05, 0.95])
