"""A model: a recipe, its rows, and a prior for every parameter. It is all that sampling needs."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from priorline.algebra.vectors import Vector
from priorline.design.family import Family
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.links import Link
from priorline.design.parameters import Named, Parameter, Role
from priorline.design.priors import resolve_priors
from priorline.design.recipe import Recipe, Response
from priorline.design.rows import Floats, Rows
from priorline.plan.schema.prior import Prior
from priorline.store.files import atomic


class Specification(msgspec.Struct, frozen=True):
    """The model without its rows, as plain data."""

    recipe: Recipe
    parameters: list[Parameter]


@dataclass(frozen=True)
class Model:
    """Replace `rows` to fit the same model, with the same priors, to other or simulated data."""

    specification: Specification
    rows: Rows
    centre: Floats  # What is taken from each column before the intercept meets its prior: its mean, or zero.

    @property
    def recipe(self) -> Recipe:
        return self.specification.recipe

    @property
    def response(self) -> Response:
        return self.recipe.response

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def link(self) -> Link:
        """Of the mean."""
        return self.response.mean.link

    def parameters(self, *roles: Role) -> list[Parameter]:
        """Those in the given roles, or all."""
        return [parameter for parameter in self.specification.parameters if not roles or parameter.role in roles]

    @cached_property
    def coefficients(self) -> list[str]:
        """The name of each column's coefficient."""
        return [name for term in self.recipe.terms for name in term.coefficients]

    def likelihood(self, etas: Mapping[str, Vector], values: Named, rows: Rows) -> Likelihood:
        """Given each linear predictor, by its prefix, and the values of what has none."""
        response, linear = self.response, self.response.mean.linear
        parameters = {p.parameter: Linked(etas[p.prefix], p.link) for p in response.predictors}
        parameters |= {name: Linked(values[name]) for name in response.unknowns}
        parameters |= {name: Linked(np.array([value])) for name, value in response.fixed.items()}
        if "se" in response.terms:
            parameters["sigma"] = Linked(rows.se)
        if linear.thresholds:
            parameters["thresholds"] = Linked(values[linear.intercepts], per_row=False)
        return Likelihood(response.family, parameters, rows)

    def arrays(self) -> dict[str, np.ndarray]:
        return self.rows.arrays() | {"centre": self.centre}

    def data_digest(self) -> str:
        """A hash of the numbers that the likelihood reads. Where they stood in the file does not count."""
        hashed = hashlib.sha256()
        for name, array in self.arrays().items():
            if name.rpartition("|")[2] != "number":
                hashed.update(f"{name}{array.shape}".encode())
                hashed.update(np.ascontiguousarray(array).data)
        return hashed.hexdigest()

    def save(self, path: Path) -> None:
        text = np.frombuffer(msgspec.json.encode(self.specification), dtype=np.uint8)
        with atomic(path) as temporary:
            np.savez(temporary, allow_pickle=False, specification=text, **self.arrays())


def load_model(path: Path) -> Model:
    with np.load(path) as file:
        arrays = dict(file)
    specification = msgspec.json.decode(arrays.pop("specification").tobytes(), type=Specification)
    centre = arrays.pop("centre")
    return Model(specification, Rows.from_arrays(arrays), centre)


def build_model(recipe: Recipe, rows: Rows, priors: dict[str, Prior]) -> Model:
    parameters = resolve_priors(priors, recipe, rows)
    centre = np.zeros(rows.x.shape[1])
    for linear in (predictor.linear for predictor in recipe.predictors):
        own = [p for p in parameters if p.column == linear.start and p.name.startswith("Intercept")]
        if linear.intercept and own:
            # A prior that the user gave means what it does in brms, which ignores weights here.
            weights = 1.0 * (rows.weights > 0) if any(p.key for p in own) else rows.weights
            means = np.average(rows.x[:, linear.places], axis=0, weights=None if (weights == 1).all() else weights)
            centre[linear.places] = np.r_[0, means[1:]]
    return Model(Specification(recipe, parameters), rows, centre)
