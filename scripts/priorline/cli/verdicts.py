"""The verdicts that end a run."""

import json
import sys
from pathlib import Path
from typing import Any


def print_verdicts(workflow: Any) -> None:
    """Of the analyses that the run was asked for. Any checks.json that is there is current."""
    files = {Path(file) for job in (workflow.dag.jobs if workflow.dag else []) for file in job.output}
    lines = []
    for path in sorted(path for path in files if path.name == "checks.json" and path.exists()):
        checks = json.loads(path.read_bytes())
        lines.append(f"{path.parent.name}: {checks['verdict'].upper()}. {checks['headline']}")
    if lines:
        print("", *lines, sep="\n", file=sys.stderr)
