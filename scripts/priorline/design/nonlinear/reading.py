"""Which names in a non-linear formula are parameters, and whether they fit together."""

from graphlib import CycleError, TopologicalSorter

from priorline.design.language.syntax import Node, branch, constant, name
from priorline.design.nonlinear.translation import substituted
from priorline.errors import UserError, listing


def read_curves(
    rights: dict[str, Node], curved: list[str], fixed: dict[str, float]
) -> tuple[dict[str, Node], tuple[str, ...]]:
    """For each `curved` formula, the call that makes its term; and all the parameters that those read."""
    reads = {own: [n for n in rights[own].names() if n in rights or n in fixed] for own in curved}
    for own in curved:
        if not set(reads[own]) & set(rights):
            raise UserError(
                f"the non-linear formula {rights[own]} has no parameters. Give each a formula of its own, "
                "as in bf(y ~ a * exp(b * x), a + b ~ 1, nl = TRUE)."
            )
        if "mu" in reads[own]:
            raise UserError(
                "a non-linear formula cannot read mu. Name the mean with nlf(), and read that name in both."
            )
    try:
        TopologicalSorter(reads).prepare()
    except CycleError as error:
        raise UserError(f"the formula of {listing(error.args[1][1:])} reads itself, directly or in a circle.") from None
    numbers = {own: branch("operator", "-", [constant(-v)]) if v < 0 else constant(v) for own, v in fixed.items()}
    calls = {}
    for own in curved:
        arguments = [substituted(rights[own], numbers), *(name(n) for n in reads[own] if n in rights)]
        calls[own] = branch("call", "nl", arguments, [""] * len(arguments))
    return calls, tuple(dict.fromkeys(n for names in reads.values() for n in names))
