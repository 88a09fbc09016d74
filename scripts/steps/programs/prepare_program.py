"""A JSON file, or a table and a mapping → the data of the user's Stan program."""

from pathlib import Path
from typing import Any

from priorline.design.audit import announce_dropped
from priorline.design.tables.dataset import load_dataset
from priorline.engine.interface import read_interface
from priorline.engine.nuts import stan_json
from priorline.engine.program_data import program_data
from priorline.plan.schema.dataset import Dataset
from priorline.posterior.observed import of_program
from priorline.runtime.step import run, terminal
from priorline.store.files import write_bytes, write_json


def main(
    interface: Path,
    data: Path,
    observations: Path,
    mapping: Path,
    extract: Path,
    given: str | dict[str, Any] | None,
    observed: str | None,
    path: Path | None = None,
    dataset: Dataset | None = None,
) -> None:
    source = Path(given).expanduser() if isinstance(given, str) else given or {}
    table = load_dataset(path, dataset).watched() if path and dataset else None
    prepared = program_data(source, read_interface(interface).inputs, table)
    if prepared.record.audit and (dropped := announce_dropped(prepared.record.audit)):
        terminal.warning("%s", dropped)
    sources = {variable.name: variable.source for variable in prepared.record.variables}
    of_program(prepared.values, observed, prepared.rows, sources).save(observations)
    write_bytes(data, stan_json(prepared.values))
    table.save_extract(extract) if table else write_bytes(extract, b"")
    write_json(mapping, prepared.record)


if __name__ == "__main__":
    run(main)
