"""What to say when a run is asked for a file that no rule makes."""

import re
from pathlib import PurePosixPath
from typing import Any

from priorline.errors import listing, suggest
from priorline.plan.figures import FILES

NO_RULE = re.compile(r"No rule to produce (.*) \(if you use input functions")
WILDCARD = re.compile(r"\{\w+(?:,(?:[^{}]|\{[\d,]+\})*)?\}")
SECTIONS = {"analyses": "analysis", "comparisons": "comparison", "lessons": "lesson"}

_planned: list[Any] = []


def remember_targets(plan: Any, rules: Any) -> None:
    _planned[:] = plan, rules


def explain_unknown_target(message: str) -> str | None:
    """For the logger plugin, which is given only Snakemake's own message."""
    missing = NO_RULE.search(message)
    return f"{missing[1]} is not a result. {way_out(missing[1], *_planned)}" if missing and _planned else None


def way_out(target: str, plan: Any, rules: Any) -> str:
    names = {section: list(getattr(plan.config, section)) for section in SECTIONS}
    names["analyses"] += list(plan.fanouts)
    match PurePosixPath(target).parts:
        case ("results", section, name, *rest) if section in SECTIONS:
            if name not in names[section]:
                return f'No {SECTIONS[section]} is called "{name}". {suggest(name, names[section])}'
            files = files_in(f"results/{section}/{name}/", rules)
            if files and rest:
                return suggest("/".join(rest), files)
            return f"Name a file in it, such as {listing(files)}." if files else "Name a file in it."
    analysis = target if target in plan.config.analyses else "NAME"
    return f"Name a file, such as results/analyses/{analysis}/report.html, or nothing to make everything."


def files_in(folder: str, rules: Any) -> list[str]:
    """The outputs that the rules name in one analysis's, comparison's or lesson's folder."""
    files: set[str] = set()
    for rule in rules:
        for output in rule.output:
            file = WILDCARD.sub("*", str(output)).split("/", 3)[-1].replace(".*", ".png")
            named = [f"figures/{figure}" for figure in FILES.values()] if file == "figures/*" else [file]
            files.update(name for name in named if "*" not in name and output.match(folder + name))
    return sorted(files)
