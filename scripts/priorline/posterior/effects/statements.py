"""The probability of a statement about parameters, and of a region of practical equivalence."""

import re
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from priorline.design.language.evaluation import evaluate
from priorline.design.language.parser import parse
from priorline.design.language.syntax import quote_name
from priorline.design.language.values import Value
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.errors import UserError, suggest
from priorline.plan.schema.questions import Effects
from priorline.posterior.effects.record import Effect
from priorline.posterior.prior import draw_prior
from priorline.store.draws import Draws

UNIT = "as in summary.csv"
BACKTICKS = r"`(?:[^`\\]|\\.)*`"
LIKE_A_PARAMETER = r"(?:b|r|sd|cor)_(?:[\w.:]|\([^()]*\)|\[[^\]]*\])+"


class Undefined(UserError):
    """An expression has no value in some draws."""


def check_questions(asked: Effects, model: Model) -> None:
    """Misspellings show in a prior draw as well. Whether an expression has a value depends on the posterior."""
    draws = draw_prior(model, 2, seed=0).draws
    changes = [Effect("contrast", name, np.zeros(1), "", "") for name in model.recipe.covariates]
    for text in asked.statements:
        with suppress(Undefined):
            statement(text, draws)
    for key, ends in asked.regions().items():
        with suppress(Undefined):
            equivalences({key: ends}, draws, changes, model)


def statement(text: str, draws: Draws) -> Effect:
    """The probability of a condition, with the difference between its sides; or else a summary of a quantity."""
    try:
        code = quoted(text, draws)
        if re.search(r"(?<![<>])=", re.sub(rf"{BACKTICKS}|, *[\w.]+ *=", "", code)):  # But for named arguments.
            raise UserError("exact equality has probability zero. Use < or >, or give a `rope`.")
        tree, value = parse(code).bare(), value_of(code, draws)
        if value.kind != "logical":
            return Effect("quantity", text, value.numbers, UNIT, "Computed in each posterior draw.")
        conditions, difference = f"True in {int(value.data.sum()):,} of {len(value.data):,} posterior draws.", None
        if tree.applies("<", "<=", ">", ">="):
            left, right = (value_of(side.text, draws).numbers for side in tree.children)
            conditions, difference = f"{conditions} The estimate is the left side minus the right.", left - right
        return Effect("statement", text, difference, UNIT, conditions, probability=value.data.mean())
    except UserError as error:
        raise type(error)(f'effects.statements: "{text}": {error}') from None


def equivalences(
    regions: dict[str, tuple[float, float]], draws: Draws, effects: list[Effect], model: Model
) -> list[Effect]:
    """A key is `b`, a covariate, or an expression in parameters.

    A covariate's effects are judged in the response's units, or if it has none there, in those of the parameter.
    """
    changes = [effect for effect in effects if effect.kind in ("marginal_effect", "contrast")]
    judged = []
    for key, (low, high) in regions.items():
        try:
            own = [effect for effect in changes if effect.term == key]
            targets = (
                [effect for effect in own if not effect.parameter]
                or own
                or [
                    Effect("rope", text, value_of(quoted(text, draws), draws).numbers, UNIT, "")
                    for text in (slopes(model, set(regions)) if key == "b" and key not in draws.named else [key])
                ]
            )
        except UserError as error:
            advice = f' For the predictor, write "{near[0]}".' if (near := nearby(key, changes)) else ""
            raise type(error)(f'effects.rope: "{key}": {error}{advice}') from None
        for target in targets:
            values: Floats = np.asarray(target.draws)
            conditions = f"The share of all posterior draws from {low:g} to {high:g}. {target.conditions}".strip()
            inside = np.mean((low <= values) & (values <= high))
            judged.append(replace(target, kind="rope", conditions=conditions, probability=float(inside)))
    return judged


def nearby(key: str, effects: list[Effect]) -> list[str]:
    return get_close_matches(key, [effect.term for effect in effects], n=1)


def slopes(model: Model, named: set[str]) -> list[str]:
    """Those of the mean that have no region of their own."""
    terms = (term for predictor in model.recipe.predictors if predictor.is_mean for term in predictor.terms)
    listed = [name for term in terms for name in term.coefficients if name.startswith("b_")]
    names = [name for name in listed if not name.endswith("_Intercept")]
    if not names:
        raise UserError("the model has no slopes. Name a parameter, as in `rope: {b_Intercept: [-0.1, 0.1]}`.")
    return [name for name in names if name not in named]


def quoted(text: str, draws: Draws) -> str:
    """With backticks around names such as b_scale(x) and r_g[a,Intercept], which R would read as code."""
    if text in draws.named:
        return quote_name(text)
    for index in re.findall(r"\[[^\]]*, [^\]]*\]", text):
        if not any(index in name for name in draws.named):
            text = text.replace(index, index.replace(", ", ","))
    present = sorted((name for name in draws.named if name in text), key=len, reverse=True)
    known = [re.escape(name) + r"(?![\w.:(\[])" for name in present]
    pattern = rf"{BACKTICKS}|(?<![\w.])({'|'.join([*known, LIKE_A_PARAMETER])})"
    return re.sub(pattern, lambda match: quote_name(match[1]) if match[1] else match[0], text)


def value_of(text: str, draws: Draws) -> Value:
    def parameter(name: str) -> Floats:
        if name not in draws.named:
            containing = [other for other in draws.named if name.removeprefix("b_") in other]
            raise UserError(f'no parameter is called "{name}". {suggest(name, containing or draws.named)}')
        return draws.named[name].ravel()

    value = evaluate(text, parameter, next(iter(draws.named.values())).size)
    if (missing := value.missing()).any():
        raise Undefined(f"it has no value in {missing.sum():,} draws. Look for a log or root of a negative number.")
    return value
