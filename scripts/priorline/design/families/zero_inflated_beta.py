"""y is 0 with probability zi, and otherwise beta. A beta gives no zeros, so this is a hurdle in all but name."""

from dataclasses import replace

from priorline.design.families import beta
from priorline.design.mixtures import HU, hurdle

FAMILY = hurdle(beta.FAMILY, replace(HU, name="zi"), "zero_inflated")
