"""The expected response in given groups, or averaged over the distribution of groups."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from msgspec import structs
from scipy import special

from priorline.design.language.parser import parse
from priorline.design.links import Link
from priorline.design.matrix import apply_recipe
from priorline.design.model import Model
from priorline.design.recipe import Recipe
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support
from priorline.design.tables.dataset import Table
from priorline.posterior.fit import BLOCK_CELLS, Fit

# "known" and "zero" are as in Fit. "population" integrates the effects out.
Scope = Literal["known", "zero", "population"]
LARGEST = 1e300  # Stands in for an overflow, which would make a quantile NaN.


def predictor_rows(recipe: Recipe, table: Table) -> Rows:
    """Rows from the right side of the formula alone, so with one trial each."""
    right = parse(recipe.formula).children[1]
    return apply_recipe(structs.replace(recipe, formula=f"`.response` ~ {right}"), table, response=False)


def categories(model: Model) -> list[str]:
    """Labels for the last axis of `expected`."""
    return model.recipe.response_levels if model.ordinal else [""]


def response_unit(model: Model) -> str:
    """What `expected` measures."""
    response, levels = model.recipe.response, model.recipe.response_levels
    if model.family.support is Support.BINARY:
        return f"probability of {response} = {levels[1] if levels else 1}"
    if model.family.support is Support.SUCCESSES:
        return f"probability of {response} in one trial"
    return f"probability of each category of {response}" if model.ordinal else response


def slices(fit: Fit, count: int) -> Iterator[slice]:
    """Blocks of rows whose `expected` is small."""
    step = max(1, BLOCK_CELLS // (len(fit) * len(categories(fit.model))))
    return (slice(start, start + step) for start in range(0, count, step))


def expected(fit: Fit, rows: Rows, scope: Scope) -> Floats:
    """draws × rows × categories: the mean, the probability in one trial, or that of each ordinal category."""
    return mean_response(fit, predictor_in(fit, rows, scope), spread_of_groups(fit, rows, scope))


def predictor_in(fit: Fit, rows: Rows, scope: Scope) -> Floats:
    return fit.linear_predictor(rows, "known" if scope == "known" else "zero")


def spread_of_groups(fit: Fit, rows: Rows, scope: Scope) -> Floats | None:
    """The variance of the effects that `scope` integrates out, if there are any."""
    return group_variance(fit, rows) if scope == "population" and rows.groups else None


def mean_response(fit: Fit, eta: Floats, variance: Floats | None) -> Floats:
    """`expected`, for a linear predictor that is Normal(eta, variance). It may overwrite `eta`."""
    model, link = fit.model, fit.model.link
    if model.ordinal:
        spread = None if variance is None else variance[..., None]
        below = mean_probability(link, fit.auxiliary["thresholds"] - eta[..., None], spread)
        return np.diff(below, prepend=0, append=1)
    if link.name == "identity" and not model.family.logs_response:
        return eta[..., None]
    if link.name in ("log", "identity"):
        eta += 0 if variance is None else variance / 2
        eta += fit.auxiliary["sigma"] ** 2 / 2 if model.family.logs_response else 0
        return (np.exp(np.minimum(eta, np.log(LARGEST))) * (1 - fit.auxiliary.get("zi", 0)))[..., None]
    return mean_probability(link, eta, variance)[..., None]


def group_variance(fit: Fit, rows: Rows) -> Floats:
    """draws × rows: the variance that new groups add to the linear predictor."""
    total = np.zeros((len(fit), len(rows)))
    for factor, group in zip(fit.covariance_factors, rows.groups, strict=True):
        for column in np.moveaxis(factor, 2, 0):
            total += (column @ group.z.T) ** 2
    return total


def mean_probability(link: Link, eta: Floats, variance: Floats | None) -> Floats:
    """The mean of the inverse link over Normal(eta, variance)."""
    with np.errstate(over="ignore"):
        if variance is None:
            return link.inverse(eta)
        if link.name == "probit":
            return special.ndtr(eta / np.sqrt(1 + variance))
        # The trapezoid rule converges geometrically once its step is within the link's own scale, so a wide
        # spread gets more nodes. Gauss-Hermite nodes are too far apart there.
        sd, mean = np.broadcast_to(np.sqrt(variance), eta.shape), np.empty_like(eta)
        halvings = np.ceil(np.log2(np.clip(sd / (1.5 if link.name == "logit" else 0.6), 1, 64))).astype(int)
        for count in range(halvings.max() + 1):
            chosen, nodes = halvings == count, np.linspace(-6, 6, 12 * 2**count + 1)
            centre, spread = eta[chosen], sd[chosen]
            weights = special.softmax(-(nodes**2) / 2)
            mean[chosen] = sum(w * link.inverse(centre + node * spread) for node, w in zip(nodes, weights, strict=True))
        return mean


def with_levels(rows: Rows, levels: list[np.ndarray]) -> Rows:
    """The same rows, placed in other groups."""
    return replace(rows, groups=tuple(replace(g, level=level) for g, level in zip(rows.groups, levels, strict=True)))


def quantiles(draws: Floats, interval: float, whole: bool = False) -> Floats:
    """The median and both ends of the interval, along the first axis. `whole` keeps to values that were drawn."""
    ordered = np.sort(np.ascontiguousarray(np.moveaxis(np.clip(draws, -LARGEST, LARGEST), 0, -1)))
    shares = [0.5, (1 - interval) / 2, (1 + interval) / 2]
    return np.quantile(ordered, shares, axis=-1, method="inverted_cdf" if whole else "linear", overwrite_input=True)
