"""The log-likelihood of a row's responses together. Stan runs all of this, so it keeps to priorline.algebra."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul

import numpy as np
import scipy

from priorline.algebra.vectors import Vector, as_slice, assemble
from priorline.design.densities import Triangle
from priorline.design.family import HALF_LOG_2PI
from priorline.design.joint.integration import Conditional, cholesky, forward_solve
from priorline.design.likelihood import Likelihood
from priorline.design.links import LINKS, Link
from priorline.design.parameters import Named
from priorline.design.recipe import Predictor, Recipe, Response
from priorline.design.rows import Rows
from priorline.design.support import Support

# The families that mi() takes, and how their values reach the real line.
FREEING = {Support.REAL: LINKS["identity"], Support.POSITIVE: LINKS["log"], Support.UNIT: LINKS["logit"]}


def freeing(response: Response) -> Link:
    return FREEING[response.family.support]


def imputed_terms(
    predictor: Predictor, imputed: Mapping[str, Vector], values: Named, rows: Rows, counted: np.ndarray
) -> Vector:
    """What a predictor's mi() terms add, beyond the columns `counted` that the caller has multiplied already."""
    beside, linear = rows.of(predictor.key).given[f"beside mi {predictor.prefix}"], predictor.linear
    return sum(
        values[linear.coefficients[column]]
        * (reduce(mul, (imputed[name] for name in names)) * beside[:, k] - counted[..., linear.start + column])
        for k, (column, names) in enumerate(predictor.imputed.items())
    )


@dataclass(frozen=True)
class JointLikelihood:
    """The density of each row's responses, given its imputed values unless those can be integrated out."""

    recipe: Recipe
    each: list[Likelihood]  # For each response.
    free: Mapping[str, Vector]  # Each imputed response on the real line, observed or not. Empty if they are integrated.
    values: Named
    rows: Rows

    def pointwise(self) -> Vector:
        responses = self.recipe.responses
        ys = [
            freeing(response).inverse(self.free[response.name]) if response.name in self.free else at.rows.y
            for response, at in zip(responses, self.each, strict=True)
        ]
        if self.recipe.residuals:
            total = self.correlated(ys) * self.each[0].rows.weights
        else:
            total = sum(self.alone(*own) for own in zip(responses, self.each, ys, strict=True))
        for response, at, y in zip(responses, self.each, ys, strict=True):
            if response.imputed:
                total = total + self.measured(response, at.rows, y)
        if not self.free:
            total = total + Conditional(self).log_integral()
        return total if (self.rows.weights == 1).all() else total * self.rows.weights

    def alone(self, response: Response, at: Likelihood, y: Vector) -> Vector:
        """Zero outside its subset."""
        inside = at.rows.weights > 0
        own = at if inside.all() else at.select(places := as_slice(np.flatnonzero(inside)))
        if not len(own.rows):
            return np.zeros(len(inside))
        if response.name in self.free:
            values = own.family.log_density(y if inside.all() else y[..., places], own)
        else:
            values = own.pointwise()
        return assemble(len(inside), [(np.flatnonzero(inside), values), (np.flatnonzero(~inside), np.zeros(1))])

    @cached_property
    def residual_factor(self) -> Triangle:
        """The Cholesky factor of the residuals' correlation matrix."""
        keys = [response.key for response in self.recipe.responses]
        matrix = {
            (i, j): self.values[f"rescor__{keys[j]}__{keys[i]}"] if j < i else np.ones(1)
            for i in range(len(keys))
            for j in range(i + 1)
        }
        return cholesky(matrix, len(keys))

    def correlated(self, ys: list[Vector]) -> Vector:
        """The multivariate normal or Student density. Its scale matrix is D L Lᵀ D, with the sigmas in D."""
        factor, size = self.residual_factor, len(ys)
        white = forward_solve(factor, [(y - at.mu) / at["sigma"] for y, at in zip(ys, self.each, strict=True)])
        distance = sum(np.square(residual) for residual in white)
        log_scale = sum(at.log("sigma") + np.log(factor[k, k]) for k, at in enumerate(self.each))
        if "nu" not in self.each[0].parameters:
            return -0.5 * distance - (log_scale + size * HALF_LOG_2PI)
        nu = self.each[0]["nu"]
        # log Γ((nu + size) / 2) − log Γ(nu / 2), in a form that keeps its digits for large nu
        gammas = scipy.special.gammaln(size / 2) - scipy.special.betaln(nu / 2, size / 2)
        return gammas - size / 2 * np.log(np.pi * nu) - log_scale - (nu + size) / 2 * np.log1p(distance / nu)

    def measured(self, response: Response, rows: Rows, y: Vector) -> Vector:
        """The Jacobian of the way from the real line, and the density of a noisy measurement of the true value."""
        link, free = freeing(response), self.free.get(response.name)
        total: Vector = 0.0
        if link.name != "identity":
            slope = link.log_inverse(free) + (link.log_complement(free) if link.name == "logit" else 0)
            total = slope * (rows.given["latent"] > 0)
        if "noise" in rows.given:
            noisy = rows.given["noise"] > 0
            noise = np.where(noisy, rows.given["noise"], 1)
            total = total - np.square((y - rows.y) * (noisy / noise)) / 2 - noisy * (np.log(noise) + HALF_LOG_2PI)
        return total
