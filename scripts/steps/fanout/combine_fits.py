"""One table of the fits that `by` made."""

from pathlib import Path

from priorline.errors import UserError
from priorline.posterior.combining import combine, read_text_columns
from priorline.runtime.step import run
from priorline.store.files import write_csv


def main(summaries: list[Path], table: Path, column: str, labels: list[str], error: str | None) -> None:
    if error:
        raise UserError(error)
    tables = {label: read_text_columns(path, 1) for label, path in zip(labels, summaries, strict=True)}
    write_csv(table, combine(tables, column))


if __name__ == "__main__":
    run(main)
