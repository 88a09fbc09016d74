"""The left side of a formula: the response, and what its terms say of how each row was observed."""

from collections.abc import Callable
from typing import Any

from priorline.design.language.evaluation import match_arguments
from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node, branch
from priorline.errors import UserError, suggest

Arguments = dict[str, Node]  # By the term's kind, which a further argument's name may follow: "cens", "cens y2".

# With brms's arguments.
RESPONSE_TERMS: dict[str, Callable[..., Any]] = {
    "trials": lambda x: x,
    "weights": lambda x, scale=None: x,
    "se": lambda x, sigma=None: x,
    "cens": lambda x, y2=None: x,
    "trunc": lambda lb=None, ub=None: lb,
    "rate": lambda denom: denom,
    "bhaz": lambda gr=None, df=None: gr,
}
UNSUPPORTED = {
    "thres": "the thresholds follow from the categories that are present.",
}
OPEN_ENDED = ("cens y2", "trunc lb", "trunc ub")  # These may be infinite.
SWITCH = {"TRUE": True, "T": True, "FALSE": False, "F": False}


def kind_of(argument: str) -> str:
    return argument.partition(" ")[0]


def read_left_side(left: Node) -> tuple[Node, Arguments, str]:
    """The response, its terms, and the `type` of Surv() if that stands there."""
    response = left.bare()
    calls: list[Node] = []
    while response.applies("|"):
        response, extra = response.children
        calls += extra.children if extra.kind == "sum" and "-" not in extra.tags else [extra]
    terms: Arguments = {}
    survival = ""
    if response.calls("Surv", "survival::Surv"):
        response, terms, survival = _survival(response)
    if response.calls("cbind"):
        if len(response.children) != 2:
            raise UserError(f"in {response}: cbind() takes the successes and the failures.")
        response, failures = response.children
        terms["trials"] = _total(response, failures)
    for call in calls:
        kind = call.head.removeprefix("resp_") if call.kind == "call" else ""
        if kind not in RESPONSE_TERMS:
            advice = f"it is not a response term, such as trials(n). {suggest(kind or call.text, RESPONSE_TERMS)}"
            raise UserError(f"in {call}: {UNSUPPORTED.get(kind, advice)}")
        if any(kind_of(known).removesuffix("_sigma") == kind for known in terms):
            raise UserError(f"the response's {kind} are given twice.")
        terms |= _arguments(kind, call)
    return response, terms, survival


def _arguments(kind: str, call: Node) -> Arguments:
    given = match_arguments(call, RESPONSE_TERMS[kind])
    if kind == "trunc":
        if not given:
            raise UserError(f"in {call}: give a bound, as in trunc(lb = 0) or trunc(ub = 100).")
        return {f"trunc {name}": node for name, node in given.items()}
    if kind == "bhaz":
        return {f"bhaz {name}": node for name, node in given.items()}
    if _is_on("scale", given, call):
        raise UserError(f"in {call}: weights are used as given. To scale them, write weights(w/mean(w)).")
    # Errors that add to sigma are a kind of their own, since the sd is then not known.
    kind = "se_sigma" if _is_on("sigma", given, call) else kind
    return {kind: given[0]} | ({"cens y2": given["y2"]} if "y2" in given else {})


def _is_on(switch: str, given: dict[int | str, Node], call: Node) -> bool:
    if switch in given and given[switch].text not in SWITCH:
        raise UserError(f"in {call}: `{switch}` must be TRUE or FALSE.")
    return switch in given and SWITCH[given[switch].text]


def _survival(call: Node) -> tuple[Node, Arguments, str]:
    given = match_arguments(call, lambda time, time2=None, event=None, type=None: time)
    time, *others = (given[key] for key in (0, "time2", "event") if key in given)
    kind = str(given["type"].value) if "type" in given else "counting" if len(others) == 2 else "right"
    match kind, others:
        case "right" | "left", []:
            return time, {}, ""
        case "right" | "left", [status]:
            return time, {"cens": status}, kind
        case "counting", [stop, status]:  # A row is seen only because it lasted until its start.
            return stop, {"cens": status, "trunc lb": time}, "right"
        case "interval", [upper, status]:
            return time, {"cens": status, "cens y2": upper}, kind
        case "interval2", [upper]:  # The status is missing, which drops the row, where both ends are.
            return time, {"cens": parse(f"!is.na({time}) | ({upper}) <= Inf"), "cens y2": upper}, kind
    raise UserError(
        f'in {call}: write Surv(time, status), Surv(start, stop, status), Surv(lower, upper, type = "interval2") '
        'or Surv(lower, upper, status, type = "interval").'
    )


def _total(successes: Node, failures: Node) -> Node:
    """The trials of `cbind(k, n - k)` are `n`, so that new data need no successes."""
    difference = failures.bare()
    if difference.kind == "sum" and difference.tags == ("+", "-") and difference.children[1] == successes:
        return difference.children[0]
    return branch("sum", "", [successes, branch("brackets", "", [failures])], ["+", "+"])
