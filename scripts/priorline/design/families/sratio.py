"""The stopping ratio: P(y = k | y ≥ k) is the inverse link of disc (threshold k − eta)."""

from priorline.design.categories import sequential, step

FAMILY = sequential(
    lambda k, at: at.link.log_inverse(-step(k, at)),
    lambda k, at: at.link.log_complement(-step(k, at)),
    name="sratio",
    spellings=(("sratio", "stopping-ratio ordinal"),),
    odds_of="going past a category, once there",
    meaning="The link of P(y = k), given y ≥ k, is disc × (threshold k − η).",
)
