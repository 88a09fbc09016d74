"""Families that add point masses to another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priorline.algebra.vectors import Vector, log1m_exp
from priorline.design.family import Argument, Family, Inner, Part, share
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.design.truncation import draw_between

# Many zeros can be extra ones, or come from a low mean.
ZI = replace(share("zi", "the probability of an extra zero", rivals=(0.005, 0.8)), governs="zeros")
HU = replace(share("hu", "the probability of zero"), governs="zeros")
BETWEEN = Part("amount", "{}, where between 0 and 1", "mu", lambda at: at.mu)
HURDLED = ("poisson", "negbinomial", "gamma", "lognormal")
WITH_ZERO = {Support.COUNT: Support.COUNT, Support.POSITIVE: Support.NONNEGATIVE, Support.UNIT: Support.UNIT_WITH_ZERO}

Share = Callable[[Likelihood], Vector]  # The log of a probability.


def zero_inflated(base: Family) -> Family:
    """Zero with probability zi, and otherwise a draw from `base`."""

    def or_extra(log_probability: Vector, at: Likelihood) -> Vector:
        return np.logaddexp(at.log("zi"), at.log1m("zi") + log_probability)

    def log_density(y: Floats, at: Likelihood) -> Vector:
        return at.cases(
            y,
            (y == 0, lambda y, at: or_extra(base.log_density(y, at), at)),
            (y != 0, lambda y, at: at.log1m("zi") + base.log_density(y, at)),
        )

    def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
        tail = base.log_tail(y, at, upper)
        return at.log1m("zi") + tail if upper else or_extra(tail, at)

    return replace(
        base,
        name=f"zero_inflated_{base.name}",
        spellings=(*base.spellings, ("zero_inflated", "zero-inflated")),
        arguments=(*base.arguments, ZI),
        notation=f"0 with probability zi, else {base.notation}",
        log_density=log_density,
        log_tail=log_tail,
        mean=lambda at: (1 - at["zi"]) * base.mean(at),
        variance=lambda at: (1 - at["zi"]) * (base.variance(at) + at["zi"] * base.mean(at) ** 2),
        simulate=lambda at, rng: base.simulate(at, rng) * (rng.random(at.shape) >= at["zi"]),
        classical=None,
        inner=Inner(base, lambda at: at.log1m("zi")),
        remedies={
            "heavy tails": tuple(f"zero_inflated_{name}" for name in base.remedies.get("heavy tails", ())),
            "few zeros": base.remedies.get("few zeros", ()),
        },
    )


def hurdle(base: Family, chance: Argument = HU, name: str = "hurdle") -> Family:
    """Zero with some probability, and otherwise a draw from `base` that is not zero."""
    key = chance.name
    above = without_zero(base) if base.discrete else base
    return replace(
        with_ends(above, lambda at: at.log1m(key), lambda at: at.log(key)),
        name=f"{name}_{base.name}",
        spellings=(*base.spellings, ("zero_inflated", "zero-inflated")),
        arguments=(*base.arguments, chance),
        notation=f"0 with probability {key}, else {base.notation}{' above 0' * base.discrete}",
        meaning=base.meaning + " That is before its zeros are left out." * base.discrete,
        parts=(
            Part("any", "probability of {} above 0", key, lambda at: 1 - at[key], opposed=True),
            Part("amount", "{}, where above 0", "mu", above.mean),
        ),
        remedies={
            misfit: tuple(f"{name}_{other}" for other in names if other in HURDLED)
            for misfit, names in base.remedies.items()
        },
    )


def with_ends(base: Family, log_inside: Share, log_zero: Share, log_one: Share | None = None) -> Family:
    """Exactly 0, or perhaps exactly 1, or else a draw from `base`, which gives neither."""

    def one(at: Likelihood) -> Floats | float:
        return np.exp(log_one(at)) if log_one else 0.0

    def log_density(y: Floats, at: Likelihood) -> Vector:
        ones = (y == 1) & bool(log_one)
        return at.cases(
            y,
            (y == 0, lambda y, at: log_zero(at) + 0 * y),
            (ones, lambda y, at: (log_one or log_zero)(at) + 0 * y),
            ((y != 0) & ~ones, lambda y, at: log_inside(at) + base.log_density(y, at)),
        )

    def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
        def with_end(inside: Vector, at: Likelihood) -> Vector:
            end = log_one if upper else log_zero
            return np.logaddexp(end(at), inside) if end else inside

        return at.cases(
            y,
            (y == 0, lambda y, at: (with_end(log_inside(at), at) if upper else log_zero(at)) + 0 * y),
            (y != 0, lambda y, at: with_end(log_inside(at) + base.log_tail(y, at, upper), at)),
        )

    def mean(at: Likelihood) -> Floats:
        return np.exp(log_inside(at)) * base.mean(at) + one(at)

    def variance(at: Likelihood) -> Floats:
        whole = mean(at)
        inside = np.exp(log_inside(at)) * (base.variance(at) + (base.mean(at) - whole) ** 2)
        return inside + np.exp(log_zero(at)) * whole**2 + one(at) * (1 - whole) ** 2

    def simulate(at: Likelihood, rng: np.random.Generator) -> Floats:
        u, inside = rng.random(at.shape), base.simulate(at, rng)
        # Rounding must not move a draw onto an end.
        inside = inside.clip(np.finfo(float).tiny, np.nextafter(base.support.bounds[1], 0))
        return np.where(u < np.exp(log_zero(at)), 0.0, np.where(1 - u < one(at), 1.0, inside))

    return replace(
        base,
        support=Support.CLOSED_UNIT if log_one else WITH_ZERO[base.support],
        log_density=log_density,
        log_tail=log_tail,
        mean=mean,
        variance=variance,
        simulate=simulate,
        classical=None,
        normal=False,
        inner=Inner(base, log_inside),
        remedies={},
    )


def without_zero(base: Family) -> Family:
    """A count, given that it is not zero."""

    def log_zero(at: Likelihood) -> Vector:
        return base.log_density(np.zeros(len(at.rows)), at)

    def log_tail(y: Floats, at: Likelihood, upper: bool) -> Vector:
        whole = replace(at, family=base)
        return whole.log_between(*((y, y + np.inf) if upper else (0 * y, y))) - log1m_exp(log_zero(at))

    def mean(at: Likelihood) -> Floats:
        return np.fmax(base.mean(at) / -np.expm1(log_zero(at)), 1)

    def variance(at: Likelihood) -> Floats:
        return np.fmax(mean(at) * (base.variance(at) / base.mean(at) + base.mean(at) - mean(at)), 0)

    return replace(
        base,
        log_density=lambda y, at: base.log_density(y, at) - log1m_exp(log_zero(at)),
        log_tail=log_tail,
        mean=mean,
        variance=variance,
        simulate=lambda at, rng: draw_between(replace(at, family=base), np.zeros(1), np.full(1, np.inf), rng),
        inner=Inner(base, lambda at: -log1m_exp(log_zero(at))),
    )
