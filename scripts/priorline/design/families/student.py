"""y ~ student_t(nu, mu, sigma)"""

from dataclasses import replace

import numpy as np
import scipy

from priorline.algebra.tails import log_student_tail
from priorline.algebra.vectors import Vector
from priorline.design.families import gaussian
from priorline.design.family import LIMITED, SIGMA, Argument, Family
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.plan.schema.prior import Prior

NU = Argument("nu", "the degrees of freedom", "logm1", (1.0, np.inf), Prior("gamma", (2, 0.1)), 8.0, rivals=(1.5, 50.0))


def log_density(y: Floats, at: Likelihood) -> Vector:
    nu = at["nu"]
    constant = -scipy.special.betaln(nu / 2, 0.5) - 0.5 * at.log("nu") - at.log("sigma")
    return constant - (nu + 1) / 2 * np.log1p(np.square((y - at.mu) / at["sigma"]) / nu)


FAMILY = Family(
    name="student",
    spellings=(("student", "Student-t"),),
    support=Support.REAL,
    links=("identity", "log"),
    arguments=(replace(SIGMA, meaning="the scale of the residuals"), NU),
    notation="StudentT(nu, μ, sigma)",
    meaning="μ is the centre, and a small nu means heavy tails.",
    log_density=log_density,
    log_tail=lambda y, at, upper: log_student_tail(at["nu"], (at.mu - y if upper else y - at.mu) / at["sigma"]),
    variance=lambda at: at["sigma"] ** 2 * at["nu"] / np.maximum(at["nu"] - 2, 0),
    simulate=lambda at, rng: at.mu + at["sigma"] * rng.standard_t(at["nu"], at.shape),
    response_terms=(*LIMITED, "se", "se_sigma"),
    robust=True,
    residuals=True,
    remedies={
        misfit: names
        for misfit, names in gaussian.FAMILY.remedies.items()
        if misfit not in ("heavy tails", "left skew")
    },
)
