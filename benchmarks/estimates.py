"""CPU time of the classical fit, effects and predictions on a simulated table of 100,000 rows.

    OPENBLAS_NUM_THREADS=1 python benchmarks/estimates.py [CASE ...]

The 4,000 draws come from narrow priors, since the cost does not depend on how they were made.
"""

import resource
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.tables.dataset import from_frame
from priorline.plan.schema.prior import parse_prior
from priorline.posterior.classical.fitting import classical_results
from priorline.posterior.effects.curves import effect_curves
from priorline.posterior.effects.marginal import marginal_effects
from priorline.posterior.predictions import predict
from priorline.posterior.prior import draw_prior

ROWS, PREDICTED = 100_000, 2_000
TWENTY = " + ".join(f"x{j}" for j in range(20))
CASES = {
    "gaussian": ("gaussian", f"real ~ {TWENTY}"),
    "bernoulli": ("bernoulli", f"yes ~ {TWENTY}"),
    "negbinomial": ("negbinomial", f"count ~ {TWENTY}"),
    "zero_inflated": ("zero_inflated_negbinomial", f"count ~ {TWENTY}"),
    "cumulative": ("cumulative", f"grade ~ {TWENTY}"),
    "distributional": ("zero_inflated_poisson", f"bf(count ~ {TWENTY}, zi ~ x0 + x1)"),
    "levels": ("bernoulli", "yes ~ x0 + level"),
    "crossed": ("bernoulli", f"yes ~ {TWENTY} + (x0 | a) + (1 | b)"),
}


def simulate(rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(ROWS, 20))).add_prefix("x")
    eta = 0.2 * frame.sum(axis=1)
    return frame.assign(
        real=rng.normal(eta),
        yes=rng.binomial(1, expit(eta)),
        count=rng.poisson(rng.gamma(2, np.exp(eta))),
        grade=np.digitize(rng.logistic(eta), [-2, -1, 1, 2]),
        level=rng.integers(200, size=ROWS).astype(str),
        a=rng.integers(3000, size=ROWS),
        b=rng.integers(1000, size=ROWS),
    )


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def measure(name: str, frame: pd.DataFrame) -> str:
    family, formula = FAMILIES[CASES[name][0]], CASES[name][1]
    design = build_design(formula, from_frame(frame), family)
    given = {"b": "normal(0.2, 0.01)", "Intercept": "normal(0, 1)"}
    given |= dict.fromkeys(design.recipe.response.unknowns, "beta(9, 9)")
    given |= {name: "normal(0.2, 0.01)" for term in design.recipe.terms[1:] for name in term.coefficients}
    given |= {"sd": "gamma(100, 100)"} if design.rows.groups else {}
    model = build_model(design.recipe, design.rows, {k: parse_prior(v) for k, v in given.items()})
    fit = draw_prior(model, 4000, seed=1)
    times = [
        seconds(classical_results, model, 0.95),
        seconds(marginal_effects, fit, design.frame) + seconds(effect_curves, fit, design.frame, 0.95),
        seconds(predict, fit, design.frame, from_frame(frame[:PREDICTED]), 0.95) * 1000 / PREDICTED,
    ]
    return f"| {name} | " + " | ".join(f"{value:.1f}" for value in times) + " |"


if __name__ == "__main__":
    print("| Case | Classical fit (s) | Effects and curves (s) | Predictions (s per 1,000 rows) |\n|---|---|---|---|")
    table = simulate(np.random.default_rng(1))
    for case in sys.argv[1:] or CASES:
        print(measure(case, table), flush=True)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
