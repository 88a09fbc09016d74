"""A coin whose chance of heads is θ: a Beta prior, some flips, and the exact posterior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from priorline.plan.schema.lessons import Flips, beta_shapes
from priorline.plan.schema.prior import Prior


@dataclass(frozen=True)
class Evidence:
    """The likelihood θ^heads (1 − θ)^tails. The counts need not be whole when only its shape is given."""

    label: str
    heads: float
    tails: float


@dataclass(frozen=True)
class Case:
    """One prior with one likelihood."""

    prior: Prior
    evidence: Evidence

    @property
    def posterior(self) -> tuple[float, float]:
        alpha, beta = beta_shapes(self.prior)
        return alpha + self.evidence.heads, beta + self.evidence.tails

    @property
    def posterior_sd(self) -> float:
        return float(beta_sd(*np.array(self.posterior)))

    @property
    def labels(self) -> dict[str, str]:
        """The columns that say, in every table, which case a row belongs to."""
        return {"prior": str(self.prior), "data": self.evidence.label}

    @property
    def counts(self) -> dict[str, float]:
        return {"heads": self.evidence.heads, "flips": self.evidence.heads + self.evidence.tails}

    def __str__(self) -> str:
        return f"{self.prior} with {self.evidence.label}"

    def seed(self, seed: int) -> int:
        """A seed from what the case is, so that adding a case changes no other."""
        return int(np.random.default_rng([seed, *str(self).encode()]).integers(2**31))


def list_cases(priors: list[Prior], data: list[Flips], seed: int, shapes: list[Prior] | None = None) -> list[Case]:
    """Each prior with each likelihood. All priors meet the same simulated flips."""
    evidence = [observe(flips, seed) for flips in data] + [shaped_as(shape) for shape in shapes or []]
    return [Case(prior, one) for prior in priors for one in evidence]


def tabulate_cases(cases: list[Case]) -> pd.DataFrame:
    """The flips of each case, and the shapes of its prior and its exact posterior."""
    columns = ["prior", "data", "heads", "tails", "prior_alpha", "prior_beta", "alpha", "beta"]
    rows = [
        (*case.labels.values(), case.evidence.heads, case.evidence.tails, *beta_shapes(case.prior), *case.posterior)
        for case in cases
    ]
    return pd.DataFrame(rows, columns=columns)


def observe(data: Flips, seed: int) -> Evidence:
    heads, origin = data.heads, ""
    if heads is None:
        heads = int(np.random.default_rng([seed, data.flips]).binomial(data.flips, data.chance or 0))
        origin = f" (simulated at {data.chance:g})"
    return Evidence(tally(heads, data.flips) + origin, heads, data.flips - heads)


def shaped_as(shape: Prior) -> Evidence:
    alpha, beta = beta_shapes(shape)
    return Evidence(f"shaped as {shape}", alpha - 1, beta - 1)


def tally(heads: float, flips: float) -> str:
    return f"{heads:,.10g} head{'' if heads == 1 else 's'} in {flips:,.10g}"


def describe_beta(alpha: ArrayLike, beta: ArrayLike, interval: float) -> dict[str, np.ndarray]:
    alpha, beta = np.asarray(alpha, float), np.asarray(beta, float)
    quantiles = {name: betaincinv(alpha, beta, level) for name, level in quantile_levels(interval).items()}
    return {"mean": alpha / (alpha + beta), "sd": beta_sd(alpha, beta)} | quantiles


def beta_sd(alpha: np.ndarray, beta: np.ndarray) -> np.ndarray:
    return np.sqrt(alpha * beta / (alpha + beta + 1)) / (alpha + beta)


def quantile_levels(interval: float) -> dict[str, float]:
    return {"median": 0.5, "lower": (1 - interval) / 2, "upper": (1 + interval) / 2}
