import numpy as np
import pandas as pd
import pytest

from priorline.design.support import Support
from priorline.errors import UserError
from priorline.posterior.calibration.design import censoring_limits, overflows, recorded, unweighted
from support import make_model


def weighted(weights):
    return make_model("y | weights(w) ~ x", pd.DataFrame({"y": [1, 4, 2, 6], "x": [1, 2, 3, 5], "w": weights}))


def censored(y, side, family="gaussian"):
    return make_model("y | cens(side) ~ 1", pd.DataFrame({"y": y, "side": side}), family).rows


def test_whole_weights_become_rows_under_the_same_priors():
    model = weighted([2, 0, 1, 3])
    repeated = unweighted(model)
    assert repeated.rows.x[:, 1].tolist() == [1, 1, 3, 5, 5, 5]
    assert (repeated.rows.weights == 1).all()
    assert repeated.parameters() == model.parameters()
    assert repeated.centre.tolist() == model.centre.tolist()


@pytest.mark.parametrize(("weight", "words"), [(0.5, "has weight 0.5"), (1e12, "at most 2,000,000")])
def test_other_weights_are_refused(weight, words):
    with pytest.raises(UserError, match=words):
        unweighted(weighted([1, weight, 1, 1]))


def test_a_detection_limit_and_an_end_of_study_hold_for_every_row():
    rows = censored([1, 3, 4, 9, 6], [-1, 0, 0, 1, 0], "poisson")
    new = recorded(rows, np.array([5, 1, 9, 0, 1e15]), np.random.default_rng(1))
    assert new.y.tolist() == [5, 1, 9, 1, 9]
    assert new.censoring.tolist() == [0, -1, 0, -1, 1]


def test_an_observed_row_takes_a_limit_that_it_did_not_reach():
    rows = censored([2, 5, 8, 9] + [3] * 40, [1, 1, 1, 0] + [0] * 40)
    low, high = censoring_limits(rows, np.random.default_rng(1))
    assert high[:4].tolist() == [2, 5, 8, np.inf]
    assert set(high[4:]) == {5, 8}
    assert (low == -np.inf).all()


@pytest.mark.parametrize(
    ("support", "held", "beyond"),
    [
        (Support.COUNT, [0, 10**12], [10**12 + 1]),
        (Support.POSITIVE, [1e-300, 1e300], [0, 1e-320, np.inf]),
        (Support.UNIT, [1e-300, 1 - 1e-15], [0, 1]),
        (Support.REAL, [-1e300, 0], [-np.inf, np.nan]),
    ],
)
def test_what_overflows(support, held, beyond):
    assert not overflows(np.array(held), support)
    assert all(overflows(np.array([*held, value]), support) for value in beyond)
