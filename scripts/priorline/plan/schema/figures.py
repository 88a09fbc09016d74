"""The `figures` section."""

from typing import Annotated

from msgspec import Meta

from priorline.errors import UserError
from priorline.plan.schema.base import Section

MOST_TRACES = 40
MOST_PREDICTORS = 30
MOST_CURVES = 10


class Figures(Section, frozen=True):
    """What figures show, and how large they are. An analysis takes what it leaves out from the top level."""

    parameters: list[str] | None = None
    predictors: list[str] | None = None
    curves: list[str] | None = None  # Such as `week:arm`: the horizontal axis, the colours, and perhaps the panels.
    width: Annotated[float, Meta(ge=3, le=20)] | None = None
    dpi: Annotated[int, Meta(ge=50, le=600)] | None = None
    points: Annotated[int, Meta(ge=10, le=100_000)] | None = None
    lines: Annotated[int, Meta(ge=1, le=1000)] | None = None
    frames: Annotated[int, Meta(ge=2, le=50)] | None = None

    def __post_init__(self) -> None:
        for key, most in (("parameters", MOST_TRACES), ("predictors", MOST_PREDICTORS), ("curves", MOST_CURVES)):
            if len(getattr(self, key) or ()) > most:
                raise UserError(f"a figure has room for {most} {key}. List fewer.")
