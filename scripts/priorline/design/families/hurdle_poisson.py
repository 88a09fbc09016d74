"""y is 0 with probability hu, and otherwise Poisson above zero."""

from priorline.design.families import poisson
from priorline.design.mixtures import hurdle

FAMILY = hurdle(poisson.FAMILY)
