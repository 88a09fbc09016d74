"""R's contrasts: the columns that stand for a factor of k levels beside an intercept."""

from collections.abc import Sequence

import numpy as np

from priorline.design.rows import Floats
from priorline.design.tables.reading import Contrasts
from priorline.errors import UserError
from priorline.plan.schema.dataset import SCHEMES

TREATMENT = Contrasts()


def in_force(contrasts: Contrasts | None, levels: Sequence[str]) -> Contrasts:
    """As in R, a factor that has lost a level loses the matrix that it carried."""
    if contrasts is None or (contrasts.rows and set(contrasts.rows) != set(levels)):
        return TREATMENT
    if not contrasts.rows and contrasts.scheme not in SCHEMES:
        raise UserError(
            f"a factor carries the contrasts {contrasts.scheme}, which priorline lacks. "
            f"Choose one of {', '.join(SCHEMES)} under the dataset's `contrasts`."
        )
    if contrasts.base > len(levels):
        raise UserError(f"the contrasts' `base` is {contrasts.base}, but the factor has {len(levels)} levels.")
    return contrasts


def reference(contrasts: Contrasts, k: int) -> int | None:
    """The position of the level that the others are compared with, if there is one."""
    return {"contr.treatment": max(contrasts.base - 1, 0), "contr.SAS": k - 1}.get(contrasts.scheme)


def contrast_names(contrasts: Contrasts, levels: Sequence[str]) -> tuple[str, ...]:
    k = len(levels)
    if contrasts.rows:
        names = contrasts.names
    elif (base := reference(contrasts, k)) is not None:
        names = [str(at + 1) if contrasts.numbered else level for at, level in enumerate(levels) if at != base]
    elif contrasts.scheme == "contr.poly":
        names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, k))][: k - 1]
    else:
        names = [str(at) for at in range(1, k)]
    return tuple(names[: contrasts.how_many or None])


def contrast_matrix(contrasts: Contrasts, levels: Sequence[str]) -> Floats:
    """levels × columns"""
    k, width = len(levels), len(contrast_names(contrasts, levels))
    level, column = np.arange(k)[:, None], np.arange(width)
    if contrasts.rows:
        return np.array([contrasts.rows[name] for name in levels])
    if (base := reference(contrasts, k)) is not None:
        return (level == column + (column >= base)).astype(float)
    if contrasts.scheme == "contr.sum":
        return (level == column).astype(float) - (level == k - 1)
    if contrasts.scheme == "contr.helmert":
        return (level == column + 1) * (column + 1.0) - (level <= column)
    return polynomials(k, width)


def polynomials(k: int, degree: int) -> Floats:
    """Orthonormal on 1, …, k: each is x times the one before, less its parts along all earlier ones."""
    x, basis = np.arange(k) - (k - 1) / 2, np.full((k, degree + 1), k**-0.5)
    for at in range(1, degree + 1):
        column, earlier = x * basis[:, at - 1], basis[:, :at]
        for _ in range(2):  # A second pass removes the rounding error of the first.
            column -= earlier @ (column @ earlier)
        basis[:, at] = column / np.linalg.norm(column)
    return basis[:, 1:]
