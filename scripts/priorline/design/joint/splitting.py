"""A joint formula, taken apart into one ordinary formula for each response."""

from dataclasses import dataclass, replace

from priorline.design.families import FAMILIES
from priorline.design.family import Family
from priorline.design.formula import BF, LF, NLF, SEVERAL, TRUTH, read_formula
from priorline.design.language.syntax import Node, branch
from priorline.design.left_side import read_left_side
from priorline.errors import UserError, listing, suggest

Arguments = list[tuple[str, Node]]


@dataclass(frozen=True)
class Part:
    """One response."""

    left: Node  # Of the ~, without mi() and subset().
    right: Node
    others: Arguments  # The rest of its bf() and lf().
    family: Family
    link: str | None
    subset: Node | None = None
    imputed: bool = False  # It has mi(),
    noise: Node | None = None  # with these standard errors.

    @property
    def text(self) -> str:
        """Its formula, as if it were the only one."""
        tags, nodes = zip(("", branch("operator", "~", [self.left, self.right])), *self.others, strict=True)
        return (branch("call", "bf", nodes, tags) if self.others else nodes[0]).text

    @property
    def response(self) -> Node:
        return read_left_side(self.left)[0]

    @property
    def uses(self) -> list[Node]:
        """The calls of mi() among its terms."""
        sides = [self.right, *(node for _, node in self.others)]
        return list(dict.fromkeys(node for side in sides for node in side.walk() if node.calls("mi")))


def imputed_factors(variable: Node) -> list[str]:
    """The responses whose product a variable is: ["x"] for mi(x), and ["x", "x"] for I(mi(x)^2)."""
    if variable.calls("I") and len(variable.children) == 1 and variable.children[0].applies("^"):
        base, power = variable.children[0].children
        return imputed_factors(base) * int(power.value) if base.calls("mi") and power.value in (2.0, 3.0) else []
    return [child.text for child in variable.children] if variable.calls("mi") else []


def split_formula(tree: Node, family: Family, link: str | None) -> tuple[list[Part], bool]:
    """The responses, and whether their residuals are correlated. `family` is for those that name none."""
    parts, rescor = read_parts(tree, family, link)
    names = [part.response.text for part in parts]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"{twice[0]} is the response of two formulas. Keep one of them.")
    for call in (node for node in tree.walk() if _head(node) == "ar"):
        raise UserError(f"in {call}: autocorrelation goes only with one response, and not with mi() or subset().")
    _check_uses(parts)
    return parts, _correlated(parts, rescor)


def read_parts(tree: Node, family: Family, link: str | None) -> tuple[list[Part], bool | None]:
    """As they are written, with what set_rescor() says, if anything."""
    parts: list[Part] = []
    last: list[Part] = []  # What a family or lf() that follows belongs to.
    rescor = None
    for node in _summands(tree):
        head = _head(node)
        if node.calls(*BF) or node.applies("~"):
            parts, last = parts + last, _read_bf(node, family, link)
        elif head == "set_rescor":
            rescor = _switch(node)
        elif last and node.calls(*LF, *NLF):
            parts, last = _add_formulas(node, parts, last)
        elif last and head in (*FAMILIES, "brmsfamily", "Beta", "Gamma"):
            last = [replace(part, **_family(node)) for part in last]
        else:
            raise UserError(
                f"in {node}: only bf(), lf(), nlf(), a family such as gaussian() and set_rescor() can be added."
            )
    return parts + last, rescor


def _head(node: Node) -> str:
    return node.head.removeprefix("brms::") if node.kind == "call" else ""


def _summands(node: Node) -> list[Node]:
    node = node.bare()
    if node.kind == "sum" and "-" not in node.tags:
        return [summand for child in node.children for summand in _summands(child)]
    if _head(node) not in SEVERAL:
        return [node]
    for tag in set(node.tags) - {"", "rescor"}:
        raise UserError(f"in {node.head}(): `{tag}` is not supported.")
    given = zip(node.tags, node.children, strict=True)
    return [s for tag, child in given for s in _summands(branch("call", "set_rescor", [child], [""]) if tag else child)]


def _switch(call: Node) -> bool:
    words = [child.text for child in call.children] or ["TRUE"]
    if words[1:] or words[0] not in TRUTH or set(call.tags) - {"", "rescor"}:
        raise UserError(f"in {call}: write set_rescor(TRUE) or set_rescor(FALSE).")
    return TRUTH[words[0]]


def _word(node: Node) -> str:
    return node.value if isinstance(node.value, str) else node.text


def _family(node: Node) -> dict:
    """From `poisson`, `"poisson"`, `bernoulli("probit")` or `brmsfamily("bernoulli", link = "probit")`."""
    given = list(zip(node.tags, node.children, strict=True)) if node.kind == "call" else []
    name = (_word(given.pop(0)[1]) if _head(node) == "brmsfamily" and given else _head(node) or _word(node)).lower()
    if name not in FAMILIES:
        raise UserError(f'no family is called "{name}". {suggest(name, FAMILIES)}')
    if given[1:] or (given and given[0][0] not in ("", "link")):
        raise UserError(f"in {node}: `{given[-1][0] or given[-1][1]}` is not supported. A family takes only its link.")
    return {"family": FAMILIES[name], "link": _word(given[0][1]) if given else None}


def _read_bf(node: Node, family: Family, link: str | None) -> list[Part]:
    given = list(zip(node.tags, node.children, strict=True)) if node.kind == "call" else [("", node)]
    if not (given and given[0][1].applies("~") and len(given[0][1].children) == 2):
        raise UserError(f"in {node}: each bf() starts with a response, a ~ and terms, as in bf(y ~ x) + bf(z ~ x).")
    (left, right), others = given[0][1].children, [(tag, child) for tag, child in given[1:] if tag != "family"]
    part = Part(left, right, others, family, link)
    for named in (child for tag, child in given[1:] if tag == "family"):
        part = replace(part, **_family(named))
    left, kept = left.bare(), []
    while left.applies("|"):
        left, extra = left.children
        for call in extra.children if extra.kind == "sum" and "-" not in extra.tags else [extra]:
            kind = _head(call).removeprefix("resp_")
            if kind == "mi" and not part.imputed and call.tags in ((), ("",), ("sdy",)):
                part = replace(part, imputed=True, noise=next(iter(call.children), None))
            elif kind == "subset" and not part.subset and call.tags in (("",), ("x",)):
                part = replace(part, subset=call.children[0])
            elif kind in ("mi", "subset"):
                raise UserError(f"in {call}: write {kind}() once, as in x | mi(), x | mi(se) or x | subset(adult).")
            else:
                kept.append(call)
    bound = _head(left) == "mvbind"
    if bound and (not left.children or any(left.tags)):
        raise UserError(f"in {left}: list the responses without names, as in mvbind(length, depth).")
    terms = [branch("sum", "", kept, ["+"] * len(kept))] if kept[1:] else kept
    responses = left.children if bound else [left]
    return [replace(part, left=branch("operator", "|", [own, *terms]) if terms else own) for own in responses]


def _add_formulas(call: Node, parts: list[Part], last: list[Part]) -> tuple[list[Part], list[Part]]:
    given = list(zip(call.tags, call.children, strict=True))
    names = [part.response.text for part in parts + last]
    chosen = [_word(node) for tag, node in given if tag == "resp"] or names[len(parts) :]
    for name in set(chosen) - set(names):
        raise UserError(f'in {call}: no response before it is called "{name}". {suggest(name, names)}')
    more = [(tag, node) for tag, node in given if tag != "resp"]
    if call.calls(*NLF):
        more = [("", branch("call", "nlf", [node for _, node in more], [tag for tag, _ in more]))]
    added = [replace(p, others=p.others + more) if p.response.text in chosen else p for p in parts + last]
    return added[: len(parts)], added[len(parts) :]


def _check_uses(parts: list[Part]) -> None:
    imputed = {part.response.text for part in parts if part.imputed}
    for part in parts:
        formula = read_formula(part.text)
        plain = {variable for side in formula.sides.values() for variable in side.population.variables}
        slopes = [variable for terms in formula.groups.values() for term in terms for variable in term.terms.variables]
        within = [*slopes, *formula.offsets, *formula.grouping_factors]
        within += [call for side in formula.sides.values() for call in (*side.specials, *side.special_variables)]
        within += [child for variable in plain if not imputed_factors(variable) for child in variable.children]
        for call in part.uses:
            if call.tags != ("",) or call.children[0].kind != "name":
                raise UserError(f"in {call}: mi() among the terms takes one column's name, and no `idx`.")
            if any(call in node.walk() for node in within):
                raise UserError(f"{call} can be a term, part of an interaction or I({call}^2), but nothing else.")
            if (name := call.children[0].text) not in imputed:
                raise UserError(
                    f"{call} needs a formula that says where the values of {name} come from, as in "
                    f"bf({part.left} ~ {part.right}) + bf({name} | mi() ~ 1), with other predictors in place of the 1."
                )
    _check_order(parts)


def _check_order(parts: list[Part]) -> None:
    """Each must come after those whose imputed values it reads."""
    done: list[Part] = []
    while waiting := [part for part in parts if part not in done]:
        known = {part.response for part in done}
        if not (ready := [part for part in waiting if all(call.children[0] in known for call in part.uses)]):
            circle = listing(part.response.text for part in waiting if part.imputed)
            raise UserError(
                f"the formulas of {circle} read each other's or their own mi() in a circle, which is no joint "
                "distribution. Put them in an order, and let each read only those before it."
            )
        done += ready


def _correlated(parts: list[Part], wanted: bool | None) -> bool:
    """Unless the formula says, as brms decides: whenever they can be, if no response has mi()."""
    formulas = [read_formula(part.text) for part in parts]
    terms = {kind for formula in formulas for kind in formula.response_terms} - {"se", "weights"}
    terms |= {"subset" for part in parts if part.subset}
    obstacles = {
        "two or more responses": not parts[1:],
        "all responses gaussian, or all student": {p.family.name for p in parts} not in ({"gaussian"}, {"student"}),
        f"responses without {min(terms, default='')}()": terms,
        "the same weights() for all": len({formula.response_terms.get("weights") for formula in formulas}) > 1,
        "one nu for all, with no formula or fixed value": any("nu" in {*f.sides, *f.fixed} for f in formulas),
    }
    lacking = [need for need, lacks in obstacles.items() if lacks]
    if wanted and lacking:
        raise UserError(f"set_rescor(TRUE) needs {lacking[0]}. Write set_rescor(FALSE).")
    if wanted is not None or lacking or any(part.imputed for part in parts):
        return bool(wanted)
    read = {name for formula in formulas for node in formula.covariates() for name in node.names()}
    if mediators := [name for part in parts for name in part.response.names() if name in read]:
        raise UserError(
            f"{mediators[0]} is a response and a predictor, so its slope and a correlation of the residuals may "
            "say the same thing. Add + set_rescor(FALSE), as for mediation, or + set_rescor(TRUE) with an instrument."
        )
    return True
