"""Time and memory of LOO and the checks on a simulated table with 20 predictors and 4,000 draws.

    python benchmarks/checks_cost.py FAMILY ROWS

The draws are scattered around the truth and not sampled, since their values do not change the cost.
"""

import os
import resource
import sys
import time

import numpy as np
import pandas as pd
from scipy.special import expit

from priorline.design.families import FAMILIES
from priorline.design.matrix import build_design
from priorline.design.model import build_model
from priorline.design.naming import Values, name_values
from priorline.design.parameters import Named
from priorline.design.tables.dataset import from_frame
from priorline.posterior.checks.assess import assess
from priorline.posterior.fit import Fit
from priorline.posterior.loo import cross_validate
from priorline.store.draws import Draws

RESPONSES = {
    "gaussian": lambda rng, eta: rng.normal(eta),
    "bernoulli": lambda rng, eta: rng.binomial(1, expit(eta)),
    "negbinomial": lambda rng, eta: rng.poisson(rng.exponential(np.exp(eta))),
}


def invented_fit(name: str, rows: int) -> Fit:
    rng, family = np.random.default_rng(1), FAMILIES[name]
    x, slopes = rng.normal(size=(rows, 20)), rng.normal(0, 0.15, 20)
    table = pd.DataFrame(x).add_prefix("x").assign(y=1.0 * RESPONSES[name](rng, x @ slopes))
    design = build_design("y ~ .", from_frame(table), family, None)
    model = build_model(design.recipe, design.rows, {})
    coefficients = rng.normal([0, *slopes], rows**-0.5, (4, 1000, 21))
    auxiliary = rng.normal(1, rows**-0.5, (4, 1000, len(model.response.unknowns)))
    scalars = Named.of([p.name for p in model.parameters()], np.concatenate([coefficients, auxiliary], axis=-1))
    return Fit(model, Draws(name_values(model, Values(scalars, [], []))))


def timed(label, work):
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{label}: {time.process_time() - cpu:.1f} s CPU, {time.perf_counter() - wall:.1f} s wall, {peak:.0f} MB")
    return result


if __name__ == "__main__":
    if "MALLOC_TOP_PAD_" not in os.environ:  # As in rules/assess.smk; both are read at the start.
        settings = {"MALLOC_TOP_PAD_": "67108864", "OPENBLAS_NUM_THREADS": "1"}
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | settings)
    fit = invented_fit(sys.argv[1], int(sys.argv[2]))
    loo = timed("LOO and R²", lambda: cross_validate(fit, threads=2))
    timed("checks", lambda: assess(fit, loo, 1, "large"))
