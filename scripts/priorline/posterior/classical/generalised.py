"""Generalised linear models, as R's glm and MASS::glm.nb."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize, special
from statsmodels.genmod import families
from statsmodels.genmod.families import links
from statsmodels.genmod.generalized_linear_model import GLM

from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.rows import Floats, Rows
from priorline.posterior.classical.record import (
    UNCONVERGED,
    ClassicalFit,
    NoClassicalFit,
    check_converged,
    inverse_information,
    whitening,
)

TOLERANCE = 1e-8  # On the relative change in deviance, as in R.
MOST_STEPS = 100


class Log(links.Log):
    """With R's floor under the mean. statsmodels has it in the slope alone, which overweights vanishing means."""

    def inverse(self, z: Floats) -> Floats:
        return np.maximum(np.exp(z), np.finfo(float).eps)


LINKS = {"log": Log(), "logit": links.Logit(), "probit": links.Probit(), "cloglog": links.CLogLog()}


def fit_generalised(model: Model) -> ClassicalFit:
    if model.family.classical == "NegativeBinomial":
        return fit_negative_binomial(model)
    return fit_family(model, getattr(families, str(model.family.classical))(LINKS[model.link.name]))


def fit_family(model: Model, family: families.Family) -> ClassicalFit:
    rows, basis = model.rows, whitening(model.rows.x)
    result = maximise(rows, rows.x @ basis, family)
    estimates, df, intercept = (
        basis @ result.params,
        len(rows) - len(basis),
        "Intercept" in model.response.mean.linear.columns,
    )
    covariance = inverse_information(rows.x, result.model.weights)
    check_stationary(result)
    null = maximise(rows, np.ones((len(rows), 1)), family).mu if intercept else family.fitted(result.model.offset)
    statistics = {
        "null_deviance": family.deviance(result.model.endog, null, result.model.var_weights),
        "df_null": len(rows) - intercept,
        "residual_deviance": result.deviance,
        "df_residual": df,
    }
    auxiliary, dispersed = {}, isinstance(family, families.Gamma)
    if dispersed:
        statistics["dispersion"] = dispersion = np.float64(result.pearson_chi2) / df
        covariance *= dispersion
        auxiliary["shape"] = rows.weights.sum() / result.deviance  # R's AIC uses this one.
    elif isinstance(family, families.NegativeBinomial):
        auxiliary["shape"] = 1 / family.alpha
    elif model.response.unknowns:
        auxiliary["shape"] = 1e100  # A negative binomial at its Poisson limit.
    height = log_likelihood(model, rows.x @ estimates + rows.offset, auxiliary)
    statistics |= {"log_likelihood": height, "aic": 2 * (len(basis) + len(auxiliary) - height)}
    fit = ClassicalFit("maximum likelihood", estimates, covariance, statistics)
    return replace(fit, df=df, auxiliary={"shape": 1 / dispersion}) if dispersed else fit


def maximise(rows: Rows, x: Floats, family: families.Family) -> Any:
    """Reweighted least squares from R's start, and to R's tolerance, so that it stops where R does."""
    if isinstance(family, families.Gamma):  # Tiny units would meet the floor under the mean.
        rows = replace(rows, y=rows.y / rows.y.mean(), offset=rows.offset - np.log(rows.y.mean()))
    y, weights = rows.y / rows.trials, rows.weights * rows.trials
    if isinstance(family, families.Binomial):
        mu = (weights * y + 0.5) / (weights + 1)
    else:
        mu = y if isinstance(family, families.Gamma) else y + 0.1
    root = np.sqrt(weights * family.weights(mu))
    working = family.predict(mu) + family.link.deriv(mu) * (y - mu) - rows.offset
    start = np.linalg.lstsq(x * root[:, None], working * root)[0]
    glm = GLM(y, x, family, offset=rows.offset, var_weights=weights)
    for careful in (False, True):
        if careful:  # Full steps can overshoot or cycle, as they do in R. A line search brings them close first.
            start = glm.fit(np.zeros(len(start)), 1000, "bfgs", scale=1.0, max_start_irls=0, gtol=1e-9).params
        try:
            result = glm.fit(start, MOST_STEPS, scale=1.0, rtol=TOLERANCE, atol=TOLERANCE / 10)
        except ValueError:
            continue
        # An overshoot can also come to rest, where every fitted value is clipped.
        if result.converged and result.deviance <= result.fit_history["deviance"][1] * (1 + 1e-6) + 1e-6:
            return result
    raise NoClassicalFit(UNCONVERGED)


def check_stationary(result: Any) -> None:
    """A small change in the deviance is not enough. Where that is vast, the limit grows with it, as R's does."""
    glm, scale = result.model, max(1.0, result.deviance * 1e-4)
    root = np.sqrt(glm.var_weights * glm.family.weights(result.mu))
    axes = np.linalg.qr(glm.exog * root[:, None])[0]
    check_converged((root * result.resid_working) @ axes, scale * np.eye(axes.shape[1]))


def log_likelihood(model: Model, eta: Floats, auxiliary: dict[str, float]) -> float:
    values = Named.of(list(map(model.response.named, auxiliary)), np.array(list(auxiliary.values())))
    return float(model.likelihood({model.response.mean.prefix: eta}, values, model.rows).pointwise().sum())


def fit_negative_binomial(model: Model) -> ClassicalFit:
    """The coefficients and theta in turn. Standard errors take theta as known."""
    rows, x = model.rows, model.rows.x @ whitening(model.rows.x)
    result = maximise(rows, x, families.Poisson(Log()))
    poisson = log_likelihood(model, x @ result.params + rows.offset, {"shape": 1e100})
    # A small theta to start with, since a Poisson fit can bend so far towards one large count that it hides the rest.
    log_theta, limit = 0.0, np.log(1e6 * max(rows.y.max(), 1))
    for _ in range(MOST_STEPS):
        result = maximise(rows, x, families.NegativeBinomial(Log(), np.exp(-log_theta)))
        best = optimize.minimize_scalar(
            lambda t, eta: -log_likelihood(model, eta, {"shape": np.exp(t)}),
            bounds=(-20, limit),
            args=(x @ result.params + rows.offset,),
            options={"xatol": 1e-7},
        )
        change, log_theta = abs(best.x - log_theta), best.x
        if change < 1e-4 or log_theta > limit - 5:
            break
    else:
        raise NoClassicalFit(UNCONVERGED)
    if -best.fun <= poisson + 1e-6:
        note = "The counts vary no more than Poisson counts, so theta is infinite and this is the Poisson fit."
        return replace(fit_family(model, families.Poisson(Log())), notes=[note])
    theta, y, mu = np.exp(log_theta), rows.y, result.mu
    trigamma = special.polygamma(1, theta) - special.polygamma(1, theta + y)
    information = rows.weights @ (trigamma - 1 / theta + 2 / (mu + theta) - (y + theta) / (mu + theta) ** 2)
    fit = fit_family(model, families.NegativeBinomial(Log(), 1 / theta))
    statistics = fit.statistics | {"theta": theta, "theta_se": information**-0.5}
    return replace(fit, statistics=statistics, auxiliary={"shape": theta})
