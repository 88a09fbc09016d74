"""Choose NUTS's settings from the size and shape of a model. What the user sets always wins."""

import math
from typing import Any

from priorline.design.model import Model
from priorline.engine.nuts import Settings
from priorline.engine.reduction import is_normal
from priorline.plan.schema.sampler import DEFAULT_SAMPLER, Sampler

WANTED_ESS, MOST_THIN = 1000, 16


def short_adaptation(sampler: Sampler, cost: float, size: int, nearly_normal: bool) -> Settings:
    """Whitening has set the metric, so the warm-up has only to find a step size. `cost` is a gradient's, as in Tape."""
    # Where iterations cost less than starting Python, keeping only some gives nearly independent draws for free.
    if not nearly_normal:
        return with_user(sampler, metric="unit_e", warmup=150, adapt_delta=0.85, thin=2 if cost < 15 else 1)
    # A quarter turn crosses a standard normal. Longer paths add bulk ESS but no tail ESS.
    depth = 2 if size <= 40 else 3 if size <= 600 else 4
    thin = 3 if cost < 12 else 2 if cost < 50 else 1
    return with_user(sampler, metric="unit_e", warmup=75, adapt_delta=0.7, max_treedepth=depth, thin=thin)


def penalised_adaptation(sampler: Sampler, short: Settings, model: Model, joined: bool) -> Settings:
    """For a model with penalised coefficients. Unless they are `joined` to the others, their sds move slowly.

    Their map is exact for a normal response, and least so where one curve sets the noise around another.
    """
    adapt_delta = 0.85 if is_normal(model) else 0.97 if model.recipe.predictors[1:] else 0.92
    if model.local_scales:  # The search finds their spreads only roughly.
        return with_user(sampler, warmup=300, adapt_delta=max(adapt_delta, 0.9), thin=1 if joined else 2)
    return with_user(sampler, metric="unit_e", warmup=150, adapt_delta=adapt_delta, thin=short.thin if joined else 2)


def longer_run(sampler: Sampler, first: Settings, ess: float, diverged: bool) -> Settings:
    """For penalised coefficients. Their map is nearly right, so what helps is more iterations and not more warm-up."""
    thin = min(math.ceil(first.thin * WANTED_ESS / max(ess, 1)), MOST_THIN)
    return with_user(
        sampler, warmup=300, adapt_delta=1 - (1 - first.adapt_delta) / 4 if diverged else first.adapt_delta, thin=thin
    )


def full_adaptation(sampler: Sampler, cost: float) -> Settings:
    return with_user(sampler, adapt_delta=0.95, thin=3 if cost < 50 else 1)


def with_user(sampler: Sampler, **chosen: Any) -> Settings:
    sampler = sampler.over(DEFAULT_SAMPLER)
    given = {name: value for name in sampler.__struct_fields__ if (value := getattr(sampler, name)) is not None}
    return Settings(**chosen | given)


def attributes(settings: Settings, sampler: Sampler, reason: str | None) -> dict[str, str | int | float]:
    """How the draws were made. `reason` says why with full adaptation."""
    record: dict[str, str | int | float] = (
        {"adaptation": "full", "reason": reason} if reason else {"adaptation": "short"}
    )
    record |= {"warmup": settings.warmup, "thin": settings.thin, "adapt_delta": settings.adapt_delta}
    # Reaching a depth that priorline chose to stop at is no finding.
    return record | ({"max_treedepth": settings.max_treedepth} if reason or sampler.max_treedepth else {})
