"""The log density of what was observed in a row, with its missing and noisy values integrated out.

Given a drawn value, a row would be scored by an unknown that was fitted to it, and a held-out row has no draws at all.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from priorline.design.family import HALF_LOG_2PI
from priorline.design.joint.density import freeing, imputed_terms
from priorline.design.joint.integration import is_integrable
from priorline.design.recipe import Response
from priorline.design.rows import Floats, Rows
from priorline.posterior.quadrature import LogDensity, integrate_normal, squared

if TYPE_CHECKING:
    from priorline.posterior.fit import Fit

QUADRATURE_CELLS, FEWEST_DRAWS = 1_000_000, 400  # draws × rows that have no closed form


def log_density(fit: "Fit", etas: Mapping[str, Floats], rows: Rows) -> Floats:
    """`etas` have the stand-ins in place of the unknown values."""
    imputed = [response for response in fit.model.recipe.responses if response.imputed and fit.model.recipe.parts]
    if not imputed or is_integrable(fit.model.recipe):
        return fit.model.joint(etas, fit.values, rows).pointwise()
    latent = np.column_stack([rows.of(response.key).given["latent"] > 0 for response in imputed])
    values = np.zeros((len(fit), len(rows)))
    seen = sum(rows.observed(response.key).weights for response in fit.model.recipe.responses) > 0
    for pattern in np.unique(latent[seen], axis=0):
        at = np.flatnonzero(seen & (latent == pattern).all(axis=1))
        unknown = [response for response, has in zip(imputed, pattern, strict=True) if has]
        own = {prefix: np.ascontiguousarray(eta[:, at]) for prefix, eta in etas.items()}
        values[:, at] = integral(fit, given_shifts(fit, own, rows[at], unknown), len(at), unknown)
    return values


def given_shifts(fit: "Fit", etas: dict[str, Floats], rows: Rows, unknown: list[Response]) -> LogDensity:
    """The rows' density, as a function of how far the unknown values lie from their stand-ins."""
    recipe = fit.model.recipe
    responses = [response for response in recipe.responses if response.imputed]
    stand_ins = {response.name: freeing(response).apply(rows.of(response.key).y) for response in responses}

    def density(shifts: Floats) -> Floats:
        free = stand_ins | {r.name: stand_ins[r.name] + shifts[..., k] for k, r in enumerate(unknown)}
        imputed = {response.name: freeing(response).inverse(free[response.name]) for response in responses}
        moved = {
            p.prefix: etas[p.prefix] + imputed_terms(p, imputed, fit.values, rows, rows.x)
            for p in recipe.predictors
            if p.imputed
        }
        free = {f"mi {name}": values for name, values in free.items()}
        return fit.model.joint(etas | moved | free, fit.values, rows).pointwise()

    return density


@np.errstate(all="ignore")
def integral(fit: "Fit", density: LogDensity, count: int, unknown: list[Response]) -> Floats:
    size = len(unknown)
    if not size:
        return density(np.zeros((1, count, 0)))
    spans = np.array([np.ptp(freeing(r).apply(fit.model.rows.of(r.key).y)) for r in unknown])
    constant = size * HALF_LOG_2PI + np.log(spans).sum()
    # ∫ f(u) du = ∫ f(s z) s / φ(z) φ(z) dz, for a normal that is wider than all the data.
    root = np.broadcast_to(np.eye(size), (len(fit), count, size, size))
    return constant + integrate_normal(lambda z: density(z * spans) + squared(z) / 2, root)[0]


def affordable(fit: "Fit") -> "Fit":
    """With fewer draws, where many rows need quadrature."""
    recipe, rows = fit.model.recipe, fit.model.rows
    if not recipe.parts or is_integrable(recipe):
        return fit
    unknowns = sum(rows.of(r.key).given["latent"] > 0 for r in recipe.responses if r.imputed)
    work = np.sum(np.where(unknowns, 3.0 ** (unknowns - 1), 0))
    wanted = max(FEWEST_DRAWS, int(QUADRATURE_CELLS // max(work, 1)))
    return fit.thinned(wanted) if wanted < len(fit) else fit
