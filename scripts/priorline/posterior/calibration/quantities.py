"""The numbers whose true values are ranked among their posterior draws."""

import numpy as np

from priorline.design.naming import group_effects_variable, imputed_variable
from priorline.design.rows import Floats
from priorline.posterior.fit import Fit

LOG_LIKELIHOOD = "log_likelihood"
RANKS = 100  # A true value has this many places among the thinned draws.


def parameter_draws(fit: Fit) -> dict[str, Floats]:
    """Every parameter, but of the group effects only those of each grouping's smallest and largest level.

    Of a response's imputed values, and of basis coefficients and local scales, likewise only the first and the last.
    """
    model = fit.model
    names = {name: variable.names for name, variable in fit.draws.variables.items()}
    for grouping, membership in zip(model.recipe.groupings, model.rows.groups, strict=True):
        by_size = np.argsort(np.bincount(membership.level, minlength=len(grouping.levels)), kind="stable")
        for variable in {group_effects_variable(grouping, prefix) for prefix in grouping.prefixes}:
            by_level = np.reshape(names[variable], (len(by_size), -1))
            names[variable] = by_level[np.unique(by_size[[0, -1]])].ravel().tolist()
    imputed = {imputed_variable(response.name) for response in model.recipe.responses}
    for variable in (imputed | {name for name, own in fit.draws.variables.items() if not own.listed}) & set(names):
        names[variable] = [names[variable][0], names[variable][-1]]
    draws = {name: fit[name] for listed in names.values() for name in listed}
    # Far from the predictors' means, the slopes' uncertainty would hide a fault in the intercept.
    if np.abs(model.centre).max(initial=0) > 1e-9:
        centred = {p.name: values for p, values in fit.at_priors() if p.role in ("intercept", "threshold")}
        return centred | draws
    return draws


def ranked_quantities(fit: Fit) -> dict[str, Floats]:
    """Draws that ignore the data rank every parameter uniformly. Only the log-likelihood exposes them."""
    total = np.sum([block.sum(axis=1) for block in fit.pointwise()], axis=0)
    return parameter_draws(fit) | {LOG_LIKELIHOOD: np.where(np.isnan(total), -np.inf, total)}
