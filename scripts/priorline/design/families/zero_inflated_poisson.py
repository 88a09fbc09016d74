"""y is 0 with probability zi, and otherwise Poisson."""

from priorline.design.families import poisson
from priorline.design.mixtures import zero_inflated

FAMILY = zero_inflated(poisson.FAMILY)
