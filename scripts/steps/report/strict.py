"""Fail the run if any analysis failed its checks."""

import json
from pathlib import Path

from priorline.errors import UserError, listing
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(checks: list[Path], receipt: Path) -> None:
    verdicts = {path.parent.name: json.loads(path.read_bytes())["verdict"] for path in checks}
    if failed := [f'"{name}"' for name, verdict in verdicts.items() if verdict == "fail"]:
        raise UserError(
            f"the checks of {listing(failed)} failed, so `strict: true` fails this run. "
            "All results are written, and results/index.html leads to the advice."
        )
    write_json(receipt, verdicts)


if __name__ == "__main__":
    run(main)
