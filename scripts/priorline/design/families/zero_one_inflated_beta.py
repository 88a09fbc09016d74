"""y is 0 or 1 with probability zoi, of which the share coi is 1, and otherwise beta."""

from dataclasses import replace

from priorline.design.families import beta
from priorline.design.family import PHI, share
from priorline.design.mixtures import BETWEEN, with_ends

ZOI = replace(share("zoi", "the probability of exactly 0 or 1"), governs="zeros")
COI = replace(share("coi", "the probability of 1, given 0 or 1"), usual=0.5, governs="ones")

FAMILY = replace(
    with_ends(
        beta.FAMILY,
        lambda at: at.log1m("zoi"),
        lambda at: at.log("zoi") + at.log1m("coi"),
        lambda at: at.log("zoi") + at.log("coi"),
    ),
    name="zero_one_inflated_beta",
    spellings=(("zero_one_inflated", "zero-one-inflated"),),
    arguments=(PHI, ZOI, COI),
    notation=f"Bernoulli(coi) with probability zoi, else {beta.FAMILY.notation}",
    parts=(BETWEEN,),
    meaning="Between 0 and 1 the mean is μ, and the variance μ (1 − μ) / (1 + phi).",
)
