"""What the exponential of a change in a linear predictor is, if it is anything."""

import numpy as np

from priorline.design.formula import read_formula
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.design.support import Support
from priorline.posterior.expectation import Outcome
from priorline.posterior.survival.times import has_constant_ratios, is_survival, stratifying


def ratio_name(model: Model) -> str | None:
    """For the predictor of the mean, where nothing else changes."""
    family, link, response = model.family, model.link.name, read_formula(model.recipe.formula).response
    if link == "logit":
        if family.support is Support.NOMINAL:
            return f"odds ratio against {model.response.levels[0]}"
        return f"odds ratio for {family.odds_of}" if family.odds_of else "odds ratio"
    if link == "cloglog":
        return "hazard ratio" if family.support in (Support.BINARY, Support.SUCCESSES) else None
    if link == "log" and family.support in (Support.BINARY, Support.SUCCESSES):
        return "risk ratio"
    if link == "log" or (link == "identity" and family.logs_response):
        return "rate ratio" if family.discrete else "ratio of quantiles" if family.quantile else "ratio of means"
    if link == "identity" and response.calls("log") and len(response.children) == 1:
        return f"ratio of medians of {response.children[0]}"
    return None


def ratios_of(outcome: Outcome, covariate: str) -> list[tuple[str, str, Floats | float]]:
    """Each ratio's unit and caveat, and what multiplies the change in the linear predictor to give its logarithm."""
    model, power = outcome.fit.model, outcome.fit.model.family.hazard_power
    if not (plain := ratio_of(outcome, covariate)):
        return []
    if outcome.of or not is_survival(model):
        return [(*plain, 1.0)]
    ratios: list[tuple[str, str, Floats | float]] = []
    if power and has_constant_ratios(model) and covariate not in stratifying(model):
        ratios.append(("hazard ratio", "", np.ravel(power(outcome.fit.likelihood(model.rows[:1])))))
    if model.response.baseline:
        return ratios
    shifted = any(argument.below_response for argument in model.family.arguments)
    reshaped = any(covariate in predictor.reads for predictor in model.response.predictors[1:])
    return [*ratios, (*plain, 1.0) if shifted or reshaped else ("time ratio", "", 1.0)]


def ratio_of(outcome: Outcome, covariate: str) -> tuple[str, str] | None:
    """The ratio's unit, and a caveat where the linear predictor is not all that decides it."""
    model, main = outcome.fit.model, outcome.own[0]
    if any(term.apart() and covariate in term.reads for predictor in outcome.own for term in predictor.terms):
        return None
    if outcome.of:
        unit = {"log": "ratio", "logit": "odds ratio"}.get(main.link.name)
        return (f"{unit} of {outcome.parameter}", "") if unit else None
    if outcome.part and not main.is_mean:
        return f"odds ratio of {outcome.part.name} {model.response.name}", ""
    # Where the response has parts, the ratio belongs to the amount, and not to the whole.
    if not (unit := ratio_name(model)) or (
        model.family.parts and not model.rows.truncated and outcome.parameter != "amount"
    ):
        return None
    where = outcome.part.unit.partition("{}")[2] if outcome.part else ""
    # A parameter that is usually fixed, as an ordinal model's disc is, scales the predictor.
    usual = [a for a in model.family.arguments if a.fixed not in (None, model.response.fixed.get(a.name))]
    if usual:
        return unit, "where " + " and ".join(f"{argument.name} is {argument.fixed:g}" for argument in usual)
    others = [p.parameter for p in outcome.predictors if not p.is_mean and covariate in p.reads]
    caveat = f"{covariate} also changes {' and '.join(others)}, which this leaves out" * bool(others)
    if main.link.name in ("log", "identity") and (others or outcome.forms.get(main.prefix) == ""):
        scale = f"exp({main.parameter})" if main.link.name == "identity" else main.parameter
        if not others and model.family.discrete and (outcome.part or model.rows.truncated):
            return unit, "of the counts before any are left out, to which the expected response is not proportional"
        if not others and any(argument.below_response for argument in model.family.arguments):
            return f"ratio of {model.response.name} less its shift", ""
        return f"ratio of {scale}", caveat or "the expected response is not proportional to it"
    return unit + where, caveat
