"""How the variation that the predictors leave divides among the groupings (Nakagawa, Johnson and Schielzeth 2017)."""

from dataclasses import replace

import numpy as np

from priorline.design.family import DISC
from priorline.design.likelihood import Likelihood
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.model import Model
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.posterior.effects.record import Effect
from priorline.posterior.expectation import LARGEST
from priorline.posterior.fit import Fit

LATENT_VARIANCE = {"logit": np.pi**2 / 3, "probit": 1.0, "cloglog": np.pi**2 / 6}
MOST_ROWS = 200  # Over which a residual variance that differs between rows is averaged.


def variance_shares(fit: Fit) -> list[Effect]:
    """Intraclass correlations, adjusted for the population-level terms."""
    model, rows = fit.model, fit.model.rows
    shares, parts, sloped = rows.weights / rows.weights.sum(), [], False
    for grouping, factor, group in zip(model.recipe.groupings, fit.covariance_factors, rows.groups, strict=True):
        if places := grouping.places(model.response.mean.prefix):
            own, z = factor[:, places], np.vstack([member.z[:, places] for member in group.members])
            parts.append(
                (grouping.name, np.einsum("sik,ij,sjk->s", own, (z.T * np.tile(shares, len(group.members))) @ z, own))
            )
            sloped |= any(name != "Intercept" for name in grouping.reported(model.response.mean.prefix))
    latent = model.family.discrete and model.link.name in PROBABILITY_LINKS
    if not parts or model.family.support is Support.NOMINAL or (latent and model.link.name not in LATENT_VARIANCE):
        return []
    residual, scale = residual_variance(fit)
    parts.append(("residual", np.nan_to_num(residual, nan=LARGEST, posinf=LARGEST)))
    total = sum(variance for _, variance in parts)
    slopes = "; slopes averaged over the fitted rows" * sloped
    residuals = "; the residual averaged over the fitted rows" * differs_by_row(model)
    conditions = f"Of the variance that the population-level terms leave, {scale}{slopes}{residuals}."
    return [Effect("variance_share", name, part / total, "share of variance", conditions) for name, part in parts]


def differs_by_row(model: Model) -> bool:
    """Whether rows with one mean can have different variances."""
    return bool(model.response.predictors[1:] or {"rate", "se_sigma"} & set(model.response.terms))


def residual_variance(fit: Fit) -> tuple[Floats, str]:
    """On the scale of the mean's linear predictor, with that scale in words."""
    model, fitted = fit.model, fit.model.rows
    if not differs_by_row(model):
        places, weights = np.zeros(1, int), np.ones(1)
    elif len(fitted) <= MOST_ROWS:
        places, weights = np.flatnonzero(fitted.weights), fitted.weights[fitted.weights > 0]
    else:  # One row from each of so many equal strata, in the order of their variance.
        order = np.argsort(variances(fit.thinned(1), fitted)[0][0], kind="stable")
        reach = np.cumsum(fitted.weights[order]) / fitted.weights.sum()
        places, weights = order[np.searchsorted(reach, (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS)], np.ones(MOST_ROWS)
    values, scale = variances(fit, fitted[places])
    return values @ weights / weights.sum(), scale


@np.errstate(all="ignore")
def variances(fit: Fit, rows: Rows) -> tuple[Floats, str]:
    """draws × rows, before any truncation, which the groups' variance does not know of either."""
    rows = replace(rows, given={name: array for name, array in rows.given.items() if name not in ("lb", "ub")})
    rows = fit.model.in_new_series(rows)
    model, fitted, link = fit.model, fit.model.rows, fit.model.link
    if "se" in model.response.terms:
        w = fitted.se**-2.0  # Higgins and Thompson (2002), which makes the groups' share their I².
        typical = np.sqrt((len(w) - 1) * w.sum() / (w.sum() ** 2 - w @ w))
        at = fit.likelihood(replace(rows, se=np.full(len(rows), typical)))
        return at.variance(), "with a typical standard error as the residual"
    at = fit.likelihood(replace(rows, given={key: own for key, own in rows.given.items() if key not in ("lb", "ub")}))
    if model.response.baseline:
        return at.filled(np.array(LATENT_VARIANCE["cloglog"])), "on the scale of the log cumulative hazard"
    if model.family.logs_response:
        return at.filled(at["sigma"] ** 2), f"in log {model.response.name}"
    if link.name == "identity":
        return at.variance(), f"in {model.response.name}"
    if model.family.discrete and link.name in LATENT_VARIANCE:
        discrimination = at[DISC.name] if DISC.name in at.parameters else 1.0
        return at.filled(LATENT_VARIANCE[link.name] / np.square(discrimination)), f"on the latent {link.name} scale"

    words = ""
    if model.family.inner and model.family.support.atoms:  # The ends are no residuals of mu.
        at, words = (
            replace(at, family=model.family.inner.family),
            f", where it is not {' or '.join(f'{end:g}' for end in model.family.support.atoms)}",
        )
        fitted = fitted[~np.isin(fitted.y, model.family.support.atoms)]

    def placed(eta: Floats) -> Likelihood:
        return at.changed(lambda name, p: eta if name == model.response.mean.parameter else p.eta)

    mean = max(np.average(fitted.y, weights=fitted.weights), 1e-12)
    eta = np.full(at.shape, link.apply(mean))
    for _ in range(3):  # Other parameters, such as a share of zeros, may move the mean too.
        eta += link.apply(mean) - link.apply(placed(eta).mean())
    slope = (placed(eta + 1e-5).mean() - placed(eta - 1e-5).mean()) / 2e-5
    variance = placed(eta).variance() / slope**2
    scale = f"on the {link.name} scale, with the residual approximated at the mean response{words}"
    return np.log1p(variance) if link.name == "log" else variance, scale
