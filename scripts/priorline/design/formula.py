"""The parts of a model formula: the response, and the terms of each of the family's parameters."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

from priorline.design.group_calls import group_call, unwrapped
from priorline.design.language.evaluation import Evaluator
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node, branch, name
from priorline.design.language.terms import Term, Terms, expand, label
from priorline.design.language.values import Value
from priorline.design.left_side import OPEN_ENDED, read_left_side
from priorline.design.nonlinear.reading import read_curves
from priorline.design.tables.levels import collation_key
from priorline.design.term import Term as TermKind
from priorline.design.terms import kinds
from priorline.design.terms.nonlinear import Nonlinear
from priorline.errors import UserError

DOT = name(".")
BF, LF = ("bf", "brmsformula", "brms::bf", "brms::brmsformula"), ("lf", "brms::lf")
SEVERAL = ("mvbf", "brms::mvbf", "mvbrmsformula")
NLF, TRUTH = ("nlf", "brms::nlf"), {"TRUE": True, "T": True, "FALSE": False, "F": False}
WRAPPERS = BF + LF + SEVERAL
JOINT = ("mi", "resp_mi", "subset", "resp_subset", "mvbind", "brms::mvbind", "set_rescor", "brms::set_rescor", *SEVERAL)
BF_OPTIONS = {
    "family": "It goes under the key `family`.",
    "center": "Write `0 + Intercept` for an intercept that is not centred.",
    **dict.fromkeys(["loop", "cmc", "sparse", "decomp", "unused", "autocor", "flist", "resp", "dpar"], ""),
}
SHAPE = "a formula has a response, a ~ and terms, as in y ~ x + z, and nothing around them but bf()."


@dataclass(frozen=True)
class GroupTerm:
    """`(1 + x | g)`, or `(1 + x | p | g)`"""

    parameter: str  # Whose formula it is in.
    terms: Terms
    correlated: bool
    block: str  # Terms with one such ID are correlated with each other.


@dataclass(frozen=True)
class Side:
    """The right side of one parameter's formula."""

    population: Terms  # Those that R's model matrix codes.
    specials: dict[Node, type[TermKind]]  # Calls that are a kind of term of their own.
    offsets: list[Node]

    @property
    def curved(self) -> bool:
        """Whether it is a non-linear formula."""
        return Nonlinear in self.specials.values()

    @property
    def special_variables(self) -> list[Node]:
        return [variable for call, kind in self.specials.items() for variable in kind.variables(call)]


@dataclass(frozen=True)
class Formula:
    response: Node
    response_terms: dict[str, Node]  # Their arguments, under the keys of left_side.Arguments.
    sides: dict[str, Side]  # By the family's parameter, "mu" first.
    fixed: dict[str, float]
    groups: dict[Term, list[GroupTerm]]  # By grouping factor, in brms's order.
    survival: str = ""  # After Surv(), its `type`. "cens" is then its status.
    means: tuple[str, ...] = ("mu",)  # The sides that describe where the response lies.
    inner: tuple[str, ...] = ()  # The parameters that non-linear formulas read.

    def coded(self, parameter: str | None = None) -> list[Node]:
        """The variables of R's terms and of group slopes, in one parameter's formula or in all."""
        parts = [side.population for own, side in self.sides.items() if parameter in (None, own)]
        parts += [term.terms for terms in self.groups.values() for term in terms if parameter in (None, term.parameter)]
        return list(dict.fromkeys(variable for part in parts for variable in part.variables))

    def covariates(self, parameter: str | None = None) -> list[Node]:
        """Those, and the variables of special terms."""
        special = (v for own, side in self.sides.items() if parameter in (None, own) for v in side.special_variables)
        return list(dict.fromkeys([*self.coded(parameter), *special]))

    @property
    def offsets(self) -> list[Node]:
        return [offset for side in self.sides.values() for offset in side.offsets]

    @property
    def open_ended(self) -> list[Node]:
        """The limits of censoring and truncation, which may be missing or infinite."""
        limits = [node for key, node in self.response_terms.items() if key in OPEN_ENDED]
        limits += [self.response] * (self.survival == "interval2")
        return [node for node in limits if node not in (*self.covariates(), *self.offsets)]

    @property
    def grouping_factors(self) -> list[Node]:
        """With those that tell a term's series apart."""
        own = (
            node
            for side in self.sides.values()
            for call, kind in side.specials.items()
            for node in kind.indexes(call)[1]
        )
        return list(dict.fromkeys([*(factor for key in self.groups for factor in group_call(key).factors), *own]))

    @property
    def placing(self) -> list[Node]:
        """The numbers that place a row in its groups or series: the weights of members, and times."""
        own = (
            node
            for side in self.sides.values()
            for call, kind in side.specials.items()
            for node in kind.indexes(call)[0]
        )
        return list(dict.fromkeys([*(weight for key in self.groups for weight in group_call(key).weights), *own]))


def grouping_name(grouping: Term) -> str:
    return group_call(grouping).name


def is_joint(text: str) -> bool:
    """Whether it has several responses, or imputes one. design/joint takes those apart."""
    calls = [node for node in _tree(text).walk() if node.kind == "call"]
    return any(call.calls(*JOINT) for call in calls) or sum(call.calls(*BF) for call in calls) > 1


def expand_dot(text: str, names: list[str]) -> str:
    """The formula as R deparses it, with the table's other columns in place of `.`."""
    tree = _tree(text)
    mains = [node for node in tree.walk() if node.applies("~")] if is_joint(text) else [_pieces(tree)[0][1]]
    taken = [column for main in mains for column in main.children[0].names()]
    others = [name(column) for column in names if column not in taken] if DOT in tree.walk() else []
    total = branch("sum", "", others, ["+"] * len(others)) if others else None
    wrapped = branch("brackets", "", [total]) if total and len(others) > 1 else total

    def filled(node: Node, bare: bool) -> Node:
        if node == DOT:
            if not (total and wrapped):
                raise UserError("`.` stands for the table's other columns, and there are none.")
            return total if bare else wrapped
        if node.applies("~") and len(node.children) == 2:
            return branch(node.kind, node.head, [node.children[0], filled(node.children[1], True)])
        if (node.kind == "call" and not node.calls(*WRAPPERS)) or not node.children:
            return node
        added = [sign == "+" for sign in node.tags] or [node.kind == "brackets"] * len(node.children)
        return branch(node.kind, node.head, list(map(filled, node.children, added)), node.tags)

    return filled(tree, True).text


@lru_cache(maxsize=16)
def read_formula(text: str) -> Formula:
    (_, main), *others = _pieces(_tree(text))
    response, response_terms, survival = read_left_side(main.children[0])
    rights, fixed = {"mu": main.children[1]}, {}
    curved = ["mu"] * _switched_on([piece for tag, piece in others if tag == "nl"])
    for tag, piece in (other for other in others if other[0] != "nl"):
        if not tag and piece.calls(*NLF):
            curved += _parameters(piece := _only_formula(piece))
        for parameter in [tag] if tag else _parameters(piece):
            if parameter in rights or parameter in fixed:
                raise UserError(f"{parameter} is given twice. The first formula is that of mu.")
            if tag:
                fixed[parameter] = _fixed_value(tag, piece)
            else:
                rights[parameter] = piece.children[1]
    curves, inner = read_curves(rights, curved, fixed)
    if any(response in call.walk() for call in curves.values()):
        raise UserError(f"{response} is on both sides of the ~. Remove it from the right.")
    sides = {
        parameter: Side(expand(parse("0")), {curves[parameter]: Nonlinear}, [])
        if parameter in curves
        else _side(right, response)
        for parameter, right in rights.items()
    }
    bars = [(parameter, bar) for parameter, side in sides.items() for bar in side.population.bars]
    return Formula(
        response,
        response_terms,
        sides,
        {n: v for n, v in fixed.items() if n not in inner},
        _groups(bars),
        survival,
        inner=inner,
    )


def _tree(text: str) -> Node:
    if assigned := re.match(r"\s*[\w.]+\s*<-", text):  # It would be read as "less than minus".
        raise UserError(f'write the formula alone, without "{assigned[0].strip()}".')
    if not text.strip():
        raise UserError(SHAPE)
    return parse(text)


def _pieces(tree: Node) -> list[tuple[str, Node]]:
    """The main formula, then the other arguments of bf() and lf(), each with its name if it has one."""
    first, *added = tree.children if tree.kind == "sum" and "-" not in tree.tags else [tree]
    pieces = [("", tree)]
    if first.calls(*BF):
        for call in (call for call in added if not call.calls(*LF, *NLF)):
            raise UserError(f"in {call}: only lf(), nlf() or bf() can be added. A family goes under the key `family`.")
        pieces = [*zip(first.tags, first.children, strict=True), *(("", call) for call in added)]
        pieces = [
            piece
            for tag, node in pieces
            for piece in (zip(node.tags, node.children, strict=True) if node.calls(*LF) and not tag else [(tag, node)])
        ]
    if not (pieces and pieces[0][1].applies("~") and len(pieces[0][1].children) == 2):
        raise UserError(SHAPE)
    return pieces


def _switched_on(values: list[Node]) -> bool:
    if values[1:] or any(value.text not in TRUTH for value in values):
        raise UserError("in bf(): write `nl = TRUE` or `nl = FALSE`, once.")
    return any(TRUTH[value.text] for value in values)


def _only_formula(call: Node) -> Node:
    if call.tags not in (("",), ("formula",)):
        raise UserError(f"in {call}: nlf() takes one formula and nothing else. Its parameters' formulas go in lf().")
    return call.children[0]


def _parameters(piece: Node) -> list[str]:
    """`sigma + nu ~ x` gives both the same terms."""
    left = piece.children[0] if piece.applies("~") and len(piece.children) == 2 else piece
    names = left.children if left.kind == "sum" and "-" not in left.tags else [left]
    if left is piece or any(node.kind != "name" for node in names):
        raise UserError(f"in bf(), {piece} must be a formula for one of the family's parameters, as in sigma ~ x.")
    return [node.head for node in names]


def _fixed_value(tag: str, node: Node) -> float:
    if tag in BF_OPTIONS:
        raise UserError(f"in bf(): `{tag}` is not supported. {BF_OPTIONS[tag]}".strip())
    value = None if node.names() else Evaluator(dict[str, Value]().__getitem__, 1).rows(node)
    if value is None or value.kind != "number" or not value.finite().all():
        raise UserError(f"in bf(): `{tag} = {node}` must fix a parameter at a number. For a formula, write {tag} ~ …")
    return float(value.data[0])


def _side(right: Node, response: Node) -> Side:
    if right.applies("|", "||"):
        raise UserError("a group term goes in brackets, as in y ~ x + (1 | g).")
    whole = expand(right)
    if (response,) in whole.terms:
        raise UserError(f"{response} is on both sides of the ~. Remove it from the right.")
    makers = {call: kind for kind in kinds() for call in kind.CALLS}
    specials, plain = dict[Node, type[TermKind]](), list[Term]()
    for number, term in enumerate(whole.terms):
        own = [variable for variable in term if variable.calls(*makers)]
        if not own:
            plain.append(term)
        elif len(term) == 1:
            specials[own[0]] = makers[own[0].head]
        elif all(makers[call.head].INTERACTS and call.head == own[0].head for call in own):
            spanned = [any(set(term) - {variable} <= set(t) for t in whole.terms[:number]) for variable in term]
            specials[branch("operator", ":", term, ["contrasts" * flag for flag in spanned])] = makers[own[0].head]
        else:
            raise UserError(f"in {label(term)}: {own[-1]} cannot be part of an interaction.")
    return Side(replace(whole, terms=tuple(plain)), specials, [_offset(offset) for offset in whole.offsets])


def _offset(call: Node) -> Node:
    if list(call.tags) not in ([""], ["x"], ["object"]):
        raise UserError(f"in {call}: {call.head}() takes one column.")
    return call.children[0]


def _groups(bars: list[tuple[str, Node]]) -> dict[Term, list[GroupTerm]]:
    groups: dict[Term, list[GroupTerm]] = {}
    spellings: dict[frozenset[Node], Term] = {}  # a:b and b:a are one grouping.
    for parameter, bar in bars:
        left, block, correlated = bar.children[0], "", bar.head == "|"
        if left.applies("|", "||"):
            left, block, correlated = left.children[0], left.children[1].text, correlated and left.head == "|"
        effects, factors = expand(left), expand(bar.children[1])
        if effects.offsets or effects.bars or factors.offsets or factors.bars:
            raise UserError(f"in ({bar}): a group term cannot hold an offset or another group term.")
        if not (effects.intercept or effects.terms):
            raise UserError(f"in ({bar}): nothing varies by group. Write (1 | g) or (0 + x | g).")
        if not factors.terms:
            raise UserError(f"in ({bar}): a grouping column must follow the bar.")
        for grouping, cor, own_block in map(unwrapped, factors.terms):
            known = spellings.setdefault(frozenset(grouping), grouping)
            groups.setdefault(known, []).append(GroupTerm(parameter, effects, correlated and cor, block or own_block))
    for a, b in combinations(groups, 2):
        if grouping_name(a) == grouping_name(b):
            raise UserError(
                f"{label(a)} and {label(b)} would both be called {grouping_name(a)}. Write them alike. "
                f"For effects that are unrelated as well, add (1 | factor({grouping_name(a)}))."
            )
    return dict(sorted(groups.items(), key=lambda item: collation_key(grouping_name(item[0]))))
