"""y is 0 with probability zi, and otherwise negative binomial."""

from priorline.design.families import negbinomial
from priorline.design.mixtures import zero_inflated

FAMILY = zero_inflated(negbinomial.FAMILY)
