"""y ~ neg_binomial_2(mu, 1)"""

from dataclasses import replace

from priorline.design.families import negbinomial

FAMILY = replace(
    negbinomial.FAMILY,
    name="geometric",
    spellings=(),
    arguments=(),
    constants={"shape": 1.0},
    notation="Geometric(μ)",
    meaning="This geometric distribution has mean μ and variance μ + μ².",
    classical=None,
    remedies=dict.fromkeys(["heavy tails", "light tails", "many zeros", "few zeros"], ("negbinomial",)),
)
