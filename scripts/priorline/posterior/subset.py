"""A model of some of its own rows, with the same priors."""

from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs

from priorline.design.model import Model
from priorline.design.rows import Ints, Membership, Rows


def kept_levels(model: Model, kept: Rows) -> list[Ints]:
    """For each grouping, those that the rows read. Related levels all stay, since the others inform them."""
    return [
        np.arange(len(grouping.levels))
        if grouping.structure
        else np.unique([member.level for rows in (kept, *kept.earlier) for member in rows.groups[g].members])
        for g, grouping in enumerate(model.recipe.groupings)
    ]


def restricted(model: Model, kept: Rows) -> Model:
    """Its groupings have only the levels that `kept` needs."""
    groupings = [
        structs.replace(grouping, levels=[grouping.levels[level] for level in known])
        for grouping, known in zip(model.recipe.groupings, kept_levels(model, kept), strict=True)
    ]
    specification = structs.replace(model.specification, recipe=structs.replace(model.recipe, groupings=groupings))
    return replace(model, specification=specification, rows=renumbered(model, kept, kept))


def renumbered(model: Model, rows: Rows, kept: Rows) -> Rows:
    """Rows of the whole model as the restricted one sees them: levels that `kept` lacks are new."""

    def among(known: Ints, member: Membership) -> Membership:
        level = member.level
        return replace(member, level=np.where(np.isin(level, known), np.searchsorted(known, level), len(known) + level))

    pairs = zip(rows.groups, kept_levels(model, kept), strict=True)
    groups = tuple(group.changed(partial(among, known)) for group, known in pairs)
    return replace(rows, groups=groups, earlier=tuple(renumbered(model, own, kept) for own in rows.earlier))
