"""Whether the data pin down a non-linear formula's parameters, and whether its curve has their shape."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from priorline.design.densities import TruncatedPrior
from priorline.design.language.syntax import quote_name
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats
from priorline.errors import listing
from priorline.posterior.checks.check import ALPHA, NO_EDIT, Check
from priorline.posterior.checks.columns import Column
from priorline.posterior.checks.curves import CORRELATION, score_test
from priorline.posterior.checks.patterns import FEWEST_ROWS
from priorline.posterior.checks.replicates import Replicates
from priorline.posterior.fit import Fit

LEFT = 0.6  # Of the prior's width. Data that leave more have said less than the prior twice over.
TOGETHER = 0.8  # Parameters that correlate so with the loosest direction lie along it.
DEGREE = 5
STATISTIC = "largest share of the priors' width that is left"


def check_identification(fit: Fit, analysis: str) -> Check | None:
    """On the scale where each prior is standard normal, the posterior's widest direction."""
    inner = [predictor.places for predictor in fit.model.recipe.predictors if predictor.inner]
    parameters = [
        p for p in fit.model.parameters("coefficient") if any(p.column in range(s.start, s.stop) for s in inner)
    ]
    if not parameters:
        return None
    scores = np.column_stack([prior_scores(parameter, fit[parameter.name]) for parameter in parameters])
    covariance = np.atleast_2d(np.cov(scores.T))
    variances, directions = np.linalg.eigh(covariance)
    widest, own = float(np.sqrt(variances[-1])), np.sqrt(np.diag(covariance))
    if widest < LEFT:
        message = f"The data leave at most {widest:.0%} of the priors' width to any mix of the non-linear parameters."
        return Check("identification", "pass", STATISTIC, widest, message)
    correlations = np.abs(directions[:, -1]) * widest / (own + 1e-300)
    along = correlations >= min(TOGETHER, correlations.max())
    ridge = along.sum() > 1 and np.abs(np.corrcoef(scores[:, along].T)).min() > TOGETHER**2
    chosen = along if ridge or own.max() < LEFT else own >= LEFT
    names = [parameter.name for parameter, taken in zip(parameters, chosen, strict=True) if taken]
    if ridge:
        brief = f"the data cannot tell {listing(names, 3)} apart"
        message = (
            f"The data cannot tell {listing(names)} apart: a change in one is made up for by a change in another, "
            "with nearly the same curve. Their separate values come from the priors."
        )
        edit = "Write one parameter for what they do together, or fix one at a known value with `NAME = VALUE` in bf()"
    else:
        brief = f"the data say little about {listing(names, 3)}"
        message = (
            f"The data say little about {listing(names)}: the posterior is {own[chosen].max():.0%} as wide as "
            "the prior, so the estimate mostly repeats the prior."
        )
        edit = "Leave out of the formula what the data do not show"
    advice = (
        f'{edit}. Or keep the `priors` of "{analysis}" if they state what you know, and say so when you report. '
        "The curve is sound within the range of the data, but not beyond it. Data over a wider range may settle this."
    )
    return Check("identification", "warn", STATISTIC, widest, message, advice, brief, parameters=tuple(names))


def prior_scores(parameter: Parameter, draws: Floats) -> Floats:
    """Φ⁻¹ of the prior's distribution function, from the nearer tail."""
    whole, (low, high) = TruncatedPrior(parameter).whole, parameter.bounds
    below, above = whole.cdf(draws) - whole.cdf(low), whole.sf(draws) - whole.sf(high)
    return np.sign(above - below) * special.ndtri((np.minimum(below, above) / (below + above)).clip(1e-300))


def check_shape(replicates: Replicates, columns: Sequence[Column]) -> Check | None:
    """Polynomials in the ranks of each column that it reads. The fit has taken some of them out, which errs safely."""
    model, tests = replicates.model, []
    if not model.response.mean.curve or len(replicates.rows) < FEWEST_ROWS:
        return None
    reads = {name for predictor in model.response.predictors if predictor.curve for name in predictor.reads}
    level = np.full((len(replicates.rows), 1), len(replicates.rows) ** -0.5)
    for column in (column.within(replicates.index) for column in columns if column.name in reads):
        if column.values is not None and column.levels > 2 and (column.rank >= 0).all():
            ranks = np.polynomial.legendre.legvander(
                2 * column.rank / column.rank.max() - 1, min(DEGREE, column.levels - 1)
            )
            tests.append((*score_test(replicates.residual, ranks[:, 1:], level), quote_name(column.name)))
    if not tests:
        return None
    p_value, correlation, name = min(tests)
    number = "correlation of the residuals with a curve", correlation
    if p_value * len(tests) >= ALPHA or correlation <= CORRELATION:
        return Check("curvature", "pass", *number, "The residuals show no clear pattern along the curve.")
    brief = f"the curve misses the data's shape along {name}"
    message = f"T{brief[1:]}: the residuals correlate {correlation:.2f} with a curve in it."
    advice = (
        f"{NO_EDIT} The expression may need another parameter, such as a floor or an exponent, "
        "or a prior may hold one back. The figure `fitted_curves` shows where it misses."
    )
    return Check("curvature", "warn", *number, message, advice, brief)
