"""A model as equations in plain HTML, which needs no script and wraps on a narrow page."""

import re
from dataclasses import dataclass

from markupsafe import Markup, escape

from priorline.design.model import Model
from priorline.design.rows import Grouping
from priorline.posterior.prior import restriction

MOST_TERMS = 14  # More are written as a sum.
MEANINGS = {  # By the distribution's name in a family's notation.
    "Normal": "μ is the mean, and the second argument the standard deviation.",
    "StudentT": "μ is the centre, and a small nu means heavy tails.",
    "LogNormal": "μ and sigma are the mean and standard deviation of the response's logarithm.",
    "Gamma": "The second argument is the rate: the mean is μ, and the variance μ² / shape.",
    "Weibull": "The second argument is the scale, which makes μ the mean.",
    "Beta": "The mean is μ, and the variance μ (1 − μ) / (1 + phi).",
    "Poisson": "This Poisson distribution has mean and variance μ.",
    "NegBinomial": "This negative binomial distribution has mean μ and variance μ + μ² / shape.",
    "Bernoulli": "μ is the probability of a 1.",
    "Binomial": "μ is the probability of success in one trial.",
}


@dataclass(frozen=True)
class Equation:
    left: Markup
    relation: str
    right: Markup
    remark: str = ""


@dataclass(frozen=True)
class SharedPrior:
    """Parameters that each have this prior."""

    names: list[str]
    prior: str
    restriction: str
    key: str | None  # Under `priors:`; None for a default.


def equations(model: Model) -> list[Equation]:
    """The likelihood, the linear predictor, and the distribution of each block of group effects."""
    blocks = [effects(grouping, block) for grouping in model.recipe.groupings for block in grouping.blocks]
    return [likelihood(model), linear_predictor(model), *blocks]


def symbol(name: str, index: str = "") -> Markup:
    return Markup("<var>{}</var>").format(name) + (Markup("<sub>{}</sub>").format(index) if index else "")


def datum(name: str, index: str = "i") -> Markup:
    """Data are upright, and parameters italic."""
    return Markup("{}<sub>{}</sub>").format(name, index)


def likelihood(model: Model) -> Equation:
    recipe, notation = model.recipe, model.family.notation
    if model.ordinal:
        left = Markup("{} P({} ≤ <i>k</i>)").format(model.link.name, datum(recipe.response))
        right = Markup("{} − {}").format(symbol("b_Intercept[k]"), symbol("η", "i"))
        count = len(model.parameters("threshold")) + 1
        return Equation(left, "=", right, f"k counts the {count} ordered categories from the lowest. {remarks(model)}")
    words = {name: symbol(name) for name in model.family.auxiliary} | {"μ": symbol("μ", "i"), "trials": datum("trials")}
    if "se" in recipe.response_terms:
        words["sigma"] = datum("se")
    right = Markup(re.sub(r"\w+", lambda word: words.get(word[0], word[0]), str(escape(notation))))
    meanings = [MEANINGS[name] for name in re.findall(r"(\w+)\(", notation) if name in MEANINGS]
    return Equation(datum(recipe.response), "∼", right, " ".join([*meanings, remarks(model)]))


def remarks(model: Model) -> str:
    """What the response terms do to the likelihood."""
    rows, recipe = model.rows, model.recipe
    sides = [
        f"a {side}-censored row ({count:,} here) counts by the probability of a value {where} the recorded one"
        for code, side, where in ((1, "right", "above"), (-1, "left", "below"))
        if (count := int((rows.censoring == code).sum()))
    ]
    texts = {
        "trials": "The number of trials is known.",
        "se": "The standard error se of each row is known.",
        "weights": "Each row's log-likelihood is multiplied by its weight.",
        "cens": f"Censoring: {'; '.join(sides) or 'no row is censored'}.",
    }
    return " ".join(texts[term] for term in recipe.response_terms)


def linear_predictor(model: Model) -> Equation:
    recipe, remark = model.recipe, ""
    columns = recipe.columns[recipe.intercept :]
    terms = [symbol("b_Intercept")] * (recipe.intercept and not model.ordinal)
    if len(columns) > MOST_TERMS:
        terms.append(Markup("Σ<sub>c</sub> {} · {}").format(symbol("b", "c"), datum("x", "ic")))
        remark = f"The sum is over the {len(columns):,} columns x of the model matrix, named with the priors below."
    else:
        terms += [times(symbol(f"b_{column}"), column) for column in columns]
        if any(f"{name}{levels[-1]}" in columns for name, levels in recipe.levels.items()):
            remark = "A column that is named after a level is 1 in that level's rows, and otherwise 0."
    for grouping in recipe.groupings:
        level = datum(grouping.name)
        terms += [times(effect(grouping, level, name), name) for name in grouping.coefficients]
    terms += [datum(offset) for offset in recipe.offsets]
    if recipe.offsets:
        remark += f" The offset, {' + '.join(recipe.offsets)}, has no coefficient."
    left = symbol("η" if model.ordinal else "μ", "i")
    if not model.ordinal and model.link.name != "identity":
        left = Markup("{}({})").format(model.link.name, left)
    spans = (Markup('<span class="term">{}{}</span>').format("+ " * bool(i), term) for i, term in enumerate(terms))
    return Equation(left, "=", Markup(" ").join(spans) or Markup("0"), remark)


def times(coefficient: Markup, column: str) -> Markup:
    return coefficient if column == "Intercept" else Markup("{} · {}").format(coefficient, datum(column))


def effect(grouping: Grouping, level: Markup, coefficient: str) -> Markup:
    return Markup("{}[{}, {}]").format(symbol(f"r_{grouping.name}"), level, coefficient)


def effects(grouping: Grouping, block: list[int]) -> Equation:
    names = [grouping.coefficients[at] for at in block]
    members = Markup(", ").join(effect(grouping, Markup("<i>j</i>"), name) for name in names)
    sds = Markup(", ").join(symbol(f"sd_{grouping.name}__{name}") for name in names)
    remark = f"Independently for each of the {len(grouping.levels):,} levels j of {grouping.name}."
    if len(block) == 1:
        return Equation(members, "∼", Markup("Normal(0, {})").format(sds), remark)
    right = Markup("MultiNormal(0, {0} {1} {0}), with {0} = diag({2})")
    right = right.format(symbol("S"), symbol(f"cor_{grouping.name}"), sds)
    return Equation(Markup("({})").format(members), "∼", right, remark)


def centring(model: Model) -> Equation | None:
    """How the intercept that has the prior differs from the one that is reported, if it does."""
    centred = model.parameters("intercept", "threshold")
    if not centred or centred[0].name.startswith("b_") or len(model.recipe.columns) == 1:
        return None
    index, sign = ("[k]", "−") if model.ordinal else ("", "+")
    right = Markup("{} {} Σ<sub>c</sub> {} · mean({})")
    right = right.format(symbol(f"b_Intercept{index}"), sign, symbol("b", "c"), datum("x", "c"))
    return Equation(symbol(f"Intercept{index}"), "=", right)


def shared_priors(model: Model) -> list[SharedPrior]:
    """Every parameter that has a prior is in exactly one of these."""
    names: dict[tuple[str, str, str | None, str], list[str]] = {}
    for parameter in model.parameters():
        traits = (str(parameter.prior), restriction(parameter), parameter.key, parameter.role)
        names.setdefault(traits, []).append(parameter.name)
    return [SharedPrior(members, prior, limits, key) for (prior, limits, key, _), members in names.items()]
