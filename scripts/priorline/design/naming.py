"""Arrays of draws under the names that brms gives them."""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from priorline.design.model import Model
from priorline.design.parameters import Named
from priorline.design.rows import Floats, Grouping, Ints, Rows
from priorline.store.draws import MANY, Variable


@dataclass(frozen=True)
class Values:
    """A model's parameters as they meet their priors. Each array starts with chains × draws."""

    scalars: Named  # Each parameter but the correlations, each penalised coefficient and each local scale.
    correlations: list[Floats]  # For each of Recipe.correlated, its whole matrix.
    effects: list[Floats]  # For each grouping, levels × coefficients.
    imputed: dict[str, Floats] = field(default_factory=dict)  # By response, in the order of `imputed_rows`.


def imputed_variable(response: str) -> str:
    return f"Ymi_{response}".replace("/", "_")


def imputed_rows(rows: Rows) -> Ints:
    """The numbers of the rows in which one response is unknown, in rising order."""
    return np.sort(rows.given["latent"][rows.given["latent"] > 0])


def group_effects_name(grouping: Grouping, prefix: str) -> str:
    """Of one predictor's effects, in summary.csv."""
    return f"r_{grouping.name}" + f"__{prefix}" * bool(prefix and not grouping.latent)


def group_effects_variable(grouping: Grouping, prefix: str) -> str:
    """Likewise in posterior.nc. NetCDF forbids a slash in a name."""
    return group_effects_name(grouping, prefix).replace("/", "_")


def correlated_pairs(grouping: Grouping) -> dict[str, tuple[int, int]]:
    """Each correlation's name and its place in the grouping's matrix."""
    pairs = sorted((pair for block in grouping.blocks for pair in combinations(block, 2)), key=lambda pair: pair[::-1])
    return {f"{grouping.matrix}__{grouping.coefficients[i]}__{grouping.coefficients[j]}": (i, j) for i, j in pairs}


def intercept_shifts(model: Model, values: Named) -> dict[str, tuple[str, Floats]]:
    """For each intercept and threshold as it meets its prior: its reported name, and how far above it that lies."""
    shifts = {}
    for linear in (predictor.linear for predictor in model.recipe.predictors if predictor.linear.intercept):
        at_means = values[linear.coefficients[1:]] @ model.centre[linear.places][1:]
        own = [p.name for p in model.parameters("intercept", "threshold") if p.column == linear.start]
        for name, reported in zip(own, linear.intercepts, strict=True):
            shifts[name] = reported, at_means if linear.thresholds else -at_means
    return shifts


def rounded(effects: Floats) -> Floats:
    """Many effects to single precision, which halves a stored fit, unless a level is known to within such rounding.

    Neighbours' difference tells how well, since it is free of the intercept's uncertainty, which all levels share.
    """
    if effects[0, 0].size < MANY or effects.shape[1] < 10:
        return effects
    few = effects[0, :100]
    safe = np.abs(few).max(axis=(0, 1)) * 2.0**-24 < 1e-4 * np.diff(few, axis=1).std(axis=0).min(axis=0)
    return effects.astype(np.float32).astype(float) if safe.all() else effects


def name_values(model: Model, values: Values) -> dict[str, Variable]:
    """The variables of posterior.nc, in the order of summary.csv."""

    def vector(variable: str, axis: str, members: dict[str, Floats], listed: bool = True) -> dict[str, Variable]:
        labels = [name.removeprefix(f"{variable}_" + "_" * (variable == "rescor")) for name in members]
        array = np.stack(list(members.values()), axis=-1) if members else None
        return {} if array is None else {variable: Variable(array, {axis: labels}, list(members), listed)}

    def scalars(names: list[str]) -> dict[str, Floats]:
        return dict(zip(names, np.moveaxis(values.scalars[names], -1, 0), strict=True))

    groupings, shifts = model.recipe.groupings, intercept_shifts(model, values.scalars)
    coefficients = scalars([p.name for p in model.parameters("intercept", "threshold", "coefficient")])
    reported = {shifts.get(n, (n,))[0]: v + shifts[n][1] if n in shifts else v for n, v in coefficients.items()}
    reported |= scalars([name for name in model.coefficients if name and name not in reported])
    order = {name: column for column, name in enumerate(model.coefficients)}
    slopes = sorted((name for name in reported if name.startswith("b_")), key=lambda name: order.get(name, -1))
    basis = {name: draws for name, draws in reported.items() if not name.startswith("b_")}
    derived = {name: draws for term in model.recipe.terms for name, draws in term.reported(values.scalars).items()}
    correlations = {
        name: matrices[..., i, j]
        for grouping, matrices in zip(model.recipe.correlated, values.correlations, strict=True)
        for name, (i, j) in correlated_pairs(grouping).items()
    }
    rescor = {name: correlations.pop(name) for name in list(correlations) if name.startswith("rescor")}
    variables = (
        vector("b", "coefficient", {name: reported[name] for name in slopes})
        | vector("sd", "sd_of", scalars([parameter.name for parameter in model.parameters("sd")]))
        | vector("cor", "cor_of", correlations)
        | vector(
            "terms",
            "term_parameter",
            derived | scalars([parameter.name for parameter in model.parameters("term", "simplex")]),
        )
    )
    for name, draws in scalars([parameter.name for parameter in model.parameters("auxiliary")]).items():
        variables[name.replace("/", "_")] = Variable(draws, {}, [name])
    variables |= vector("rescor", "rescor_of", rescor)
    for response in (response for response in model.recipe.responses if response.name in values.imputed):
        variable, numbers = imputed_variable(response.name), imputed_rows(model.rows.of(response.key)).tolist()
        names = [f"{variable}[{number}]" for number in numbers]
        variables[variable] = Variable(values.imputed[response.name], {f"{variable}_row": numbers}, names, False)
    for grouping, effects in zip(groupings, values.effects, strict=True):
        for prefix in dict.fromkeys(grouping.prefixes):
            variable, columns = group_effects_variable(grouping, prefix), list(copies := grouping.reported(prefix))
            first, last = min(min(copies.values())), max(max(copies.values()))
            own = effects[..., first : last + 1]
            if grouping.by:  # Of the copies, a level has only those of its stratum.
                strata = [grouping.strata[level] for level in grouping.levels]
                own = effects[..., np.arange(len(strata))[:, None], np.array(list(copies.values())).T[strata]]
            names = [
                f"{group_effects_name(grouping, prefix)}[{level},{c}]" for level in grouping.levels for c in columns
            ]
            axes = {f"{variable[2:]}_level": grouping.levels, f"{variable[2:]}_coefficient": columns}
            variables[variable] = Variable(rounded(own), dict(axes), names, listed=not grouping.latent)
    local = scalars([parameter.name for parameter in model.local_scales])
    return variables | vector("s", "basis", basis, listed=False) | vector("local", "shrunken", local, listed=False)
