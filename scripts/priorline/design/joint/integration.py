"""Imputed values that are exactly normal given all else, so that they can be integrated out row by row.

Each standardised residual is then r + C u, where u is how far a row's unknown values lie from their stand-ins. So the
log density is f(0) − gᵀu − ½ uᵀH u, with g = Cᵀ r and H = CᵀC = L Lᵀ. Stan runs this too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from priorline.algebra.vectors import Vector, as_slice, assemble
from priorline.design.densities import Triangle
from priorline.design.family import HALF_LOG_2PI
from priorline.design.likelihood import Likelihood
from priorline.design.recipe import Recipe, Response
from priorline.design.rows import Floats, Ints

if TYPE_CHECKING:
    from priorline.design.joint.density import JointLikelihood


def involved(response: Response) -> bool:
    return response.imputed or any(predictor.imputed for predictor in response.predictors)


def is_integrable(recipe: Recipe) -> bool:
    """Whether a row's log density is exactly quadratic in its imputed values."""
    return all(
        response.family_name == "gaussian"
        and response.mean.link_name == "identity"
        and not {"cens", "trunc"} & set(response.terms)
        and all(p.is_mean and not names[1:] for p in response.predictors for names in p.imputed.values())
        for response in filter(involved, recipe.responses)
    )


def cholesky(matrix: Triangle, size: int) -> Triangle:
    """Of a symmetric matrix, from its entries on and below the diagonal."""
    factor: Triangle = {}
    for i in range(size):
        for j in range(i + 1):
            entry = matrix[i, j] - sum(factor[i, k] * factor[j, k] for k in range(j))
            factor[i, j] = np.sqrt(entry) if i == j else entry / factor[j, j]
    return factor


def forward_solve(factor: Triangle, right: list[Vector]) -> list[Vector]:
    solved: list[Vector] = []
    for i, entry in enumerate(right):
        solved.append((entry - sum(factor[i, j] * solved[j] for j in range(i))) / factor[i, i])
    return solved


@dataclass(frozen=True)
class Conditional:
    """The distribution of u. Where a value is known, its u is a standard normal that touches nothing."""

    joint: "JointLikelihood"

    @cached_property
    def unknown(self) -> dict[str, np.ndarray]:
        """For each imputed response, in which rows."""
        pairs = zip(self.joint.recipe.responses, self.joint.each, strict=True)
        return {response.name: at.rows.given["latent"] > 0 for response, at in pairs if response.imputed}

    @cached_property
    def places(self) -> Ints:
        """Of the rows that have any. All that follows is for these alone."""
        return np.flatnonzero(np.any([np.zeros(len(self.joint.rows)), *self.unknown.values()], axis=0))

    def slope(self, response: Response, at: Likelihood, name: str) -> Vector:
        """Of a response's residual, in one imputed value."""
        mean, slope = response.mean, 1.0 * (response.name == name)
        for k, (column, names) in enumerate(mean.imputed.items()):
            if names == [name]:
                beside = plain(at.rows.given[f"beside mi {mean.prefix}"][:, k])
                slope = slope - self.joint.values[mean.linear.coefficients[column]] * beside
        return slope * plain(1.0 * self.unknown[name][self.places])

    @cached_property
    def normal(self) -> tuple[Triangle, list[Vector]]:
        """L, and L⁻¹ g."""
        joint, recipe, names = self.joint, self.joint.recipe, list(self.unknown)
        pairs = [
            (response, at.select(as_slice(self.places)))
            for response, at in zip(recipe.responses, joint.each, strict=True)
            if recipe.residuals or involved(response)
        ]
        units = [plain(np.sqrt(at.rows.weights)) / at["sigma"] for _, at in pairs]
        columns = [[self.slope(*pair, name) * unit for pair, unit in zip(pairs, units, strict=True)] for name in names]
        columns.append([(at.rows.y - at.mu) * unit for (_, at), unit in zip(pairs, units, strict=True)])
        if recipe.residuals:
            columns = [forward_solve(joint.residual_factor, column) for column in columns]

        def inner(i: int, j: int) -> Vector:
            return sum(a * b for a, b in zip(columns[i], columns[j], strict=True))

        precision = {(i, j): inner(i, j) for i in range(len(names)) for j in range(i + 1)}
        for k, (response, at) in enumerate(pair for pair in pairs if pair[0].imputed):
            noise = at.rows.given.get("noise", np.zeros(len(at.rows)))
            own = np.where(noise > 0, noise, np.inf) ** -2.0 + ~self.unknown[response.name][self.places]
            precision[k, k] = precision[k, k] + plain(own)
        factor = cholesky(precision, len(names))
        return factor, forward_solve(factor, [inner(k, -1) for k in range(len(names))])

    def log_integral(self) -> Vector:
        """log ∫ exp(f(u) − f(0)) du, in all rows."""
        if not len(self.places):
            return 0.0
        factor, score = self.normal
        value = sum(0.5 * np.square(own) - np.log(factor[k, k]) for k, own in enumerate(score))
        value = value + HALF_LOG_2PI * sum(rows[self.places] for rows in self.unknown.values())
        others = np.setdiff1d(np.arange(len(self.joint.rows)), self.places)
        return assemble(len(self.joint.rows), [(self.places, value), (others, np.zeros(1))])

    def draw(self, rng: np.random.Generator) -> dict[str, Floats]:
        """u = L⁻ᵀ (z − L⁻¹ g), as draws × places."""
        (factor, score), drawn = self.normal, dict[int, Floats]()
        for k in reversed(range(len(score))):
            later = sum(factor[j, k] * drawn[j] for j in drawn)
            drawn[k] = (rng.standard_normal(np.shape(score[k])) - score[k] - later) / factor[k, k]
        return {name: drawn[k] for k, name in enumerate(self.unknown)}


def plain(values: Floats) -> Floats:
    """One number if all are equal, which spares Stan a pass over the rows."""
    return values[:1] if (values == values[0]).all() else values
