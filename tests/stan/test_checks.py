import json

import numpy as np
import pandas as pd
import pytest

from priorline.design.tables.dataset import load_dataset
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.checks.assess import assess
from priorline.posterior.kfold import score_left_out
from priorline.posterior.loo import cross_validate
from support import SHARED, SURVEY, make_fit, make_model, needs_survey

SALAMANDERS = "count ~ scale(jday) + scale(canopy) + year + site + offset(log(samples/proparea))"


def checked(model):
    fit = make_fit(model)
    loo = cross_validate(fit)
    return loo, {check.name: check for check in assess(fit, loo, 1, "study")[0]}


def salamanders(family):
    dataset = Dataset(path=str(SURVEY), rename={"sites": "site"}, filter='species == "BS"', factors=["year"])
    table = load_dataset(SURVEY, dataset)
    frame = pd.DataFrame({name: table.column(name) for name in table.names if name in SALAMANDERS})
    return checked(make_model(SALAMANDERS, frame, family, priors={"b": "normal(0, 1)"}))


@needs_survey
def test_the_poisson_salamanders_are_overdispersed_and_separated():
    _, checks = salamanders("poisson")
    assert (checks["overdispersion"].status, checks["overdispersion"].value) == ("fail", pytest.approx(17, abs=1))
    assert "`family: negbinomial`" in checks["overdispersion"].advice
    assert checks["separation"].brief == "b_siteGB8 is separated"
    assert "b_siteGB8" in checks["prior_sensitivity"].brief


@needs_survey
def test_the_negative_binomial_salamanders_fit():
    loo, checks = salamanders("negbinomial")
    expected = json.loads((SHARED / "reference/expected/salamander_negbinomial.json").read_text())
    found = {name for name, check in checks.items() if check.status != "pass"}
    assert found == {"separation", "prior_sensitivity", "dependence"}  # Neighbouring rows err alike.
    assert loo.elpd.sum() == pytest.approx(expected["elpd_loo"], abs=1)


def test_an_effect_for_every_row_is_integrated_out_and_no_finding():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"y": rng.poisson(np.exp(rng.normal(2, 1, 80))), "id": range(80)}, dtype=float)
    loo, checks = checked(make_model("y ~ (1 | id)", table, "poisson"))
    assert len(loo.integrated) == 80
    assert {check.status for check in checks.values()} == {"pass"}


def test_a_refit_may_lack_a_category_a_level_and_a_group():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"y": [3, *rng.integers(1, 3, 39)], "g": np.arange(40) // 5}, dtype=float)
    table["site"] = pd.Categorical(["b", "b", *["a"] * 38])
    model = make_model("y ~ site + (1 | g)", table, "cumulative")
    _, elpd = score_left_out(model, np.arange(40) < 5, lambda rest: make_fit(rest).draws, 1)
    assert elpd.shape == (5,)
    assert elpd.argmin() == 0  # The category that the refit never saw.
    assert np.isfinite(elpd).all()
