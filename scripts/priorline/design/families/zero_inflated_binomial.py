"""y is 0 with probability zi, and otherwise binomial."""

from priorline.design.families import binomial
from priorline.design.mixtures import zero_inflated

FAMILY = zero_inflated(binomial.FAMILY)
