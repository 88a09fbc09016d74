"""Parameters in an expression, and the probability of a region of practical equivalence."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

import numpy as np

from priorline.design.language.evaluation import Evaluator
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node, quote_name
from priorline.design.language.values import Value, number
from priorline.design.model import Model
from priorline.design.rows import Floats
from priorline.errors import UserError, suggest
from priorline.posterior.effects.record import Effect
from priorline.store.draws import Draws

UNIT = "as in summary.csv"
BACKTICKS = r"`(?:[^`\\]|\\.)*`"
STRINGS = "|".join(rf"{mark}(?:[^{mark}\\]|\\.)*{mark}" for mark in "\"'")
LIKE_A_PARAMETER = r"(?:b|r|sd|cor)_(?:[\w.:]|\([^()]*\)|\[[^\]]*\])+"


class Undefined(UserError):
    """An expression has no value in some draws."""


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
    pattern = rf"{BACKTICKS}|{STRINGS}|(?<![\w.])({'|'.join([*known, LIKE_A_PARAMETER])})"
    return re.sub(pattern, lambda match: quote_name(match[1]) if match[1] else match[0], text)


@dataclass
class OverDraws(Evaluator):
    known: Mapping[Node, Floats] = field(default_factory=dict)

    def value(self, node: Node) -> Value:
        return number(self.known[node]) if node in self.known else super().value(node)


def value_of(text: str, draws: Draws, known: Mapping[Node, Floats] | None = None) -> Value:
    """In each draw. `known` has the draws of calls that the language itself lacks."""

    def parameter(name: str) -> Value:
        if name not in draws.named:
            containing = [other for other in draws.named if name.removeprefix("b_") in other]
            raise UserError(f'no parameter is called "{name}". {suggest(name, containing or draws.named)}')
        return number(draws.named[name].ravel())

    value = OverDraws(parameter, next(iter(draws.named.values())).size, known=known or {}).rows(parse(text))
    if (missing := value.missing()).any():
        raise Undefined(f"it has no value in {missing.sum():,} draws. Look for a log or root of a negative number.")
    return value
