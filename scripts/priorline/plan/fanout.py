"""`by: COLUMN` turns an analysis into ordinary ones, NAME.VALUE, so that no other rule knows of it."""

import re
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from msgspec import Struct, structs

from priorline.errors import UserError, listing
from priorline.plan.digests import digest
from priorline.plan.figures import drawing
from priorline.plan.paths import RESTORED
from priorline.plan.project import Plan
from priorline.plan.schema.config import Analysis, Config
from priorline.plan.schema.dataset import Dataset

MAX_VALUES = 1000
MAX_NAME_BYTES = 100


class Part(Struct, frozen=True):
    """The rows that have one value."""

    label: str
    meaning: str | float  # The same for 01 in one table and 1 in another.
    dataset: Dataset


class Split(Struct, frozen=True):
    """A dataset, divided by a column."""

    parts: list[Part] = []
    unlabelled: int = 0  # Rows with no value.
    absent: str | None = None  # What to say of a column that the table lacks.


class Fanout(Struct, frozen=True):
    """What became of an analysis with `by`."""

    column: str
    members: dict[str, str] = {}  # The name of each value's analysis.
    warnings: list[str] = []
    error: str | None = None  # Told by its own job, so that other analyses go on.


Splitter = Callable[[str, str], Split]
"""From the names of a dataset and a column."""


@dataclass(frozen=True)
class FannedPlan(Plan):
    """`config` has the members in place of each analysis with `by`."""

    fanouts: dict[str, Fanout] = field(default_factory=dict)


def fan_out(plan: Plan, split: Splitter) -> FannedPlan:
    config = plan.config
    check_uses(config)
    datasets = dict(config.datasets)
    analyses: dict[str, Analysis] = {}
    fanouts: dict[str, Fanout] = {}
    for name, analysis in config.analyses.items():
        if not analysis.by:
            analyses[name] = analysis
            continue
        try:
            fanout, members, tables = divide(name, analysis, split, datasets)
            check_free(members, tables, config.analyses | analyses, datasets)
        except UserError as error:
            fanouts[name] = Fanout(analysis.by, error=f"by: {error}")
        else:
            fanouts[name] = fanout
            datasets |= tables
            analyses |= {member: config.analyses.get(member, own) for member, own in members.items()}
    expanded = structs.replace(config, datasets=datasets, analyses=analyses) if fanouts else config
    return FannedPlan(expanded, plan.embedded, fanouts=fanouts)


def check_uses(config: Config) -> None:
    for name, analysis in config.analyses.items():
        if analysis.by and not analysis.data:
            raise UserError(f"analyses.{name}: `by` needs `data`, the dataset that has the column.")
        if analysis.by and analysis.version:
            raise UserError(
                f"analyses.{name}: `version` pins one fit, and `by` makes several. "
                f"Remove `version`, and pin one of them with `priorline restore {name}.VALUE ID`."
            )
    for name, members in config.comparisons.items():
        for member in members:
            if column := config.analyses[member].by:
                raise UserError(
                    f'comparisons.{name}: "{member}" has `by`, so it is one fit for each value of "{column}". '
                    "To compare models of one value, give them a dataset with a `filter` instead."
                )


def divide(
    name: str, analysis: Analysis, split: Splitter, taken: Container[str]
) -> tuple[Fanout, dict[str, Analysis], dict[str, Dataset]]:
    assert analysis.data and analysis.by
    column, fitted = analysis.by, split(analysis.data, analysis.by)
    if not fitted.parts:
        raise UserError(fitted.absent or f'the column "{column}" has no values.')
    names = member_names(name, [part.label for part in fitted.parts])
    new = split_new_rows(analysis.predict, column, split)
    new_parts = {part.meaning: part for part in new.parts} if new else {}
    members, datasets = {}, {}
    for part in fitted.parts:
        member = names[part.label]
        data, predict = unused(f"{analysis.data}.{member}", taken), None if new else analysis.predict
        if new_part := new_parts.pop(part.meaning, None):
            predict = unused(f"{analysis.predict}.{member}", taken)
            datasets[predict] = new_part.dataset
        datasets[data] = part.dataset
        members[member] = structs.replace(analysis, by=None, data=data, predict=predict)
    warnings = []
    if fitted.unlabelled:
        warnings.append(f'rows with no "{column}" are in no fit: {fitted.unlabelled:,} of them')
    if unfitted := [f'"{part.label}"' for part in new_parts.values()] + ["missing"] * bool(new and new.unlabelled):
        warnings.append(f'rows of `predict` whose "{column}" is {listing(unfitted)} have no fit, and no prediction')
    return Fanout(column, names, warnings), members, datasets


def unused(name: str, taken: Container[str]) -> str:
    return unused(f"{name}_", taken) if name in taken else name


def split_new_rows(dataset: str | None, column: str, split: Splitter) -> Split | None:
    """None if the table has no such column, so that every fit predicts all of its rows."""
    try:
        new = split(dataset, column) if dataset else None
    except UserError as error:
        raise UserError(f"predict: {error}") from None
    return None if new and new.absent else new


def member_names(name: str, labels: list[str]) -> dict[str, str]:
    """Folder names. A hash of the value ends those that are too long, or would be alike where case is ignored."""
    plain = {label: f"{name}." + re.sub(r"[^\w.-]+", "_", label).rstrip(".") for label in labels}
    uses = Counter(map(str.casefold, plain.values()))

    def distinct(label: str, folder: str) -> str:
        if uses[folder.casefold()] == 1 and len(folder.encode()) <= MAX_NAME_BYTES and not folder.endswith("."):
            return folder
        return f"{folder.encode()[: MAX_NAME_BYTES - 9].decode(errors='ignore')}-{digest([name, label])[:8]}"

    return {label: distinct(label, folder) for label, folder in plain.items()}


def check_free(
    members: dict[str, Analysis], tables: dict[str, Dataset], others: dict[str, Analysis], datasets: dict[str, Dataset]
) -> None:
    """An analysis of a member's name and rows, as `restore` writes it, takes its place. Any other is in its way."""
    taken = {name.casefold(): name for name in others}
    for member, own in members.items():
        if name := taken.get(member.casefold()):
            other = others[name]
            rows = datasets.get(other.data or "")
            restored = rows and (rows.path or "").startswith(f"{RESTORED}/{member}-")  # A table of its rows alone.
            same_rows = rows and (restored or rows.filter == tables[own.data or ""].filter)
            if name != member or other.by or not same_rows:
                raise UserError(f'the fit "{member}" would share its folder with the analysis "{name}". Rename one.')


def fanout_targets(plan: FannedPlan) -> list[str]:
    """The combined table and figure of each analysis with `by`."""
    return [f"results/analyses/{name}/{file}" for name in plan.fanouts for file in ("summary.csv", "summary.png")]


def combining(plan: FannedPlan, name: str) -> dict[str, object]:
    """The settings of `combine_fits`."""
    fanout = plan.fanouts[name]
    return {"column": fanout.column, "labels": list(fanout.members), "error": fanout.error}


def combined_drawing(plan: FannedPlan, name: str) -> dict[str, object]:
    """The settings of `draw_fits`."""
    first = next(iter(plan.fanouts[name].members.values()), None)
    return {"drawing": first and drawing(plan, first)}
