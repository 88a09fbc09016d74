"""The user's Stan program → an executable in the cache."""

from pathlib import Path

from priorline.engine.compiling import compiled
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(receipt: Path, program: Path) -> None:
    write_json(receipt, {"program": compiled(program).name})


if __name__ == "__main__":
    run(main)
