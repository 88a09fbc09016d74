"""y is 0 with probability hu, and otherwise lognormal."""

from priorline.design.families import lognormal
from priorline.design.mixtures import hurdle

FAMILY = hurdle(lognormal.FAMILY)
