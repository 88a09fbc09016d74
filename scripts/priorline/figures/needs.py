"""What an analysis must have for a figure to show anything."""

from collections.abc import Callable
from dataclasses import dataclass

from priorline.design.naming import imputed_variable
from priorline.design.support import Support
from priorline.figures.results import Results
from priorline.posterior.survival.times import is_survival


@dataclass(frozen=True)
class Need:
    what: str  # It ends the sentence "This figure needs …".
    met: Callable[[Results], bool]


def of_formula(what: str, met: Callable[[Results], bool]) -> Need:
    return Need(what, lambda results: results.has_model and met(results))


def effects(what: str, *kinds: str) -> Need:
    return of_formula(what, lambda results: bool(results.effects["kind"].isin(kinds).any()))


def check(what: str, name: str, binary: bool = True) -> Need:
    """That the check made its table. Without `binary`, also that the response has more than two values."""

    def met(results: Results) -> bool:
        two_valued = results.has_model and results.model.family.support is Support.BINARY
        return (binary or not two_valued) and results.check_path(name).exists() and not results.check(name).empty

    return Need(what, met)


DRAWS = Need("draws", lambda results: True)
FORMULA = Need("a formula", lambda results: results.has_model)
ORDERED = of_formula(
    "a response whose values have an order", lambda results: results.model.family.support is not Support.NOMINAL
)
COUNTS = of_formula("a formula for counts", lambda results: results.model.family.support is Support.COUNT)
GROUPS = of_formula(
    "a formula with a group-level term", lambda results: any(not g.latent for g in results.model.recipe.groupings)
)
STEPS = of_formula(
    "a formula with mo()",
    lambda results: any(term.staircase(results.fit.values) for term in results.model.recipe.terms),
)
SERIES = of_formula(
    "a formula with ar(), for a response that is a number",
    lambda results: (
        not results.model.family.probabilities
        and any(term.times(results.model.rows) for term in results.model.recipe.terms)
    ),
)
IMPUTED = of_formula(
    "a response with mi() that has missing or noisy values",
    lambda results: imputed_variable(results.model.response.name) in results.draws.variables,
)
TIMES = of_formula("a formula for event times, with Surv() or cens()", lambda results: is_survival(results.model))
CLASSICAL_LINE = of_formula(
    "a classical fit that gives a mean from one linear predictor",
    lambda r: (
        ORDERED.met(r)
        and r.classical_statistics["available"]
        and not (r.model.response.baseline or r.model.recipe.predictors[1:])
    ),
)
RATIOS = effects("a predictor whose effect is a ratio, as under a log or logit link", "ratio")
CHANGES = effects("a formula with a predictor", "marginal_effect", "contrast")
CURVES = of_formula("a predictor of the expected response", lambda results: any(results.curves["parameter"] == ""))
PARAMETER_CURVES = of_formula(
    "a predictor of another parameter, as in bf(y ~ x, sigma ~ x)", lambda results: any(results.curves["parameter"])
)
SHARES = effects("a group-level term whose share of the variance is defined", "variance_share")
DISTRIBUTION = check("replicates of a response with more than two values", "distribution", binary=False)
STATISTICS = check("a response whose spread the model fixes, such as a count", "statistics")
EVENTS = check("a response of events or categories", "calibration")
RANKS = check("leave-one-out predictions of a response with more than two values, in an order", "loo_pit", binary=False)
PIT = Need(RANKS.what, lambda results: RANKS.met(results) and (not results.has_model or ORDERED.met(results)))
PARETO_K = check("each row's log-likelihood", "pareto_k")
PRIOR_RANGES = check("a formula whose priors can be simulated", "prior_predictive")
SENSITIVITY = check("a formula", "prior_sensitivity")
