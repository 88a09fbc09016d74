"""Before Snakemake looks at results/, all that the config would not produce is taken out of it."""

import re
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake.io import apply_wildcards, regex_from_filepattern

from priorline.errors import listing
from priorline.plan.paths import OUTDATED, RESULTS, SET_ASIDE, VERSIONS
from priorline.runtime.fingerprints import Steps
from priorline.store.survey import WORK, Survey, clear_away, order_dates, survey

NAME = re.compile(r"(?<=^results/analyses/)\{\w+,[^/]*\}")
REASON = Path(".snakemake/priorline/outdated")


def survey_project(rules: list[Any], steps: Steps) -> Survey:
    return survey(lambda earlier: steps.now(earlier) == earlier, result_test(rules))


def result_test(rules: list[Any]) -> Callable[[str], bool]:
    """Whether a file without a record has a result's name. All other files are the user's, and stay where they are."""

    @cache
    def pattern(any_analysis: bool) -> re.Pattern[str]:
        outputs = {NAME.sub("{name,[^/]+}", file) if any_analysis else str(file) for r in rules for file in r.output}
        return re.compile("|".join(re.sub(r"\(\?P<\w+>", "(?:", regex_from_filepattern(file)) for file in outputs))

    def is_result(file: str) -> bool:
        # An earlier release may have left results of an analysis, or figures, that the config no longer has.
        name = Path(file).parts[2:-1][:1]
        fitted = any((folder / own).is_dir() for own in name for folder in (VERSIONS, RESULTS / "logs"))
        twin = re.sub(r"(/figures/\w+)\.(png|gif)$", r"\1.svg", file)
        return any(map(pattern(fitted).match, (file, twin)))

    return is_result


def keep_current(found: Survey) -> None:
    clear_away(found)
    order_dates(found)
    if shown := owners(found.outdated):
        print(f"Outdated results move to {OUTDATED}: {shown}.", file=sys.stderr)
    if found.foreign:
        print(
            f"Files that were edited, or whose origin is unknown, move to {SET_ASIDE}: {listing(found.foreign, 3)}.",
            file=sys.stderr,
        )


def owners(files: list[str]) -> str:
    paths = [Path(file) for file in files if not Path(file).is_relative_to(WORK)]
    return listing(dict.fromkeys(path.parts[:3][-1] for path in paths))


def mark_outdated(rules: list[Any], found: Survey) -> None:
    """For a dry run, which moves nothing: each job that would lose an output gets an input that is new."""
    if not (lost := {*found.outdated, *found.foreign}):
        return
    REASON.parent.mkdir(parents=True, exist_ok=True)
    REASON.touch()

    def reason(rule: Any, wildcards: Any) -> list[str]:
        return [str(REASON)] * any(apply_wildcards(file, wildcards) in lost for file in rule.output)

    for rule in rules:
        rule.set_input(partial(reason, rule))
