"""Least squares, as R's lm."""

import numpy as np
from scipy import special
from statsmodels.regression.linear_model import WLS

from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.posterior.classical.record import ClassicalFit, NoClassicalFit, inverse_information, whitening


def linear_response(model: Model) -> Floats:
    return (np.log(model.rows.y) if model.family.logs_response else model.rows.y) - model.rows.offset


def fit_linear(model: Model) -> ClassicalFit:
    x, y, weights = model.rows.x, linear_response(model), model.rows.weights / model.rows.se**2
    basis = whitening(x)
    result = WLS(y, x @ basis, weights).fit(method="qr")
    estimates, unscaled, rss = basis @ result.params, inverse_information(x, weights), float(result.ssr)
    n, df, intercept = len(y), len(y) - x.shape[1], "Intercept" in model.response.mean.linear.columns
    if "se" in model.response.terms:
        heterogeneity = {"cochran_q": rss, "df_residual": df, "cochran_q_p_value": special.chdtrc(df, rss)}
        return ClassicalFit("least squares with known standard errors", estimates, unscaled, heterogeneity)
    if df == 0:
        raise NoClassicalFit("There are as many coefficients as rows, so least squares has no standard errors.")
    total = weights @ (y - intercept * np.average(y, weights=weights)) ** 2
    slopes, variance = x.shape[1] - intercept, np.float64(rss / df)
    r_squared = 1 - rss / total if slopes else 0.0
    log_likelihood = (np.log(weights).sum() - n * (np.log(2 * np.pi * rss / n) + 1)) / 2
    statistics = {
        "residual_standard_error": np.sqrt(variance),
        "df_residual": df,
        "r_squared": r_squared,
        "adjusted_r_squared": 1 - (1 - r_squared) * (n - intercept) / df,
        "log_likelihood": log_likelihood,
        "aic": 2 * (x.shape[1] + 1 - log_likelihood),
    }
    if slopes:
        f = max(total - rss, 0) / slopes / variance
        statistics |= {"f_statistic": f, "df_model": slopes, "f_p_value": special.fdtrc(slopes, df, f)}
    method = "least squares on the logarithm of the response" if model.family.logs_response else "least squares"
    return ClassicalFit(method, estimates, variance * unscaled, statistics, df, {"sigma": np.sqrt(variance)})
