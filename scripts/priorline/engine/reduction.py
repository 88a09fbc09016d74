"""Shortcuts: fewer rows with the same likelihood, up to a constant. Each says what it needs."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from priorline.design.model import Model
from priorline.design.parts import is_linear
from priorline.design.rows import Floats, Ints, Membership, Rows
from priorline.design.triangular import triangular_factor
from priorline.engine.relations import can_rotate, rotate_levels


def has_normal_rows(model: Model) -> bool:
    """Whether each uncensored y, or log y, is normal around its own linear predictor, with a known or shared sd.

    Rotating rows and integrating effects out need that. It lists what is allowed, so that a new feature opts in.
    """
    response = model.response
    plain = len(model.recipe.predictors) == 1 and response.mean.link_name == "identity" and not model.rows.given
    plain = plain and is_linear(model.recipe)
    return model.family.normal and plain and set(response.terms) <= {"weights", "se", "cens"}


def is_normal(model: Model) -> bool:
    """Whether the log-likelihood is exactly quadratic in the coefficients and effects."""
    return has_normal_rows(model) and not model.rows.censoring.any()


def reduce_model(model: Model) -> Model:
    """The model as Stan sees it: centred columns, and as few rows as will do, with like cases together."""
    rows = model.rows if model.rows.weights.all() else model.rows[model.rows.weights > 0]
    if model.centre.any():
        earlier = tuple(replace(lagged, x=lagged.x - model.centre) for lagged in rows.earlier)
        rows = replace(rows, x=rows.x - model.centre, earlier=earlier)
    censored = rows.censoring != 0
    rotating = is_normal(model) and can_rotate(model)
    if not has_normal_rows(model) or censored.all() or any(group.others for group in rows.groups):
        rows = merge_equal(rows)
    else:
        if model.family.logs_response:
            rows, model = replace(rows, y=np.log(rows.y)), as_gaussian(model)
        observed = sufficient_rows(rows[~censored] if censored.any() else rows, always=rotating)
        rows = stack(observed, merge_equal(rows[censored])) if censored.any() else observed
    model = replace(model, rows=rows[np.lexsort((rows.y, rows.censoring % 4))])
    return rotate_levels(model) if rotating else model


def as_gaussian(model: Model) -> Model:
    recipe = structs.replace(model.recipe, responses=[structs.replace(model.response, family_name="gaussian")])
    return replace(model, specification=structs.replace(model.specification, recipe=recipe))


def merge_equal(rows: Rows) -> Rows:
    """Rows that differ in nothing but their weight become one. Each row's term must read only what it carries."""
    table = np.column_stack([array for name, array in rows.arrays().items() if name not in ("number", "weights")])
    # Sorting by one projection brings equal rows together; the comparison that follows is exact.
    order = np.argsort(np.einsum("ij,j", table, np.sqrt(np.arange(2, table.shape[1] + 2) + np.pi)), kind="stable")
    table = table[order]
    first = np.flatnonzero(np.r_[True, (table[1:] != table[:-1]).any(axis=1)])
    return replace(rows[order[first]], weights=np.add.reduceat(rows.weights[order], first))


def sufficient_rows(rows: Rows, always: bool = False) -> Rows:
    """Rotate a normal model's rows, which keeps every residual sum of squares, until most of them are zero.

    Rows in the same level of every grouping keep one row for each group-level column. What is left has no
    group-level part, and shrinks to the triangular factor of [X y].
    """
    z = [group.z for group in rows.groups]
    table = np.column_stack([*z, rows.x, rows.y - rows.offset])
    table *= (np.sqrt(rows.weights) / rows.se)[:, None]
    width = sum(part.shape[1] for part in z)
    levels = np.zeros((0, len(z)), dtype=np.int64)
    kept = np.zeros((0, table.shape[1]))
    if z:
        cells, cell = np.unique(np.column_stack([group.level for group in rows.groups]), axis=0, return_inverse=True)
        if len(cells) > 0.8 * len(rows) and not always:
            return rows
        kept, owner = project_cells(table, cell.ravel(), width)
        levels = cells[owner]
    rest = np.pad(triangular_factor(table[:, width:]), [(0, 0), (width, 0)])
    # One weight for all keeps the number of observations that the sigma sees.
    weight = rows.weights.sum() / (len(kept) + len(rest))
    table = np.vstack([kept, rest]) / np.sqrt(weight)
    levels = np.pad(levels, [(0, len(rest)), (0, 0)])
    parts = np.split(table[:, :width], np.cumsum([part.shape[1] for part in z]), axis=1)
    ones, zeros = np.ones(len(table)), np.zeros(len(table), dtype=np.int64)
    groups = tuple(Membership(levels[:, g], parts[g]) for g in range(len(z)))
    return Rows(zeros, table[:, width:-1], 0 * ones, table[:, -1], ones, weight * ones, ones, zeros, groups)


def project_cells(table: Floats, cell: Ints, width: int) -> tuple[Floats, Ints]:
    """Gram–Schmidt on the first `width` columns, in all cells at once. `table` is left with the residuals."""
    sizes = [np.bincount(cell, table[:, k] ** 2) for k in range(width)]
    rows, owners = [], []
    for k in range(width):
        size = np.bincount(cell, table[:, k] ** 2)
        independent = size > 1e-20 * sizes[k]
        direction = table[:, k] / np.sqrt(np.where(independent, size, np.inf))[cell]
        row = np.column_stack([np.bincount(cell, direction * column) for column in table.T])
        table -= direction[:, None] * row[cell]
        table[:, k] = 0
        rows.append(row[independent])
        owners.append(np.flatnonzero(independent))
    return np.vstack(rows), np.concatenate(owners)


def stack(top: Rows, bottom: Rows) -> Rows:
    below = bottom.arrays()
    return Rows.from_arrays({name: np.concatenate([array, below[name]]) for name, array in top.arrays().items()})
