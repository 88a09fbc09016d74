"""The checks of a joint model: of each response alone, and then of the rows and the priors of all together."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from priorline.design.families import FAMILIES
from priorline.design.joint.splitting import split_formula
from priorline.design.joint.writing import joint_formula, parts_of, with_formula, with_mi
from priorline.design.language.parser import parse
from priorline.design.recipe import Recipe
from priorline.errors import UserError
from priorline.posterior.checks.assess import assess_response, assess_whole
from priorline.posterior.checks.check import NO_EDIT, Check
from priorline.posterior.checks.columns import Column
from priorline.posterior.checks.edits import formula_setting
from priorline.posterior.fit import Fit
from priorline.posterior.loo import Loo

SETTING = r'`(formula|family|link): (.+?)` for the analysis "[^"]*"'


def assess_joint(
    fit: Fit, loo: Loo, seed: int, analysis: str, columns: Sequence[Column]
) -> tuple[list[Check], dict[str, pd.DataFrame]]:
    """The tables of single responses gain the column `response`."""
    recipe, checks, tables = fit.model.recipe, list[Check](), dict[str, list[pd.DataFrame]]()
    outcomes = {column for response in recipe.responses for column in response.columns}
    for view in fit.views():
        name, places = view.model.response.name, np.flatnonzero(np.isin(fit.model.rows.number, view.model.rows.number))
        # Another response is no grouping or predictor that was left out.
        own = [c.within(places) for c in columns if c.name not in outcomes or c.name in view.model.recipe.column_types]
        found, frames = assess_response(view, seed, analysis, own)
        checks += [in_context(check, recipe, name, analysis) for check in found]
        for key, frame in frames.items():
            tables.setdefault(key, []).append(frame.assign(response=name))
    swayed = most_swayed(fit, loo)
    found, whole = assess_whole(fit, loo, analysis, fit.model.of(swayed))
    checks += [replace(check, advice=whole_edits(check.advice, recipe, swayed, analysis)) for check in found]
    return checks, whole | {key: stacked(frames) for key, frames in tables.items()}


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Their columns differ with the family, and may hold numbers for one response and labels for another."""
    return pd.DataFrame(
        [(frame["response"].iloc[0], frame.drop(columns="response").to_parquet()) for frame in frames if len(frame)],
        columns=["response", "table"],
    )


def most_swayed(fit: Fit, loo: Loo) -> str:
    """The response on which the rows with a high Pareto k pull most."""

    def sway(view: Fit) -> float:
        rows = view.model.rows[np.isin(view.model.rows.number, loo.row[loo.high[:20]])]
        return sum(np.nan_to_num(block.pointwise().var(axis=0)).sum() for block in view.blocks(rows))

    return max(fit.views(), key=sway).model.response.name


def in_context(check: Check, recipe: Recipe, name: str, analysis: str) -> Check:
    check = replace(check, advice=whole_edits(check.advice, recipe, name, analysis), response=name)
    if not recipe.responses[1:]:
        return check
    return replace(check, message=f"{name}: {check.message}", brief=check.brief and f"for {name}, {check.brief}")


def whole_edits(advice: str, recipe: Recipe, name: str, analysis: str) -> str:
    """Advice on one response's formula, family or link, as the joint formula that has that edit."""
    parts, rescor = parts_of(recipe), bool(recipe.residuals)
    own = [response.name for response in recipe.responses].index(name)

    def whole(match: re.Match[str]) -> str:
        key, value, edited = match[1], match[2], list(parts)
        if key == "formula":
            edited[own] = with_formula(parts[own], json.loads(value) if value.startswith('"') else value)
            edited[own] = with_mi(edited[own], [call.children[0] for call in parts[own].uses])
        elif key == "link":
            edited[own] = replace(parts[own], link=value)
        else:  # Correlated residuals have one family.
            for k in range(len(parts)) if rescor and value == "student" else [own]:
                edited[k] = replace(parts[k], family=FAMILIES[value], link=None)
        if set(parts[own].uses) - set(edited[own].uses):
            raise UserError("the edit would drop the rows with gaps.")
        formula = joint_formula(edited, rescor and len({part.family.name for part in edited}) == 1)
        split_formula(parse(formula), parts[own].family, None)
        return formula_setting(formula, analysis)

    try:
        advice = re.sub(SETTING, whole, advice)
    except UserError:
        return f"{NO_EDIT} The usual edit does not go with this joint model."
    for call in parts[own].uses:  # Of the curves, only a power can hold it.
        source = re.escape(call.children[0].text)
        advice = re.sub(rf" Or replace the term with `\w+\({source}\b[^`]*`\.", "", advice)
        advice = advice.replace(f"I({call.children[0]}^", f"I({call}^")
    return advice
