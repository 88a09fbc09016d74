"""How often the checks warn about a model that is right, and how often they catch a planted fault.

    python benchmarks/checks.py [--runs N] [WORD …]

All data are simulated, and all priors are the defaults unless the case says otherwise. Prints Markdown tables.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import expit

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.engine.regression import fit_model
from priorline.plan.schema.prior import parse_prior
from priorline.plan.schema.sampler import DEFAULT_SAMPLER
from priorline.posterior.checks.assess import assess
from priorline.posterior.checks.columns import read_columns
from priorline.posterior.fit import Fit
from priorline.posterior.loo import cross_validate

NOT_ABOUT_FIT = {"prior_sensitivity", "prior_predictive", "separation"}
PLAIN = "y ~ x + z"


@dataclass(frozen=True)
class Case:
    family: str
    simulate: Callable  # From a generator and a table of predictors to the response, or to several columns.
    formula: str = PLAIN
    rows: int = 200
    caught_by: str | None = None  # None where the model is right.
    priors: dict[str, str] = field(default_factory=dict)


def normal(rng, d):
    return rng.normal(d.eta)


def poisson(rng, d):
    return rng.poisson(np.exp(d.eta))


def negbinomial(rng, d):
    return rng.poisson(np.exp(d.eta) * rng.gamma(2, 1 / 2, len(d)))


def with_zeros(counts):
    return lambda rng, d: counts(rng, d) * (rng.random(len(d)) > 0.25)


def bernoulli(rng, d):
    return rng.binomial(1, expit(d.eta - 1))


def binomial(rng, d):
    return rng.binomial(10, expit(d.eta - 1))


def weibull(rng, d):
    return np.exp(d.eta) * rng.weibull(1.5, len(d))


def censored(times):
    def simulate(rng, d):
        time, end = times(rng, d), rng.exponential(10, len(d))
        return {"y": np.minimum(time, end), "ended": time > end}

    return simulate


def plus(simulate, extra):
    return lambda rng, d: simulate(rng, d.assign(eta=d.eta + extra(rng, d)))


def effects(column):
    return lambda rng, d: rng.normal(0, 0.7, len(d))[d[column]]


def noise(rng, d):
    return rng.normal(0, 0.7, len(d))


def square(rng, d):
    return 0.4 * d.x**2


TRIALS, CENSORED, GROUPED = "y | trials(n) ~ x + z", "y | cens(ended) ~ x + z", "y ~ x + z + (1 | g)"
CASES = {
    "gaussian": Case("gaussian", normal),
    "gaussian, 30 rows": Case("gaussian", normal, rows=30),
    "gaussian, weights": Case("gaussian", normal, "y | weights(w) ~ x + z"),
    "student": Case("student", lambda rng, d: d.eta + rng.standard_t(4, len(d))),
    "lognormal": Case("lognormal", lambda rng, d: np.exp(normal(rng, d))),
    "gamma": Case("gamma", lambda rng, d: rng.gamma(3, np.exp(d.eta) / 3)),
    "weibull, censored": Case("weibull", censored(weibull), CENSORED),
    "Cox, censored": Case("cox", censored(weibull), CENSORED),
    "beta": Case("beta", lambda rng, d: rng.beta(10 * expit(d.eta - 1), 10 * expit(1 - d.eta))),
    "poisson": Case("poisson", poisson),
    "negbinomial": Case("negbinomial", negbinomial),
    "zero_inflated_poisson": Case("zero_inflated_poisson", with_zeros(poisson)),
    "zero_inflated_negbinomial": Case("zero_inflated_negbinomial", with_zeros(negbinomial)),
    "bernoulli": Case("bernoulli", bernoulli),
    "binomial": Case("binomial", binomial, TRIALS),
    "cumulative": Case("cumulative", lambda rng, d: 1 + np.digitize(rng.logistic(d.eta), [-0.5, 1, 2.5])),
    "gaussian, 20 groups": Case("gaussian", plus(normal, effects("g")), GROUPED),
    "gaussian, groups of 2": Case("gaussian", plus(normal, effects("pair")), "y ~ x + z + (1 | pair)", 100),
    "poisson, 20 groups": Case("poisson", plus(poisson, effects("g")), GROUPED),
    "poisson, an effect for each row": Case("poisson", plus(poisson, noise), "y ~ x + z + (1 | id)", 100),
    "bernoulli, 20 groups": Case("bernoulli", plus(bernoulli, effects("g")), GROUPED),
    "meta-analysis": Case(
        "gaussian", lambda rng, d: rng.normal(d.eta + noise(rng, d), d.s), "y | se(s) ~ x + z + (1 | id)", 30
    ),
    "negative binomial counts (shape 2) as poisson": Case("poisson", negbinomial, caught_by="overdispersion"),
    "binomial with noise (sd 0.7) on the logit": Case(
        "binomial", plus(binomial, noise), TRIALS, caught_by="overdispersion"
    ),
    "25% extra zeros as poisson": Case("poisson", with_zeros(poisson), caught_by="zeros"),
    "t errors (3 df) as gaussian": Case(
        "gaussian", lambda rng, d: d.eta + rng.standard_t(3, len(d)), rows=300, caught_by="loo_pit"
    ),
    "exponential errors as gaussian": Case(
        "gaussian", lambda rng, d: d.eta + rng.exponential(1, len(d)), caught_by="loo_pit"
    ),
    "censored Weibull times as lognormal": Case("lognormal", censored(weibull), CENSORED, 400, "loo_pit"),
    "Cox, with Weibull shapes 1 and 2 by z": Case(
        "cox",
        censored(lambda rng, d: np.exp(d.eta) * rng.weibull(1 + d.z)),
        CENSORED,
        caught_by="proportional_hazards",
    ),
    "Cox, with a steep early hazard (shape 0.5)": Case(
        "cox", censored(lambda rng, d: np.exp(d.eta) * rng.weibull(0.5, len(d))), CENSORED, 400, "hazard_shape"
    ),
    "0.4 x² left out, gaussian": Case("gaussian", plus(normal, square), caught_by="curvature"),
    "0.4 x² left out, 20 groups": Case(
        "gaussian", plus(plus(normal, square), effects("g")), GROUPED, caught_by="curvature"
    ),
    "x² left out, bernoulli": Case(
        "bernoulli",
        lambda rng, d: rng.binomial(1, expit(2 * d.x + d.x**2 - 1)),
        rows=1000,
        caught_by="probability_calibration",
    ),
    "sd = exp(0.4 x), gaussian": Case(
        "gaussian", lambda rng, d: rng.normal(d.eta, np.exp(0.4 * d.x)), caught_by="spread"
    ),
    "one value 10 sd off": Case(
        "gaussian", lambda rng, d: normal(rng, d) + 10 * (d.id == 7), rows=50, caught_by="influential_rows"
    ),
    "a level with no events": Case(
        "poisson", lambda rng, d: poisson(rng, d) * (d.g > 0), "y ~ x + I(g == 0)", caught_by="separation"
    ),
    "prior normal(0, 0.1) on a slope of 0.5": Case(
        "gaussian", normal, caught_by="prior_sensitivity", priors={"b": "normal(0, 0.1)"}
    ),
    "prior normal(0, 100) on log rates": Case(
        "poisson", poisson, caught_by="prior_predictive", priors={"b": "normal(0, 100)"}
    ),
}


def findings(case: Case, seed: int) -> set[str]:
    """The checks that do not pass on one simulated table."""
    rng, index = np.random.default_rng(seed), np.arange(case.rows)
    table = pd.DataFrame({"id": index, "g": index % 20, "pair": index // 2, "n": 10, "z": rng.permutation(index % 2)})
    table = table.assign(
        x=rng.normal(size=case.rows), w=rng.uniform(0.5, 1.5, case.rows), s=rng.uniform(0.3, 1, case.rows)
    )
    response = case.simulate(rng, table.assign(eta=1 + 0.5 * table.x - 0.3 * table.z))
    table = table.assign(**response if isinstance(response, dict) else {"y": response}).astype(float)
    family = FAMILIES[case.family]
    table = from_frame(table.set_axis(index + 1))
    design = build_design(case.formula, table, family, None)
    priors = {key: parse_prior(text) for key, text in case.priors.items()}
    model = build_model(design.recipe, design.rows, priors)
    fit = Fit(model, fit_model(model, DEFAULT_SAMPLER, seed, 1))
    checks, _ = assess(fit, cross_validate(fit), seed, "case", read_columns(table, model.rows.number))
    return {check.name for check in checks if check.status != "pass"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the cases whose names have one of these")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    headers = {
        False: "| Right model | Rows | Any warning about fit | Any other warning | Which |\n|---|--:|--:|--:|---|",
        True: "| Planted fault | Rows | Check | Caught |\n|---|--:|---|--:|",
    }
    for faulty, header in headers.items():
        print(f"\n{header}")
        for name, case in CASES.items():
            if bool(case.caught_by) != faulty or (args.words and not any(word in name for word in args.words)):
                continue
            runs = [findings(case, zlib.crc32(f"{args.seed} {name} {run}".encode()) // 2) for run in range(args.runs)]
            tally = Counter(check for found in runs for check in sorted(found))
            if case.caught_by:
                cells = f"`{case.caught_by}` | {tally[case.caught_by]}/{args.runs}"
            else:
                fit, other = (
                    sum(bool(part(found, NOT_ABOUT_FIT)) for found in runs)
                    for part in (set.difference, set.intersection)
                )
                cells = f"{fit}/{args.runs} | {other}/{args.runs} | {', '.join(f'`{check}`' for check in tally)}"
            print(f"| {name} | {case.rows} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
