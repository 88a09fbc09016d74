"""The `datasets` section."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from priorline.errors import UserError
from priorline.plan.schema.base import Section

Scheme = Literal["contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS"]
SCHEMES = get_args(Scheme)


class Dataset(Section, frozen=True):
    """A table, and what is done to it before a model sees it."""

    path: str | None = None
    url: str | None = None
    sha256: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")] | None = None
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    rename: dict[str, str] = {}
    missing: dict[str, list[str]] = {}
    filter: str | None = None
    factors: list[str] = []
    levels: dict[str, list[str]] = {}
    contrasts: dict[str, Scheme] = {}

    def __post_init__(self) -> None:
        if (self.path is None) == (self.url is None):
            raise UserError("give either `path` or `url`.")
        if self.url and not self.sha256:
            raise UserError("`url` needs the file's `sha256`, so that every run reads the same table.")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise UserError("`url` must start with https:// or http://. For a file on this machine, use `path`.")
        for name, levels in self.levels.items():
            if not levels or len(set(levels)) < len(levels):
                raise UserError(f'`levels` must list each level of "{name}" once.')
