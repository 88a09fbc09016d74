"""What s(), t2() and gp() have in common: variables, settings, and `by`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from priorline.design.coding import MOST_CELLS
from priorline.design.language.evaluation import BUILT_IN, Evaluator
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node
from priorline.design.language.terms import MOST_COLUMNS
from priorline.design.language.values import Misuse, Value, literal
from priorline.design.rows import Floats
from priorline.design.variables import Variables, coded
from priorline.errors import UserError, listing, suggest


class By(Struct, frozen=True):
    """What a curve is multiplied by: 1, a number, or whether a factor has one level."""

    name: str = ""
    levels: list[str] = []
    level: int = 0
    size: float = 1.0  # A number's root mean square.

    @property
    def suffix(self) -> str:
        return f":{self.name}{self.levels[self.level] if self.levels else ''}" if self.name else ""

    def values(self, call: "Call", variables: Variables) -> Floats:
        if not self.name:
            return np.ones(len(variables.number))
        if self.levels:
            return 1.0 * (coded(call.settings["by"], variables, self.levels).data == self.level)
        return variables.numbers(call.settings["by"], "the `by` variable")


@dataclass(frozen=True)
class Call:
    node: Node
    inputs: list[Node]
    settings: dict[str, Node]

    @classmethod
    def of(cls, node: Node) -> "Call":
        pairs = list(zip(node.tags, node.children, strict=True))
        if twice := [tag for tag in node.tags if tag and node.tags.count(tag) > 1]:
            raise UserError(f"in {node}: `{twice[0]}` is given twice.")
        settings = {tag: child for tag, child in pairs if tag and child.text not in ("NA", "NULL")}
        return cls(node, [child for tag, child in pairs if not tag], settings)

    @property
    def variables(self) -> list[Node]:
        return [*self.inputs, self.settings["by"]] if "by" in self.settings else self.inputs

    @property
    def label(self) -> str:
        return f"{self.node.head.rpartition(':')[2]}({','.join(node.text for node in self.inputs)})"

    @contextmanager
    def checked(self, known: tuple[str, ...]) -> Iterator[None]:
        """Refuses other settings, and says where any misuse lies."""
        try:
            for tag in (tag for tag in self.settings if tag not in known):
                raise Misuse(f"`{tag}` is not supported. {suggest(tag, known)}")
            if not self.inputs or not all(node.names() for node in self.variables):
                raise Misuse("it takes columns, and then settings by name, as in (x, k = 5).")
            if len(set(self.inputs)) < len(self.inputs):
                raise Misuse("a variable is given twice.")
            yield
        except Misuse as error:
            raise UserError(f"in {self.node}: {error}") from None

    def with_settings(self, **changed: object) -> Node:
        """None takes a setting out."""
        settings = {**self.settings, **changed}
        arguments = [
            *map(str, self.inputs),
            *(f"{tag} = {value}" for tag, value in settings.items() if value is not None),
        ]
        return parse(f"{self.node.head}({', '.join(arguments)})")

    def setting(self, name: str, default: float | str | bool | None = None) -> Value:
        return constant(self.settings[name], name) if name in self.settings else literal(default)

    def each(self, name: str, default: float | str, count: int) -> list[Value]:
        """A setting that is given once, or once for each variable."""
        value = self.setting(name, default)
        if len(value.data) not in (1, count):
            raise Misuse(
                f"`{name}` has {len(value.data)} values. Give one" + ", or one for each variable" * (count > 1) + "."
            )
        return [value[np.array([i % len(value.data)])] for i in range(count)]

    def multipliers(self, variables: Variables) -> list[By]:
        """One for each curve."""
        if not (node := self.settings.get("by")):
            return [By()]
        if not variables[node].categorical:
            if not (values := variables.numbers(node, "the `by` variable")).any():
                raise Misuse(f"{node} is zero in every row.")
            return [By(node.text, size=float(np.sqrt(np.mean(values**2))))]
        levels = variables[node].factor().present()
        return [By(node.text, levels, level) for level in range(len(levels))]


def constant(node: Node, name: str) -> Value:
    if columns := [word for word in node.names() if word not in BUILT_IN]:
        raise Misuse(f"`{name}` must be a constant, with any text in quotes, and {columns[0]} is a name.")
    with np.errstate(all="ignore"):
        value = Evaluator(dict[str, Value]().__getitem__, 1).value(node)
    if not (len(value.data) and value.finite().all()):
        raise Misuse(f"`{name}` must be finite.")
    return value


def choice(value: Value, name: str, known: tuple[str, ...]) -> str:
    if len(words := value.words()) != 1 or words[0] not in known:
        raise Misuse(f"`{name}` must be one of {listing((f'''{word!r}''' for word in known), 8)}.".replace("'", '"'))
    return words[0]


def points_of(nodes: list[Node], variables: Variables) -> Floats:
    """rows × variables"""
    return np.column_stack([variables.numbers(node, "the smooth's variable") for node in nodes])


def check_size(columns: int, rows: int) -> None:
    if columns > MOST_COLUMNS:
        raise Misuse(f"it needs {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Use a lower k or fewer levels.")
    if columns * rows > MOST_CELLS:
        raise Misuse(f"it needs {columns * rows:,} cells, and the limit is {MOST_CELLS:,}. Use a lower k.")
