"""Cox's partial likelihood with Efron's ties, as R's coxph."""

import numpy as np
from statsmodels.duration.hazard_regression import PHReg

from priorline.design.model import Model
from priorline.posterior.classical.record import ClassicalFit, NoClassicalFit, check_converged, whitening
from priorline.posterior.survival.times import before_event, is_followed

MOST_EVENTS = 20_000  # statsmodels loops over them in Python.
MOST_LISTED = 8


def fit_partial(model: Model) -> ClassicalFit:
    """Without the intercept and the columns that the strata decide, for which the baseline stands."""
    rows, strata = model.rows, model.rows.given.get("stratum", np.zeros(len(model.rows), int))
    if not is_followed(rows) or (rows.weights != 1).any():
        raise NoClassicalFit("statsmodels' Cox fit takes no weights, and only times that are exact or right-censored.")
    if not 0 < (rows.censoring == 0).sum() <= MOST_EVENTS:
        raise NoClassicalFit(f"The classical Cox fit needs from 1 to {MOST_EVENTS:,} events.")
    x = np.array(rows.x)
    for stratum in np.unique(strata):
        x[strata == stratum] -= x[strata == stratum].mean(axis=0)
    kept = independent(x, np.linalg.norm(rows.x - rows.x[0], axis=0))
    if not kept:
        raise NoClassicalFit("The model has no slope for a partial likelihood to estimate.")
    basis, entry = whitening(x[:, kept]), np.nextafter(before_event(rows), np.inf)  # R's entry is not yet at risk.
    offset = rows.offset - rows.offset.mean() if model.response.baseline else None
    cox = PHReg(rows.y, x[:, kept] @ basis, rows.censoring == 0, entry, strata, offset, ties="efron")
    params = cox.fit().params
    check_converged(cox.score(params), information := -cox.hessian(params))
    height, names = float(cox.loglike(params)), [model.coefficients[column] for column in kept]
    statistics = {"log_likelihood": height, "aic": 2 * (len(kept) - height)}
    covariance = basis @ np.linalg.inv(information) @ basis.T
    note = "It leaves the baseline free, so it has no intercept, and its likelihood is only the partial one."
    return ClassicalFit("Cox's partial likelihood", basis @ params, covariance, statistics, notes=[note], names=names)


def independent(x: np.ndarray, sizes: np.ndarray) -> list[int]:
    """The columns that add to the earlier ones."""
    kept, axes = list[int](), np.zeros((len(x), 0))
    for place in np.flatnonzero(sizes):
        rest = x[:, place] - axes @ (x[:, place] @ axes)
        if (size := np.linalg.norm(rest)) > 1e-7 * sizes[place]:
            kept, axes = [*kept, int(place)], np.column_stack([axes, rest / size])
    return kept


def cox_note(model: Model) -> list[str]:
    """For a model whose own coefficients act on times."""
    try:
        fit = fit_partial(model)
    except (NoClassicalFit, np.linalg.LinAlgError):
        return []
    ratios = [f"{name[2:]} {np.exp(b):.3g}" for name, b in zip(fit.names, fit.estimates, strict=True)]
    listed = ", ".join(ratios[:MOST_LISTED]) + ", …" * bool(ratios[MOST_LISTED:])
    return [f"Cox's partial likelihood, which assumes no shape of the hazard, gives these hazard ratios: {listed}."]
