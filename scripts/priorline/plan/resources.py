"""The memory and time that each step asks of a cluster, from the size of its inputs and of its draws."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from priorline.plan.project import Plan


@dataclass(frozen=True)
class Cost:
    """A fixed part, and a part for each megabyte that the step reads."""

    memory: int = 1000  # MB
    minutes: int = 10
    memory_per_mb: float = 10
    minutes_per_mb: float = 0.5  # For 4,000 draws, and in proportion for more.
    fits: int = 0  # How often it runs NUTS, for each simulation if it has any.


COMPILING = Cost(memory=6000, minutes=30)
SAMPLING = Cost(minutes=20, memory_per_mb=30, minutes_per_mb=10, fits=1)
COSTS = {
    "compile": COMPILING,
    "nuts": COMPILING,
    "prepare": Cost(memory_per_mb=60),  # Text or a compressed file becomes a matrix with a column for each level.
    "prepare_program": Cost(memory_per_mb=60),
    "split_rows": Cost(memory_per_mb=60),
    "sample": SAMPLING,
    # A program may write every draw of `log_lik` and `y_rep` for every row.
    "sample_program": Cost(memory=2000, minutes=60, memory_per_mb=1000, minutes_per_mb=30, fits=1),
    "fit_fold": SAMPLING,
    "simulate_batch": Cost(memory_per_mb=30, minutes_per_mb=10, fits=1),
    "fit_classical": Cost(memory_per_mb=30, minutes_per_mb=2),
    "cross_validate": Cost(memory=1500, minutes_per_mb=2),
    "check": Cost(memory=1500, minutes_per_mb=2),
    "estimate_effects": Cost(memory=1500, minutes_per_mb=2),
    "predict": Cost(memory=1500, memory_per_mb=30, minutes_per_mb=2),
    "draw_figures": Cost(memory=2000),
    "export_figure": Cost(memory=2000),
}
# These take less time than a queue does, or need the network.
LOCAL = {
    *("download", "compare_estimates", "join_folds", "calibrate", "design_simulations", "combine_fits", "strict"),
    *("draw_comparison", "draw_calibration", "draw_fits", "write_report", "write_index", "describe_program"),
    *("sequential", "discrete", "grid", "methods", "figure", "find_figure"),
}
USUAL_DRAWS = 4000
MAX_MEMORY, MAX_MINUTES = 64_000, 2 * 24 * 60  # Queues commonly refuse more.


def resources(plan: Plan, step: str) -> dict[str, Callable[..., int]]:
    """Snakemake's `mem_mb` and `runtime`. Each further attempt under `--retries` doubles them."""
    cost = COSTS.get(step, Cost())

    def memory(wildcards: Any, input: Any, attempt: int) -> int:
        size, length = measure(plan, step, wildcards, input)
        # Sampling holds all draws of the group-level effects, whose number grows with the table.
        megabytes = cost.memory + cost.memory_per_mb * size * (length if cost.fits else 1)
        return min(math.ceil(megabytes), MAX_MEMORY) << (attempt - 1)

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        size, length = measure(plan, step, wildcards, input)
        simulations = int(wildcards.get("last", 0)) - int(wildcards.get("first", 0)) + 1
        minutes = cost.minutes + simulations * length * (cost.fits + cost.minutes_per_mb * size)
        return min(math.ceil(minutes), MAX_MINUTES) << (attempt - 1)

    return {"mem_mb": memory, "runtime": runtime}


def measure(plan: Plan, step: str, wildcards: Any, inputs: list[str]) -> tuple[float, float]:
    """The megabytes that a job reads, and its analysis's draws as a multiple of the usual number."""
    files, length = set(map(str, inputs)), 1.0
    if name := wildcards.get("analysis"):
        analysis = plan.analysis(name)
        length = max(1, (analysis.sampler.chains or 1) * (analysis.sampler.draws or 1) / USUAL_DRAWS)
        # The user's own files are followed by content, and are no inputs.
        if dataset := {"predict": analysis.predict or analysis.data}.get(step, analysis.data):
            files.add(plan.table(dataset))
        if analysis.stan_data:
            files.add(analysis.stan_data)
    return sum(map(size_of, files)) / 10**6, length


def size_of(file: str) -> int:
    try:
        return Path(file).stat().st_size
    except OSError:
        return 0
