"""The answers of a meta-analysis, which is any model of estimates with known standard errors."""

import numpy as np

from priorline.posterior.effects.averages import within
from priorline.posterior.effects.record import Effect
from priorline.posterior.expectation import Outcome
from priorline.posterior.fit import Fit
from priorline.posterior.population import group_covariance


def pooled_effects(fit: Fit) -> list[Effect]:
    """The pooled effect, the sd of the true effects, and the true effect of a new study (Higgins and others 2009)."""
    model, outcome = fit.model, Outcome(fit)
    if not ({"se", "se_sigma"} & set(model.response.terms) and outcome.linear):
        return []
    rows, mean, name = model.rows, model.response.mean, model.response.name
    shares, rng = rows.weights / rows.weights.sum(), np.random.default_rng(fit.seed)
    b, x = fit.coefficients[:, mean.places], rows.x[:, mean.places]
    pooled = b @ (shares @ x) + shares @ mean.offset(rows)
    moderated = ", with the moderators at their means over the studies" * bool(mean.reads)

    variances = {}
    for g, grouping in enumerate(model.recipe.groupings):
        if grouping.places(mean.prefix):
            blocks = outcome.slices(fit, len(rows))
            variances[grouping.name] = sum(
                group_covariance(fit, within(rows[own], [g]), [mean.prefix])[..., 0, 0] @ shares[own] for own in blocks
            )
    if "se_sigma" in model.response.terms:  # sigma is then the spread between studies.
        blocks = outcome.slices(fit, len(rows))
        spreads = ((fit.likelihood(rows[own]), shares[own]) for own in blocks)
        variances["sigma"] = sum(at.filled(at.parameters["sigma"].value ** 2) @ own for at, own in spreads)
    if not variances:
        return [
            Effect(
                "pooled", name, pooled, name, f"The one effect that all studies are taken to share{moderated}.", null=0
            )
        ]
    effects = [
        Effect(
            "pooled",
            name,
            pooled,
            name,
            f"The mean of the true effects over the population of studies{moderated}.",
            null=0,
        )
    ]
    left = " that the moderators leave" * bool(mean.reads)
    for term, variance in variances.items():
        effects.append(
            Effect("heterogeneity", term, np.sqrt(variance), name, f"The sd of the true effects{left}.", "tau")
        )
    if "sigma" in variances and not model.family.normal:  # The true effects are then not normal either.
        return effects
    new = pooled + np.sqrt(sum(variances.values())) * rng.standard_normal(len(fit))
    words = f"The true effect in one new study, without its sampling error{moderated}."
    return [*effects, Effect("prediction_interval", name, new, name, words, null=0)]
