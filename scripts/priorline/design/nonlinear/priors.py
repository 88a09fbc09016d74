"""The parameters of a non-linear formula have units that only the user knows, so the user's priors set their scale."""

from collections.abc import Callable, Mapping

from priorline.design.parameters import Slot
from priorline.design.recipe import Predictor, Recipe
from priorline.errors import UserError, listing
from priorline.plan.schema.prior import Prior

# A typical size of a value, from the distribution's arguments. Those not listed end in a location and a scale.
SIZES: dict[str, Callable[..., float]] = {
    "exponential": lambda rate: 1 / rate,
    "gamma": lambda shape, rate: shape / rate,
    "inv_gamma": lambda shape, scale: scale / shape,
    "lognormal": lambda location, scale: 2.718 ** min(location + scale, 300),
    "beta": lambda a, b: a / (a + b),
    "uniform": lambda low, high: max(abs(low), abs(high)) / 2,
}


def inner_scale(predictor: Predictor, given: Mapping[str, Prior]) -> float:
    """For the defaults of its sds: the size that the prior of its first coefficient expects."""
    keys = [*predictor.linear.coefficients[:1], f"b_{predictor.prefix}"]
    prior = next((given[key] for key in keys if key in given), None)
    if prior is None or not predictor.linear.columns:
        return 1.0
    if prior.distribution in SIZES:
        return float(SIZES[prior.distribution](*prior.arguments))
    return float(sum(number**2 for number in prior.arguments[-2:]) ** 0.5 or 1)


def check_given(given: Mapping[str, Prior], slots: list[Slot], recipe: Recipe) -> None:
    unset = [slot.column for slot in slots if slot.column is not None and not given.keys() & slot.keys]
    lacking = [p for p in recipe.predictors if p.inner and any(p.places.start <= c < p.places.stop for c in unset)]
    if lacking:
        keys = [f"b_{predictor.prefix}" for predictor in lacking]
        raise UserError(
            f"priors: the parameters of a non-linear formula have no default prior, so give one for "
            f"{listing(keys, 20)}, as in `{keys[0]}: normal(mean, sd)`. It covers the intercept too."
        )
