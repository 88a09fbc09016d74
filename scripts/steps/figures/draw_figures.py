"""Every figure that an analysis has something to show in, and their list."""

from pathlib import Path

from priorline.figures.registry import FIGURES
from priorline.figures.results import Results
from priorline.figures.sharing import save_all
from priorline.plan.digests import file_digest
from priorline.plan.figures import FILES, Drawing, Gallery
from priorline.runtime.step import run
from priorline.store.files import write_json


def main(gallery: Path, posterior: Path, work: Path | None, drawing: Drawing, threads: int) -> None:
    results = Results(posterior.parent, work, drawing)
    left_out = {name: reason for name, figure in FIGURES.items() if (reason := figure.lacks(results))}
    paths = [results.folder / "figures" / FILES[name] for name in FIGURES if name not in left_out]
    save_all(results, paths, threads)
    write_json(gallery, Gallery({str(path): file_digest(path) for path in paths}, left_out))


if __name__ == "__main__":
    run(main)
