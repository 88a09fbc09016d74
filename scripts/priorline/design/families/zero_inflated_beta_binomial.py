"""y is 0 with probability zi, and otherwise beta-binomial."""

from priorline.design.families import beta_binomial
from priorline.design.mixtures import zero_inflated

FAMILY = zero_inflated(beta_binomial.FAMILY)
