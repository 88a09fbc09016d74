"""What the priors alone say about the response."""

from dataclasses import replace

import numpy as np
import pandas as pd

from priorline.design.densities import TruncatedPrior
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.links import PROBABILITY_LINKS
from priorline.design.model import Model
from priorline.design.parameters import Parameter
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.posterior.checks.check import Check, amount
from priorline.posterior.checks.sensitivity import has_default, prior_edit, prior_named
from priorline.posterior.prior import draw_prior
from priorline.posterior.subset import restricted

DRAWS, MOST_ROWS = 1000, 500
ABSURD = 1000  # Times the largest response.
CERTAIN = 10  # A linear predictor beyond this makes an event all but certain, or all but impossible.
TOO_OFTEN_LARGE, TOO_OFTEN_CERTAIN = 0.1, 0.4
VAGUE = 6  # A prior that moves the linear predictor by so many units, or sds of the response, is wider than a default.
LARGEST = 1e300
PROBABILITIES = np.array([0.005, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.995])


def prior_predictive(model: Model, rows: Rows, rng: np.random.Generator, analysis: str) -> tuple[Check, pd.DataFrame]:
    """The table has quantiles of single responses, and of the mean of a whole simulated dataset."""
    few = restricted(model, rows[np.sort(rng.permutation(len(rows))[:MOST_ROWS])])
    with np.errstate(all="ignore"):
        block = draw_prior(few, DRAWS, int(rng.integers(2**62))).likelihood(few.rows)
        simulated = tamed(block).simulate(rng)
    simulated = np.nan_to_num(simulated, nan=LARGEST).clip(-LARGEST, LARGEST)
    y, every = few.rows.y, model.rows.y
    if model.family.support is Support.NOMINAL:  # Its numbers have no order, so the first category stands for all.
        y, every, simulated = 1.0 * (y == 1), 1.0 * (every == 1), 1.0 * (simulated == 1)
    means = simulated.mean(axis=1)
    if model.link.name not in PROBABILITY_LINKS:
        absurd, too_often = (np.abs(simulated) > ABSURD * (np.abs(model.rows.y).max() or 1)).mean(), TOO_OFTEN_LARGE
        excess = f"{absurd:.0%} of the values are absurd: over {ABSURD:,} times the largest that was seen"
    else:
        absurd, too_often = certain_share(block, model), TOO_OFTEN_CERTAIN
        excess = f"{absurd:.0%} of the probabilities are absurd: all but 0 or 1"
    table = pd.DataFrame(
        {
            "probability": PROBABILITIES,
            "prior": np.quantile(simulated, PROBABILITIES, method="nearest"),
            "observed": np.quantile(y, PROBABILITIES, method="nearest"),
            "prior_mean": np.quantile(means, PROBABILITIES, method="nearest"),
            "observed_mean": np.average(every, weights=model.rows.weights),
        }
    )
    message = ranges(model, table)
    number = "share of absurd values", float(absurd)
    if model.recipe.curved and (undefined := float(np.isnan(block.eta).mean())) > TOO_OFTEN_LARGE:
        message = f"Under these priors the non-linear formula has no value {undefined:.0%} of the time."
        advice = "The fit leaves those values out. Give what must be positive a prior that is, such as `lognormal`."
        brief = "the priors allow impossible values"
        return Check("prior_predictive", "warn", number[0], undefined, message, advice, brief), table
    if absurd > too_often and (vaguest := vaguest_prior(model)):
        message += f" Under these priors {excess}. The widest is {prior_named(vaguest)}."
        advice = f"Narrow it, or remove {prior_edit(vaguest, analysis)} to get the default."
        advice = advice if has_default(vaguest, model) else f"Narrow {prior_edit(vaguest, analysis)}."
        return Check("prior_predictive", "warn", *number, message, advice, "the priors imply absurd values"), table
    if absurd > too_often:
        message += f" No prior is wider than usual, but together they are vague: {excess}."
    elif any(parameter.key for parameter in model.parameters()) and not means.min() <= y.mean() <= means.max():
        message += f" None of {DRAWS:,} datasets simulated from the priors has a mean as extreme as the data's."
        advice = f'Check the units of the `priors` of "{analysis}", the intercept\'s first, or remove them.'
        advice = f'Check the units of the `priors` of "{analysis}".' if model.recipe.curved else advice
        return Check("prior_predictive", "warn", *number, message, advice, "the priors rule out the data"), table
    return Check("prior_predictive", "pass", *number, message), table


def certain_share(block: Likelihood, model: Model) -> float:
    etas = [block.parameters[p.parameter].eta for p in model.response.predictors if p.is_mean]
    return float(np.mean([(np.abs(eta) > CERTAIN).mean() for eta in etas]))


def tamed(block: Likelihood) -> Likelihood:
    """Within the range that generators accept. The values are absurd either way."""
    positive = {argument.name for argument in block.family.arguments if argument.bounds[0] >= 0}

    def clipped(name: str, parameter: Linked) -> Floats:
        # A non-linear formula may have no value, or without a link one that the family does not allow.
        parameter = replace(parameter, eta=np.nan_to_num(parameter.eta, nan=LARGEST))
        if name == "mu" and parameter.link.name not in block.family.links:
            return np.clip(parameter.eta, 1e-9, 1 - 1e-9 if block.family.links[0] in PROBABILITY_LINKS else 1e100)
        if parameter.link.name != "identity" or (name == "mu" and block.family.logs_response):
            return np.clip(parameter.eta, -230, 230)
        return np.clip(parameter.eta, 1e-100, 1e100) if name in positive else np.clip(parameter.eta, -LARGEST, LARGEST)

    return block.changed(clipped)


def averaged(model: Model) -> str:
    """What the mean of a dataset is, where single values would only span the categories."""
    name, levels = model.response.name, model.response.levels
    return {
        Support.BINARY: f"the share of events in {name}",
        Support.ORDINAL: f"the mean category of {name}",
        Support.NOMINAL: f"the share of {name} = {''.join(levels[:1])}",
    }.get(model.family.support, "")


def ranges(model: Model, table: pd.DataFrame) -> str:
    at = table.set_index("probability")
    low, high, name = at.loc[0.05], at.loc[0.95], model.response.name
    if what := averaged(model):
        share, total = low["observed_mean"], model.rows.weights.sum()
        events = f" ({share * total:,.0f} in {total:,.0f})" * (model.family.support is not Support.ORDINAL)
        return (
            f"Before the data, the priors put {what} between {amount(low['prior_mean'], 2)} and "
            f"{amount(high['prior_mean'], 2)} (90%); in the data it is {amount(share, 2)}{events}."
        )
    return (
        f"Before the data, the priors put {name} between {amount(low['prior'])} and {amount(high['prior'])} (90%); "
        f"the data run from {amount(model.rows.y.min(), 6)} to {amount(model.rows.y.max(), 6)}."
    )


def vaguest_prior(model: Model) -> Parameter | None:
    """The user's prior that moves the linear predictor most, if it is far wider than a default."""
    rows, reach = model.rows, {}
    y: Floats = np.log(rows.y[rows.y > 0]) if model.family.logs_response else rows.y
    unit = (y.std() or 1) if model.link.name == "identity" else 1
    units = {predictor.prefix: unit if predictor.is_mean else 1 for predictor in model.recipe.predictors}
    columns = np.sqrt(((rows.x - model.centre) ** 2).mean(axis=0))
    for predictor in model.recipe.predictors:
        columns[predictor.places] /= units[predictor.prefix]
    # How far one unit of each parameter moves its predictor. Shapes and shares have no such measure.
    sizes = {p.name: columns[p.column] for p in model.parameters() if p.column is not None}
    sizes |= {
        argument.name: 1 / unit
        for argument in model.family.arguments
        if argument.default is None and not argument.below_response
    }
    for grouping, group in zip(model.recipe.groupings, rows.groups, strict=True):
        for name, prefix, z in zip(grouping.sds, grouping.prefixes, group.z.T, strict=True):
            sizes[name] = np.sqrt((z**2).mean()) / units[prefix]
    for parameter in model.parameters():
        if parameter.chosen and parameter.name in sizes:
            low, high = TruncatedPrior(parameter).ppf(np.array([0.16, 0.84]))
            reach[parameter] = (high - low) / 2 * sizes[parameter.name]
    return max((parameter for parameter in reach if reach[parameter] > VAGUE), key=reach.__getitem__, default=None)
