"""The user's Stan program → the names, types and ranks of what it reads and writes."""

from pathlib import Path

from priorline.engine.interface import describe
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(interface: Path, program: Path) -> None:
    write_json(interface, describe(program))


if __name__ == "__main__":
    run(main)
