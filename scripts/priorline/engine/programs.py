"""Sample any Stan program, with Stan's own adaptation."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from priorline.engine.compiling import compiled
from priorline.engine.nuts import Output, Settings, run_nuts
from priorline.engine.tuning import attributes, with_user
from priorline.errors import UserError
from priorline.plan.digests import code_digest, file_digest, stan_digest
from priorline.plan.schema.program import PER_ROW, Program
from priorline.plan.schema.sampler import Sampler
from priorline.plan.toolchain import chosen_toolchain
from priorline.store.draws import Draws, Variable

AXES = ("chain", "draw")  # NetCDF has no room for a variable of these names.
INDEX = re.compile(r"(?<=[\[,])\d+")
TRIAL_WARMUP, TRIAL_DRAWS = 250, 30
LONG_PATH, MOST_DENSE = 40, 300  # Steps for a draw, and numbers in one, between which a dense metric is tried.

Inits = list[dict[str, Any]] | float | None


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
        settings = replace(settings, metric=better_metric(compiled(program), data, settings, seed, inits))
    output = run_nuts(compiled(program), data, settings, seed, threads, inits, keep)
    if not output.names:
        raise UserError(f"{program.name} gives nothing to store. Check the sizes of its variables, `keep` and `omit`.")
    if not has_parameters:
        return Draws(stan_variables(output), {}, {"adaptation": "none", "warmup": 0, "thin": 1})
    record = attributes(settings, sampler, "it is a program of its own") | {"metric": settings.metric}
    return Draws(stan_variables(output), output.statistics, record)


def better_metric(executable: Path, data: dict[str, Any] | Path, settings: Settings, seed: int, inits: Inits) -> str:
    """A dense metric undoes correlations, but is noisy and costs size² a step. A short warm-up shows if it pays."""

    def trial(metric: str) -> Output:
        short = replace(settings, chains=1, warmup=TRIAL_WARMUP, draws=TRIAL_DRAWS, metric=metric)
        first = inits[:1] if isinstance(inits, list) else inits
        return run_nuts(executable, data, short, seed, 1, first, lambda variable: variable not in PER_ROW)

    steps = (diagonal := trial("diag_e")).statistics["n_steps"].mean()
    if steps < LONG_PATH or len(diagonal.names) > MOST_DENSE:
        return "diag_e"
    dense = trial("dense_e").statistics
    return "dense_e" if dense["n_steps"].mean() < steps / 2 and not dense["diverging"].any() else "diag_e"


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
