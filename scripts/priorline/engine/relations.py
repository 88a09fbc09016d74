"""A grouping's correlated levels, as the engine takes them: by a sparse precision, a dense one, or rotated apart."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from priorline.design.dependence.relatedness import Known, Tree
from priorline.design.dependence.structure import Structure
from priorline.design.model import Model
from priorline.design.rows import Floats, Membership

MOST_ROTATED = 1200  # Tips of a tree. Past that, the rotation costs more than its sparse precision does.


@dataclass(frozen=True)
class Covariance:
    factor: Floats  # Cholesky's.

    @cached_property
    def precision(self) -> tuple[Floats, float]:
        """With the log of its determinant."""
        inverse = np.linalg.inv(self.factor)
        return inverse.T @ inverse, -2 * np.log(np.diag(self.factor)).sum()


class Rotated(Structure, frozen=True, kw_only=True):
    """The rows are in levels of independent effects v, and those of the model are basis · v."""

    basis: Floats


def can_rotate(model: Model) -> bool:
    """It needs one grouping, with a known matrix, one coefficient and one member."""
    groupings = model.recipe.groupings
    if len(groupings) != 1 or not isinstance(known := groupings[0].structure, Known):
        return False
    affordable = len(groupings[0].levels) <= MOST_ROTATED or not isinstance(known, Tree)
    return affordable and len(groupings[0].coefficients) == 1 and not model.rows.groups[0].others


def rotate_levels(model: Model) -> Model:
    """For a normal model's sufficient rows, of which each level has at most one that it acts on.

    With A = L Lᵀ and Z L = U S Vᵀ, the rows times Uᵀ have the effects S v, where v = Vᵀ L⁻¹ u is independent.
    """
    rows, (grouping,) = model.rows, model.recipe.groupings
    assert grouping.structure
    level, z = rows.groups[0].level.copy(), rows.groups[0].z.copy()
    factor, own = np.linalg.cholesky(grouping.structure.matrix(grouping.levels)), np.flatnonzero(z[:, 0])
    u, sizes, vt = np.linalg.svd(z[own] * factor[level[own]])
    x, y = rows.x.copy(), rows.y.copy()
    x[own], y[own], z[own, 0], level[own] = u.T @ x[own], u.T @ y[own], sizes, np.arange(len(own))
    recipe = structs.replace(
        model.recipe, groupings=[structs.replace(grouping, structure=Rotated(basis=factor @ vt.T))]
    )
    rows = replace(rows, x=x, y=y, groups=(Membership(level, z),))
    return replace(model, rows=rows, specification=structs.replace(model.specification, recipe=recipe))
