"""How often `dependence` warns about independent rows in sorted and wide tables, and how often it finds dependence.

    python benchmarks/dependence.py [--runs N] [WORD …]

All data are simulated. Each model is `y ~ x + z`, with draws from the normal approximation at the classical fit, so
that thousands of tables take minutes. Prints a Markdown table.
"""

import argparse
import zlib

import numpy as np
import pandas as pd
from scipy import signal, special

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.posterior.checks.assess import dependence_checks
from priorline.posterior.checks.columns import read_columns
from priorline.posterior.classical.fitting import fit_classical
from priorline.posterior.fit import Fit
from priorline.store.draws import Draws, Variable

ROWS, DRAWS = 300, 50
RESPONSES = {
    "gaussian": lambda rng, eta: rng.normal(eta),
    "poisson": lambda rng, eta: rng.poisson(np.exp(eta)),
    "bernoulli": lambda rng, eta: rng.binomial(1, special.expit(2 * eta - 2)),
}


def nothing(rng, d):
    return 0


def unchanged(rng, d):
    return d


def by(*columns):
    return lambda rng, d: d.sort_values(list(columns), kind="stable").assign(row=np.arange(ROWS))


def wide(rng, d):
    levels = rng.choice([2, 5, 8, 20, 60, 150], 60)
    return d.assign(
        **{f"c{j}": rng.zipf(1.3, ROWS) % k if j % 2 else rng.integers(k, size=ROWS) for j, k in enumerate(levels)}
    )


def derived(rng, d):
    band = pd.cut(d.y, 6, labels=list("fbdace"))
    return d.assign(band=band, rounded=d.y.round(), place=d.y.rank(method="first"), days=(20 * d.y + 5 * d.x).round())


def autoregressive(rng, d):
    return signal.lfilter([0.5], [1, -0.8], rng.normal(size=ROWS))


def shuffled(rng, d):
    return d.sample(frac=1, random_state=rng)


# What is added to the linear predictor, and what is then done to the table.
CASES = {
    "independent": (nothing, unchanged),
    "independent, sorted by y": (nothing, by("y")),
    "independent, sorted by x": (nothing, by("x")),
    "independent, sorted by z, site and y": (nothing, by("z", "site", "y")),
    "independent, sorted by whether y is above 0": (nothing, lambda rng, d: d.iloc[np.argsort(d.y > 0, kind="stable")]),
    "independent, sorted by a noisy copy of y": (nothing, lambda rng, d: by("w")(rng, d.assign(w=rng.normal(d.y)))),
    "independent, sorted by a predictor that is left out": (lambda rng, d: (d.age - 50) / 30, by("age")),
    "independent, 60 more columns": (nothing, wide),
    "independent, columns made from y": (nothing, derived),
    "AR(1) in file order": (autoregressive, unchanged),
    "AR(1) along day, shuffled": (autoregressive, lambda rng, d: shuffled(rng, d.assign(day=np.arange(ROWS)))),
    "20 sites (sd 0.6) left out": (lambda rng, d: rng.normal(0, 0.6, 20)[d.site], unchanged),
    "20 sites (sd 0.6) left out, 60 more columns": (lambda rng, d: rng.normal(0, 0.6, 20)[d.site], wide),
}


def warns(case: str, family: str, seed: int) -> bool:
    rng, (extra, arrange) = np.random.default_rng(seed), CASES[case]
    frame = pd.DataFrame({"x": rng.normal(size=ROWS), "z": rng.integers(2, size=ROWS)})
    frame = frame.assign(site=rng.integers(20, size=ROWS), age=rng.integers(20, 80, ROWS))
    frame["y"] = RESPONSES[family](rng, 0.5 + 0.5 * frame.x - 0.3 * frame.z + extra(rng, frame))
    table = from_frame(arrange(rng, frame).set_axis(np.arange(ROWS) + 1))
    design = build_design("y ~ x + z", table, FAMILIES[family], None)
    model = build_model(design.recipe, design.rows, {})
    best = fit_classical(model)
    slopes = rng.multivariate_normal(best.estimates, best.covariance, (1, DRAWS))
    draws = {"b": Variable(slopes, {}, model.coefficients)}
    draws |= {name: Variable(np.full((1, DRAWS), value), {}, [name]) for name, value in best.auxiliary.items()}
    (check,) = dependence_checks(Fit(model, Draws(draws)), read_columns(table, model.rows.number), "case")
    return check.status != "pass"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the cases whose names have one of these")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print(f"| Rows | {' | '.join(RESPONSES)} |\n|---|{'--:|' * len(RESPONSES)}")
    for case in CASES:
        if not args.words or any(word in case for word in args.words):
            seeds = [zlib.crc32(f"{args.seed} {case} {run}".encode()) for run in range(args.runs)]
            cells = (f"{sum(warns(case, family, seed) for seed in seeds)}/{args.runs}" for family in RESPONSES)
            print(f"| {case} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
