"""Missing and noisy values among a model's unknowns.

The slopes of mi() terms are searched as hyperparameters. Given them, the predictors are linear in the coefficients and
the imputed values together, which the Laplace integral needs: a joint mode over slopes and values would be biased.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs
from scipy import sparse

from priorline.algebra.vectors import Vector
from priorline.design.defaults import mean_scale
from priorline.design.densities import Triangle
from priorline.design.joint.density import JointLikelihood, freeing, imputed_terms
from priorline.design.joint.integration import Conditional, is_integrable
from priorline.design.model import Model
from priorline.design.parameters import Named, Parameter
from priorline.design.parts import LinearPart, main_part
from priorline.design.recipe import Response
from priorline.design.rows import Floats, Ints, Membership
from priorline.engine.scalars import Scalars

if TYPE_CHECKING:
    from priorline.engine.layout import Layout, Unknowns

BLOCK_CELLS = 200_000  # draws × rows, held at once
FLAT = 1e8  # A normal prior so many times wider than the data is constant, to the last digit.


@dataclass(frozen=True)
class Imputation:
    """An unknown is how far a value lies from its stand-in, on the real line. Its response gives it its density."""

    model: Model

    @cached_property
    def responses(self) -> list[Response]:
        return [response for response in self.model.recipe.responses if response.imputed]

    @cached_property
    def parts(self) -> list[LinearPart]:
        """None where the values are integrated out."""
        return (
            [] if is_integrable(self.model.recipe) else [LinearPart(r.mean.prefix, 0, 0, False) for r in self.responses]
        )

    @cached_property
    def stand_ins(self) -> list[Floats]:
        return [freeing(response).apply(self.model.rows.of(response.key).y) for response in self.responses]

    @cached_property
    def places(self) -> list[Ints]:
        """Of the rows in which each response is unknown, by their rising numbers."""
        latents = [self.model.rows.of(response.key).given["latent"] for response in self.responses]
        return [np.argsort(latent, kind="stable")[(latent == 0).sum() :] for latent in latents]

    @cached_property
    def unknowns(self) -> dict[LinearPart, tuple[sparse.csr_array, Callable[[Named], Triangle], Membership]]:
        """For each response that has any: their matrix, the root of their prior, and each row's one."""
        size, unknowns = len(self.model.rows), {}
        for part, at, stand_in in zip(self.parts, self.places, self.stand_ins, strict=False):
            if len(at):
                level, z = np.zeros(size, np.int64), np.zeros((size, 1))
                level[at], z[at] = np.arange(len(at)), 1
                root = {(0, 0): np.array([FLAT * np.ptp(stand_in)])}
                matrix = sparse.csr_array((np.ones(len(at)), (at, level[at])), shape=(size, len(at)))
                unknowns[part] = matrix, lambda _, root=root: root, Membership(level, z)
        return unknowns  # type: ignore[return-value]

    @cached_property
    def units(self) -> dict[str, float]:
        """For each slope of an mi() term, a size at which it would explain much of its predictor."""
        units, rows = {}, self.model.rows
        for response in self.model.recipe.responses:
            for predictor in (predictor for predictor in response.predictors if predictor.imputed):
                own, linear = rows.observed(response.key), predictor.linear
                scale = mean_scale(response, own)[1] if predictor.is_mean else 1.0
                for column in predictor.imputed:
                    units[linear.coefficients[column]] = scale / rows.x[own.weights > 0, linear.start + column].std()
        return units

    @cached_property
    def slopes(self) -> list[Parameter]:
        own = [parameter for parameter in self.model.parameters("coefficient") if parameter.name in self.units]
        return [structs.replace(parameter, starts=(0.1 * self.units[parameter.name],)) for parameter in own]

    def scaled(self, hypers: Scalars) -> Scalars:
        """The search takes steps of about one, so an unbounded slope is measured in its unit."""
        units = np.array([self.units.get(name, 1.0) for name in hypers.names])
        return replace(hypers, width=np.where(hypers.kind == "none", hypers.width * units, hypers.width))

    def added(
        self, parts: dict[LinearPart, Vector], values: Named
    ) -> tuple[dict[LinearPart, Vector], dict[str, Vector]]:
        """The linear parts with the mi() terms, and each imputed response as Model.joint wants it."""
        free, imputed = {}, {response.name: self.model.rows.of(response.key).y for response in self.responses}
        for response, part, stand_in in zip(self.responses, self.parts, self.stand_ins, strict=False):
            free[f"mi {response.name}"] = own = parts[part] + stand_in
            imputed[response.name] = freeing(response).inverse(own)
        terms = {
            main_part(predictor): imputed_terms(predictor, imputed, values, self.model.rows, self.model.centre)
            for predictor in self.model.recipe.predictors
            if predictor.imputed
        }
        return parts | {part: parts[part] + added for part, added in terms.items()}, free

    def values(self, unknowns: list[Floats]) -> dict[str, Floats]:
        """Draws of the unknowns, in the responses' own units."""
        if not unknowns:
            return {}
        having = [own for own in zip(self.responses, self.places, self.stand_ins, strict=True) if len(own[1])]
        return {
            response.name: freeing(response).inverse(stand_in[at] + moves)
            for (response, at, stand_in), moves in zip(having, unknowns, strict=True)
        }


def draw_integrated(layout: "Layout", drawn: "Unknowns", chains: int, rng: np.random.Generator) -> dict[str, Floats]:
    """The values that Stan left out, from their exact distribution given each of its pooled draws."""
    imputation, count = layout.imputation, len(drawn.hypers)
    having = [(r, at) for r, at in zip(imputation.responses, imputation.places, strict=True) if len(at)]
    if imputation.parts or not having:
        return {}
    moves = [np.empty((count, len(at))) for _, at in having]
    for some in np.array_split(np.arange(count), min(count, 1 + count * len(layout.model.rows) // BLOCK_CELLS)):
        parts = layout.predictors(drawn.coefficients[some], [effects[some] for effects in drawn.effects])
        joint = layout.likelihood(parts, layout.named(drawn.hypers[some], drawn.local[some]))
        assert isinstance(joint, JointLikelihood)
        shifts = (conditional := Conditional(joint)).draw(rng)
        for whole, (response, at) in zip(moves, having, strict=True):
            whole[some] = shifts[response.name][:, np.searchsorted(conditional.places, at)]
    return imputation.values([whole.reshape(chains, count // chains, -1) for whole in moves])
