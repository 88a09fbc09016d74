"""CPU seconds for each figure of a finished analysis: run `python benchmarks/figures.py NAME` in its project."""

import sys
import tempfile
import time
from pathlib import Path

from priorline.figures.registry import FIGURES
from priorline.figures.results import Results
from priorline.plan.figures import FILES, drawing
from priorline.plan.loading import load_config
from priorline.plan.paths import CONFIG
from priorline.plan.project import Plan


def main(name: str) -> None:
    plan = Plan(load_config(CONFIG))
    results = Results(Path("results/analyses", name), Path("results/work", name), drawing(plan, name))
    print(f"{time.process_time():5.1f}  imports")
    with tempfile.TemporaryDirectory() as folder:
        for figure in (figure for figure in FIGURES if not FIGURES[figure].lacks(results)):
            start = time.process_time()
            FIGURES[figure].save(results, Path(folder, FILES[figure]))
            print(f"{time.process_time() - start:5.1f}  {figure}")
    print(f"{time.process_time():5.1f}  in all")


if __name__ == "__main__":
    main(sys.argv[1])
