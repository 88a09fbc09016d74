"""A table's columns as the values that a formula reads."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from priorline.design.language.evaluation import BUILT_IN
from priorline.design.language.syntax import Node
from priorline.design.language.values import Value, from_series
from priorline.design.recipe import Recipe
from priorline.design.rows import Ints
from priorline.design.tables.dataset import Table
from priorline.design.tables.reading import ColumnType, Role
from priorline.errors import UserError, listing

MAKE_FACTORS = ("factor", "as.factor", "ordered", "as.ordered", "as.character", "interaction", "C")
MAKE_GROUPS = ("gr", "mm")


def with_roles(table: Table, variables: Iterable[Node], groupings: Iterable[Node]) -> Table:
    """The table, told which columns the formula uses only to tell categories or groups apart."""
    uses: dict[str, set[Role]] = {}

    def visit(node: Node, role: Role) -> None:
        if (node := node.bare()).kind == "name":
            uses.setdefault(node.head, set()).add(role)
        inner: Role = (role or "factor") if node.calls(*MAKE_FACTORS) else "group" if node.calls(*MAKE_GROUPS) else ""
        for tag, child in zip(node.tags or [""] * len(node.children), node.operands, strict=False):
            visit(child, inner if tag in ("", "x", "object") else "")

    for node in variables:
        visit(node, "")
    for node in groupings:
        visit(node, "group")
    roles: dict[str, Role] = {name: "factor" if "factor" in own else "group" for name, own in uses.items()}
    return table.read_as({name: ColumnType(role=role) for name, role in roles.items() if "" not in uses[name]})


@dataclass
class Columns:
    """Reads each column once. Given a recipe, it reads them as the fitted table's were read."""

    table: Table
    recipe: Recipe | None = None
    read: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.recipe:
            self.table = self.table.read_as(self.recipe.column_types)

    @property
    def numbers(self) -> Ints:
        return self.table.frame.index.to_numpy(np.int64)

    def __call__(self, name: str) -> Value:
        if name not in self.read:
            if self.recipe and name not in self.recipe.column_types:
                raise KeyError(name)  # `pi` stays pi, whatever new data hold.
            value = from_series(self.table.column(name))
            self.read[name] = _conform(name, value, self.recipe) if self.recipe else value
        return self.read[name]

    def behind(self, nodes: Iterable[Node]) -> list[str]:
        """The columns that these expressions read."""
        names = dict.fromkeys(name for node in nodes for name in node.names())
        return [name for name in names if name not in BUILT_IN or name in self.read]

    def categorical(self, variables: list[Node], declared: list[str]) -> list[str]:
        """`declared` has the text of variables that a term takes for categories."""
        made = {
            child.bare().head
            for variable in variables
            for node in variable.walk()
            if node.calls(*MAKE_FACTORS)
            for child in node.operands
            if child.bare().kind == "name"
        } | {variable.head for variable in variables if variable.kind == "name" and variable.text in declared}
        return [name for name in self.behind(variables) if name in made or self(name).categorical]

    def types(self) -> dict[str, ColumnType]:
        return {
            name: ColumnType(
                value.kind,
                list(value.labels),
                value.ordered,
                self.table.wanted.get(name, ColumnType()).role,
                **self.table.column(name).attrs,
            )
            for name, value in self.read.items()
        }


def _conform(name: str, value: Value, recipe: Recipe) -> Value:
    """A few new rows can look like another type than the fitted column had: "1" and "2" of "1", "2" and "2b"."""
    fitted = recipe.column_types[name]
    if fitted.kind == "factor":
        return replace(value.with_levels(fitted.levels), ordered=fitted.ordered, contrasts=fitted.contrasts)
    if value.labelled and value.present():
        as_labels = {*recipe.categorical, *(column for used in recipe.grouping_columns.values() for column in used)}
        if name not in as_labels:
            raise UserError(f"{name} held numbers in the fit, but here holds text ({listing(value.present(), 3)}).")
        return value
    if fitted.kind == "logical" and np.isin(value.data[~value.missing()], [0, 1]).all():
        return Value("logical", value.data)
    if fitted.unit == "none" and value.dated:
        raise UserError(f"{name} held numbers in the fit, but here holds dates.")
    return Value("number", value.data, unit=fitted.unit)
