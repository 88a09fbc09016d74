"""Whole joint formulas, for advice that can be pasted."""

from dataclasses import replace

from priorline.design.family import Family
from priorline.design.formula import read_formula
from priorline.design.joint.splitting import Part, read_parts
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node, branch, name
from priorline.design.recipe import Recipe


def parts_of(recipe: Recipe) -> list[Part]:
    """Each with the family and the link that it was fitted with."""
    parts = read_parts(parse(recipe.formula), recipe.response.family, None)[0]
    return [replace(p, family=r.family, link=r.mean.link_name) for p, r in zip(parts, recipe.responses, strict=True)]


def with_formula(part: Part, formula: str) -> Part:
    """With the terms of an ordinary formula for the same response."""
    new = read_parts(parse(formula), part.family, part.link)[0][0]
    return replace(part, left=new.left, right=new.right, others=new.others)


def joint_formula(parts: list[Part], rescor: bool) -> str:
    """It names each family, so that it means the same whatever the analysis's `family` and `link` are."""
    switch = f"set_rescor({str(rescor).upper()})"
    return " + ".join([*map(_spelt, parts), *[switch] * bool(parts[1:])])


def _spelt(part: Part) -> str:
    terms = [f"mi({part.noise or ''})"] * part.imputed + [f"subset({part.subset})"] * bool(part.subset)
    left = f"{part.left} {'+' if part.left.applies('|') else '|'} {' + '.join(terms)}" if terms else part.left.text
    others = [f"{tag} = {node}" if tag else node.text for tag, node in part.others]
    link = f'("{part.link}")' if part.link not in (None, part.family.links[0]) else ""
    return f"bf({', '.join([f'{left} ~ {part.right}', *others, f'family = {part.family.name}{link}'])})"


def with_mi(part: Part, columns: list[Node]) -> Part:
    """With mi() around these columns among its terms."""

    def wrapped(node: Node) -> Node:
        if node in columns:
            return branch("call", "mi", [node], [""])
        children = [wrapped(child) for child in node.children]
        return branch(node.kind, node.head, children, node.tags) if children and not node.calls("mi") else node

    return replace(part, right=wrapped(part.right), others=[(tag, wrapped(node)) for tag, node in part.others])


def imputing(parts: list[Part], columns: list[str], others: list[str], family: Family) -> list[Part]:
    """Each of these columns gets a formula of `others`, of the columns before it, and of the groupings."""
    nodes = list(map(name, columns))
    groups = [f"(1 | {':'.join(map(str, factors))})" for part in parts for factors in read_formula(part.text).groups]
    rights = [[*others, *(f"mi({node})" for node in nodes[:k]), *dict.fromkeys(groups)] for k in range(len(nodes))]
    added = [
        Part(node, parse(" + ".join(terms) or "1"), [], family, None, imputed=True)
        for node, terms in zip(nodes, rights, strict=True)
    ]
    return [with_mi(part, nodes) for part in parts] + added
