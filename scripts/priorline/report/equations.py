"""A model as equations in plain HTML, which needs no script and wraps on a narrow page."""

import re
from dataclasses import dataclass

from markupsafe import Markup, escape

from priorline.design.joint.writing import parts_of
from priorline.design.model import Model
from priorline.design.naming import group_effects_name
from priorline.design.recipe import Predictor, Recipe, Response
from priorline.design.rows import Grouping
from priorline.design.term import prefixed
from priorline.figures.wording import subject
from priorline.posterior.prior import restriction
from priorline.report.numbers import plain

MOST_TERMS = 14  # More are written as a sum.
REMARKS = {  # What each response term does to the likelihood.
    "trials": "The number of trials is known.",
    "se": "The standard error se of each row is known.",
    "se_sigma": "Each row also has a known standard error se, so that √(sigma² + se²) takes the place of sigma.",
    "rate": "μ is the rate for one unit of exposure. It is multiplied by the row's exposure, and so is any shape.",
    "trunc": "The distribution is truncated: the density is divided by the probability between the row's bounds.",
    "bhaz": "bhaz() sets the number of splines, or gives each stratum shares of its own.",
    "weights": "Each row's log-likelihood is multiplied by its weight.",
    "cens": "A censored row counts by the probability of the range in which its value lies: "
    "above the recorded one if it is right-censored, below if left-censored, and between the two if interval-censored.",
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
    """Each likelihood with its linear predictors, and the distribution of each block of group effects."""
    recipe, lines = model.recipe, []
    for response in recipe.responses:
        lines += [likelihood(response), *(linear_predictor(recipe, response, p) for p in response.predictors)]
    lines += residuals(recipe) + [
        measurement(r)
        for r, part in zip(recipe.responses, parts_of(recipe) if recipe.parts else [], strict=False)
        if part.noise
    ]
    return lines + [effects(grouping, block) for grouping in recipe.groupings for block in grouping.blocks]


def residuals(recipe: Recipe) -> list[Equation]:
    if not recipe.residuals:
        return []
    names = Markup(", ").join(datum(response.name) for response in recipe.responses)
    kind = Markup("MultiStudentT({}, ").format(symbol("nu")) if recipe.response.shared else Markup("MultiNormal(")
    right = Markup("{0}{1}, {2} {3} {2})").format(kind, symbol("μ", "i"), symbol("S"), symbol("rescor"))
    remark = "Together, with each response's μ, and its sigma on the diagonal of S. The lines above are the margins."
    return [Equation(Markup("({})").format(names), "∼", right, remark)]


def measurement(response: Response) -> Equation:
    right = Markup("Normal({}, {})").format(datum(response.name), datum("se"))
    return Equation(datum(f"measured {response.name}"), "∼", right, f"Above, {response.name} is the true value.")


def symbol(name: str, index: str = "") -> Markup:
    return Markup("<var>{}</var>").format(name) + (Markup("<sub>{}</sub>").format(index) if index else "")


def datum(name: str, index: str = "i") -> Markup:
    """Data are upright, and parameters italic."""
    return Markup("{}<sub>{}</sub>").format(name, index)


def subscript(response: Response) -> str:
    return f"{response.key}, i" if response.key else "i"


def likelihood(response: Response) -> Equation:
    family, linear = response.family, response.mean.linear
    words = {name: symbol(name) for name in ("thresholds", *response.fixed)}
    words |= {name: symbol(response.named(name)) for name in response.unknowns}
    words |= {name: symbol(response.named(name)) for name in response.unknowns}
    words |= {
        name: symbol(name, subscript(response)) for _, name in (subject(response, p) for p in response.predictors)
    }
    words |= {"trials": datum("trials")} | ({"sigma": datum("se")} if "se" in response.terms else {})
    right = Markup(re.sub(r"\w+", lambda word: words.get(word[0], word[0]), str(escape(family.notation))))
    remarks = [family.meaning, *[f"The link is {response.mean.link_name}."] * ("η" in family.notation)]
    if linear.thresholds:
        name, count = linear.intercepts[0].replace("[1]", "[k]"), linear.thresholds + 1
        remarks.append(f"Threshold k is {name}, where k counts the {count} ordered categories from the lowest.")
    for argument in family.arguments:
        if argument.name in response.fixed:
            remarks.append(
                f"{argument.name} is {argument.meaning}; it is fixed at {plain(response.fixed[argument.name])}."
            )
        elif argument.name in (*response.unknowns, *(p.parameter for p in response.predictors)):
            remarks.append(f"{argument.name} is {argument.meaning}.")
    remarks += [REMARKS[term] for term in response.terms if term in REMARKS]
    remarks += [f"Where {response.name} is not known, it is a parameter, and mi() reads that."] * response.imputed
    return Equation(datum(response.name), "∼", right, " ".join(remarks))


def linear_predictor(recipe: Recipe, response: Response, predictor: Predictor) -> Equation:
    terms, remarks = linear_terms(recipe, predictor)
    terms += [datum(term.summand()) for term in predictor.terms[1:] if term.summand()]
    remarks += dict.fromkeys(term.explanation() for term in predictor.terms[1:])
    for grouping in recipe.groupings:
        places = grouping.places(predictor.prefix)
        terms += [times(effect(grouping, datum(grouping.name), at), grouping.column(at)) for at in places]
    terms += [datum(offset) for offset in predictor.offsets]
    remarks += [f"The offset, {' + '.join(predictor.offsets)}, has no coefficient."] * bool(predictor.offsets)
    link, name = subject(response, predictor)
    remarks += ["logm1(x) is log(x − 1)."] * (link == "logm1")
    left = (
        Markup("{}({})").format(link, symbol(name, subscript(response))) if link else symbol(name, subscript(response))
    )
    spans = (Markup('<span class="term">{}{}</span>').format("+ " * bool(i), term) for i, term in enumerate(terms))
    return Equation(left, "=", Markup(" ").join(spans) or Markup("0"), " ".join(remarks))


def linear_terms(recipe: Recipe, predictor: Predictor) -> tuple[list[Markup], list[str]]:
    """The intercept and the slopes, and remarks on them."""
    linear = predictor.linear
    columns, names = linear.columns[linear.intercept :], linear.coefficients[linear.intercept :]
    terms = [] if linear.thresholds else list(map(symbol, linear.intercepts))
    if len(columns) > MOST_TERMS:
        remark = f"The sum is over the {len(columns):,} columns x of the model matrix, named with the priors below."
        return [*terms, Markup("Σ<sub>c</sub> {} · {}").format(slope(predictor), datum("x", "ic"))], [remark]
    coded = any(f"{name}{levels[-1]}" in columns for name, levels in recipe.levels.items())
    remark = "A column that is named after a level is 1 in that level's rows, and otherwise 0."
    return terms + [times(symbol(name), column) for name, column in zip(names, columns, strict=True)], [remark] * coded


def slope(predictor: Predictor) -> Markup:
    """That of any column c."""
    return symbol(prefixed("b", predictor.prefix).rstrip("_"), "c")


def times(coefficient: Markup, column: str) -> Markup:
    return coefficient if column == "Intercept" else Markup("{} · {}").format(coefficient, datum(column))


def effect(grouping: Grouping, level: Markup, place: int) -> Markup:
    name = group_effects_name(grouping, grouping.prefixes[place])
    return Markup("{}[{}, {}]").format(symbol(name), level, grouping.column(place))


def effects(grouping: Grouping, block: list[int]) -> Equation:
    members = Markup(", ").join(effect(grouping, Markup("<i>j</i>"), at) for at in block)
    sds = Markup(", ").join(symbol(grouping.sds[at]) for at in block)
    remark = f"Independently for each of the {len(grouping.levels):,} levels j of {grouping.name}."
    if grouping.structure:
        remark = f"For the {len(grouping.levels):,} levels j. {grouping.structure.explanation(grouping.name)}"
    if grouping.by:
        remark = f"Independently for each level j of {grouping.name} with {grouping.by[block[0] % len(grouping.by)]}."
    if len(block) == 1:
        return Equation(members, "∼", Markup("Normal(0, {})").format(sds), remark)
    right = Markup("MultiNormal(0, {0} {1} {0}), with {0} = diag({2})")
    right = right.format(symbol("S"), symbol(f"cor_{grouping.name}"), sds)
    return Equation(Markup("({})").format(members), "∼", right, remark)


def centring(model: Model) -> list[Equation]:
    """How each intercept that has a prior differs from the one that is reported, where it does."""
    names = {p.column: p.name.partition("[")[0] for p in model.parameters("intercept", "threshold")}
    lines = []
    for predictor in model.recipe.predictors:
        linear = predictor.linear
        if linear.intercept and linear.columns[1:] and not names[linear.start].startswith("b_"):
            index, sign = ("[k]", "−") if linear.thresholds else ("", "+")
            reported = symbol(linear.intercepts[0].partition("[")[0] + index)
            right = Markup("{} {} Σ<sub>c</sub> {} · mean({})").format(
                reported, sign, slope(predictor), datum("x", "c")
            )
            raw = predictor.imputed and not model.centre[linear.places][list(predictor.imputed)].any()
            remark = "As in brms, the sum leaves out the columns with mi()." if raw else ""
            lines.append(Equation(symbol(names[linear.start] + index), "=", right, remark))
    return lines


def shared_priors(model: Model) -> list[SharedPrior]:
    """Every parameter that has a prior is in exactly one of these."""
    names: dict[tuple[str, str, str | None, str], list[str]] = {}
    for parameter in model.stated():
        traits = (str(parameter.prior), restriction(parameter), parameter.key, parameter.role)
        names.setdefault(traits, []).append(parameter.name)
    return [SharedPrior(members, prior, limits, key) for (prior, limits, key, _), members in names.items()]
