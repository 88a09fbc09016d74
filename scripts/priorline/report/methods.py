"""A model in the words of a methods paragraph."""

from priorline.design.audit import Audit
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.recipe import Predictor, Recipe, Response
from priorline.design.rows import Grouping
from priorline.errors import listing
from priorline.figures.wording import is_scaled_default
from priorline.posterior.prior import restriction
from priorline.report.numbers import plain

CLASSES = {
    "coefficient": "coefficients",
    "threshold": "thresholds",
    "sd": "group-level standard deviations",
    "cor": "group-level correlation matrices",
}
MOST_PRIORS = 6  # Of one class. More are summed up.


def family_words(model: Model | Response) -> str:
    name = model.family.name
    for spelling, words in model.family.spellings:
        name = name.replace(spelling, words)
    return name.replace("_", " ")


def design_words(model: Model, audit: Audit) -> list[str]:
    """Sentences on what the formula has beyond the predictors of the mean."""
    recipe = model.recipe
    sentences = joint_words(model) + [words for response in recipe.responses for words in argument_words(response)]
    sentences += dict.fromkeys(term.explanation() for p in recipe.predictors for term in p.terms[1:])
    sentences += [group_words(recipe, grouping) for grouping in recipe.groupings if not grouping.latent]
    sentences += [f"The offset{owner(p)} was {' + '.join(p.offsets)}." for p in recipe.predictors if p.offsets]
    sides = [
        f"{count:,} {kind}" for kind, count in audit.censoring.items() if count and not kind.startswith("observed")
    ]
    texts = {
        "se": "Each observation's standard error was taken as known.",
        "se_sigma": "Each observation's known standard error was added to the residual one, in quadrature.",
        "rate": "The expected count was proportional to each observation's exposure.",
        "trunc": "The likelihood was truncated to the range in which a value could be observed.",
        "weights": "Each observation's log-likelihood was multiplied by its weight.",
        "cens": f"The likelihood allowed for censoring ({' and '.join(sides) or 'none censored'}).",
    }
    terms = dict.fromkeys(term for response in recipe.responses for term in response.terms)
    return [*filter(None, sentences), *(texts[term] for term in terms if term in texts)]


def joint_words(model: Model) -> list[str]:
    recipe, sentences = model.recipe, []
    if recipe.responses[1:]:
        each = [f"{r.name} as {family_words(r)} with the {r.mean.link_name} link" for r in recipe.responses]
        ties = "correlated residuals" if recipe.residuals else "no correlation of their residuals"
        sentences.append(f"We modelled {listing(each, len(each))}, with {ties}.")
    for response in (response for response in recipe.responses if response.imputed):
        given = model.rows.of(response.key).given
        if missing := int(given["missing"].sum()):
            imputed = f"We imputed {missing:,} missing value{'s' * (missing > 1)} of {response.name} within the model"
            sentences.append(f"{imputed}, taking them to be missing at random.")
        if "noise" in given:
            sentences.append(f"We took {response.name} to be measured with normal errors of known standard deviation.")
    return sentences


def argument_words(response: Response) -> list[str]:
    """On the family's other parameters that have a formula, or that the user fixed."""
    links, sentences = {p.parameter: p.link_name for p in response.predictors}, []
    for argument in response.family.arguments:
        name, meaning = argument.name, argument.meaning + f" of {response.name}" * bool(response.key)
        if name in links:
            sentences.append(f"We gave {name} ({meaning}) its own linear predictor, on the {links[name]} scale.")
        elif response.fixed.get(name, argument.fixed) != argument.fixed:
            sentences.append(f"We fixed {name} ({meaning}) at {plain(response.fixed[name])}.")
    return sentences


def owner(predictor: Predictor) -> str:
    return f" for {predictor.prefix}" * bool(predictor.prefix)


def group_words(recipe: Recipe, grouping: Grouping) -> str:
    parts = []
    for predictor in recipe.predictors:
        columns = [grouping.column(place) for place in grouping.places(predictor.prefix)]
        slopes = [name for name in columns if name != "Intercept"]
        parts += [f"the intercept{owner(predictor)}"] * (len(slopes) < len(columns))
        parts += [f"the coefficient{'s' * (len(slopes) > 1)} of {listing(slopes)}{owner(predictor)}"] * bool(slopes)
    if len(grouping.coefficients) == 1:
        manner = ""
    else:
        manner = {1: " correlated", len(grouping.coefficients): " uncorrelated"}.get(
            len(grouping.blocks), " partly correlated"
        )
    sentence = f"We let {' and '.join(parts)} vary by {grouping.name}, with{manner} normally distributed effects."
    return f"{sentence} {grouping.structure.explanation(grouping.name)}" if grouping.structure else sentence


def prior_words(model: Model) -> str:
    """One clause for each prior, in which every parameter is accounted for."""
    roles: dict[str, list[Parameter]] = {}
    for parameter in model.stated():
        roles.setdefault(parameter.role, []).append(parameter)
    return "; ".join(clause for members in roles.values() for clause in role_clauses(members))


def role_clauses(parameters: list[Parameter]) -> list[str]:
    scaled = [p for p in parameters if is_scaled_default(p)]
    if len({p.prior for p in scaled}) <= MOST_PRIORS:
        scaled = []
    shared: dict[str, list[Parameter]] = {}
    for parameter in parameters:
        if parameter not in scaled:
            prior = parameter.prior.spelt(3 if parameter.key is None else 17)
            shared.setdefault(qualified(prior, parameter), []).append(parameter)
    if scaled:
        low, high = (plain(f"{end(p.prior.arguments[-1] for p in scaled):.3g}") for end in (min, max))
        shared[qualified("student_t(3, 0, s)", scaled[0], f"s from {low} to {high}, scaled to the data")] = scaled
    return [f"{prior} for {named(members, len(parameters))}" for prior, members in shared.items()]


def qualified(prior: str, parameter: Parameter, more: str = "") -> str:
    notes = [note for note in ("default" * (parameter.key is None), more, restriction(parameter)) if note]
    return f"{prior} ({', '.join(notes)})" if notes else prior


def named(members: list[Parameter], in_class: int) -> str:
    first = members[0]
    where = " at the predictors' means" if first.name.startswith("Intercept") else " with all predictors at zero"
    if first.role == "intercept" and in_class > 1:
        return " and ".join(member.name for member in members) + where
    if first.role == "intercept":
        return f"the intercept{where}"
    if any(member.name == "rescor" for member in members):
        return " and ".join(member.name for member in members)
    if len(members) == 1 or first.role not in CLASSES or (len(members) < in_class and len(members) <= 3):
        words = " and ".join(member.name for member in members)
    else:
        words = f"{'all' if len(members) == in_class else f'{len(members):,} of the'} {CLASSES[first.role]}"
    return words + where * (first.role == "threshold")
