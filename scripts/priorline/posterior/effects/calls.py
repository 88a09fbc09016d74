"""The arguments of average() and survival(), and the outcome that they choose."""

from dataclasses import dataclass

from priorline.design.language.evaluation import evaluate
from priorline.design.language.syntax import Node
from priorline.errors import UserError, listing, suggest
from priorline.posterior.effects.scales import survival, untransformed
from priorline.posterior.expectation import Outcome, outcomes
from priorline.posterior.fit import Fit

FUNCTIONS = ("average", "survival")
OPTIONS = (".where", ".balanced", ".over", ".weights", ".groups", ".response", ".category", ".parameter")


@dataclass(frozen=True)
class Call:
    settings: dict[str, Node]  # By column.
    options: dict[str, Node]
    time: float | None  # Of survival().

    def word(self, option: str) -> str:
        """Its value, with or without quotes. Empty if it is not given."""
        if (node := self.options.get(option)) is None:
            return ""
        return node.value if isinstance(node.value, str) else node.head if node.kind == "name" else node.text

    def choice(self, option: str, choices: list[str]) -> str:
        if (word := self.word(option)) and word not in choices:
            advice = suggest(word, choices) if choices else "This model has none to choose from, so leave it out."
            raise UserError(f'`{option}` cannot be "{word}". {advice}')
        return word

    @property
    def balanced(self) -> bool:
        return self.choice(".balanced", ["TRUE", "FALSE", "T", "F"]).startswith("T")

    def response(self, fit: Fit) -> tuple[str, bool]:
        """Its name in the model, and whether the column behind a transformed one was asked for."""
        responses = fit.model.recipe.responses
        names = {own.columns[0]: own.name for own in responses if len(own.columns) == 1}
        names |= {own.name: own.name for own in responses}
        if not (word := self.choice(".response", list(names))) and responses[1:]:
            raise UserError(f"choose a response with `.response`: {listing(own.name for own in responses)}.")
        name = names[word] if word else responses[0].name
        return name, bool(word) and word != name.strip("`") and word != name

    def outcome(self, view: Fit, own_units: bool) -> tuple[Outcome, int]:
        """For a fit of one response. With the place of the category."""
        known = {own.parameter: own for own in outcomes(view)}
        known = {own.parameter: Outcome(view, own) for own in view.model.recipe.predictors} | known
        outcome = known[parameter := self.choice(".parameter", [name for name in known if name])]
        if parameter and (own_units or self.time is not None):
            raise UserError("`.parameter` goes with neither survival() nor a response in its own units.")
        if self.time is not None:
            outcome = survival(outcome, self.time, own_units)
        elif own_units:
            outcome = untransformed(outcome)
        category = self.choice(".category", [label for label in outcome.categories if label])
        if category not in outcome.categories:
            raise UserError(f"choose a category with `.category`: {listing(outcome.categories)}.")
        return outcome, outcome.categories.index(category)


def read_call(node: Node) -> Call:
    tagged = [(tag, child) for tag, child in zip(node.tags, node.children, strict=True) if tag]
    loose = [child for tag, child in zip(node.tags, node.children, strict=True) if not tag]
    if len(loose) != (node.head == "survival"):
        example = 'survival(365, arm = "a")' if node.head == "survival" else 'average(arm = "a", .where = age > 60)'
        raise UserError(f"write it as in {example}.")
    for tag in node.tags:
        if tag and node.tags.count(tag) > 1:
            raise UserError(f"`{tag}` is given twice.")
    settings = {tag: child for tag, child in tagged if tag not in OPTIONS}
    return Call(settings, {tag: child for tag, child in tagged if tag in OPTIONS}, read_time(*loose) if loose else None)


def read_time(node: Node) -> float:
    def refuse(name: str) -> None:
        raise UserError(f"the time must be a number, and not {name}.")

    if not (value := evaluate(node.text, refuse, 1)).finite().all():
        refuse(node.text)
    return float(value.numbers[0])
