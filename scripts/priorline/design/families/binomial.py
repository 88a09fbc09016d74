"""y ~ binomial(trials, mu)"""

import numpy as np
import scipy

from priorline.algebra.tails import log_beta_tail
from priorline.algebra.vectors import Vector
from priorline.design.family import LIMITED, Family
from priorline.design.likelihood import Likelihood
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.rows import Floats
from priorline.design.support import Support


def log_density(y: Floats, at: Likelihood) -> Vector:
    """Rows of only successes or only failures are apart, since zero times an infinite log is undefined."""

    def mixed(y: Floats, at: Likelihood) -> Vector:
        trials, log_gamma = at.rows.trials, scipy.special.gammaln
        ways = log_gamma(trials + 1) - log_gamma(y + 1) - log_gamma(trials - y + 1)
        return y * at.log("mu") + (trials - y) * at.log1m("mu") + ways

    none, every = y == 0, (y == at.rows.trials) & (y > 0)
    # Without a link, mu may stray from (0, 1). This is NaN there, and else adds nothing.
    fence = 1e-200 * np.log(at.mu * (1 - at.mu) + 1e-14) if at.link.name == "identity" else None
    values = at.cases(
        y,
        (none, lambda _, at: at.rows.trials * at.log1m("mu")),
        (every, lambda y, at: y * at.log("mu")),
        (~none & ~every, mixed),
    )
    return values if fence is None else values + fence


def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
    def inside(y: Floats, at: Likelihood) -> Vector:
        failures, log_odds = at.rows.trials - y, at.log("mu") - at.log1m("mu")
        return log_beta_tail(y + 1, failures, log_odds) if upper else log_beta_tail(failures, y + 1, -log_odds)

    top = y >= at.rows.trials
    return at.cases(y, (~top, inside), (top, lambda y, _: np.full(len(y), -np.inf if upper else 0.0)))


FAMILY = Family(
    name="binomial",
    support=Support.SUCCESSES,
    links=PROBABILITY_LINKS,
    notation="Binomial(trials, μ)",
    meaning="μ is the probability of success in one trial.",
    log_density=log_density,
    log_tail=log_tail,
    mean=lambda at: at.rows.trials * at.mu,
    variance=lambda at: at.rows.trials * at.mu * (1 - at.mu),
    simulate=lambda at, rng: rng.binomial(at.rows.trials.astype(np.int64), np.fmin(at.mu, 1).clip(0), at.shape).astype(
        float
    ),
    response_terms=(*LIMITED, "trials"),
    classical="Binomial",
    remedies={"heavy tails": ("beta_binomial",), "many zeros": ("zero_inflated_binomial",)},
)
