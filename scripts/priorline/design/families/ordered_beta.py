"""One linear predictor orders 0, the values between, and 1 (Kubinec 2023). The cutpoints are named as in ordbetareg."""

from dataclasses import replace

import numpy as np

from priorline.design.families import beta
from priorline.design.family import ANYWHERE, PHI, Argument, Part
from priorline.design.mixtures import BETWEEN, with_ends
from priorline.plan.schema.prior import Prior

LOWER, GAP = Prior("student_t", (3, -2, 2.5)), Prior("normal", (1, 1))
CUTZERO = Argument("cutzero", "the cutpoint of the zeros", "identity", ANYWHERE, LOWER, -2.0, LOWER)
CUTONE = Argument("cutone", "the log of the distance to the cutpoint of the ones", "identity", ANYWHERE, GAP, 1.0, GAP)

FAMILY = replace(
    with_ends(
        beta.FAMILY,
        lambda at: at.link.log_between(at["cutzero"] - at.eta, np.exp(at["cutone"])),
        lambda at: at.link.log_inverse(at["cutzero"] - at.eta),
        lambda at: at.link.log_complement(at["cutzero"] + np.exp(at["cutone"]) - at.eta),
    ),
    name="ordered_beta",
    links=("logit", "probit", "cauchit"),
    arguments=(PHI, CUTZERO, CUTONE),
    notation="OrderedBeta(μ, phi, cutzero, cutone)",
    meaning=(
        "The link of P(y = 0) is cutzero less the link of μ, and that of P(y < 1) is exp(cutone) more. "
        "Between 0 and 1, y is Beta(μ phi, (1 − μ) phi)."
    ),
    parts=(
        Part("zero", "probability of {} = 0", "mu", lambda at: at.probability(0)),
        Part("one", "probability of {} = 1", "mu", lambda at: at.probability(1)),
        BETWEEN,
    ),
    remedies={"misplaced ends": ("zero_one_inflated_beta",)},
)
