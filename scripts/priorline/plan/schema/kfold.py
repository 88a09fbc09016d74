"""The `kfold` section of an analysis."""

import hashlib
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta

from priorline.errors import UserError
from priorline.plan.schema.base import Section


class KFold(Section, frozen=True):
    """K-fold cross-validation. With `group`, a column of the dataset, whole groups are left out together.

    With `future`, a column of times, each fold is a span of time, and is predicted from all that came before it.
    """

    folds: Annotated[int, Meta(ge=2, le=1000)] = 10
    group: str | None = None
    future: str | None = None

    def __post_init__(self) -> None:
        if self.group and self.future:
            raise UserError("give either `group` or `future`, and not both.")

    @property
    def scheme(self) -> str:
        """A folder name for this way of splitting the rows. A column's own name might not be safe as one."""
        kind, column = ("future", self.future) if self.future else ("groups", self.group)
        units = f"{kind}-{hashlib.sha256(column.encode()).hexdigest()[:8]}" if column else "rows"
        return f"{self.folds}-{units}"


def shared_kfold(comparison: str, asked: Mapping[str, KFold | None]) -> KFold | None:
    """What one member of a comparison asks for holds for them all, since scores compare only on the same folds."""
    askers = {kfold: name for name, kfold in asked.items() if kfold}
    if len(askers) > 1:
        first, second, *_ = askers.values()
        raise UserError(
            f'comparisons.{comparison}: "{first}" and "{second}" have different `kfold` settings, but a comparison '
            "needs the same folds. Make them equal, or keep one, which then holds for every member."
        )
    return next(iter(askers), None)
