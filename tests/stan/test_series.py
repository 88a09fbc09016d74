"""Following the advice of `dependence` mends the fit. The table is simulated."""

import re

import numpy as np
import pandas as pd
from scipy import signal

from priorline.design.tables.dataset import from_frame
from priorline.posterior.checks.assess import dependence_checks
from priorline.posterior.checks.columns import read_columns
from support import make_fit, make_model


def test_the_advised_autoregression_ends_the_finding():
    x, noise = np.random.default_rng(1).normal(size=(2, 300))
    frame = pd.DataFrame({"day": np.arange(300.0), "x": x, "y": x + signal.lfilter([1], [1, -0.6], noise)})
    frame = frame.drop([40, 41, 200]).sample(frac=1, random_state=1).reset_index(drop=True)

    def checked(formula):
        fit = make_fit(make_model(formula, frame), chains=1, draws=200)
        return fit, dependence_checks(fit, read_columns(from_frame(frame), fit.model.rows.number), "study")[0]

    formula = re.search("`formula: (.*?)`", checked("y ~ x")[1].advice)[1]
    assert formula == "y ~ x + ar(time = day)"
    fit, check = checked(formula)
    assert check.status == "pass"
    assert abs(fit["ar[1]"].mean() - 0.6) < 3 * np.sqrt((1 - 0.6**2) / 300)


def test_counts_in_the_order_of_the_file_get_a_latent_autoregression():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"y": rng.poisson(np.exp(4 + signal.lfilter([0.2], [1, -0.8], rng.normal(size=150))))})

    def checked(formula):
        fit = make_fit(make_model(formula, frame, "poisson"), chains=1, draws=200)
        return dependence_checks(fit, read_columns(from_frame(frame), fit.model.rows.number), "study")[0]

    formula = re.search("`formula: (.*?)`", checked("y ~ 1").advice)[1]
    assert formula.endswith("ar()")
    assert checked(formula).status == "pass"
