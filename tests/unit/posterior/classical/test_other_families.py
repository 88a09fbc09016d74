"""Fits by our own densities, against statsmodels' on a simulated table."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.discrete.truncated_model import TruncatedLFPoisson

from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.separation import separated_columns
from support import make_model

RNG = np.random.default_rng(1)
X, HOURS = RNG.normal(size=300), RNG.uniform(1, 3, 300)
COUNT = RNG.poisson(HOURS * np.exp(0.3 * X))
CHOICE = np.argmax(np.outer(X, [0, 1, -1]) + RNG.gumbel(size=(300, 3)), axis=1)
FRAME = pd.DataFrame({"x": X, "hours": HOURS, "count": COUNT, "choice": CHOICE, "y": 50 + X + RNG.normal(size=300)})
DESIGN, SOME = sm.add_constant(X), COUNT > 0


def theirs(model, **options):
    result = model.fit(**options)
    return np.column_stack([np.ravel(result.params, "F"), np.ravel(result.bse, "F")])


def counts():
    return theirs(TruncatedLFPoisson(COUNT[SOME], DESIGN[SOME]), disp=False)


def step(k):
    return theirs(sm.GLM(CHOICE[k <= CHOICE] == k, DESIGN[k <= CHOICE], sm.families.Binomial()))


CASES = {
    "categorical: choice ~ x": lambda: theirs(sm.MNLogit(CHOICE, DESIGN), disp=False),
    "poisson: count | rate(hours) ~ x": lambda: theirs(sm.GLM(COUNT, DESIGN, sm.families.Poisson(), exposure=HOURS)),
    "poisson: count | trunc(lb = 1) ~ x": counts,
    "hurdle_poisson: bf(count ~ x, hu ~ x)": lambda: np.r_[counts(), theirs(sm.Logit(~SOME, DESIGN), disp=False)],
    "sratio: choice ~ cs(x)": lambda: np.r_[step(0), step(1)][[0, 2, 1, 3]] * [[1, 1], [1, 1], [-1, 1], [-1, 1]],
    "asym_laplace: bf(y ~ x, quantile = 0.8)": lambda: theirs(sm.QuantReg(FRAME.y.to_numpy(), DESIGN), q=0.8),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_statsmodels(case):
    family, formula = case.split(": ")
    table, _ = classical_results(make_model(formula, FRAME[SOME] if "trunc" in case else FRAME, family), 0.95)
    assert table[["estimate", "se"]].to_numpy() == pytest.approx(CASES[case](), rel=2e-3)


def test_a_level_in_which_the_first_category_never_occurs_is_separated():
    frame = FRAME.assign(arm=1.0 * ((CHOICE > 0) & (HOURS > 2)))
    assert separated_columns(make_model("choice ~ x + arm", frame, "categorical")) == ["b_mu1_arm", "b_mu2_arm"]
    assert separated_columns(make_model("choice ~ x + cs(arm)", frame, "sratio")) == ["b_cs(arm)[1]"]
