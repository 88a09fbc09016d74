"""Non-linear posteriors of two parameters, on simulated data, against quadrature."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from priorline.design.tables.dataset import from_frame
from priorline.engine.diagnostics import faults
from priorline.posterior.checks.nonlinear import check_identification
from priorline.posterior.predictions import predict
from support import make_fit, make_model

SIGMA = 0.3
DOSES, TIMES = np.repeat([0, 0.25, 0.5, 1, 2, 4], 3), np.array([1.0, 2, 3, 4, 5, 6.02, 7, 8])
POSITIVE = "lognormal(0, 1)", stats.lognorm(1)
# The expression, the same in numpy, x, the true a and b, their priors, and the finding.
CASES = {
    "zero dose": ("3 / (1 + (a / x)^b)", lambda a, b, x: 3 / (1 + (a / x) ** b), DOSES, (1, 2), POSITIVE, ""),
    "ridge": (
        "a * x / (b + x)",
        lambda a, b, x: a * x / (b + x),
        DOSES,
        (30, 40),
        ("lognormal(3, 1.5)", stats.lognorm(1.5, scale=np.exp(3))),
        "cannot tell",
    ),
    "two modes": (
        "a * cos(b * x)",
        lambda a, b, x: a * np.cos(b * x),
        TIMES,
        (2, 2.2),
        ("uniform(0, 5)", stats.uniform(0, 5)),
        None,
    ),
}


def fitted(expression, function, x, truth, prior, seed=1):
    """The fit, and each parameter's exact distribution function."""
    y = function(*truth, x) + SIGMA * np.random.default_rng(seed).standard_normal(len(x))
    formula = f"bf(y ~ {expression}, a + b ~ 1, sigma = {SIGMA}, nl = TRUE)"
    fit = make_fit(
        make_model(formula, pd.DataFrame({"x": x, "y": y}), priors=dict.fromkeys(["b_a", "b_b"], prior[0])), seed
    )
    edges = prior[1].ppf(stats.norm.cdf(np.linspace(-4.5, 4.5, 1201)))
    grid, masses = (edges[1:] + edges[:-1]) / 2, np.diff(prior[1].cdf(edges))
    squares = sum((value - function(grid[:, None], grid, at)) ** 2 for at, value in zip(x, y, strict=True))
    density = np.exp(-(squares - squares.min()) / (2 * SIGMA**2)) * masses * masses[:, None]
    shares = [np.r_[0, np.cumsum(density.sum(axis=axis))] / density.sum() for axis in (1, 0)]
    return fit, {
        f"b_{name}_Intercept": lambda v, own=own: np.interp(v, edges, own)
        for name, own in zip("ab", shares, strict=True)
    }


@pytest.mark.parametrize("name", CASES)
@np.errstate(all="ignore")
def test_the_draws_are_right(name):
    *case, finding = CASES[name]
    fit, exact = fitted(*case)
    assert not faults(fit.draws)
    for parameter, distribution in exact.items():
        assert stats.kstest(fit[parameter], distribution).statistic < 0.05
    check = check_identification(fit, "test")
    if finding is None:
        assert fit.draws.attributes["modes"].count("%") > 1
    else:
        assert (check.status == "warn") == bool(finding) and finding in check.message


def test_a_row_where_the_formula_has_no_value_gets_no_prediction():
    frame = pd.DataFrame({"x": DOSES, "y": 3 * DOSES / (1 + DOSES) + SIGMA * np.cos(np.arange(len(DOSES)))})
    priors = dict.fromkeys(["b_a", "b_b"], POSITIVE[0])
    model = make_model("bf(y ~ 3 / (1 + (a / x)^b), a + b ~ 1, nl = TRUE)", frame, priors=priors)
    table = predict(make_fit(model, chains=1, draws=50), frame, from_frame(pd.DataFrame({"x": [0, -1.0]})), 0.9)
    assert table["expected"][0] == pytest.approx(0, abs=1e-100)
    assert np.isnan(table["predicted"][1]) and table["note"][1].startswith("No prediction")
