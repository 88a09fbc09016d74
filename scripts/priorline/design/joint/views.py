"""One response of a joint model, as a model of its own. Its parameters keep their names."""

from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from priorline.design.parameters import Parameter
from priorline.design.recipe import Recipe, Response
from priorline.design.rows import Grouping, Membership, Rows
from priorline.design.shrinkage import Shrinkage
from priorline.plan.schema.prior import Prior


def own_places(grouping: Grouping, part: Recipe) -> list[int]:
    return [place for predictor in part.predictors for place in grouping.places(predictor.prefix)]


def with_columns(places: list[int], member: Membership) -> Membership:
    return replace(member, z=member.z[:, places])


def view_recipe(recipe: Recipe, part: Recipe) -> Recipe:
    """The part with all of the joint model's levels, which its subset may lack."""
    levels = {grouping.name: grouping.levels for grouping in recipe.groupings}
    return structs.replace(part, groupings=[structs.replace(g, levels=levels[g.name]) for g in part.groupings])


def view_rows(recipe: Recipe, number: int, rows: Rows, observed: bool = True) -> Rows:
    """Those in a response's subset, and by default only where it was `observed`."""
    response, part = recipe.responses[number], recipe.parts[number]
    own = rows.of(response.key)
    groups = tuple(
        group.changed(partial(with_columns, places))
        for grouping, group in zip(recipe.groupings, rows.groups, strict=True)
        if (places := own_places(grouping, part))
    )
    # A noisy measurement varies by its standard error as well, as under se(sigma = TRUE).
    given = {"se_sigma" if name == "noise" else name: array for name, array in own.given.items()}
    own = replace(own, x=rows.x[:, response.places], groups=groups, given=given)
    kept = (own.weights > 0) & ~(own.given.get("missing", np.False_) & observed)
    return own if kept.all() else own[kept]


def view_parameters(recipe: Recipe, number: int, parameters: list[Parameter]) -> list[Parameter]:
    """Any k rows and columns of an LKJ(eta) matrix of size K are LKJ(eta + (K − k) / 2)."""
    response, part = recipe.responses[number], recipe.parts[number]
    shared = [p for p in parameters if p.name in response.shared]
    own = [
        p if p.column is None else structs.replace(p, column=p.column - response.places.start)
        for p in parameters
        if p.role != "cor" and (p.response == response.key or p in shared)
    ]
    matrices = {p.name: p for p in parameters if p.role == "cor"}
    for grouping in recipe.groupings:
        places = set(own_places(grouping, part))
        for block in (block for block in grouping.blocks if len(places & set(block)) > 1):
            whole = matrices[grouping.matrix]
            eta = whole.prior.arguments[0] + len(set(block) - places) / 2
            own.append(structs.replace(whole, prior=Prior("lkj", (eta,))))
    return own


def view_shrinkages(response: Response, shrinkages: list[Shrinkage]) -> list[Shrinkage]:
    own = [shrinkage for shrinkage in shrinkages if any(p.prefix == shrinkage.prefix for p in response.predictors)]
    return [structs.replace(s, columns=[column - response.places.start for column in s.columns]) for s in own]
