"""Syntax trees, each of which carries its spelling as R deparses it."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from priorline.design.tables.levels import number_label
from priorline.errors import UserError

MOST_CHARACTERS = 100_000
MOST_NESTING = 200
TIGHT = {"/", "^", ":", "%%", "%/%"}  # R writes no spaces around these.
RESERVED = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
KEYWORDS = {"TRUE": True, "FALSE": False, "NA": None, "NULL": None, "Inf": math.inf, "NaN": math.nan}
PLAIN_NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"

Kind = Literal["name", "constant", "call", "operator", "sum", "brackets"]


@dataclass(frozen=True)
class Node:
    """Two nodes are equal when they are spelt alike."""

    text: str
    kind: Kind = field(compare=False)
    head: str = field(default="", compare=False)  # The name, function or operator.
    children: tuple["Node", ...] = field(default=(), compare=False)
    tags: tuple[str, ...] = field(default=(), compare=False)  # For each child: an argument's name, or a sign.
    value: float | str | bool | None = field(default=None, compare=False)
    depth: int = field(default=0, compare=False)

    def __str__(self) -> str:
        return self.text

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.head in functions

    def applies(self, *operators: str) -> bool:
        return self.kind == "operator" and self.head in operators

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def operands(self) -> tuple["Node", ...]:
        """The children that may read columns. In C(f, contr.sum), the second word is a function's name."""
        return self.children[:1] if self.calls("C", "stats::C") else self.children

    def names(self) -> list[str]:
        own = [self.head] if self.kind == "name" else []
        return list(dict.fromkeys([*own, *(name for child in self.operands for name in child.names())]))

    def bare(self) -> "Node":
        """Without the brackets around it."""
        return self.children[0].bare() if self.kind == "brackets" else self


def name(word: str) -> Node:
    return Node(quote_name(word), "name", word)


def constant(value: float | str) -> Node:
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else number_label(value)
    return Node(text, "constant", value=value)


def branch(kind: Kind, head: str, children: Sequence[Node], tags: Sequence[str] = ()) -> Node:
    """A node with children. A sum is flat, so that a formula of many terms is not deeply nested."""
    depth = 1 + max((child.depth for child in children), default=0)
    if depth > MOST_NESTING:
        raise UserError(f"the expression is nested more than {MOST_NESTING} deep. Compute part of it in the table.")
    parts = [child.text for child in children]
    check_length(sum(map(len, parts)))
    if kind == "call":
        arguments = (f"{quote_name(tag)} = {part}" if tag else part for tag, part in zip(tags, parts, strict=True))
        text = f"{head}({', '.join(arguments)})"
    elif kind == "sum":
        text = parts[0] + "".join(f" {sign} {part}" for sign, part in zip(tags[1:], parts[1:], strict=True))
    elif kind == "brackets":
        text = f"({parts[0]})"
    else:
        text = head + parts[0] if len(parts) == 1 else (head if head in TIGHT else f" {head} ").join(parts)
    return Node(text, kind, head, tuple(children), tuple(tags), depth=depth)


def check_length(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise UserError(f"written out, the expression is longer than the limit of {MOST_CHARACTERS:,} characters.")


def quote_name(word: str) -> str:
    if re.fullmatch(PLAIN_NAME, word) and word not in RESERVED and word not in KEYWORDS:
        return word
    return "`" + word.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") + "`"
