"""What every check gives, and the verdict of them all."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from priorline.design.rows import Floats
from priorline.errors import listing

Status = Literal["pass", "warn", "fail"]
SEVERITY: dict[Status, int] = {"pass": 0, "warn": 1, "fail": 2}
# A test about fit speaks only below this p-value, as an analysis gets several, and only if the misfit is large too.
ALPHA = 0.005
# Advice names an edit, or says this. It never sends a user back to a model that they came from.
NO_EDIT = "No edit to this analysis is known to mend that."
FAR_FROM_ZERO = 3  # sds
BAND = 0.95  # Of the replicates, in the tables for figures.


@dataclass(frozen=True)
class Check:
    """`value` is the number that the status rests on, and `statistic` says what it is."""

    name: str
    status: Status
    statistic: str
    value: float
    message: str
    advice: str = ""
    brief: str = ""  # A few words for the headline, unless it passed.
    response: str = ""  # Of a joint model, if it is about one alone.
    parameters: tuple[str, ...] = ()  # If it is about these alone.


def verdict(checks: list[Check]) -> dict[str, object]:
    """The contents of checks.json."""
    findings = sorted((check for check in checks if check.status != "pass"), key=lambda c: -SEVERITY[c.status])
    if not findings:
        passed = "the one check passed" if len(checks) == 1 else f"all {len(checks)} checks passed"
        return {"verdict": "pass", "headline": passed, "checks": checks}
    more = f"; and {len(findings) - 2} more" if len(findings) > 2 else ""
    headline = "; ".join(check.brief for check in findings[:2]) + more
    return {"verdict": findings[0].status, "headline": " ".join(headline.split()), "checks": checks}


def setting(edit: str, analysis: str) -> str:
    return f'`{edit}` for the analysis "{analysis}"'


def centred(name: str, values: Floats) -> str:
    """The column less a round number near its middle, if zero lies far outside its values."""
    middle, spread = values.mean(), values.std()
    if not spread or abs(middle) < FAR_FROM_ZERO * spread:
        return ""
    centre = round(float(middle), -int(np.floor(np.log10(spread))))
    return f"I({name} {'-' if centre > 0 else '+'} {abs(centre):.15g})"


def amount(value: float, digits: int = 3) -> str:
    """Rounded, and without an exponent in the range that people write out."""
    if abs(value) > 1e100:
        return "over 1e+100" if value > 0 else "under -1e+100"
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 1000 <= abs(rounded) < 1e9 else f"{rounded:g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def rows_named(numbers: Iterable[int]) -> str:
    numbers = list(numbers)
    return f"row{'s' * (len(numbers) != 1)} {listing(numbers, 8)}"
