"""Families that add a point mass to another."""

from dataclasses import replace

import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.family import Family, share
from priorline.design.likelihood import Likelihood
from priorline.design.rows import Floats

# Many zeros can be extra ones, or come from a low mean.
ZI = replace(share("zi", "the probability of an extra zero", rivals=(0.005, 0.8)), governs="zeros")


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
        remedies={"heavy tails": tuple(f"zero_inflated_{name}" for name in base.remedies.get("heavy tails", ()))},
    )
