"""y is 0 with probability hu, and otherwise gamma."""

from priorline.design.families import gamma
from priorline.design.mixtures import hurdle

FAMILY = hurdle(gamma.FAMILY)
