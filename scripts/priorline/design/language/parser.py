"""From text to a syntax tree, with R's precedence."""

import re
from functools import cache, lru_cache

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from priorline.design.language.syntax import KEYWORDS, PLAIN_NAME, Node, branch, check_length, constant, name
from priorline.errors import UserError

GRAMMAR = rf"""
?start: either | either TILDE either -> binary | TILDE either -> unary
?either: both | either OR both -> binary
?both: negation | both AND negation -> binary
?negation: comparison | NOT negation -> unary
?comparison: sum | sum COMPARE sum -> binary
?sum: product (SIGN product)*
?product: special | product TIMES special -> binary
?special: range | special SPECIAL range -> binary
?range: signed | range COLON signed -> binary
?signed: power | SIGN signed -> unary
?power: atom | atom POWER signed -> binary
?atom: NUMBER -> number | STRING -> string | NAME -> word
    | "(" either ")" -> brackets
    | NAME "(" (argument ("," argument)*)? ")" -> call
argument: either | NAME "=" either | formula
formula: either TILDE either -> binary

TILDE: "~"
OR: /\|\|?/
AND: /&&?/
NOT: "!"
COMPARE.2: /[<>=!]=|[<>]/
SIGN: /[-+]/
TIMES: /[*\/]/
SPECIAL: /%[^%\s]*%/
COLON: ":"
POWER.2: /\^|\*\*/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?L?/
STRING: /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/
NAME: /(\w+:::?)?{PLAIN_NAME}|`([^`\\]|\\.)+`/
%ignore /\s+|#.*\n|#[^-+*\/:^%&|<>=]*$/
"""

HINTS = {
    "=": "Write == to compare, and ~ after the response.",
    "$": "Write the column's name alone, without the table's.",
    "[": "Leave out the square brackets. To choose rows, use the dataset's `filter`.",
    "~": "A formula has one ~. Formulas for other parameters go in bf(), as in bf(y ~ x, sigma ~ x).",
    ",": "Join terms with + and conditions with &. Leave out other arguments, such as `data =`.",
    # YAML joins the lines of a quoted value, so a last comment with an operator may have swallowed terms.
    "#": "Remove the comment, or write the lines under `formula: |`. A name with # goes in backticks.",
    ")": "A bracket is unmatched, or something is missing before it.",
    **dict.fromkeys(
        "\"'`",
        "Look for a missing operator before it, or a quote that is not closed. "
        "In the config, a value with a # needs single quotes around all of it.",
    ),
    **dict.fromkeys("“”‘’", "Use straight quotes."),
    **dict.fromkeys("−–—", "Use a plain hyphen for minus."),
    **dict.fromkeys("∼˜", "Use a plain ~."),
}
USUAL_HINT = "Look for a missing operator or term. A name with spaces or signs goes in backticks: `soil pH`."


@lru_cache(maxsize=64)
def parse(text: str) -> Node:
    check_length(len(text))
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as error:
        if getattr(error, "token", None) == "":
            ending = text.strip()[-40:]
            raise UserError(f'"{ending}" ends too soon. Look for an open bracket or a missing term.') from None
        at = error.pos_in_stream or 0
        before, after = text[max(0, at - 30) : at].strip(), text[at : at + 20].strip()
        place = f'after "{before}"' if before else "at the start"
        hint = HINTS.get(text[at], USUAL_HINT) if text[at].isprintable() else "Remove the invisible character there."
        raise UserError(f'cannot read "{after}" {place}. {hint}') from None


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder())


def _unquote(token: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)

    return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", unescape, token[1:-1]) if token[0] in "\"'`" else str(token)


@v_args(inline=True)
class _Builder(Transformer):
    def binary(self, left: Node, operator: Token, right: Node) -> Node:
        return branch("operator", "^" if operator == "**" else str(operator), [left, right])

    def unary(self, operator: Token, operand: Node) -> Node:
        return branch("operator", str(operator), [operand])

    def sum(self, *parts: Node) -> Node:
        return branch("sum", "", parts[::2], ["+", *map(str, parts[1::2])])

    def brackets(self, inside: Node) -> Node:
        return branch("brackets", "", [inside])

    def call(self, function: Token, *arguments: tuple[str, Node]) -> Node:
        return branch("call", str(function), [node for _, node in arguments], [tag for tag, _ in arguments])

    def argument(self, *parts: Node) -> tuple[str, Node]:
        return _unquote(str(parts[0])) if len(parts) == 2 else "", parts[-1]

    def number(self, token: Token) -> Node:
        return constant(float(token.removesuffix("L")))

    def string(self, token: Token) -> Node:
        return constant(_unquote(token))

    def word(self, token: Token) -> Node:
        return Node(str(token), "constant", value=KEYWORDS[token]) if token in KEYWORDS else name(_unquote(token))
