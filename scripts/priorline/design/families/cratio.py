"""The continuation ratio: P(y > k | y ≥ k) is the inverse link of disc (eta − threshold k)."""

from priorline.design.categories import sequential, step

FAMILY = sequential(
    lambda k, at: at.link.log_complement(step(k, at)),
    lambda k, at: at.link.log_inverse(step(k, at)),
    name="cratio",
    spellings=(("cratio", "continuation-ratio ordinal"),),
    odds_of="going past a category, once there",
    meaning="The link of P(y > k), given y ≥ k, is disc × (η − threshold k).",
)
