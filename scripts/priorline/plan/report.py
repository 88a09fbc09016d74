"""The files that a full run makes, and what the report and the index are told of the config."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from priorline.plan.calibration import calibration_figures, calibration_targets
from priorline.plan.digests import digest, file_digest
from priorline.plan.fanout import FannedPlan, fanout_targets
from priorline.plan.figures import gallery_path
from priorline.plan.lessons import lesson_targets
from priorline.plan.paths import PACKAGE
from priorline.plan.programs import per_row_outputs
from priorline.plan.project import Plan
from priorline.plan.schema.dataset import Dataset
from priorline.plan.schema.sampler import Sampler

TEMPLATES = PACKAGE / "report" / "templates"
INDEX = "results/index.html"
STRICT_RECEIPT = "results/work/_strict.json"
OF_EVERY_FIT = ("summary.csv", "checks.json")
OF_A_FORMULA = ("audit.json", "frequentist.csv", "frequentist.json", "estimates.csv", "effects.csv", "loo.json")
OF_A_COMPARISON = ("comparison.csv", "comparison.json", "comparison.png")


class Source(Struct, frozen=True):
    """A dataset, its file and that file's hash."""

    path: Path
    dataset: Dataset
    content: str | None


class Subject(Struct, frozen=True, kw_only=True):
    """What a report says of its analysis that no result file holds."""

    name: str
    interval: float
    sampler: Sampler
    seed: int  # As the config gives it.
    source: Source | None = None
    program: Path | None = None  # The user's own, in place of a formula.
    config: dict[str, Any] = {}  # One that makes the fit again.


def analysis_path(name: str, file: str) -> str:
    return f"results/analyses/{name}/{file}"


def analysis_tables(plan: Plan, name: str) -> list[str]:
    """The tables that the report is written from. It has a section for each one that is here."""
    analysis = plan.analysis(name)
    imputes = re.search(r"(?<![\w.])(resp_)?mi\s*\(", analysis.formula or "")
    asked = {"predictions.csv": analysis.predict, "kfold.json": analysis.kfold, "imputed.csv": imputes}
    of_a_program = ["mapping.json", *["loo.json"] * ("log_lik" in per_row_outputs(analysis))]
    files = [
        *OF_EVERY_FIT,
        *(OF_A_FORMULA if analysis.formula else of_a_program),
        *(file for file in asked if asked[file]),
    ]
    calibration = [path for path in calibration_targets(plan, name) if path not in calibration_figures(plan, name)]
    return [analysis_path(name, file) for file in files] + calibration


def analysis_files(plan: Plan, name: str) -> list[str]:
    others = [analysis_path(name, file) for file in ("posterior.nc", "manifest.json", "report.html")]
    return [*analysis_tables(plan, name), gallery_path(name), *calibration_figures(plan, name), *others]


def comparison_files(name: str) -> list[str]:
    return [f"results/comparisons/{name}/{file}" for file in OF_A_COMPARISON]


def indexed_files(plan: FannedPlan) -> list[str]:
    return [
        *(file for name in plan.config.analyses for file in analysis_files(plan, name)),
        *(file for name in plan.config.comparisons for file in comparison_files(name)),
        *fanout_targets(plan),
        *lesson_targets(plan.config.lessons),
    ]


def targets(plan: FannedPlan) -> list[str]:
    """Every file that a full run makes. Under `strict`, the last can be made only while no verdict is `fail`."""
    return [*indexed_files(plan), INDEX, *[STRICT_RECEIPT] * plan.config.strict]


def report_settings(plan: Plan, name: str) -> dict[str, object]:
    analysis = plan.analysis(name)
    subject = {
        "name": name,
        "interval": analysis.interval,
        "sampler": analysis.sampler,
        "seed": plan.given_seed(name),
        "source": plan.source(analysis.data) if analysis.data else None,
        "program": analysis.stan,
        "config": plan.sampling(name)["config"],
    }
    shown = [*analysis_tables(plan, name), *calibration_figures(plan, name)]
    return {"subject": subject, "shown": shown, "templates": templates_digest()}


def index_settings(plan: FannedPlan) -> dict[str, object]:
    config = plan.config
    analyses = {name: plan.analysis(name) for name in config.analyses}
    return {
        # Lists, since the keys of a fingerprint are sorted.
        "analyses": [
            (name, own.formula or Path(own.stan or "").name, own.family if own.formula else "Stan program")
            for name, own in analyses.items()
        ],
        "comparisons": [(name, comparison_files(name)) for name in config.comparisons],
        "fanouts": [(name, fanout.column) for name, fanout in plan.fanouts.items()],
        "lessons": list(config.lessons.items()),
        "templates": templates_digest(),
    }


@cache
def templates_digest() -> str:
    files = (path for suffix in ("html", "css") for path in TEMPLATES.rglob(f"*.{suffix}"))
    return digest({path.relative_to(TEMPLATES).as_posix(): file_digest(path) for path in files})
