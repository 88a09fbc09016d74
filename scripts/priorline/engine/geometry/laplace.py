"""For fixed hyperparameters: the most probable coefficients and effects, and the Laplace integral over them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from priorline.algebra.jets import Jet, as_jet
from priorline.design.densities import as_matrix
from priorline.design.parameters import Named
from priorline.design.rows import Floats
from priorline.design.triangular import triangular_factor
from priorline.engine.geometry.curvature import Weights, cross_product, level_products, row_derivatives
from priorline.engine.geometry.elimination import Stage, back_substitute, by_level, eliminate, reduce_scores
from priorline.engine.geometry.sites import Sites
from priorline.engine.layout import Layout, Matrix, Piece, by_places
from priorline.engine.reduction import is_normal
from priorline.engine.scalars import Scalars

TOLERANCE = 1e-5  # Of the gain that a Newton step promises.
MAX_STEPS = 60


@dataclass(frozen=True)
class Point:
    """Coefficients on their free scale, and each block's effects."""

    coefficients: Floats
    effects: list[Floats]

    def moved(self, step: "Point", length: float) -> "Point":
        effects = [a + length * b for a, b in zip(self.effects, step.effects, strict=True)]
        return Point(self.coefficients + length * step.coefficients, effects)


@dataclass(frozen=True)
class Quadratic:
    """The log posterior around a point, to second order."""

    point: Point
    data_root: Floats  # Its cross-product is the precision that the data give the coefficients.
    prior_root: Floats  # The square roots of their priors' precisions.
    prior_slope: Floats  # The gradient of their log priors.
    factor: Floats  # Upper triangular; its cross-product is their whole precision.
    to_basis: Floats  # From a step of the coefficients to one along the orthonormal columns that `stages` know.
    stages: list[Stage]
    scores: list[Floats]  # Each block's gradient, with finer ones at their best.
    step: Point
    gain: float

    def variances(self) -> Floats:
        """Of the penalised coefficients, which are the first stage."""
        stage = self.stages[0]
        along = np.linalg.solve(self.factor.T, (stage.responses[0] @ self.to_basis).T)
        return np.diag(stage.solve(np.eye(along.shape[1]))) + (along**2).sum(axis=0)


@dataclass(frozen=True)
class Integral:
    """The result for one value of the hyperparameters."""

    hypers: Floats
    log_mass: float
    around: Quadratic

    @property
    def best(self) -> Point:
        """The search stops a little short of the peak, and its last step tells the rest."""
        return self.around.point.moved(self.around.step, float(self.around.gain < 0.1))


@dataclass(frozen=True)
class Laplace:
    """The parts of a model that stay the same through the search."""

    layout: Layout
    sites: Sites | None = None

    @cached_property
    def basis(self) -> tuple[list[Piece], Floats]:
        """X = Q R for each predictor. Cross-products are taken of Q, since those of X lose twice the digits."""
        size = len(self.layout.coefficients)
        pieces, r = [], np.zeros((size, size))
        for alike in by_places(self.layout.pieces):
            q, own = np.linalg.qr(np.vstack([piece.matrix for piece in alike]))
            r[alike[0].places, alike[0].places][: len(own)] = own
            padded = np.split(np.pad(q, [(0, 0), (0, own.shape[1] - len(own))]), len(alike))
            pieces += [replace(piece, matrix=matrix) for piece, matrix in zip(alike, padded, strict=True)]
        return pieces, r

    @cached_property
    def parts(self) -> list[list[Piece]]:
        return [self.basis[0], *(block.pieces for block in self.layout.blocks)]

    @cached_property
    def transposes(self) -> list[list[Piece]]:
        def transpose(matrix: Matrix) -> Matrix:
            return matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()

        return [[replace(piece, matrix=transpose(piece.matrix)) for piece in part] for part in self.parts]

    @cached_property
    def exactly_normal(self) -> bool:
        return is_normal(self.layout.model)

    def predictors(self, point: Point) -> list[Floats]:
        return self.layout.predictors(self.layout.coefficients.bound(point.coefficients), point.effects)

    def log_density(self, point: Point, values: Named, priors: list[Floats]) -> float:
        value = self.layout.likelihood(self.predictors(point), values).pointwise().sum()
        value += self.layout.coefficients.log_prior(point.coefficients).sum()
        value -= sum(0.5 * u @ by_level(prior, u) for prior, u in zip(priors, point.effects, strict=True))
        return float(value) if np.isfinite(value) else -np.inf

    def precision(self, weights: Weights) -> list[list[Matrix]]:
        """What the data give, as a lower triangle of blocks: the coefficients, then each block of effects."""
        rows = [[cross_product(self.transposes[0], self.parts[0], weights)]]
        for block, left in zip(self.layout.blocks, self.transposes[1:], strict=True):
            own = level_products(block, weights) if block.membership else cross_product(left, block.pieces, weights)
            rows.append([*(cross_product(left, part, weights) for part in self.parts[: len(rows)]), own])
        return rows

    @cached_property
    def normal_precision(self) -> list[list[Matrix]]:
        """Where sigma is 1."""
        rows = self.layout.model.rows
        return self.precision({(0, 0): rows.weights / rows.se**2})

    def derivatives(self, point: Point, values: Named) -> tuple[list[Floats], list[list[Matrix]]]:
        """The log-likelihood's gradient in each predictor, and its precision."""
        etas = self.predictors(point)
        if not self.exactly_normal:
            first, weights = row_derivatives(self.layout, etas, values)
            return first, self.precision(weights)
        at = self.layout.model.likelihood(self.layout.combined(etas, values), values, self.layout.model.rows)
        weight, unit = at.rows.weights / at["sigma"] ** 2, (at.rows.se[0] / at["sigma"][0]) ** 2
        y = np.log(at.rows.y) if at.family.logs_response else at.rows.y
        return [weight * (y - etas[0])], [[unit * matrix for matrix in row] for row in self.normal_precision]

    def expand(self, point: Point, values: Named, priors: list[Floats]) -> Quadratic:
        first, precision = self.derivatives(point, values)
        reduced, stages = eliminate(precision, priors, [block.terms for block in self.layout.blocks])
        scores = [
            np.concatenate([[], *(sum(p.matrix @ first[p.predictor] for p in alike) for alike in by_places(part))])
            for part in self.transposes
        ]
        scores[1:] = [s - by_level(prior, u) for s, prior, u in zip(scores[1:], priors, point.effects, strict=True)]
        scores = reduce_scores(stages, scores)

        scalars = self.layout.coefficients
        to_basis = self.basis[1] * np.exp(scalars.log_slope(point.coefficients))
        sizes, vectors = np.linalg.eigh(reduced)
        data_root = (vectors * np.sqrt(sizes.clip(0))).T @ to_basis
        prior_slope, prior_root = prior_derivatives(scalars, point.coefficients)
        factor = triangular_factor(np.vstack([data_root, np.diag(prior_root)]))
        whitened = np.linalg.solve(factor.T, to_basis.T @ scores[0] + prior_slope)
        step = np.linalg.solve(factor, whitened).astype(float)
        gain = whitened @ whitened + sum(s @ stage.solve(s) for stage, s in zip(stages, scores[1:], strict=True))
        whole = Point(step, back_substitute(stages, scores, to_basis @ step))
        return Quadratic(
            point, data_root, prior_root, prior_slope, factor, to_basis, stages, scores[1:], whole, gain / 2
        )

    def roots(self, values: Named) -> list[Floats]:
        """For each block, levels × terms × terms, where one level may stand for all."""
        roots = [as_matrix({at: e[:, None] for at, e in block.root(values).items()}) for block in self.layout.blocks]
        if self.sites:
            roots[0][self.layout.shrunk, 0, 0] = self.sites.sds
        return roots

    def related(self, priors: list[Floats], values: Named) -> tuple[list[Matrix], float]:
        """The prior precisions, whole for blocks whose levels are related, and what that adds to log determinants."""
        whole, added = list(priors), 0.0
        for number, block in enumerate(self.layout.blocks):
            if block.markov:
                precision, log_determinant = block.markov.precision(values)
                whole[number], added = priors[number].item() * precision, added + log_determinant
            elif block.covariance:
                precision, log_determinant = block.covariance.precision
                whole[number], added = np.kron(priors[number][0], precision), added + block.terms * log_determinant
        return whole, added

    def integrate(self, hypers: Floats, start: Point, tolerance: float = TOLERANCE) -> Integral | None:
        """Newton's method from `start`. None where the hyperparameters are too extreme to compute with."""
        values = self.layout.named(hypers)
        roots = [root if root.shape[1] > 1 else root.clip(1e-100) for root in self.roots(values)]
        try:
            priors = [inverse.swapaxes(1, 2) @ inverse for inverse in map(np.linalg.inv, roots)]
            priors, log_determinant = self.related(priors, values)
            point, value = start, self.log_density(start, values, priors)
            for _ in range(MAX_STEPS):
                around = self.expand(point, values, priors)
                if not around.gain > tolerance:
                    break
                tried = (point.moved(around.step, 0.5**halvings) for halvings in range(30))
                climbed = ((p, v) for p in tried if (v := self.log_density(p, values, priors)) > value)
                if not (better := next(climbed, None)):
                    break
                point, value = better
                if self.exactly_normal and around.gain < 0.1:  # The curvature is the same everywhere.
                    break
            value += log_determinant / 2 - np.log(np.abs(np.diag(around.factor))).sum()
            for stage, root in zip(around.stages, roots, strict=True):
                log_root = np.linalg.slogdet(root)[1].mean()
                value -= stage.half_log_determinant() + len(stage.data_blocks) * log_root
        except np.linalg.LinAlgError:
            return None
        value += self.layout.further_prior(hypers, point.coefficients)[0]
        value += self.sites.correction(values) if self.sites else 0
        return Integral(hypers, value, around) if np.isfinite(value) else None


def prior_derivatives(scalars: Scalars, x: Floats) -> tuple[Floats, Floats]:
    """The gradient of each log prior, and the square root of a curvature that is positive everywhere."""
    location, scale = scalars.location_and_scale
    prior = as_jet(scalars.log_prior(Jet(x, {0: 1.0})))
    first, curvature = prior.first.get(0, 0.0) + 0 * x, -prior.second.get((0, 0), 0.0)
    # In a heavy tail, take the normal with the same centre and slope.
    curvature = np.maximum(curvature, np.where(np.abs(x - location) > 1e-3 * scale, -first / (x - location), 0))
    if (bounded := scalars.kind != "none").any():
        # Against a bound, the likelihood pulls as hard as the prior, through the bend of the map.
        bend = as_jet(scalars.log_slope(Jet(x, {0: 1.0}))).first[0]
        pressed = -prior.second.get((0, 0), 0.0) + np.maximum(first * bend, 0)
        curvature = np.where(bounded, np.maximum(pressed, 0.05), curvature)
    return first, np.sqrt(np.maximum(curvature, 1e-12 / scale**2))
