"""Which coefficients have no finite maximum-likelihood estimate.

The likelihood never falls along a direction d exactly when A d ≥ 0, where A holds +x for each row that gains from a
larger linear predictor, −x for each that gains from a smaller one, and both for a row that gains from neither (Albert
and Anderson 1984). Those directions form a cone, and a coefficient is separated when it moves within that cone.
"""

import numpy as np

from priorline.design.links import PROBABILITY_LINKS
from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.recipe import Predictor
from priorline.design.rows import Floats, Rows
from priorline.design.support import Support

FAR = 60.0  # On the scale of a log or logit link, beyond all data.
TOLERANCE = 1e-8  # Rows have length one, so this is an angle.
FEW_ROWS_PER_COLUMN = 30


def separated_columns(model: Model) -> list[str]:
    """Names such as "b_siteGB8", in the formula of the mean or of a probability. A penalty keeps its columns finite.

    Censoring separates too, where no row of a level was observed exactly.
    """
    names, rows = list[str](), model.rows
    if model.recipe.curved:  # Its coefficients have the user's priors, and no direction is straight.
        return names
    if stepped := model.family.stepwise or model.family.support is Support.NOMINAL:
        names = by_categories(model)
    for predictor in (p for p in model.recipe.predictors if not (stepped and p.is_mean)):
        free = np.setdiff1d(np.r_[predictor.places], model.penalised).tolist()
        at_risk = model.family.discrete or rows.censoring.any()
        if not (free and (at_risk if predictor.is_mean else predictor.link.name in PROBABILITY_LINKS)):
            continue
        used = rows if (kept := (rows.weights > 0) & (rows.trials > 0)).all() else rows[kept]
        x, own, linear = used.x[:, free], [model.coefficients[column] for column in free], predictor.linear
        if linear.thresholds:
            a, own = between_thresholds(x[:, 1:], used.y, linear.thresholds), linear.intercepts + own[1:]
        else:
            cannot_fall, cannot_rise = losses(model, predictor, used)
            a = np.vstack([x[cannot_fall], -x[cannot_rise]])
        names += [name for name, moving in zip(own, unbounded(a), strict=True) if moving]
    return names


def by_categories(model: Model) -> list[str]:
    """Where a category or a threshold may have a linear predictor of its own."""
    rows, means = model.rows[model.rows.weights > 0], [p for p in model.recipe.predictors if p.is_mean]
    count, y = means[0].linear.thresholds, rows.y
    free = np.setdiff1d([np.r_[tuple(p.places for p in means)]], model.penalised).tolist()[bool(count) :]
    own = [rows.x[:, free] * ((p.places.start <= np.array(free)) & (np.array(free) < p.places.stop)) for p in means]
    names = [*means[0].linear.intercepts[:count], *(model.coefficients[column] for column in free)]
    if count:  # A row gains from each step that it passed, and loses from the one at which it stopped.
        steps = [
            np.c_[np.tile(-edge, (len(y), 1)), sum(own[k + 1 : k + 2], own[0])] for k, edge in enumerate(np.eye(count))
        ]
        a = [part for k, step in enumerate(steps, 1) for part in (step[y > k], -step[y == k])]
    else:  # A row gains as its own category rises against each other one.
        odds = list(enumerate([0 * own[0], *own], 1))
        a = [mine[y == k] - other[y == k] for k, mine in odds for j, other in odds if j != k]
    return [name for name, moving in zip(names, unbounded(np.vstack(a)), strict=True) if moving] if names else []


def between_thresholds(x: Floats, y: Floats, count: int) -> Floats:
    """The constraints on thresholds and slopes."""
    edges, under, over = np.eye(count), y <= count, y > 1
    upper = np.hstack([edges[y[under].astype(int) - 1], -x[under]])
    lower = np.hstack([-edges[y[over].astype(int) - 2], x[over]])
    return np.vstack([upper, lower, np.pad(np.diff(edges, axis=0), [(0, 0), (0, x.shape[1])])])


def losses(model: Model, predictor: Predictor, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose likelihood suffers as the predictor falls without end, and those where it does as that rises."""
    if predictor.is_mean and not model.family.discrete:
        return rows.censoring != -1, rows.censoring != 1
    usual = {model.response.named(name): model.family.argument(name).usual for name in model.response.unknowns}
    values = Named.of(list(usual), np.array(list(usual.values())))

    def at(eta: float) -> Floats:
        etas = {p.prefix: np.full(len(rows), eta * (p is predictor)) for p in model.recipe.predictors}
        return model.likelihood(etas, values, rows).unweighted()

    middle = at(0.0)
    falling, rising = (~(at(end) >= np.maximum(at(end / 2), middle) - 1e-9) for end in (-FAR, FAR))
    return falling, rising


def unbounded(a: Floats) -> np.ndarray:
    """For each column, whether some d with a d ≥ 0 and a d ≠ 0 moves it."""
    typical = np.array([np.median(np.abs(column[column != 0])) if column.any() else 1.0 for column in a.T])
    a = unit_rows(a / typical)
    if not len(a):
        return np.zeros(len(typical), dtype=bool)
    # Orthonormal columns make the tolerance mean the same in any units, and leave out aliased directions.
    lengths, axes = principal_axes(a)
    rank = lengths > 1e-13 * lengths[0]
    whitening = axes[:, rank] / lengths[rank]
    span = whitening @ cone_span(unit_rows(a @ whitening))
    return np.linalg.norm(span, axis=1) > 100 * TOLERANCE * np.linalg.norm(whitening, axis=1)


def cone_span(a: Floats) -> Floats:
    """An orthonormal basis of the span of {d : a d ≥ 0}."""
    basis = np.eye(a.shape[1])
    if len(a) > 4 * FEW_ROWS_PER_COLUMN * a.shape[1]:
        # The cone of some rows contains that of all, and is usually a point already.
        basis = cone_span(a[np.random.default_rng(0).permutation(len(a))[: len(a) // 4]])
        if not basis.size:
            return basis
        a = a @ basis
        a = a[np.linalg.norm(a, axis=1) > TOLERANCE]
    while len(a) and (separated := strictly_separated(a)).any():
        a = a[~separated]
    if not len(a):
        return basis
    lengths, axes = principal_axes(a)
    return basis @ axes[:, lengths <= TOLERANCE * np.sqrt(len(a))]


def strictly_separated(a: Floats) -> np.ndarray:
    """Some rows that a direction in the cone makes positive; none only if there are none.

    By Stiemke's lemma there are none when positive weights sum the rows to zero. Least squares finds such
    weights, and otherwise what is left of the sum lies in the cone.
    """
    from scipy.optimize import nnls

    total = a.sum(axis=0)
    direction = total + nnls(a.T, -total, maxiter=100 * sum(a.shape))[0] @ a
    margins, noise = a @ direction, TOLERANCE * np.linalg.norm(direction)
    return (margins > 10 * noise) & (margins.min() >= -noise)


def unit_rows(a: Floats) -> Floats:
    lengths = np.linalg.norm(a, axis=1)
    return a[lengths > 0] / lengths[lengths > 0, None]


def principal_axes(a: Floats) -> tuple[Floats, Floats]:
    """One singular value for each column, and the right singular vectors as columns."""
    _, lengths, axes = np.linalg.svd(np.linalg.qr(a, mode="r"))
    return np.pad(lengths, (0, a.shape[1] - len(lengths))), axes.T
