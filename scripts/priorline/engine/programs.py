"""Sample any Stan program, with Stan's own adaptation."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from priorline.engine.compiling import compiled
from priorline.engine.metric import TRIAL_WARMUP, Inits, dense_metric
from priorline.engine.nuts import Output, run_nuts
from priorline.engine.tuning import attributes, with_user
from priorline.errors import UserError
from priorline.plan.digests import code_digest, file_digest, stan_digest
from priorline.plan.schema.program import PER_ROW, Program
from priorline.plan.schema.sampler import Sampler
from priorline.plan.toolchain import chosen_toolchain
from priorline.store.draws import Draws, Variable

AXES = ("chain", "draw")  # NetCDF has no room for a variable of these names.
INDEX = re.compile(r"(?<=[\[,])\d+")


def program_identity(program: Path, data: Path, asked: Program, sampler: Sampler, seed: int) -> dict[str, Any]:
    """All that decides the draws of an analysis's program."""
    return {
        "data": file_digest(data),
        "stan_data": asked.mapping,
        "stan": stan_digest(program),
        "inits": asked.inits,
        "stored variables": {"keep": sorted(asked.keep), "omit": sorted(asked.omit)},
        "sampler": sampler,
        "seed": seed,
        "code": code_digest(Path(__file__)),
        "toolchain": chosen_toolchain(),
    }


def sample_program(
    program: Path,
    data: dict[str, Any] | Path,
    sampler: Sampler,
    seed: int,
    threads: int = 1,
    inits: Inits = None,
    keep: Callable[[str], bool] = lambda variable: True,
    has_parameters: bool = True,
) -> Draws:
    settings = with_user(sampler, has_parameters=has_parameters)
    if has_parameters and settings.warmup >= 2 * TRIAL_WARMUP:
        settings = replace(settings, covariance=dense_metric(compiled(program), data, settings, seed, inits))
    output = run_nuts(compiled(program), data, settings, seed, threads, inits, keep)
    if not output.names:
        raise UserError(f"{program.name} gives nothing to store. Check the sizes of its variables, `keep` and `omit`.")
    if not has_parameters:
        return Draws(stan_variables(output), {}, {"adaptation": "none", "warmup": 0, "thin": 1})
    record = attributes(settings, sampler, "it is a program of its own")
    record["metric"] = settings.metric if settings.covariance is None else "dense_e"
    return Draws(stan_variables(output), output.statistics, record)


def stan_variables(output: Output) -> dict[str, Variable]:
    """Columns gathered into arrays by their indices. Each part of a tuple or a complex number is an array."""
    columns: dict[str, dict[tuple[int, ...], int]] = {}
    for i, name in enumerate(output.names):
        stem = ".".join(re.findall(r"\w+", INDEX.sub("", name)))
        columns.setdefault(stem + "__" * (stem in AXES), {})[tuple(map(int, INDEX.findall(name)))] = i
    variables = {}
    for stem, places in columns.items():
        order, shape = [places[index] for index in sorted(places)], max(places)
        axes = {f"{stem}_dim_{axis}": list(range(1, size + 1)) for axis, size in enumerate(shape)}
        values = np.reshape(output.values[..., order], (*output.values.shape[:2], *shape))
        variables[stem] = Variable(values, dict(axes), [output.names[i] for i in order])
    return variables


def estimates(draws: Draws) -> Draws:
    """Those that summary.csv lists."""
    kept = {name: variable for name, variable in draws.variables.items() if variable.listed and name not in PER_ROW}
    # The same object where it can be, since its diagnostics are remembered.
    return draws if len(kept) == len(draws.variables) else replace(draws, variables=kept)
