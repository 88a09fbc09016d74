"""Quantile regression (Koenker and Bassett 1978), by statsmodels."""

from statsmodels.regression.quantile_regression import QuantReg

from priorline.design.model import Model
from priorline.posterior.classical.record import UNCONVERGED, ClassicalFit, NoClassicalFit, whitening

MOST_STEPS = 5000


def fit_quantile(model: Model) -> ClassicalFit:
    response, rows = model.response, model.rows
    if response.terms or model.link.name != "identity" or "quantile" not in response.fixed:
        raise NoClassicalFit("statsmodels' quantile regression needs a fixed quantile, and no link or response term.")
    basis, y = whitening(rows.x), rows.y - rows.offset
    unit = y.std() or 1.0  # Its tolerances are absolute.
    result = QuantReg(y / unit, rows.x @ basis).fit(response.fixed["quantile"], max_iter=MOST_STEPS)
    if result.iterations >= MOST_STEPS:
        raise NoClassicalFit(UNCONVERGED)
    covariance, df = unit**2 * basis @ result.cov_params() @ basis.T, len(rows) - len(basis)
    note = "The standard errors are a sandwich estimate, which does not rely on the asymmetric Laplace distribution."
    estimates = unit * basis @ result.params
    return ClassicalFit("quantile regression", estimates, covariance, {"df_residual": df}, df, notes=[note])
