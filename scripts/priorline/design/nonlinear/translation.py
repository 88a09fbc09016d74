"""From the syntax tree of a non-linear formula to steps, which need no parser to run."""

from collections.abc import Container
from dataclasses import dataclass, field
from inspect import signature

from priorline.design.language.parser import parse
from priorline.design.language.syntax import Node, branch
from priorline.design.nonlinear.arithmetic import CAREFUL, PLAIN, Step
from priorline.errors import UserError, suggest

MOST_STEPS = 1000
# Stan's and R's other functions, in terms of those that have steps. The arguments are x, y and z.
DEFINED = {
    ("-", 1): "-1 * x",
    ("log", 2): "log(x) / log(y)",
    ("ifelse", 3): "x * y + (1 - x) * z",
    ("pi", 0): "3.141592653589793",
    **{(name, 1): "x" for name in ("+", "I")},
    **{
        (name, 1): text
        for name, text in {
            "sqrt": "x^0.5",
            "cbrt": "x^(1 / 3)",
            "square": "x^2",
            "inv": "1 / x",
            "inv_sqrt": "x^-0.5",
            "inv_square": "1 / x^2",
            "exp2": "2^x",
            "log2": "log(x, 2)",
            "log10": "log(x, 10)",
            "log1m": "log1p(-x)",
            "logit": "log(x) - log(1 - x)",
            "qlogis": "logit(x)",
            "plogis": "inv_logit(x)",
            "pnorm": "Phi(x)",
            "Phi_approx": "inv_logit(0.07056 * x^3 + 1.5976 * x)",
            "inv_cloglog": "-expm1(-exp(x))",
            "erf": "2 * Phi(2^0.5 * x) - 1",
            "erfc": "2 * Phi(-2^0.5 * x)",
            "tgamma": "exp(lgamma(x))",
            "fabs": "abs(x)",
            "tan": "sin(x) / cos(x)",
            "sinh": "(exp(x) - exp(-x)) / 2",
            "cosh": "(exp(x) + exp(-x)) / 2",
        }.items()
    },
    **{
        (name, 2): text
        for name, text in {
            "pow": "x^y",
            "pmax": "fmax(x, y)",
            "pmin": "fmin(x, y)",
            "fdim": "fmax(x - y, 0)",
            "hypot": "sqrt(x^2 + y^2)",
            ">=": "step(x - y)",
            "<=": "step(y - x)",
            ">": "1 - step(y - x)",
            "<": "1 - step(x - y)",
        }.items()
    },
}
ARITIES = {name: getattr(f, "nin", 0) or len(signature(f).parameters) for name, f in PLAIN.items()}
ARITIES |= {name: len(signature(function).parameters) - 1 for name, function in CAREFUL.items()}
NAMES = {*ARITIES, *(name for name, _ in DEFINED)}
OF_ANY_TYPE = ("ifelse", "I", ">=", "<=", ">", "<")  # Without a parameter they are left to R's rules.


@dataclass
class Translation:
    """Whatever has no steps and no parameter, such as `scale(x)` or `sex == "f"`, is a column."""

    parameters: Container[str]
    steps: list[Step] = field(default_factory=list)
    columns: list[Node] = field(default_factory=list)

    def add(self, node: Node) -> "Translation":
        node = node.bare()
        if len(self.steps) > MOST_STEPS:
            raise UserError(f"a non-linear formula may have up to {MOST_STEPS:,} operations. Name a part with nlf().")
        free = [name for name in node.names() if name in self.parameters]
        if node.kind == "constant" and isinstance(node.value, float):
            self.steps.append(("number", finite(node)))
        elif node.applies("-") and len(node.children) == 1 and isinstance(node.children[0].value, float):
            self.steps.append(("number", -finite(node.children[0])))
        elif node.kind == "name" and free:
            self.steps.append(("parameter", node.head))
        elif node.kind == "sum":
            self.add(node.children[0])
            for sign, child in zip(node.tags[1:], node.children[1:], strict=True):
                self.add(child).steps.append((sign, 2))
        elif node.applies("|", "||") or node.calls("offset"):
            raise UserError(
                f"{node} cannot be in a non-linear formula. Put it in the formula of one of its parameters."
            )
        elif node.kind != "name" and node.head in NAMES and (free or node.head not in OF_ANY_TYPE):
            self.call(node)
        elif free:
            advice = suggest(node.head, sorted(filter(str.isidentifier, NAMES)))
            raise UserError(f"in a non-linear formula, {node.head} cannot take the parameter {free[0]}. {advice}")
        else:
            self.columns += [node] * (node not in self.columns)
            self.steps.append(("column", self.columns.index(node)))
        return self

    def call(self, node: Node) -> None:
        count = len(node.children)
        if tags := [tag for tag in node.tags if tag]:
            raise UserError(
                f"in a non-linear formula, {node.head}() takes its arguments in order: leave out `{tags[0]} =`."
            )
        if exponent := softened(node):
            self.add(exponent).steps.append(("log1p_exp", 1))
        elif (node.head, count) in DEFINED:
            self.add(substituted(parse(DEFINED[node.head, count]), dict(zip("xyz", node.children, strict=False))))
        elif ARITIES.get(node.head) == count:
            for child in node.children:
                self.add(child)
            self.steps.append((node.head, count))
        else:
            raise UserError(f"in a non-linear formula, {node.head}() cannot take {count} argument{'s' * (count != 1)}.")


def finite(node: Node) -> float:
    if not (isinstance(node.value, float) and abs(node.value) < 1e300):
        raise UserError(f"a non-linear formula needs finite numbers, and not {node}.")
    return node.value


def softened(node: Node) -> Node | None:
    """The x of log(1 + exp(x)), which has a form that never overflows."""
    if len(node.children) != 1:
        return None
    inside = node.children[0].bare()
    terms = [inside] * (node.head == "log1p")
    if node.head == "log" and inside.tags == ("+", "+"):
        terms = [child for child in inside.children if child.text != "1"]
    return terms[0].children[0] if len(terms) == 1 and terms[0].calls("exp") and terms[0].tags == ("",) else None


def substituted(node: Node, values: dict[str, Node]) -> Node:
    """With these in place of some names."""
    if node.kind == "name" and node.head in values:
        own = values[node.head]
        return branch("brackets", "", [own]) if own.kind in ("sum", "operator") else own
    children = [substituted(child, values) for child in node.children]
    return branch(node.kind, node.head, children, node.tags) if children else node
