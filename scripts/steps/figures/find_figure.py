"""Say why a figure that was asked for by name is not among those drawn."""

from pathlib import Path

import msgspec

from priorline.errors import UserError
from priorline.plan.figures import Gallery
from priorline.runtime.step import run


def main(gallery: Path, figure: Path) -> None:
    if reason := msgspec.json.decode(gallery.read_bytes(), type=Gallery).left_out.get(figure.stem):
        raise UserError(reason)


if __name__ == "__main__":
    run(main)
