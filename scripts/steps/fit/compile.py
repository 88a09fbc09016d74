"""The Stan program of all formulas, or one of the user's own → an executable in the cache."""

from pathlib import Path

from priorline.engine.compiling import compiled
from priorline.plan.paths import PROGRAM
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(receipt: Path, program: Path = PROGRAM) -> None:
    write_json(receipt, {"program": compiled(program).name})


if __name__ == "__main__":
    run(main)
