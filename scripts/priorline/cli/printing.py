"""Tables and verdicts for a terminal."""

import csv
import json
import math
import re
import textwrap
from collections.abc import Sequence

from priorline.plan.paths import RESULTS
from priorline.plan.project import Plan

WIDTH = 100
MOST_ROWS = 40


def print_result(plan: Plan, name: str) -> str:
    """Print an analysis's summary and findings, and return its verdict."""
    folder, analysis = RESULTS / "analyses" / name, plan.analysis(name)
    with (folder / "summary.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    shown = [row for row in rows if not row["parameter"].startswith("r_")][:MOST_ROWS]
    tail = 50 * (1 - (analysis.interval or 0))
    header = ["parameter", "median", "sd", f"{tail:g}%", f"{100 - tail:g}%", "rhat", "ess"]
    link = f", {analysis.link} link" if analysis.link else ""
    print(f"\n{name}: {one_line(analysis.formula or '')} ({analysis.family}{link})\n")
    print(aligned([header, *map(summary_line, shown)]))
    if more := len(rows) - len(shown):
        print(f"{more} more in {folder / 'summary.csv'}")
    if analysis.effects.questions:
        with (folder / "effects.csv").open(encoding="utf-8", newline="") as file:
            answers = [row for row in csv.DictReader(file) if row["expression"]]
        print("", *(answer_line(row, analysis.interval or 0) for row in answers), sep="\n")
    checks = json.loads((folder / "checks.json").read_bytes())
    print(f"\nVerdict: {checks['verdict'].upper()}")  # The run has given its headline.
    for check in checks["checks"]:
        if check["status"] != "pass":
            finding = f"{check['status']}: {check['message']} {check['advice']}"
            print(textwrap.fill(finding, WIDTH, initial_indent="  ", subsequent_indent=" " * 8, break_on_hyphens=False))
    print(f"\nReport: {folder / 'report.html'}")
    return checks["verdict"]


def answer_line(row: dict[str, str], interval: float) -> str:
    if row["kind"] == "statement":
        return f"{row['term']}: " + (
            f"probability {float(share):.3f}" if (share := row["probability"]) else row["conditions"]
        )
    spread = (float(row["upper"]) - float(row["lower"])) / 4
    median, lower, upper = (rounded(float(row[key]), spread) for key in ("median", "lower", "upper"))
    return f"{row['term']}: {median} ({100 * interval:g}% interval {lower} to {upper})"


def summary_line(row: dict[str, str]) -> list[str]:
    value = {key: float(text or "nan") for key, text in row.items() if key != "parameter"}
    spread = (value["upper"] - value["lower"]) / 4  # The sd of a heavy tail says little about the digits needed.
    estimates = [rounded(value[key], spread) for key in ("median", "sd", "lower", "upper")]
    return [row["parameter"], *estimates, f"{value['rhat']:.2f}", f"{min(value['ess_bulk'], value['ess_tail']):.0f}"]


def rounded(value: float, spread: float) -> str:
    """To the place of the second digit of its uncertainty."""
    if not (0 < spread < math.inf and math.isfinite(value)):
        return f"{value:.4g}"
    decimals = 1 - math.floor(math.log10(spread))
    if decimals > 7 or abs(value) >= 1e9:
        digits = decimals + math.floor(math.log10(abs(value) or spread))
        return f"{value:.{min(max(digits, 1), 8)}e}"
    return f"{value:z.{max(decimals, 0)}f}"


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Names to the left, and numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in rows
    )


def one_line(text: str) -> str:
    """A formula may span lines, with comments."""
    return re.sub(r"(#[^\"'`\n]*)?\n\s*", " ", text).replace("  ", " ").strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
