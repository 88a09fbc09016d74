"""What follows the bar of a group term: columns, gr() or mm()."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from priorline.design.language.evaluation import match_arguments
from priorline.design.language.factors import cross
from priorline.design.language.syntax import Node, branch
from priorline.design.language.terms import Term, expand
from priorline.design.language.values import Value
from priorline.errors import UserError

SHAPING = ("by", "weights", "scale", "cov")  # The arguments that make it another grouping than its bare columns.


@dataclass(frozen=True)
class GroupCall:
    members: list[Term]  # Each row is in one level of each. Only mm() has several.
    weights: tuple[Node, ...] = ()  # Of each member.
    scale: bool = True  # They are made to sum to 1.
    by: Node | None = None
    cov: str = ""  # A name under `matrices:`.

    @property
    def name(self) -> str:
        names = [":".join(f.head if f.kind == "name" else f.text for f in member) for member in self.members]
        return "mm" * (len(names) > 1) + "".join(names)

    @property
    def factors(self) -> list[Node]:
        return [*(factor for member in self.members for factor in member), *([self.by] if self.by else [])]


def switch(call: Node, given: Mapping[int | str, Node], name: str, default: bool) -> bool:
    if name in given and given[name].text not in ("TRUE", "T", "FALSE", "F"):
        raise UserError(f"in {call}: `{name}` must be TRUE or FALSE.")
    return given[name].text[0] == "T" if name in given else default


def arguments(call: Node) -> dict[int | str, Node]:
    if call.calls("gr"):
        return match_arguments(call, lambda *g, by=None, cor=None, id=None, cov=None, dist=None: g[0])
    return match_arguments(call, lambda *g, weights=None, scale=None, cor=None, id=None, cov=None, dist=None: g[0])


def unwrapped(grouping: Term) -> tuple[Term, bool, str]:
    """Without `cor` and `id`, which belong to the term and are given too. A plain gr(g) is g."""
    if not (calls := [factor for factor in grouping if factor.calls("gr", "mm")]):
        return grouping, True, ""
    call, given = calls[0], arguments(calls[0])
    if len(grouping) > 1:
        raise UserError(f"{call} must be all that follows the bar. For a crossed grouping, write gr(a:b).")
    if "dist" in given and given["dist"].value != "gaussian":
        raise UserError(f'in {call}: only `dist = "gaussian"` is supported.')
    kept = [("", node) for key, node in given.items() if isinstance(key, int)]
    kept += [(key, given[key]) for key in SHAPING if key in given]
    key: Term = (branch("call", call.head, [node for _, node in kept], [tag for tag, _ in kept]),)
    parsed, block = group_call(key), str(given["id"].value or given["id"]) if "id" in given else ""
    plain = len(parsed.members) == 1 and not (parsed.by or parsed.cov)
    return parsed.members[0] if plain else key, switch(call, given, "cor", True), block * (block != "NA")


@lru_cache(maxsize=64)
def group_call(grouping: Term) -> GroupCall:
    if not grouping[0].calls("gr", "mm"):
        return GroupCall([grouping])
    call, given = grouping[0], arguments(grouping[0])
    members = [grouping_factors(node, call) for key, node in given.items() if isinstance(key, int)]
    if not members or call.calls("gr") != (len(members) == 1):
        raise UserError(f"in {call}: gr() takes one grouping, and mm() two or more.")
    weights, cov = given.get("weights"), given.get("cov")
    if weights and not (weights.calls("cbind") and len(weights.children) == len(members)):
        raise UserError(f"in {call}: `weights` must be cbind() of {len(members)} columns, one for each member.")
    if cov and not (cov.kind == "name" or isinstance(cov.value, str)):
        raise UserError(f"in {call}: `cov` must be one of the names under `matrices:`.")
    if cov and "by" in given:
        raise UserError(f"in {call}: `by` and `cov` cannot be combined. Keep one of them.")
    name = str(cov.head or cov.value) if cov else ""
    return GroupCall(
        members, weights.children if weights else (), switch(call, given, "scale", True), given.get("by"), name
    )


def grouping_factors(node: Node, call: Node) -> Term:
    """Of `g`, or `a:b`."""
    whole = expand(node)
    if len(whole.terms) != 1 or any(factor.calls("gr", "mm") for factor in whole.variables):
        raise UserError(f"in {call}: {node} must be one grouping, such as site or site:plot.")
    return whole.terms[0]


def group_factor(factors: Term, values: Mapping[Node, Value]) -> Value:
    """brms joins the levels of `a:b` with an underscore."""
    try:
        return values[factors[0]] if len(factors) == 1 else cross([values[factor] for factor in factors], "_")
    except UserError as error:
        raise UserError(f"in the grouping {GroupCall([factors]).name}: {error}") from None
