"""Any use of the larger grammar gives a model with a finite design, or a short UserError."""

import os
import random
import re

import msgspec
import numpy as np
import pandas as pd
import pytest

from priorline.design.families import FAMILIES
from priorline.design.matrix import apply_recipe, build_design
from priorline.design.model import Specification, build_model
from priorline.design.tables.dataset import from_frame
from priorline.errors import UserError
from priorline.plan.schema.prior import parse_prior

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
RNG, ROWS = np.random.default_rng(1), 40
TABLE = from_frame(
    pd.DataFrame(
        {
            **{name: RNG.uniform(1, 3, ROWS) for name in ("y", "x", "w")},
            **{name: RNG.choice(list("abcd"), ROWS) for name in "fg"},
            "z": np.r_[np.nan, RNG.uniform(1, 3, ROWS - 1)],
            "k": 1.0 * RNG.integers(1, 5, ROWS),
            "t": 1.0 * np.arange(ROWS),
            "ok": RNG.random(ROWS) < 0.5,
            "none": np.nan,
        }
    )
)
ODD = [
    *("x", "z", "f", "g", "k", "t", "ok", "y", "none", "a", ".", "0", "1", "2", "-1"),
    *(
        "0.5",
        "1e9",
        "Inf",
        "NA",
        "NULL",
        "TRUE",
        "'a'",
        "c(1,2)",
        "log(x)",
        "x:f",
        "x+w",
        "mi(z)",
        "s(x)",
        "(1|g)",
        "x~w",
    ),
]
# A capital stands for one of its own list, and now and then for anything.
GRAMMAR = {
    "M": ["L ~ R", "bf(L ~ R)", "bf(L ~ R, P)", "bf(L ~ R) + lf(P)", "B + B", "B + B + set_rescor(S)", "C", "C + B"],
    "B": ["bf(L ~ R)", "bf(z | mi() ~ R)", "bf(w ~ R, P)", "bf(ok ~ R, family = bernoulli)", "bf(z | mi(N) ~ R)"],
    "C": [
        "bf(L ~ E, a ~ R, b ~ 1, nl = S)",
        "bf(L ~ E, a + b ~ R, P, nl = S)",
        "bf(L ~ R) + nlf(sigma ~ E) + lf(a + b ~ R)",
        "bf(L ~ a, nl = S) + nlf(a ~ b * N) + lf(b ~ R)",
        "bf(L ~ E, a ~ R, b = I, nl = S)",
    ],
    "E": [
        "a * exp(b * N)",
        "a + N^b",
        "a / (b + N)",
        "inv_logit(E)",
        "log(E, I)",
        "E - E",
        "ifelse(N > a, b, N)",
        "pow(a, b) * N",
    ],
    "P": ["sigma ~ R", "sigma + nu ~ R", "shape ~ R", "zi ~ R", "nu = I", "disc ~ 0 + N", "sigma = I", "mub ~ R"],
    "L": [
        "y",
        "y",
        "y",
        "k",
        "f",
        "ok",
        "mvbind(y, N)",
        "y | A",
        "k | A",
        "y | A + A",
        "Surv(y, ok)",
        "Surv(N, N, ok)",
        "cbind(k, N)",
    ],
    "A": [
        "trunc(lb = I)",
        "trunc(ub = N)",
        "cens(ok)",
        "cens(I, N)",
        "weights(N)",
        "se(N, sigma = S)",
        "mi()",
        "subset(ok)",
        "trials(k)",
        "rate(N)",
        "bhaz(gr = F, df = I)",
    ],
    "R": ["1", "T", "T", "T + T", "T * T", "0 + T"],
    "T": [
        *(
            "N",
            "F",
            "s(N)",
            "s(N, k = I)",
            "s(N, by = F)",
            "s(N, F, bs = 'fs')",
            "s(N, N)",
            "s(N, bs = 'cc')",
            "t2(N, N, k = I)",
        ),
        *(
            "gp(N)",
            "gp(N, k = I, c = I)",
            "gp(N, by = F, k = 5)",
            "mo(k)",
            "mo(N, id = 'a')",
            "mi(z)",
            "cs(N)",
            "offset(N)",
        ),
        *(
            "(R | G)",
            "(1 | G)",
            "(1 | p | G)",
            "(N || G)",
            "ar(t, F)",
            "ar(p = I)",
            "ma(t, q = I)",
            "cosy(t, F)",
            "me(N, N)",
        ),
    ],
    "G": [
        "F",
        "F",
        "F / F",
        "gr(F)",
        "gr(F, by = F)",
        "gr(F, cor = S)",
        "gr(F, cov = a)",
        "mm(F, F)",
        "mm(f, g, weights = cbind(N, N))",
    ],
    "N": ["x", "w", "z", "t", "k"],
    "F": ["f", "g", "ok"],
    "I": ["1", "2", "3", "5"],
    "S": ["TRUE", "TRUE", "FALSE"],
}


def grown(text, rng, depth=0):
    def choice(match):
        return (
            rng.choice(ODD)
            if rng.random() < 0.06 or depth > 6
            else grown(rng.choice(GRAMMAR[match[0]]), rng, depth + 1)
        )

    return re.sub(r"\b[A-Z]\b", choice, text)


def build(formula, family):
    design = build_design(formula, TABLE, family)
    inner = {f"b_{p.prefix}": parse_prior("normal(1, 1)") for p in design.recipe.predictors if p.inner and not p.curve}
    model = build_model(design.recipe, design.rows, inner)
    assert np.isfinite(model.rows.x).all()
    assert all(np.isfinite(parameter.prior.arguments).all() for parameter in model.parameters())
    recipe = msgspec.json.decode(msgspec.json.encode(model.specification), type=Specification).recipe
    if not recipe.parts:
        np.testing.assert_allclose(apply_recipe(recipe, TABLE).x, model.rows.x, atol=1e-7)


def test_any_model():
    rng, built = random.Random(1), 0
    for _ in range(count := int(os.environ.get("FUZZ_EXAMPLES", 200))):
        formula, family = grown("M", rng), FAMILIES[rng.choice(["gaussian"] * 2 * len(FAMILIES) + sorted(FAMILIES))]
        try:
            build(formula, family)
            built += 1
        except UserError as error:
            assert len(str(error)) < 500 + len(formula), formula
        except Exception as error:
            pytest.fail(f"{formula}, {family.name}: {error!r}")
    assert built > count / 20
