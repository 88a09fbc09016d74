"""The recipes and rows of single responses, side by side as one model's."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from priorline.design.recipe import Recipe, Response
from priorline.design.rows import OWN, Grouping, Ints, Membership, Rows
from priorline.design.tables.levels import collation_key
from priorline.errors import UserError

if TYPE_CHECKING:
    from priorline.design.matrix import Design


def join_recipes(formula: str, parts: list[Recipe], rescor: bool) -> Recipe:
    shared = ["nu"] * (rescor and parts[0].response.family_name == "student")
    parts = [structs.replace(part, responses=[structs.replace(part.response, shared=shared)]) for part in parts]
    starts = np.cumsum([0, *(part.terms[-1].places.stop for part in parts)])
    keys = [part.response.key for part in parts]
    names = sorted({grouping.name for part in parts for grouping in part.groupings}, key=collation_key)

    def listed(field: str) -> list[str]:
        return list(dict.fromkeys(name for part in parts for name in getattr(part, field)))

    def merged(field: str) -> dict:
        return {key: value for part in parts for key, value in getattr(part, field).items()}

    return Recipe(
        formula=formula,
        responses=[_shifted(part.response, int(start)) for part, start in zip(parts, starts, strict=False)],
        parts=parts,
        groupings=[_join_grouping(name, parts) for name in names],
        residuals=Grouping("", [], keys, [list(range(len(keys)))], keys) if rescor else None,
        levels=merged("levels"),
        covariates=listed("covariates"),
        categorical=listed("categorical"),
        offset_columns=listed("offset_columns"),
        grouping_columns=merged("grouping_columns"),
        column_types=merged("column_types"),
    )


def _shifted(response: Response, by: int) -> Response:
    predictors = [
        structs.replace(predictor, terms=[structs.replace(term, start=term.start + by) for term in predictor.terms])
        for predictor in response.predictors
    ]
    return structs.replace(response, predictors=predictors)


def _join_grouping(name: str, parts: list[Recipe]) -> Grouping:
    """Blocks with the same ID, the p of (1 | p | g), become one."""
    owners = [grouping for part in parts for grouping in part.groupings if grouping.name == name]
    blocks: dict[str | int, list[int]] = {}
    first = 0
    for grouping in owners:
        for block, id_ in zip(grouping.blocks, grouping.ids or [""] * len(grouping.blocks), strict=True):
            blocks.setdefault(id_ or first + block[0], []).extend(first + place for place in block)
        first += len(grouping.coefficients)
    joined = {
        "levels": list(dict.fromkeys(level for grouping in owners for level in grouping.levels)),
        "coefficients": [coefficient for grouping in owners for coefficient in grouping.coefficients],
        "prefixes": [prefix for grouping in owners for prefix in grouping.prefixes],
        "blocks": list(blocks.values()),
        "ids": [key if isinstance(key, str) else "" for key in blocks],
    }
    whole, *others = (structs.replace(grouping, **joined) for grouping in owners)
    if any(other != whole for other in others):
        raise UserError(f"the grouping {name} must be written alike for all responses. Or copy its column for one.")
    return whole


def join_rows(recipe: Recipe, designs: list["Design"], number: Ints) -> Rows:
    """Outside its subset, a response has a weight of zero."""
    places = [np.flatnonzero(np.isin(number, design.rows.number)) for design in designs]

    def spread(array: np.ndarray, at: Ints, blank: np.ndarray | float = 0) -> np.ndarray:
        whole = np.full((len(number), *array.shape[1:]), blank, array.dtype)
        whole[at] = array
        return whole

    given = {}
    for response, design, at in zip(recipe.responses, designs, places, strict=True):
        own = {name: getattr(design.rows, name) for name in OWN} | design.rows.given
        for name, array in own.items():
            absent = name.startswith(("weights", "missing", "noise", "latent"))
            given[f"{response.key}: {name}"] = spread(array, at, 0 if absent else array[0])
    groups = []
    for grouping in recipe.groupings:
        index = {label: i for i, label in enumerate(grouping.levels)}
        owners = [
            (at, np.array([index[label] for label in own.levels]), group.members)
            for design, at in zip(designs, places, strict=True)
            for own, group in zip(design.recipe.groupings, design.rows.groups, strict=True)
            if own.name == grouping.name
        ]
        members = []
        for m in range(len(owners[0][2])):
            level = np.zeros(len(number), np.int64)
            for at, numbers, own_members in owners:
                level[at] = numbers[own_members[m].level]
            members.append(Membership(level, np.hstack([spread(own[m].z, at) for at, _, own in owners])))
        groups.append(Membership(members[0].level, members[0].z, tuple(members[1:])))
    x = np.hstack([spread(design.rows.x, at) for design, at in zip(designs, places, strict=True)])
    ones, zeros = np.ones(len(number)), np.zeros(len(number))
    return Rows(number, x, zeros, zeros, ones, ones, ones, zeros.astype(np.int64), tuple(groups), given)
