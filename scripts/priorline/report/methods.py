"""A model in the words of a methods paragraph."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from priorline.design.audit import Audit
from priorline.design.model import Model
from priorline.design.parameters import Parameter, Role
from priorline.design.recipe import Predictor, Recipe, Response
from priorline.design.rows import Grouping
from priorline.errors import listing
from priorline.posterior.prior import restriction
from priorline.report.numbers import plain
from priorline.report.tables import Row

CLASSES = {
    "coefficient": "coefficients",
    "threshold": "thresholds",
    "sd": "group-level standard deviations",
    "cor": "group-level correlation matrices",
}
MOST_NAMES = 8
COMPUTATIONS = {  # By the kinds in effects.csv.
    ("ratio",): "ratios as the exponential of a change in the linear predictor",
    ("contrast", "marginal_effect"): "differences and slopes by changing one predictor in every row "
    "and averaging the expected response over the rows",
    ("swing",): "a curve's swing as its highest minus its lowest expected response",
    ("prediction_interval",): "the prediction interval from the true effect of a new study",
    ("variance_share",): "shares of variance as intraclass correlations",
}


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
        sentences.append(f"We modelled {series(each)}, with {ties}.")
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
        parts += [f"the coefficient{'s' * (len(slopes) > 1)} of {series(slopes)}{owner(predictor)}"] if slopes else []
    if len(grouping.coefficients) == 1:
        manner = ""
    else:
        manner = {1: " correlated", len(grouping.coefficients): " uncorrelated"}.get(
            len(grouping.blocks), " partly correlated"
        )
    sentence = f"We let {' and '.join(parts)} vary by {grouping.name}, with{manner} normally distributed effects."
    return f"{sentence} {grouping.structure.explanation(grouping.name)}" if grouping.structure else sentence


def prior_words(model: Model) -> str:
    """The user's priors one by one, and the defaults by kind. The table of priors has their numbers."""
    sizes = Counter(parameter.role for parameter in model.stated())
    own: dict[tuple[str, Role], list[Parameter]] = {}
    defaults: dict[str, dict[str, None]] = {}
    for p in model.stated():
        if p.key is None:
            kind = CLASSES.get(p.role, "intercepts" if p.role == "intercept" else p.name.partition("[")[0])
            defaults.setdefault(p.prior.distribution, {})[kind] = None
        else:
            limits = restriction(p)
            own.setdefault((p.prior.spelt(17) + f" ({limits})" * bool(limits), p.role), []).append(p)
    chosen = "; ".join(f"{prior} for {named(members, sizes[role])}" for (prior, role), members in own.items())
    kinds = "; ".join(f"{distribution} for {series(names)}" for distribution, names in defaults.items())
    rest = (
        f"{'The other' if own else 'All'} priors were priorline's defaults, which are proper, meant to be weak, "
        f"and scaled to the data where a parameter has units ({kinds})."
    )
    return " ".join([f"We set the priors {chosen}."] * bool(own) + [rest] * bool(defaults))


def effect_words(effects: list[Row]) -> str:
    """How the effects that the analysis has were computed."""
    kinds = {row["kind"] for row in effects}
    ways = [words for own, words in COMPUTATIONS.items() if kinds.intersection(own)]
    asked = [
        f"{row['term']} as {row['expression']}" for row in effects if row.get("expression", "") not in ("", row["term"])
    ]
    sentences = [f"We computed effects in every posterior draw: {'; '.join(ways)}."] * bool(ways)
    return " ".join(sentences + [f"We defined {'; '.join(asked)}."] * bool(asked))


def concern(finding: dict[str, Any]) -> str:
    """Its brief, which names only the first few parameters, with all of them or else their number."""
    names, brief = finding.get("parameters", ()), str(finding["brief"])
    for shown in range(1, min(len(names), MOST_NAMES)):
        whole = series(names) if len(names) <= MOST_NAMES else f"{len(names):,} parameters"
        brief = brief.replace(listing(names, shown), whole)
    return brief


def series(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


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
