"""R's `model.matrix`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

import numpy as np

from priorline.design.contrasts import contrast_matrix, contrast_names, in_force, reference
from priorline.design.language.syntax import Node
from priorline.design.language.terms import MOST_COLUMNS, Term, Terms, label
from priorline.design.language.values import Value
from priorline.design.rows import Floats
from priorline.design.tables.reading import Contrasts
from priorline.errors import UserError, listing

MOST_CELLS = 200_000_000  # 1.6 GB


@dataclass(frozen=True)
class Part:
    """The columns that one variable brings to one term."""

    variable: Node
    value: Value
    skipped: int  # 1 where a factor is coded by contrasts, and not by a column for each level

    @cached_property
    def contrasts(self) -> Contrasts:
        return in_force(self.value.contrasts, self.value.labels)

    @property
    def reference(self) -> str | None:
        at = reference(self.contrasts, len(self.value.labels)) if self.skipped else None
        return None if at is None else self.value.labels[at]

    @cached_property
    def suffixes(self) -> tuple[str, ...]:
        if self.skipped:
            return contrast_names(self.contrasts, self.value.labels)
        return self.value.labels if self.value.kind != "number" else ("",)

    def columns(self) -> Floats:
        """columns × rows"""
        if self.skipped:
            return contrast_matrix(self.contrasts, self.value.labels).T[:, self.value.data.astype(int)]
        if self.value.labelled:
            return np.arange(len(self.value.labels))[:, None] == self.value.data
        return np.atleast_2d(self.value.data.T)


@dataclass(frozen=True)
class Coding:
    """The plan of a model matrix, whose size is known before it is filled."""

    intercept: bool
    parts: dict[Term, list[Part]]
    size: int

    def widths(self) -> dict[Term, int]:
        return {term: prod(len(part.suffixes) for part in parts) for term, parts in self.parts.items()}

    @property
    def width(self) -> int:
        return self.intercept + sum(self.widths().values())

    def names(self) -> list[str]:
        names = ["Intercept"] * self.intercept
        for parts in self.parts.values():
            words = [[part.variable.text + suffix for suffix in part.suffixes] for part in parts]
            names += [":".join(reversed(cell)) for cell in product(*reversed(words))]
        return names

    def references(self) -> dict[str, str]:
        return {p.variable.text: p.reference for parts in self.parts.values() for p in parts if p.reference}

    def schemes(self) -> dict[str, str]:
        """The contrasts of the factors that have no reference level."""
        parts = (part for parts in self.parts.values() for part in parts)
        return {part.variable.text: part.contrasts.scheme for part in parts if part.skipped and not part.reference}

    def matrix(self) -> Floats:
        """Within a term, the first variable's columns vary fastest."""
        columns = np.ones((self.width, self.size))
        at = int(self.intercept)
        for parts in self.parts.values():
            block = parts[0].columns()
            for part in parts[1:]:
                with np.errstate(all="ignore"):
                    block = np.concatenate([column * block for column in part.columns()])
            columns[at : at + len(block)] = block
            at += len(block)
        return np.ascontiguousarray(columns.T)


def plan_coding(terms: Terms, values: Mapping[Node, Value], size: int) -> Coding:
    """A factor is coded by contrasts where an earlier term already spans the rest of its term."""
    parts: dict[Term, list[Part]] = {}
    earlier: list[set[str]] = []
    spanned = terms.intercept  # Without an intercept, the first factor that would lose a level keeps it.
    for term in terms.terms:
        whole = {variable.text for variable in term}
        parts[term] = []
        for variable in term:
            rest = whole - {variable.text}
            contrast = values[variable].labelled and (not rest or any(rest <= other for other in earlier))
            parts[term].append(Part(variable, values[variable], int(contrast and spanned)))
            spanned = spanned or values[variable].labelled
        earlier.append(whole)
    return Coding(terms.intercept, parts, size)


def check_size(codings: list[Coding]) -> None:
    """Refuse a model too large to hold, before anything is allocated."""
    width, size = sum(coding.width for coding in codings), codings[0].size
    if width <= MOST_COLUMNS and width * size <= MOST_CELLS:
        return
    limit = f"{MOST_COLUMNS:,} columns" if width > MOST_COLUMNS else f"{MOST_CELLS:,} cells"
    raise UserError(
        f"the model matrix would have {size:,} rows and {width:,} columns, and the limit is {limit}. {widest(codings)}"
    )


def widest(codings: list[Coding]) -> str:
    """Advice on the term with most columns."""
    terms = [(width, term, coding.parts[term]) for coding in codings for term, width in coding.widths().items()]
    width, term, parts = max(terms, key=lambda entry: entry[0], default=(1, (), []))
    factors = [part for part in parts if part.value.labelled]
    if width < 10 or not factors:
        return "Use fewer terms."
    most = max(factors, key=lambda part: len(part.suffixes))
    return (
        f"{label(term)} makes {width:,} of them, as {most.variable} has {len(most.value.labels):,} levels "
        f"({listing(most.value.labels[:3])}, ...). If it identifies rows or groups, remove it or write "
        f"(1 | {most.variable})."
    )
