"""Group-level terms: each grouping's levels and coefficients, and each row's place in them."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import numpy as np
from msgspec import structs

from priorline.design.aliasing import check_columns
from priorline.design.coding import Coding
from priorline.design.dependence.relatedness import Known
from priorline.design.formula import GroupTerm
from priorline.design.group_calls import GroupCall, group_call, group_factor
from priorline.design.language.terms import Term
from priorline.design.language.values import Value
from priorline.design.rows import Floats, Grouping, Ints, Membership
from priorline.design.tables.levels import sort_levels
from priorline.design.term import prefixed
from priorline.design.variables import Variables, factor_levels
from priorline.errors import UserError, listing

MOST_STRATIFIED = 24  # Coefficients × levels of `by`.


def learn_grouping(
    key: Term, terms: list[GroupTerm], codings: list[Coding], variables: Variables, prefixes: dict[str, str]
) -> Grouping:
    """`prefixes` has that of each parameter's predictor."""
    call = group_call(key)
    name, members = call.name, [group_factor(member, variables.values) for member in call.members]
    if any(member.kind == "matrix" for member in members):
        raise UserError(f"the grouping {name} must be one column.")
    levels = list(dict.fromkeys(level for member in members for level in member.factor().present()))
    if len(levels) < 2:
        raise UserError(f'the grouping {name} has only one level, "{levels[0]}", in the rows used. Remove its terms.')
    coefficients: list[str] = []
    owners: list[str] = []
    blocks: dict[str | int, list[int]] = {}
    for term, coding in zip(terms, codings, strict=True):
        names, first = coding.names(), len(coefficients)
        check_columns(coding.matrix(), names, f"in a term grouped by {name}, ")
        for place in range(first, first + len(names)):
            blocks.setdefault((term.block or first) if term.correlated else place, []).append(place)
        coefficients += [prefixed(prefixes[term.parameter], column) for column in names]
        owners += [prefixes[term.parameter]] * len(names)
    if twice := [coefficient for coefficient, count in Counter(coefficients).items() if count > 1]:
        advice = f"Write (0 + x | {name}) for a slope alone." if twice[0].endswith("Intercept") else "Remove one."
        raise UserError(f"{twice[0]} varies by {name} in two group terms. {advice}")
    levels = levels if sum(map(len, call.members)) == 1 else sort_levels(levels)
    ids = [key if isinstance(key, str) else "" for key in blocks]
    structure = Known(name=call.cov) if call.cov else None
    grouping = Grouping(name, levels, coefficients, list(blocks.values()), owners, ids if any(ids) else [], structure)
    return stratified(grouping, call, members[0], variables) if call.by else grouping


def stratified(grouping: Grouping, call: GroupCall, group: Value, variables: Variables) -> Grouping:
    """gr(g, by = f) has a copy of each coefficient for each level of f, and a row uses the copies of its own."""
    assert call.by
    labels = factor_levels(call.by, variables[call.by])
    count, where = len(labels), f"in gr({grouping.name}, by = {call.by})"
    if (size := count * len(grouping.coefficients)) > MOST_STRATIFIED:
        raise UserError(
            f"{where}: that makes {size} sds, and the limit is {MOST_STRATIFIED}. Merge levels of {call.by}."
        )
    level, stratum = group.with_levels(grouping.levels).data.astype(int), variables[call.by].with_levels(labels).data
    strata = np.zeros(len(grouping.levels), int)
    strata[level] = stratum
    if mixed := [grouping.levels[at] for at in np.unique(level[strata[level] != stratum])]:
        raise UserError(
            f"{where}: each level must have one value of {call.by}, and {listing(mixed)} have several. "
            f"For levels that are numbered within each value, write gr({grouping.name}:{call.by}, by = {call.by})."
        )
    return structs.replace(
        grouping,
        coefficients=[f"{name}:{call.by}{label}" for name in grouping.coefficients for label in labels],
        prefixes=[prefix for prefix in grouping.prefixes for _ in labels],
        blocks=[[place * count + s for place in block] for block in grouping.blocks for s in range(count)],
        ids=[f"{own} {label}" * bool(own) for own in grouping.ids for label in labels],
        by=[f"{call.by}{label}" for label in labels],
        strata=dict(zip(grouping.levels, strata.tolist(), strict=True)),
    )


def membership(grouping: Grouping, key: Term, codings: list[Coding], variables: Variables) -> Membership:
    call, z = group_call(key), np.hstack([coding.matrix() for coding in codings])
    levels = level_numbers(grouping, [group_factor(member, variables.values) for member in call.members], variables)
    if call.by:
        own = row_strata(grouping, call, levels[0], variables)[:, None] == np.arange(len(grouping.by))
        return Membership(levels[0], (z[:, :, None] * own[:, None, :]).reshape(len(z), -1))
    if len(levels) == 1:
        return Membership(levels[0], z)
    weights = member_weights(call, variables)
    for a, b in combinations(range(len(levels)), 2):  # A level that a row has twice counts once, with both weights.
        same = levels[a] == levels[b]
        weights[a], weights[b] = weights[a] + same * weights[b], ~same * weights[b]
    first, *others = (Membership(level, z * weight[:, None]) for level, weight in zip(levels, weights, strict=True))
    return replace(first, others=tuple(others))


def level_numbers(grouping: Grouping, members: list[Value], variables: Variables) -> Ints:
    """members × rows. Unseen labels are numbered on from the known ones. Rows with no label share a number."""
    known, related = len(grouping.levels), grouping.structure
    labels = grouping.levels + (related.labels if isinstance(related, Known) else [])
    for member in members:
        labels = list(member.with_levels(dict.fromkeys(labels)).labels)
    level = np.nan_to_num([member.with_levels(labels).data for member in members], nan=-1).astype(np.int64)
    level = np.where(level < 0, len(labels) + np.arange(len(members))[:, None], level)
    new = level >= known
    if not isinstance(related, Known):
        level[new] = known + np.unique(level[new], return_inverse=True)[1]
        return level
    codes = np.array([related.index.get(label, -2) + 1 for label in labels] + [0] * len(members))
    if (strange := new & (codes[level] < 0)).any():
        raise UserError(
            f"matrices.{related.name} lacks {listing(labels[at] for at in np.unique(level[strange]))}, which "
            f"{grouping.name} has in row {listing(variables.number[strange.any(axis=0)])}. "
            "Add them there, or leave the cells empty for a level that is related to none."
        )
    return np.where(new, known + codes[level], level)


def row_strata(grouping: Grouping, call: GroupCall, level: Ints, variables: Variables) -> Ints:
    """That of `by`. Only a fitted level can do without, and its own effects are the same in any."""
    assert call.by
    labels = [name.removeprefix(call.by.text) for name in grouping.by]
    given, new = variables[call.by].with_levels(labels).data, level >= len(grouping.levels)
    rule = f"for a new level of {grouping.name}, {call.by} must be one of {listing(labels)}"
    if (faulty := new & ~(given < len(labels))).any():
        raise UserError(f"{rule}, and it is not in row {listing(variables.number[faulty])}.")
    fitted = np.array([grouping.strata[label] for label in grouping.levels])
    return np.where(given < len(labels), given, fitted[level * ~new]).astype(np.int64)


def member_weights(call: GroupCall, variables: Variables) -> Floats:
    """members × rows. They are equal where none are given."""
    count = len(call.members)
    weights = np.full((count, len(variables.number)), 1 / count)
    if not call.weights or all(variables[node].missing().all() for node in call.weights):
        return weights
    for i, node in enumerate(call.weights):
        weights[i] = variables.numbers(node, "in mm(), the weight")
        least = 0 if call.scale else -np.inf
        variables.require(node, weights[i] >= least, f"in mm(), the weight {node} must be a number, and not negative")
    if call.scale and (none := weights.sum(axis=0) == 0).any():
        raise UserError(
            f"in mm(), all weights are zero in row {listing(variables.number[none])}, so none can be scaled."
        )
    return weights / weights.sum(axis=0) if call.scale else weights
