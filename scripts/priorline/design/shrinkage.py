"""Priors that make a predictor's slopes normal around zero, with a global scale and a local one for each.

The regularised horseshoe is Piironen and Vehtari's (2017), and R2D2 that of Zhang et al. (2022), both as in brms.
"""

import math
from collections.abc import Mapping

import numpy as np
from msgspec import Struct, structs

from priorline.algebra.vectors import Vector, total
from priorline.design.parameters import Named, Parameter
from priorline.design.recipe import Predictor, Recipe, Response
from priorline.errors import UserError
from priorline.plan.schema.prior import SHRINKING, Prior


class Shrinkage(Struct, frozen=True, kw_only=True):
    prior: Prior
    key: str  # Under `priors:`.
    response: str  # Its key.
    prefix: str  # Of its predictor.
    coefficients: list[str]
    columns: list[int]  # Theirs, in Rows.x.
    sigma: str | float  # The unit of the global scale: a parameter's name, or a number.
    rows: int

    @property
    def given(self) -> dict[str, float]:
        return {name: values[0] for name, values in self.prior.settings.items()}

    def name(self, stem: str) -> str:
        return "_".join(filter(None, [stem, self.prefix]))

    def shared(self) -> list[Parameter]:
        """The parameters that all its coefficients have in common."""
        given = self.given
        if self.prior.distribution == "R2D2":
            mean, precision = given["mean_R2"], given["prec_R2"]
            beta = Prior("beta", (mean * precision, (1 - mean) * precision))
            return [Parameter(self.name("R2D2_R2"), "term", beta, None, 0, 1, starts=(mean,), response=self.response)]
        scale = given["par_ratio"] / math.sqrt(self.rows) or given["scale_global"]
        overall, slab = (
            Prior("student_t", (given["df_global"], 0, scale)),
            Prior("inv_gamma", (given["df_slab"] / 2,) * 2),
        )
        return [
            Parameter(self.name("hs_global"), "term", overall, None, 0, starts=(scale,), response=self.response),
            Parameter(self.name("hs_slab"), "term", slab, None, 0, starts=(1,), response=self.response),
        ]

    def local(self) -> list[Parameter]:
        """One for each coefficient. Gammas divided by their sum are R2D2's Dirichlet shares."""
        if self.prior.distribution == "R2D2":
            shapes = np.broadcast_to(self.prior.settings["cons_D2"], len(self.columns)).tolist()
            priors = [Prior("gamma", (shape, 1)) for shape in shapes]
        else:
            shapes, priors = (
                [1.0] * len(self.columns),
                [Prior("student_t", (self.given["df"], 0, 1))] * len(self.columns),
            )
        return [
            Parameter(name, "term", prior, self.key, 0, column=column, starts=(start,))
            for name, prior, column, start in zip(self.local_names, priors, self.columns, shapes, strict=True)
        ]

    @property
    def local_names(self) -> list[str]:
        return [f"local_{name}" for name in self.coefficients]

    def scales(self, values: Named, local: Vector = None) -> Vector:
        """Each coefficient's prior sd, or what it would be if only its own scale were that in `local`."""
        every = values[self.local_names]
        local, sigma = (
            every if local is None else local,
            values[self.sigma] if isinstance(self.sigma, str) else self.sigma,
        )
        if self.prior.distribution == "R2D2":
            share = values[self.name("R2D2_R2")]
            return np.sqrt(local) * (sigma * np.sqrt(share / (1 - share) / total(every)))
        slab = self.given["scale_slab"] ** 2 * values[self.name("hs_slab")]
        return 1 / np.sqrt(1 / np.square(local * (sigma * values[self.name("hs_global")])) + 1 / slab)


def is_shrunk(prefix: str, is_mean: bool, given: Mapping[str, Prior]) -> bool:
    """Whether a predictor's slopes are, so that their columns need not be independent."""
    prior = given.get(f"b_{prefix}") or (given.get("b") if is_mean else None)
    return bool(prior and prior.distribution in SHRINKING)


def gather_shrinkages(
    parameters: list[Parameter], recipe: Recipe, rows: int
) -> tuple[list[Parameter], list[Shrinkage]]:
    """Shrunken coefficients give way to the parameters that they share."""
    shrunk = [parameter for parameter in parameters if parameter.prior.distribution in SHRINKING]
    for p in (p for p in shrunk if p.role != "coefficient" or p.key == p.name):
        advice = "Put it under `b`" if p.key == p.name or p.key != "b" else f"Give {p.name} a prior of its own"
        raise UserError(f"priors.{p.key}: {p.prior.distribution}() is for all of a formula's plain slopes. {advice}.")
    shrinkages = [
        shrinkage(own, response, predictor, rows)
        for response in recipe.responses
        for predictor in response.predictors
        if (own := [p for p in shrunk if p.column in range(predictor.places.start, predictor.places.stop)])
    ]
    kept = [parameter for parameter in parameters if parameter.prior.distribution not in SHRINKING]
    at = next((i for i, parameter in enumerate(kept) if parameter.role in ("sd", "cor")), len(kept))
    keys = {predictor.prefix: predictor.key for predictor in recipe.predictors}
    shared = [structs.replace(p, response=keys[own.prefix]) for own in shrinkages for p in own.shared()]
    return [*kept[:at], *shared, *kept[at:]], shrinkages


def shrinkage(own: list[Parameter], response: Response, predictor: Predictor, rows: int) -> Shrinkage:
    prior, key = own[0].prior, str(own[0].key)
    if prior.distribution == "R2D2" and len(prior.settings["cons_D2"]) not in (1, len(own)):
        raise UserError(f"priors.{key}: cons_D2 needs one value, or one for each of the {len(own)} slopes.")
    for slope in (p for p in own if (p.column or 0) - predictor.places.start in predictor.imputed):
        raise UserError(f"priors.{key}: a slope of mi() cannot be shrunk. Give {slope.name} a prior of its own.")
    sigma: str | float = 1.0
    if prior.settings["autoscale"][0] and predictor.is_mean:
        sigma = response.named("sigma") if "sigma" in response.unknowns else response.fixed.get("sigma", 1.0)
    names, columns = [p.name for p in own], [p.column or 0 for p in own]
    return Shrinkage(
        prior=prior,
        key=key,
        response=response.key,
        prefix=predictor.prefix,
        coefficients=names,
        columns=columns,
        sigma=sigma,
        rows=rows,
    )
