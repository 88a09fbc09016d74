"""How much the estimates owe to the priors, by power-scaling (Kallioinen, Paananen, Bürkner and Vehtari 2024)."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import special

from priorline.design.family import Argument
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.priors import prior_support
from priorline.design.rows import Floats
from priorline.errors import listing
from priorline.posterior.checks.check import NO_EDIT, Check, amount
from priorline.posterior.fit import Fit

POWERS = 1 / 1.01, 1.01
THRESHOLD = 0.05  # That of the priorsense package.
DEFAULT_SHIFT = 0.5  # Posterior sds, as the priors' power doubles.
NEAR_BOUND = 2  # Posterior sds.
NATURAL: dict[str, tuple[float, ...]] = {"sd": (0,), "term": (-1, 0, 1)}  # The limits of spreads and correlations.
COLUMNS = ["parameter", "prior", "likelihood", "shift", "source", "diagnosis", "flagged"]


def power_weights(log_density: Floats) -> Floats:
    """Importance weights for the density raised to a slightly lower and a slightly higher power."""
    centred = log_density[None] - log_density.max()
    try:
        log_weights = [array_stats.power_scale_lw(centred, power, axis=(0, 1))[0] for power in POWERS]
    except ValueError:  # A flat density has no tail to smooth.
        log_weights = [(power - 1) * centred[0] for power in POWERS]
    return special.softmax(log_weights, axis=1)


def sensitivity(draws: Floats, weights: Floats) -> float:
    """How fast the distribution moves, in cumulative Jensen–Shannon distance for each doubling of the power."""
    if not np.ptp(draws):
        return 0.0
    lower, upper = weights[:, None]
    return float(array_stats.power_scale_sense(draws[None], lower, upper, *POWERS, chain_axis=0, draw_axis=1))


def sensitivity_table(fit: Fit, log_likelihood: Floats) -> pd.DataFrame:
    """One row for each parameter but the group effects.

    `shift` is how many posterior sds the mean moves as the priors' power doubles; `source` is the prior behind most.
    """
    model, log_priors = fit.model, fit.log_priors()
    priors = model.parameters()
    centred = log_priors - log_priors.mean(axis=0)
    by_prior = power_weights(centred.sum(axis=1))
    by_likelihood = power_weights(np.maximum(log_likelihood, -1e300))
    names = [name for key, v in fit.draws.variables.items() if v.listed and key[:2] != "r_" for name in v.names]
    shapes = {name for name, a in arguments(model).items() if a.default and a.bounds[0] >= 0 and a.bounds[1] == np.inf}
    means = [predictor.places for predictor in model.recipe.predictors if predictor.is_mean]
    table = []
    for name in names:
        # On the log scale, since `shape` and `nu` may have no mean, and their few largest draws would decide all.
        draws = np.log(np.maximum(fit[name], 1e-300)) if name in shapes else fit[name]
        z = (draws - draws.mean()) / (draws.std() or 1)
        prior, likelihood = sensitivity(z, by_prior), sensitivity(z, by_likelihood)
        shifts, narrowings = np.stack([z, z**2 / 2]) @ centred / len(z) * np.log(2)
        source = priors[int(np.hypot(shifts, narrowings).argmax())]
        diagnosis = "data" if prior < THRESHOLD else "prior and data" if likelihood >= THRESHOLD else "prior"
        # Data seldom pin down a spread or a shape, and the defaults are made for that. They also temper every large
        # effect a little, which is their purpose, so they count only where they rival the data.
        of_mean = any(source.column in range(places.start, places.stop) for places in means)
        rivals = (
            source.role in ("coefficient", "intercept")
            and of_mean
            and (prior > likelihood or abs(shifts.sum()) > DEFAULT_SHIFT)
        )
        flagged = diagnosis != "data" and (source.chosen or rivals)
        table.append((name, prior, likelihood, shifts.sum(), source.name, diagnosis, flagged))
    return pd.DataFrame(table, columns=COLUMNS)


def check_sensitivity(fit: Fit, table: pd.DataFrame, analysis: str) -> Check:
    number = "largest power-scaling sensitivity", float(table["prior"].max())
    if cut := next(filter(None, (cut_off(*pair, fit.model) for pair in fit.at_priors())), None):
        parameter, bound = cut
        brief = f"the prior of {parameter.name} cuts off its estimate"
        message = f"The draws of {parameter.name} pile up against {amount(bound)}, where {prior_named(parameter)} ends."
        remove = " or remove" * has_default(parameter, fit.model)
        advice = f"Unless that limit is certain, widen{remove} {prior_edit(parameter, analysis)}."
        return Check("prior_sensitivity", "warn", *number, message, advice, brief, parameters=(parameter.name,))
    flagged = table[table["flagged"]].sort_values("prior", ascending=False, kind="stable")
    if flagged.empty:
        message = f"The estimates barely move when the priors are strengthened or weakened (sensitivity {number[1]:.2g}"
        message += f", where {THRESHOLD} or more is notable)."
        if len(loose := table[table["diagnosis"] != "data"]):
            message = (
                f"The default priors have some say in {listing(loose['parameter'])} (sensitivity "
                f"up to {number[1]:.2g}), as is usual with few groups or rows, or a large effect."
            )
        return Check("prior_sensitivity", "pass", *number, message)
    worst = flagged.iloc[0]
    source = next(parameter for parameter in fit.model.parameters() if parameter.name == worst["source"])
    brief = f"the priors shape {listing(flagged['parameter'], 2)}"
    effect = "The data say little about it" if worst["diagnosis"] == "prior" else "Prior and data both pull on it"
    message = (
        f"The priors shape {listing(flagged['parameter'])}. The most sensitive is {worst['parameter']} "
        f"({worst['prior']:.2g}, where {THRESHOLD} or more is notable). {effect}: doubling the priors' weight moves it "
        f"by {abs(worst['shift']):.1f} posterior sd, mostly through {prior_named(source)}."
    )
    advice, shaped = prior_advice(source, fit.model, analysis), tuple(flagged["parameter"])
    return Check("prior_sensitivity", "warn", *number, message, advice, brief, parameters=shaped)


def arguments(model: Model) -> dict[str, Argument]:
    """By their names in summary.csv."""
    return {r.named(argument.name): argument for r in model.recipe.responses for argument in r.family.arguments}


def cut_off(parameter: Parameter, draws: Floats, model: Model) -> tuple[Parameter, float] | None:
    """A limit that the user's prior sets, and that the draws lean on. No power of a prior moves its limits."""
    if not parameter.chosen or parameter.role == "cor":
        return None
    natural = {name: a.bounds for name, a in arguments(model).items()}.get(
        parameter.name, NATURAL.get(parameter.role, ())
    )
    if parameter.prior.distribution != "uniform" and not has_default(parameter, model):
        return None  # A positive prior is how a non-linear parameter is declared to be positive.
    for bound in set(parameter.bounds) & set(prior_support(parameter.prior)):
        if bound not in natural and abs(draws.mean() - bound) < NEAR_BOUND * draws.std():
            return parameter, bound
    return None


def prior_named(parameter: Parameter) -> str:
    return f"the {'' if parameter.chosen else 'default '}prior {parameter.prior} of {parameter.name}"


def prior_edit(parameter: Parameter, analysis: str) -> str:
    return f'`{parameter.key}: {parameter.prior}` under the `priors` of "{analysis}"'


def has_default(parameter: Parameter, model: Model) -> bool:
    return not any(p.inner and parameter.name in model.coefficients[p.places] for p in model.recipe.predictors)


def prior_advice(source: Parameter, model: Model, analysis: str) -> str:
    if not source.chosen:
        return (
            f"{NO_EDIT} The data say too little, so report that the result depends on the prior. If other studies "
            f'say more, state it as `{source.name}: normal(mean, sd)` under the `priors` of "{analysis}".'
        )
    if source.name == "b_Intercept":
        return (
            "b_Intercept is the prediction with every predictor at zero, which may be far from the data. "
            f"Unless you mean that, remove {prior_edit(source, analysis)}, or set `Intercept` instead, "
            "which is the prediction at the predictors' means."
        )
    remove = ", or remove it to get the default" * has_default(source, model)
    return (
        "If that prior states what you know, keep it and say so when you report. "
        f"Otherwise widen {prior_edit(source, analysis)}{remove}."
    )
