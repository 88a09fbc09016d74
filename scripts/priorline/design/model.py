"""A model: a recipe, its rows, and a prior for every parameter. It is all that sampling needs."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from priorline.algebra.vectors import Vector, assemble
from priorline.design.family import Family
from priorline.design.joint.density import JointLikelihood
from priorline.design.joint.views import view_parameters, view_recipe, view_rows, view_shrinkages
from priorline.design.likelihood import Likelihood, Linked
from priorline.design.links import Link
from priorline.design.parameters import Named, Parameter, Role
from priorline.design.parts import with_curves
from priorline.design.priors import resolve_priors
from priorline.design.recipe import Recipe, Response
from priorline.design.rows import Floats, Ints, Rows
from priorline.design.shrinkage import Shrinkage, gather_shrinkages
from priorline.plan.schema.prior import Prior
from priorline.store.files import atomic


class Specification(msgspec.Struct, frozen=True):
    """The model without its rows, as plain data."""

    recipe: Recipe
    parameters: list[Parameter]
    shrinkages: list[Shrinkage] = []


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

    def of(self, name: str, observed: bool = True) -> "Model":
        """One response as a model of its own, by default in the rows where it was observed."""
        if not self.recipe.parts:
            return self
        recipe, number = self.recipe, [response.name for response in self.recipe.responses].index(name)
        parameters = view_parameters(recipe, number, self.parameters())
        shrinkages = view_shrinkages(recipe.responses[number], self.specification.shrinkages)
        specification = Specification(view_recipe(recipe, recipe.parts[number]), parameters, shrinkages)
        rows = view_rows(recipe, number, self.rows, observed)
        return Model(specification, rows, self.centre[recipe.responses[number].places])

    def in_new_series(self, rows: Rows) -> Rows:
        """With no earlier residuals known, so that under ar() each has the whole variance, and not an innovation's."""
        return self.recipe.following(rows, self.rows, anew=True) if self.rows.earlier else rows

    def parameters(self, *roles: Role) -> list[Parameter]:
        """Those in the given roles, or all."""
        return [parameter for parameter in self.specification.parameters if not roles or parameter.role in roles]

    @cached_property
    def coefficients(self) -> list[str]:
        """The name of each column's coefficient."""
        return [name for term in self.recipe.terms for name in term.coefficients]

    def stated(self) -> list[Parameter]:
        """The parameters with their priors as a config states them: shrunken slopes, and not the scales behind them."""
        shrinkages = self.specification.shrinkages
        shared = {parameter.name for shrinkage in shrinkages for parameter in shrinkage.shared()}
        slopes = [Parameter(name, "coefficient", s.prior, s.key) for s in shrinkages for name in s.coefficients]
        own = [parameter for parameter in self.parameters() if parameter.name not in shared]
        first = sum(parameter.role in ("intercept", "threshold", "coefficient") for parameter in own)
        return [*own[:first], *slopes, *own[first:]]

    def spelt_priors(self) -> dict[str, str]:
        return {parameter.name: parameter.prior.spelt() for parameter in self.stated()}

    @cached_property
    def local_scales(self) -> list[Parameter]:
        """One for each shrunken coefficient. They are too many to list among the parameters."""
        return [parameter for shrinkage in self.specification.shrinkages for parameter in shrinkage.local()]

    @cached_property
    def penalties(self) -> Sequence[tuple[list[int], Callable[[Named], Vector]]]:
        """Columns whose coefficients are normal around zero, and what gives their sds."""
        terms = [term for term in self.recipe.terms if term.penalised]
        own = [(list(range(term.places.stop - term.penalised, term.places.stop)), term.scales) for term in terms]
        return own + [(shrinkage.columns, shrinkage.scales) for shrinkage in self.specification.shrinkages]

    @cached_property
    def penalised(self) -> Ints:
        """All those columns, in order."""
        return np.sort(np.array([column for columns, _ in self.penalties for column in columns], int))

    def scales(self, values: Named) -> Vector:
        """The prior sd of each one's coefficient."""
        parts = [(np.searchsorted(self.penalised, columns), scales(values)) for columns, scales in self.penalties]
        return assemble(len(self.penalised), parts)

    def likelihood(self, etas: Mapping[str, Vector], values: Named, rows: Rows) -> Likelihood:
        """Given each linear predictor, by its prefix, and the values of what has none."""
        return self.likelihood_of(self.response, etas, values, rows.of(self.response.key))

    def joint(self, etas: Mapping[str, Vector], values: Named, rows: Rows) -> Likelihood | JointLikelihood:
        """Of all responses. Unless they are integrated out, `etas` has imputed ones on the real line, as "mi NAME"."""
        if not self.recipe.parts:
            return self.likelihood(etas, values, rows)
        each = [self.likelihood_of(r, etas, values, rows.of(r.key)) for r in self.recipe.responses]
        free = {r.name: etas[f"mi {r.name}"] for r in self.recipe.responses if f"mi {r.name}" in etas}
        return JointLikelihood(self.recipe, each, free, values, rows)

    def likelihood_of(self, response: Response, etas: Mapping[str, Vector], values: Named, rows: Rows) -> Likelihood:
        linear, etas = response.mean.linear, with_curves(response, etas, rows)
        parameters = {p.parameter: Linked(etas[p.prefix], p.link) for p in response.predictors if not p.inner}
        parameters |= {name: Linked(values[response.named(name)]) for name in response.unknowns}
        parameters |= {
            name: Linked(np.array([value])) for name, value in {**response.family.constants, **response.fixed}.items()
        }
        if "se" in response.terms:
            parameters["sigma"] = Linked(rows.se)
        for term in response.mean.terms:
            if (factor := term.widening(values, rows)) is not None:
                parameters["sigma"] = Linked(parameters["sigma"].value * factor)
        if linear.thresholds:
            parameters["thresholds"] = Linked(values[linear.intercepts], per_row=False)
        if response.baseline:
            parameters |= {name: Linked(share) for name, share in response.baseline.shares(values, rows).items()}
        return Likelihood(response.family, parameters, rows, response.baseline)

    def arrays(self) -> dict[str, np.ndarray]:
        return self.rows.arrays() | {"centre": self.centre}

    def data_digest(self) -> str:
        """A hash of the numbers that the likelihood reads. Where they stood in the file does not count."""
        hashed = hashlib.sha256()
        # Which columns are centred counts. How their means are weighted follows from the priors, and does not.
        means = np.where(self.centre != 0, self.rows.x.mean(axis=0), 0)
        for name, array in (self.arrays() | {"centre": means}).items():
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
    parameters, shrinkages = gather_shrinkages(resolve_priors(priors, recipe, rows), recipe, len(rows))
    centre = np.zeros(rows.x.shape[1])
    for predictor in recipe.predictors:
        linear, counts = predictor.linear, rows.of(predictor.key).weights
        own = [p for p in parameters if p.column == linear.start and p.name.startswith("Intercept")]
        if linear.intercept and own:
            # A prior that the user gave means what it does in brms, which ignores weights here and mi() terms.
            weights = 1.0 * (counts > 0) if (as_brms := any(p.key for p in own)) else counts
            means = np.average(rows.x[:, linear.places], axis=0, weights=None if (weights == 1).all() else weights)
            means[list(predictor.imputed) * as_brms] = 0
            centre[linear.places] = np.r_[0, means[1:]]
    return Model(Specification(recipe, parameters, shrinkages), rows, centre)
