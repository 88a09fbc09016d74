"""Whether the intervals of a quantile regression are as wide as the data call for.

Its likelihood only serves to locate the quantile, so the posterior's spread need not be the estimate's. To first order
a row moves an estimate b by cov(b, μᵢ) times its score, whose variance is p (1 − p) / σ² however the rows are
distributed. Summed over the rows, that is the sandwich variance of Yang, Wang and He (2016).
"""

import numpy as np
from scipy import special

from priorline.design.rewriting import with_fixed
from priorline.posterior.checks.check import NO_EDIT, Check, amount
from priorline.posterior.checks.edits import formula_setting, without
from priorline.posterior.fit import Fit

TOO_NARROW = 1.2  # A 95% interval then covers 90%.
MOST_DRAWS = 4000
# From benchmarks/quantiles.py.
MEASURED = "In simulations with 200 rows, this family's own 95% intervals held the true slope 74% to 92% of the time."


def check_quantile(fit: Fit, analysis: str) -> Check | None:
    model, fit = fit.model, fit.thinned(MOST_DRAWS)
    response = model.response
    if not (response.family.quantile and (names := response.mean.linear.coefficients)):
        return None
    ratios = widenings(fit, names)
    ratio, name = float(ratios.max()), names[ratios.argmax()]
    number = "sandwich standard error over the posterior sd", ratio
    if ratio <= TOO_NARROW:
        message = "The intervals are about as wide as a sandwich estimate, which does not rely on the likelihood."
        return Check("quantile_intervals", "pass", *number, f"{message} {MEASURED}")
    coverage = 2 * special.ndtr(special.ndtri(0.975) / ratio) - 1
    brief = "the intervals of the quantile are too narrow"
    message = (
        f"T{brief[1:]}, since its likelihood only stands in for the data's. That of {name} should be {ratio:.1f} times "
        f"as wide; a 95% interval so narrow covers about {coverage:.0%}. {MEASURED}"
    )
    advice = f"{NO_EDIT} Report the intervals widened by that factor."
    if "sigma" in response.unknowns or "sigma" in response.fixed:  # The posterior's variance grows as sigma does.
        sigma = response.fixed.get("sigma") or np.median(fit[response.named("sigma")])
        edit = formula_setting(with_fixed(model.recipe.formula, "sigma", float(f"{sigma * ratio**2:.2g}")), analysis)
        void = [parameter.key for parameter in model.parameters("auxiliary") if parameter.key == "sigma"]
        advice = (
            f"Set {edit}{without(filter(None, void))}. That widens the intervals by this factor, in place of a sigma "
            f"of {amount(sigma)}. Use that fit for the quantile, and not to predict single rows."
        )
    return Check("quantile_intervals", "warn", *number, message, advice, brief)


def widenings(fit: Fit, names: list[str]) -> np.ndarray:
    """For each coefficient, its sandwich standard error over its posterior sd."""
    draws = fit.values[names]
    standard, variance = (draws - draws.mean(axis=0)) / draws.std(axis=0), np.zeros(len(names))
    for at in fit.blocks():
        p, mu = at["quantile"], at.filled(at.mu)
        scores = np.median(at.filled(p * (1 - p) / at["sigma"] ** 2), axis=0)
        variance += (standard.T @ (mu - mu.mean(axis=0)) / len(fit)) ** 2 @ (scores * at.rows.weights)
    return np.sqrt(variance)
