"""A formula with other terms for one of its parameters, for advice that can be pasted."""

from collections.abc import Sequence

from priorline.design.formula import BF, is_joint, read_formula
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node, branch, name
from priorline.design.language.terms import expand, label


def with_terms(formula: str, parameter: str, added: Sequence[str], removed: Sequence[str] = ()) -> str:
    """A parameter that has no formula gets one. `removed` are terms as R labels them."""
    tree, parameter = parse(formula), linear_owner(formula, parameter)
    main, *others = formulas(tree)
    own = main if parameter == "mu" else next((f for f in others if parameter in f.children[0].names()), None)
    if own is None:
        return with_piece(tree, parse(f"{parameter} ~ {' + '.join(added)}")).text
    left, right = own.children[0], edited(own.children[1], added, removed)
    if own is main or left.kind == "name":
        return replaced(tree, own, branch("operator", "~", [left, right])).text
    # `sigma + nu ~ x` is parted, so that the other keeps its terms.
    rest = parse(" + ".join(child.text for child in left.children if child.head != parameter))
    tree = replaced(tree, own, branch("operator", "~", [rest, own.children[1]]))
    return with_piece(tree, branch("operator", "~", [name(parameter), right])).text


def linear_owner(formula: str, parameter: str) -> str:
    """A non-linear formula takes no terms, so its first parameter stands in for it."""
    side = None if is_joint(formula) else read_formula(formula).sides.get(parameter)
    return linear_owner(formula, next(iter(side.specials)).children[1].head) if side and side.curved else parameter


def with_response_term(formula: str, term: str) -> str:
    """In place of any of its kind."""
    tree = parse(formula)
    left, new = formulas(tree)[0].children[0], parse(term)
    if old := next((node for node in left.walk() if node.calls(new.head, f"resp_{new.head}")), None):
        return replaced(tree, old, new).text
    return replaced(tree, left, parse(f"{left.bare()} {'+' if left.bare().applies('|') else '|'} {term}")).text


def with_logged_response(formula: str) -> str:
    """For a response without terms after a bar."""
    tree = parse(formula)
    left = formulas(tree)[0].children[0]
    return replaced(tree, left, parse(f"log({left.bare()})")).text


def with_fixed(formula: str, parameter: str, value: float) -> str:
    tree, number = parse(formula), parse(f"{value:g}")
    given = (
        child
        for node in tree.walk()
        for tag, child in zip(node.tags, node.children, strict=False)
        if tag == parameter and node.calls(*BF)
    )
    old = next(given, None)
    return (replaced(tree, old, number) if old else with_piece(tree, number, parameter)).text


def summands(formula: str) -> list[str]:
    """What the mean's right side adds up, as it is spelt there."""
    (main, *others), owner = formulas(parse(formula)), linear_owner(formula, "mu")
    own = next((other for other in others if owner in other.children[0].names()), main)
    return [node.text for sign, node in signed(own.children[1]) if sign == "+"]


def formulas(tree: Node) -> list[Node]:
    return [node for node in tree.walk() if node.applies("~") and len(node.children) == 2]


def signed(right: Node) -> list[tuple[str, Node]]:
    return list(zip(right.tags, right.children, strict=True)) if right.kind == "sum" else [("+", right)]


def edited(right: Node, added: Sequence[str], removed: Sequence[str]) -> Node:
    """A term that is not spelt out, as in `(x + z)^2`, is subtracted."""
    kept = [(sign, node) for sign, node in signed(right) if sign == "-" or node.text not in removed]
    implied = {label(term) for sign, node in kept if sign == "+" and removed for term in expand(node).terms}
    parts = [f"{sign} {node}" for sign, node in kept if right.text != "1"]
    parts += [*(f"- {term}" for term in removed if term in implied), *(f"+ {term}" for term in added)]
    return parse(" ".join(parts).removeprefix("+ "))


def with_piece(tree: Node, piece: Node, tag: str = "") -> Node:
    call = next((node for node in tree.walk() if node.calls(*BF)), None)
    if call is None:
        return branch("call", "bf", [tree, piece], ["", tag])
    return replaced(tree, call, branch("call", call.head, [*call.children, piece], [*call.tags, tag]))


def replaced(node: Node, old: Node, new: Node) -> Node:
    if node is old:
        return new
    children = [replaced(child, old, new) for child in node.children]
    return branch(node.kind, node.head, children, node.tags) if children else node
