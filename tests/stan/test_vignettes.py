"""The formulas and priors of brms's vignettes, as they stand, on simulated data."""

import numpy as np
import pandas as pd
import pytest

from priorline.errors import UserError
from support import make_fit, make_model

RNG, ROWS, SPECIES = np.random.default_rng(1), 60, [f"sp{k}" for k in range(12)]
NUMBERS = "symptom_post y ls age phen cofactor spec_mean_cf within_spec_cf Zr ability x x0 x1 x2 income_num".split()  # noqa: SIM905
FRAME = pd.DataFrame({name: RNG.normal(size=ROWS) for name in NUMBERS}).assign(
    **{name: 1.0 * RNG.poisson(2, ROWS) for name in ("count", "persons", "child", "phen_pois")},
    **{name: 1.0 * RNG.integers(0, 2, ROWS) for name in ("camper", "answer")},
    **{name: RNG.choice(list("abcd"), ROWS) for name in ("group", "fac", "city", "AY")},
    **dict.fromkeys(["phylo", "species"], np.resize(SPECIES, ROWS)),
    income=pd.Categorical(RNG.choice(list("abcd"), ROWS), ordered=True),
    dev=np.resize(6.0 + 12 * np.arange(10), ROWS),
    cum=lambda frame: 5000 * -np.expm1(-frame.dev / 45) + 100 * frame.y,
    N=1.0 * RNG.integers(10, 40, ROWS),
    obs=1.0 * np.arange(ROWS),
)
TREE = {"b": "normal(0, 10)", "Intercept": "normal(0, 50)", "sd": "student_t(3, 0, 20)", "sigma": "student_t(3, 0, 20)"}
# The formula, and the family, link and priors where they are not the defaults.
MODELS = {
    "bf(symptom_post ~ group, sigma ~ group)": {},
    "count ~ persons + child + camper": {"family": "zero_inflated_poisson"},
    "bf(count ~ persons + child + camper, zi ~ child)": {"family": "zero_inflated_poisson"},
    "bf(y ~ s(x1) + s(x2) + (1|fac), sigma ~ s(x0) + (1|fac))": {},
    "bf(y ~ b1 * exp(b2 * x), b1 + b2 ~ 1, nl = TRUE)": {"priors": {"b_b1": "normal(1, 2)", "b_b2": "normal(0, 2)"}},
    "bf(cum ~ ult * (1 - exp(-(dev/theta)^omega)), ult ~ 1 + (1|AY), omega ~ 1, theta ~ 1, nl = TRUE)": {
        "priors": {"b_ult": "normal(5000, 1000)", "b_omega": "normal(1, 2)", "b_theta": "normal(45, 10)"}
    },
    "bf(answer ~ 0.33 + 0.67 * inv_logit(eta), eta ~ ability, nl = TRUE)": {
        "family": "bernoulli",
        "link": "identity",
        "priors": {"b_eta": "normal(0, 5)"},
    },
    "bf(answer ~ guess + (1 - guess) * inv_logit(eta), eta ~ 0 + ability, guess ~ 1, nl = TRUE)": {
        "family": "bernoulli",
        "link": "identity",
        "priors": {"b_eta": "normal(0, 5)", "b_guess": "beta(1, 1)"},
    },
    "ls ~ mo(income)": {"priors": {"simo": "dirichlet(c(2, 1, 1))"}},
    "ls ~ income": {},
    "ls ~ mo(income)*age": {},
    "phen ~ cofactor + (1|gr(phylo, cov = A))": {"priors": TREE},
    "phen ~ spec_mean_cf + (1|gr(phylo, cov = A)) + (1|species) + within_spec_cf": {"priors": TREE},
    "Zr | se(sqrt(1 / (N - 3))) ~ 1 + (1|gr(phylo, cov = A)) + (1|obs)": {
        "priors": {"Intercept": "normal(0, 10)", "sd": "student_t(3, 0, 10)"}
    },
    "phen_pois ~ cofactor + (1|gr(phylo, cov = A)) + (1|obs)": {"family": "poisson", "link": "log"},
}


@pytest.mark.parametrize("formula", MODELS)
def test_it_fits(formula, tmp_path):
    (tree := tmp_path / "tree.nwk").write_text(
        "(" + ",".join(f"({a}:1,{b}:1):2" for a, b in zip(SPECIES[::2], SPECIES[1::2], strict=True)) + ");"
    )
    model = make_model(formula, FRAME, **MODELS[formula], matrices={"A": tree} if "cov" in formula else None)
    fit = make_fit(model, chains=1, draws=20, warmup=20)
    assert np.isfinite(next(fit.pointwise())).all()


def test_a_monotonic_slope_by_group_is_refused_by_name():
    with pytest.raises(UserError, match=r"mo\(\) must be a population-level term"):
        make_model("ls ~ mo(income)*age + (mo(income) | city)", FRAME)
