"""Advice is followed on real tables: the public ones that come with statsmodels, which credits their sources."""

import numpy as np
import pandas as pd
import pytest
from statsmodels import datasets

from following import Analysis, follow
from priorline.design.tables.dataset import from_frame
from priorline.posterior.checks.check import NO_EDIT


@pytest.mark.parametrize(
    ("name", "analysis", "edit"),
    [
        ("grunfeld", Analysis("log(invest) ~ log(value) + log(capital)"), "(1 | firm)"),
        ("nile", Analysis("volume ~ 1"), "ns(year, 5)"),
        ("strikes", Analysis("duration ~ iprod", "poisson"), "negbinomial"),
        ("anes96", Analysis("PID ~ selfLR + age", "cumulative"), "cumulative"),
        ("engel", Analysis("foodexp ~ income", priors={"sigma": "normal(0, 500)"}), "sigma ~ income"),
    ],
)
def test_advice_ends_in_a_pass_or_says_that_no_edit_helps(name, analysis, edit):
    frame = getattr(datasets, name).load_pandas().data.head(250)
    *_, (last, left) = follow(from_frame(frame.set_axis(np.arange(len(frame)) + 1)), analysis)
    assert edit in f"{last.formula} {last.family}"
    assert all(NO_EDIT in check.advice for check in left)


def test_zeros_in_the_wrong_rows_get_their_formula():
    frame = datasets.fair.load_pandas().data[::16]
    table = from_frame(frame.set_axis(np.arange(len(frame)) + 1))
    *_, (last, left) = follow(
        table, Analysis("affairs ~ rate_marriage", "hurdle_lognormal", priors={"hu": "beta(2, 2)"})
    )
    assert "hu ~ rate_marriage" in last.formula
    assert "zeros" not in {check.name for check in left}


def test_a_lognormal_with_heavy_tails_becomes_a_student_of_the_logarithm():
    rng = np.random.default_rng(1)  # This table is simulated.
    x = rng.normal(size=200)
    table = from_frame(pd.DataFrame({"x": x, "y": np.exp(x + 0.3 * rng.standard_t(3, 200))}))
    *_, (last, left) = follow(table, Analysis("y ~ x", "lognormal"))
    assert (last.formula, last.family) == ("log(y) ~ x", "student")
    assert not left
