"""A small simulated model for every family and response term, to evaluate densities on."""

import numpy as np
import pandas as pd

from priorline.design.families import FAMILIES
from priorline.design.support import Support
from priorline.engine.layout import Layout
from priorline.engine.reduction import reduce_model
from priorline.engine.target import find_target
from support import make_model

ROWS = 40
# Every response term must be here, or its tests fail.
TERMS = {
    "weights": "weights(w)",
    "trials": "trials(n)",
    "cens": "cens(c, upper)",
    "trunc": "trunc(lb, ub)",
    "rate": "rate(s)",
    "bhaz": "bhaz(gr = x > 0, df = 4)",
    "se": "se(s)",
    "se_sigma": "se(s, sigma = TRUE)",
}


def table(family):
    rng = np.random.default_rng(3)
    responses = {
        Support.REAL: rng.normal(1, 2, ROWS),
        Support.POSITIVE: rng.gamma(2, 1, ROWS),
        Support.UNIT: rng.beta(2, 3, ROWS),
        Support.COUNT: rng.poisson(1.5, ROWS),
        Support.BINARY: rng.integers(2, size=ROWS),
        Support.SUCCESSES: rng.integers(4, size=ROWS),
        Support.ORDINAL: rng.integers(1, 5, ROWS),
    }
    support, ends = FAMILIES[family].support, rng.integers(6, size=ROWS)
    responses |= {
        Support.NOMINAL: responses[Support.ORDINAL],
        Support.NONNEGATIVE: responses[Support.POSITIVE] * (ends > 0),
        Support.UNIT_WITH_ZERO: responses[Support.UNIT] * (ends > 0),
        Support.CLOSED_UNIT: np.select([ends == 0, ends == 1], [0, 1], responses[Support.UNIT]),
    }
    y, width = responses[support], 1 if support.bounds[1] > 1 else 0.1
    columns = {
        "y": y,
        "x": rng.integers(3, size=ROWS),  # Few values, so that some rows merge.
        "o": rng.integers(2, size=ROWS) / 4,
        "w": rng.choice([0, 0.5, 2], ROWS),
        "n": rng.integers(3, 5, ROWS),
        "s": rng.uniform(0.5, 2, ROWS),
        "c": rng.choice([-1, 0, 0, 1], ROWS),
        "g": np.arange(ROWS) % 4,
        "h": rng.integers(6, size=ROWS),
    }
    inside = (y > support.bounds[0]) & (y + 2 * width < (3.5 if support is Support.SUCCESSES else support.bounds[1]))
    columns |= {
        "c": np.where(inside, np.where(ends == 2, 2, columns["c"]), 0),
        "upper": y + width,
        "lb": np.where(inside & (np.arange(ROWS) % 2 == 0), y - width, -np.inf),
        "ub": np.where(inside & (np.arange(ROWS) % 3 == 0), y + 2 * width, np.inf),
    }
    return pd.DataFrame(columns).astype(float)


def left_side(terms):
    return "y" + " | " * bool(terms) + " + ".join(TERMS[term] for term in terms)


def family_cases():
    """All response terms, each link, and a formula for every parameter."""
    for family in FAMILIES.values():
        terms = [term for term in family.response_terms if not term.startswith("se")]
        quick = [term for term in terms if term not in ("cens", "trunc")]  # Tails are slow to differentiate.
        for link in family.links:
            yield family.name, link, f"{left_side(terms if link == family.links[0] else quick)} ~ x + offset(o)", {}
        for errors in (term for term in family.response_terms if term not in terms):
            yield family.name, None, f"{left_side([*quick, errors])} ~ x + offset(o)", {}
        if family.normal:  # The shortcuts for normal rows need it gone.
            plain = [term for term in terms if term != "trunc"]
            yield family.name, None, f"{left_side(plain).replace('c, upper', 'c * (c < 2)')} ~ x + offset(o)", {}
        if others := ", ".join(f"{argument.name} ~ s + offset(o)" for argument in family.arguments):
            yield family.name, None, f"bf({left_side(quick)} ~ x, {others})", {}


CASES = [
    *family_cases(),
    ("gaussian", None, "y ~ x + s", {"b_x": "uniform(-1, 2)", "b_s": "gamma(2, 1)", "sigma": "lognormal(0, 1)"}),
    ("gaussian", None, "y ~ x + s", {"b_Intercept": "cauchy(1, 2)", "b": "double_exponential(0, 1)"}),
    ("poisson", None, "y ~ x + s", {"Intercept": "logistic(0, 1)", "b_x": "beta(2, 3)", "b_s": "exponential(2)"}),
    ("cumulative", None, "y ~ x + (1 | g)", {"Intercept[2]": "normal(1, 0.5)", "Intercept": "normal(0, 2)"}),
    ("bernoulli", None, "I(x > 1) ~ x + s", {}),  # Separated, so a tail is stretched.
    ("gaussian", None, "y | se(s) + weights(w) + cens(c * (c < 2)) ~ x + offset(o)", {}),
    ("acat", "probit", "y ~ x + cs(s + factor(g)) + offset(o)", {}),
    ("cratio", "cloglog", "bf(y ~ cs(s) + (1 | g), disc ~ 0 + x)", {}),
    ("categorical", None, "bf(y ~ x + (1 | p | g), mu3 ~ s + offset(o))", {}),
    ("asym_laplace", None, "bf(y ~ x + (1 | g), quantile = 0.2)", {}),
    ("student", None, "bf(y ~ x, nu = 4)", {}),
    ("cox", None, "y | weights(50 * w) + bhaz(gr = g > 1, df = 4) ~ I(g > 1) + s", {"b_s": "gamma(2, 1)"}),  # Levelled.
    ("cox", None, "y | weights(50 * w) + bhaz(gr = g > 1, df = 4) ~ mo(x)", {}),
    ("cox", None, "y | cens(c, upper) ~ x + (1 | g)", {"sbhaz": "dirichlet(1, 2, 3, 2, 1)"}),
    ("poisson", None, "y ~ x + (x + s | g) + (x || h)", {"cor": "lkj(2)"}),  # Correlated and crossed.
    ("gaussian", None, "y ~ x + (x + s | g) + (x || h)", {}),
    ("poisson", None, "y ~ x + (I(x + 50) + s | g)", {"cor": "lkj(3)", "sd": "gamma(2, 3)"}),  # Sampled centred.
    ("poisson", None, "y ~ 0 + (1 | g/h)", {}),
    ("poisson", None, "y ~ gp(s, x, k = 2, iso = FALSE)", {}),
    ("gaussian", None, "y ~ x + s(s, k = 5) + (1 | g)", {}),
    ("gaussian", None, 'bf(y ~ gp(s, k = 4, cov = "matern32"), sigma ~ s(h, bs = "cr", k = 3))', {}),
    ("poisson", None, "y ~ x + o + s(s, k = 4)", {"b": "horseshoe(3)", "b_o": "normal(0, 1)"}),
    ("gaussian", None, "y ~ x + s + o", {"b": "R2D2(0.3, 4, c(1, 2, 0.5))"}),
    ("gaussian", None, "bf(y ~ x + (x | p | g), sigma ~ s + (1 | p | g) + (1 | h))", {}),
]


def model_and_target(family, link, formula, priors):
    model = make_model(formula, table(family), family, link, priors)
    return model, find_target(Layout(reduce_model(model)))
