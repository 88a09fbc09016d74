"""Group-level terms: each grouping's levels and coefficients, and each row's place in them."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from priorline.design.aliasing import check_columns
from priorline.design.coding import Coding
from priorline.design.formula import GroupTerm, grouping_name
from priorline.design.language.factors import cross
from priorline.design.language.syntax import Node
from priorline.design.language.terms import Term
from priorline.design.language.values import Value
from priorline.design.rows import Grouping, Membership
from priorline.design.tables.levels import sort_levels
from priorline.design.term import prefixed
from priorline.errors import UserError


def group_factor(factors: Term, values: Mapping[Node, Value]) -> Value:
    """brms joins the levels of `a:b` with an underscore."""
    try:
        return values[factors[0]] if len(factors) == 1 else cross([values[factor] for factor in factors], "_")
    except UserError as error:
        raise UserError(f"in the grouping {grouping_name(factors)}: {error}") from None


def learn_grouping(
    factors: Term, terms: list[GroupTerm], codings: list[Coding], group: Value, prefixes: dict[str, str]
) -> Grouping:
    """`prefixes` has that of each parameter's predictor."""
    name = grouping_name(factors)
    if group.kind == "matrix":
        raise UserError(f"the grouping {name} must be one column.")
    levels = group.factor().present()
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
    levels = levels if len(factors) == 1 else sort_levels(levels)
    ids = [key if isinstance(key, str) else "" for key in blocks]
    return Grouping(name, levels, coefficients, list(blocks.values()), owners, ids if any(ids) else [])


def membership(grouping: Grouping, codings: list[Coding], group: Value) -> Membership:
    """Unseen labels are numbered on from the known ones. Rows with no label share the last number."""
    group = group.with_levels(grouping.levels)
    level = np.nan_to_num(group.data, nan=len(group.labels)).astype(np.int64)
    new = level >= len(grouping.levels)
    level[new] = len(grouping.levels) + np.unique(level[new], return_inverse=True)[1]
    return Membership(level, np.hstack([coding.matrix() for coding in codings]))
