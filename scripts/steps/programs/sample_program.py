"""The user's Stan program and its data → posterior draws, their summary, and a stored version."""

from pathlib import Path
from typing import Any

from priorline.engine.archiving import Request, obtain
from priorline.engine.interface import read_interface
from priorline.engine.programs import program_identity, sample_program
from priorline.engine.values import chain_starts
from priorline.errors import UserError, suggest
from priorline.plan.programs import program_path
from priorline.plan.schema.program import Program
from priorline.plan.schema.sampler import Sampler
from priorline.posterior.summary import summarise
from priorline.runtime.step import run
from priorline.store.draws import Draws
from priorline.store.files import write_csv


def main(
    interface: Path,
    data: Path,
    extract: Path,
    posterior: Path,
    summary: Path,
    manifest: Path,
    threads: int,
    name: str,
    config: dict[str, Any],
    asked: Program,
    files: list[tuple[str, Path, str]],
    sampler: Sampler,
    seed: int,
    interval: float,
    version: str | None,
) -> None:
    """Each of `files` is a name in the stored version, a path and a hash. A table comes last."""
    program, declared = program_path(asked), read_interface(interface)
    for key, variables in (("keep", asked.keep), ("omit", asked.omit)):
        for unknown in (variable for variable in variables if variable not in declared.outputs):
            raise UserError(f'`{key}`: the program writes no "{unknown}". {suggest(unknown, declared.outputs)}')
    inits = chain_starts(asked.inits, declared.parameters, sampler.chains or 1)

    def sample() -> Draws:
        return sample_program(program, data, sampler, seed, threads, inits, asked.stores, bool(declared.parameters))

    inputs = {stored: (path, content) for stored, path, content in files}
    extracts = {files[-1][0]: extract} if config["datasets"] else {}
    request = Request(name, program_identity(program, data, asked, sampler, seed), config, inputs, version, extracts)
    write_csv(summary, summarise(obtain(request, sample, posterior, manifest), interval))


if __name__ == "__main__":
    run(main)
