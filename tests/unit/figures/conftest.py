"""Results on disk without Stan: the draws come from the prior, which is wilder than any posterior."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.figures.results import Results
from priorline.figures.saving import drawn
from priorline.plan.figures import Drawing
from priorline.plan.schema.prior import parse_prior
from priorline.posterior.checks.assess import assess
from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.effects.record import effects_table
from priorline.posterior.effects.variance import variance_shares
from priorline.posterior.loo import cross_validate
from priorline.posterior.prior import draw_prior
from priorline.posterior.summary import summarise
from priorline.store.draws import write_draws
from priorline.store.files import write_csv, write_json


@pytest.fixture
def table():
    """Simulated. Site C has no counts."""
    rng, size = np.random.default_rng(1), 90
    x, site = rng.normal(size=size), np.resize(["A", "B", "C"], size)
    return pd.DataFrame(
        {
            "x": x,
            "site": site,
            "g": np.resize(list("pqrst"), size),
            "dose": np.resize([1.0, 2, 2, 4], size),
            "hours": rng.uniform(1, 3, size),
            "y": 1 + 2 * x + rng.normal(size=size),
            "count": rng.poisson(np.exp(1 + x / 2)) * (site != "C"),
            "time": rng.lognormal(x, 1),
            "share": rng.beta(2, 3, size),
            "yes": x + rng.logistic(size=size) > 0,
            "n": 10,
            "wins": rng.binomial(10, 1 / (1 + np.exp(-x))),
            "grade": np.digitize(x + rng.logistic(size=size), [-1, 1]) + 1,
            "side": rng.choice([-1, 0, 0, 1], size),
        }
    )


@pytest.fixture
def analyse(tmp_path, table):
    def results(formula, family="gaussian", priors=None, frame=table, **settings):
        design = build_design(formula, from_frame(frame), FAMILIES[family], None)
        given = {key: parse_prior(text) for key, text in (priors or {}).items()}
        model = build_model(design.recipe, design.rows, given)
        model.save(tmp_path / "model.npz")
        design.frame.to_parquet(tmp_path / "table.parquet")
        draws = draw_prior(model, 200, seed=1).draws
        write_draws(tmp_path / "posterior.nc", draws)
        write_csv(tmp_path / "summary.csv", summarise(draws, 0.95))
        coefficients, described = classical_results(model, 0.95)
        write_csv(tmp_path / "frequentist.csv", coefficients)
        write_json(tmp_path / "frequentist.json", described)
        return Results(tmp_path, tmp_path, Drawing(**{"dpi": 50} | settings))

    return results


@pytest.fixture
def assessed(analyse):
    """With the tables of the checks and effects too."""

    def results(*arguments, **settings):
        found = analyse(*arguments, **settings)
        fit, folder = found.fit, found.folder
        (folder / "checks").mkdir(exist_ok=True)
        with np.errstate(all="ignore"):
            for name, frame in assess(fit, cross_validate(fit), 1, "study")[1].items():
                frame.to_parquet(folder / "checks" / f"{name}.parquet")
            effects = marginal_effects(fit, found.table) + variance_shares(fit)
            write_csv(folder / "effects.csv", effects_table(effects, 0.95))
            write_csv(folder / "curves.csv", effect_curves(fit, found.table, 0.95))
        return found

    return results


@pytest.fixture
def words():
    def of(plot):
        with drawn(plot, 50) as figure:
            return " ".join(text.get_text() for text in figure.findobj(Text)).replace("\n", " ")

    return of


@pytest.fixture
def layer():
    """The data of a plot's last layer of one geom."""
    return lambda plot, geom: [one.geom.data for one in plot.layers if type(one.geom).__name__ == geom][-1]
