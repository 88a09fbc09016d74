"""Each table is simulated from one family and fitted with a simpler one, whose checks must lead back to it."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from following import Analysis, follow
from priorline.design.tables.dataset import from_frame

RNG = np.random.default_rng(1)
X = RNG.normal(size=300)
SOME, MEAN = RNG.random(300) < 0.7, special.expit(X / 2)
TABLE = pd.DataFrame(
    {
        "x": X,
        "germinated": RNG.binomial(30, RNG.beta(4 * MEAN, 4 - 4 * MEAN)),
        "spent": RNG.gamma(3, np.exp(X / 3)) * SOME,
        "score": X + stats.skewnorm.rvs(-8, scale=3, size=300, random_state=RNG),
        "slider": np.where(SOME, RNG.beta(8 * MEAN, 8 - 8 * MEAN), X + RNG.logistic(size=300) < 0),
    },
    index=np.arange(300) + 1,
)


@pytest.mark.parametrize(
    ("formula", "family", "end"),
    [
        ("germinated | trials(30) ~ x", "binomial", "beta_binomial"),
        ("spent ~ x", "gaussian", "hurdle_gamma"),
        ("score ~ x", "gaussian", "skew_normal"),
        ("slider ~ x", "ordered_beta", "coi ~ x) zero_one_inflated_beta"),
        ("bf(score ~ x, quantile = 0.1)", "asym_laplace", "sigma = "),
    ],
)
def test_advice_ends_at_the_true_model(formula, family, end):
    *_, (last, left) = follow(from_frame(TABLE), Analysis(formula, family, sampler={"draws": 400}))
    assert end in f"{last.formula} {last.family}"
    assert not [check for check in left if not check.name.startswith("prior")]
