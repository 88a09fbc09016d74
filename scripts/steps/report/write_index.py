"""results/index.html."""

from pathlib import Path

from priorline.plan.schema.lessons import Lesson
from priorline.report.index import index_page
from priorline.runtime.step import run
from priorline.store.files import write_bytes


def main(
    page: Path,
    analyses: list[tuple[str, str, str]],
    comparisons: list[tuple[str, list[Path]]],
    fanouts: list[tuple[str, str]],
    lessons: list[tuple[str, Lesson]],
) -> None:
    write_bytes(page, index_page(analyses, dict(comparisons), dict(lessons), dict(fanouts)).encode())


if __name__ == "__main__":
    run(main)
