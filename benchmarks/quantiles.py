"""How often asym_laplace's 95% interval holds the true slope of a quantile, before and after the check's advice.

    OPENBLAS_NUM_THREADS=1 python benchmarks/quantiles.py [--simulations 100] [--rows 200]

Prints the table in docs/families.md. All data are simulated.
"""

import argparse
import re

import numpy as np
import pandas as pd
from scipy import stats

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.engine.regression import fit_model
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.checks.quantile import check_quantile
from priorline.posterior.fit import Fit

# y = x + (1 + growth x) × a normal error, for x from 0 to 1.
CASES = [(0.5, 0), (0.9, 0), (0.5, 4), (0.9, 4)]


def fitted(formula: str, frame: pd.DataFrame, seed: int) -> Fit:
    design = build_design(formula, from_frame(frame), FAMILIES["asym_laplace"])
    model = build_model(design.recipe, design.rows, {})
    return Fit(model, fit_model(model, Sampler(chains=1, draws=700), seed))


def trial(quantile: float, growth: float, rows: int, seed: int) -> list[bool]:
    """Whether the interval covers, whether the check warns, and whether the interval covers in the end."""
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    frame = pd.DataFrame({"x": x, "y": x + (1 + growth * x) * rng.normal(size=rows)})
    first = fitted(f"bf(y ~ x, quantile = {quantile})", frame, seed)
    check = check_quantile(first, "study")
    edit = re.search("`formula: (.*?)`", check.advice if check else "")
    truth = 1 + growth * stats.norm.ppf(quantile)
    before, after = (
        0.025 < np.mean(fit["b_x"] < truth) < 0.975 for fit in (first, fitted(edit[1], frame, seed) if edit else first)
    )
    return [before, bool(edit), after]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulations", type=int, default=100)
    parser.add_argument("--rows", type=int, default=200)
    options = parser.parse_args()
    print("| Quantile | Spread | Covered | Warned | Covered after the advice |\n|--:|---|--:|--:|--:|")
    for case, (quantile, growth) in enumerate(CASES):
        seeds = range(case * options.simulations, (case + 1) * options.simulations)
        shares = np.mean([trial(quantile, growth, options.rows, seed + 1) for seed in seeds], axis=0)
        spread = f"grows {1 + growth}-fold" if growth else "constant"
        print(f"| {quantile} | {spread} | " + " | ".join(f"{share:.0%}" for share in shares) + " |", flush=True)


if __name__ == "__main__":
    main()
