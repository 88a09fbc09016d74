"""A family's Stan program → an executable in the cache."""

from pathlib import Path

from priorline.engine.compiling import compiled
from priorline.plan.paths import family_program
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(receipt: Path, family: str) -> None:
    write_json(receipt, {"program": compiled(family_program(family)).name})


if __name__ == "__main__":
    run(main)
