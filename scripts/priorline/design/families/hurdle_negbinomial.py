"""y is 0 with probability hu, and otherwise negative binomial above zero."""

from priorline.design.families import negbinomial
from priorline.design.mixtures import hurdle

FAMILY = hurdle(negbinomial.FAMILY)
