"""Linear mixed models with one grouping factor, as lme4's lmer (Bates et al. 2015).

This is the model of statsmodels' MixedLM, whose search often fails, above all where a variance is near zero.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, sparse
from statsmodels.tools.numdiff import approx_hess

from priorline.design.model import Model
from priorline.design.naming import correlated_pairs
from priorline.design.rows import Floats
from priorline.posterior.classical.linear import linear_response
from priorline.posterior.classical.record import ClassicalFit, NoClassicalFit, check_converged, whitening

MOST_COVARIANCES = 21  # Six correlated effects. The search differences each one, and is slow beyond.
RATIOS = np.geomspace(1e-2, 1e6, 33)  # Of a group sd to sigma, at which to look for optima.
FLATTEST = 1e-2  # Where a variance is zero its correlations do not matter, and the criterion is flat along them.


def fit_mixed(model: Model) -> ClassicalFit:
    rows, grouping = model.rows, model.recipe.groupings[0]
    (n, p), q, level = rows.x.shape, len(grouping.coefficients), rows.groups[0].level
    if n <= max(p, len(grouping.levels) * max(map(len, grouping.blocks))):
        raise NoClassicalFit("There are no more rows than group effects, so only priors can tell them from noise.")
    basis, group_basis, free = whitening(rows.x), np.zeros((q, q)), np.zeros((q, q), dtype=bool)
    for block in grouping.blocks:
        group_basis[np.ix_(block, block)] = whitening(rows.groups[0].z[:, block])
        free[np.ix_(block, block)] = np.tri(len(block))
    if free.sum() > MOST_COVARIANCES:
        raise NoClassicalFit(f"The classical fit is left out above {MOST_COVARIANCES} variances and correlations.")
    x, z, y = rows.x @ basis, rows.groups[0].z @ group_basis, linear_response(model)
    ordinary = y @ x / n
    both = np.column_stack([x, y - x @ ordinary])
    by_level = [sparse.csr_array((column, (level, np.arange(n)))) for column in z.T]
    zz, zb, bb = np.stack([s @ z for s in by_level], 1), np.stack([s @ both for s in by_level], 1), both.T @ both

    def profile(theta: Floats) -> tuple[float, Floats, Floats]:
        """The REML criterion, the effects' Cholesky factor over sigma, and that of [x y]' V⁻¹ [x y]."""
        relative = np.zeros((q, q))
        relative[free] = theta
        inner = np.linalg.cholesky(np.eye(q) + relative.T @ zz @ relative)
        explained = np.linalg.solve(inner, relative.T @ zb).reshape(-1, p + 1)
        root = np.linalg.cholesky(bb - explained.T @ explained)
        volume = 2 * (np.log(np.einsum("gii->gi", inner)).sum() + np.log(np.diag(root)[:p]).sum())
        return volume + (n - p) * (1 + np.log(2 * np.pi * root[p, p] ** 2 / (n - p))), relative, root

    def criterion_at(point: Floats) -> float:
        """sinh is a logarithm for large sds. Signs are free, so a variance of zero is an ordinary point."""
        try:
            return float(np.nan_to_num(profile(np.sinh(point))[0], nan=np.inf))
        except np.linalg.LinAlgError:
            return np.inf

    best, *others = optima(criterion_at, np.eye(q)[free])
    bend = approx_hess(best.x, criterion_at, epsilon=1e-3) / 2
    check_converged(best.jac / 2, bend + FLATTEST * np.eye(len(bend)))
    criterion, relative, root = profile(np.sinh(best.x))
    sigma, inverse = root[p, p] / np.sqrt(n - p), np.linalg.inv(root[:p, :p])
    errors, effects = sigma * basis @ inverse.T, sigma * group_basis @ relative
    spread, sd = effects @ effects.T, np.linalg.norm(effects, axis=1)
    auxiliary = {f"sd_{grouping.name}__{name}": value for name, value in zip(grouping.coefficients, sd, strict=True)}
    auxiliary |= {name: spread[i, j] / (sd[i] * sd[j]) for name, (i, j) in correlated_pairs(grouping).items()}
    notes = ["The z tests take the variances as known, so they are too confident when there are few groups."]
    if np.abs(np.diag(relative)).min() < 1e-4:
        notes.append("The fit is singular: a variance is estimated as zero, or a correlation as ±1.")
    if gaps := [other.fun - best.fun for other in others if other.success and other.fun > best.fun + 0.01]:
        notes.append(f"The REML criterion has another optimum, worse by {gaps[0]:.3g}, where other programs may stop.")
    return ClassicalFit(
        "restricted maximum likelihood",
        basis @ (ordinary + root[p, :p] @ inverse),
        errors @ errors.T,
        {"reml_criterion": criterion - 2 * np.linalg.slogdet(basis)[1]},
        auxiliary=auxiliary | {"sigma": sigma},
        notes=notes,
    )


def optima(criterion: Callable[[Floats], float], diagonal: Floats) -> list[optimize.OptimizeResult]:
    """Local minima, the lowest first. There are two where slopes within and between groups disagree.

    A search starts from every dip in the criterion as all sds grow together. Then each sd in turn is varied alone,
    from the best point so far.
    """

    def from_dips(line: Floats) -> list[optimize.OptimizeResult]:
        heights = np.array([np.inf, *map(criterion, line), np.inf])
        dips = np.flatnonzero((heights[1:-1] < heights[:-2]) & (heights[1:-1] <= heights[2:]))
        return [optimize.minimize(criterion, line[dip], method="BFGS", jac="3-point") for dip in dips]

    sizes = np.arcsinh(RATIOS)[:, None]
    found = from_dips(sizes * diagonal)
    if not found:
        raise NoClassicalFit("The predictors fit the response exactly, so no variance can be estimated.")
    for own in np.eye(len(diagonal))[diagonal > 0] if len(diagonal) > 1 else ():
        found += from_dips(np.where(own, sizes, min(found, key=lambda result: result.fun).x))
    return sorted(found, key=lambda result: result.fun)
