"""`priorline history` and `priorline diff`."""

import difflib
import math
from datetime import datetime
from typing import TYPE_CHECKING

from priorline.cli.printing import MOST_ROWS, aligned, one_line, rounded
from priorline.errors import UserError
from priorline.plan.loading import convert
from priorline.plan.paths import VERSIONS
from priorline.plan.schema.dataset import Dataset
from priorline.store.changes import changed_inputs, config_changes, machinery_changes, settings
from priorline.store.history import Version, find_version, stored_versions, uses
from priorline.store.integrity import fit_faults, whole

if TYPE_CHECKING:
    import pandas as pd


def history(name: str) -> None:
    current, previous = find_version(name), None
    print(f"Fits of {name}, oldest first. * marks the one in use.\n")
    for version, time in stored_versions(name).items():
        # Hashing every fit's draws is left to `verify`.
        if faults := fit_faults(version, lambda path, _: path.exists()):
            changes = [f"damaged: {faults[0]}"]
        else:
            changes, previous = step(previous, version), version
        lead = f"{'*' if version == current else ' '} {version.id}  {local_time(time)}  "
        print(lead + f"\n{' ' * len(lead)}".join(map(one_line, changes)))


def step(old: Version | None, new: Version) -> list[str]:
    try:
        if old is None:
            own = settings(new)
            return [
                f"first fit: {own['formula']} ({own['family']})" if "formula" in own else f"first fit: {own['stan']}"
            ]
        files = [f"data: {file} changed" for file in changed_inputs(old, new) if not file.endswith(".stan")]
        return config_changes(old, new) + files + machinery_changes(old, new) or ["the model's numbers changed"]
    except (UserError, KeyError, TypeError, AttributeError):
        return ["its config or the one before is damaged: see `priorline verify`"]


def local_time(time: str) -> str:
    try:
        return f"{datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"
    except ValueError:
        return " " * 16


def diff(name: str, old: str | None, new: str | None, everything: bool) -> None:
    after = whole(find_version(name, new))
    before = whole(find_version(name, old) if old is not None else predecessor(after))
    print(f"{name}: {before.id} → {after.id}")
    edits = program_changes(before, after)
    for title, lines in (
        ("Config", list(map(one_line, config_changes(before, after)))),
        *[("Program", edits)] * bool(edits),
        ("Data", data_changes(before, after)),
        ("Software", machinery_changes(before, after)),
        ("Estimates", estimate_changes(before, after, everything)),
    ):
        print(f"\n{title}", *(f"  {line}" for line in lines or ["no change"]), sep="\n")


def predecessor(version: Version) -> Version:
    others = {other.id: other for other in stored_versions(version.analysis) if other != version}
    if not others:
        raise UserError(f"{version.analysis} has only one fit, so there is nothing to compare.")
    used = [other for _, other in uses(VERSIONS / version.analysis) if other in others]
    return others[(used or list(others))[-1]]


def program_changes(old: Version, new: Version) -> list[str]:
    """The edits to the user's own Stan program and its includes."""

    def text(version: Version, name: str) -> list[str]:
        path = version.inputs.get(name)
        return path.read_text(encoding="utf-8", errors="replace").splitlines() if path else []

    names = [name for name in old.inputs | new.inputs if name.endswith(".stan")]
    edits = (difflib.unified_diff(text(old, name), text(new, name), name, name, n=0, lineterm="") for name in names)
    return [line for lines in edits for line in lines]


def data_changes(old: Version, new: Version) -> list[str]:
    from priorline.store.table_changes import table_changes

    files = [f"{file} changed" for file in changed_inputs(old, new) if not file.endswith(".stan")]
    try:
        before, after = analysed_table(old), analysed_table(new)
    except UserError as error:
        return [*files, f"the tables cannot be compared: {error}"]
    if before is None or after is None:
        return files
    # An extract has only the columns that its formula reads, so another formula is no change of the table.
    if old.manifest.extracted or new.manifest.extracted:
        shared = before.columns.intersection(after.columns)
        if not (files and old.manifest.extracted and new.manifest.extracted):
            before, after = before[shared], after[shared]
    return files + (table_changes(before, after) or ["the analysis sees the same rows and columns"] * bool(files))


def analysed_table(version: Version) -> "pd.DataFrame | None":
    """The stored table after `rename` and `filter`."""
    import pandas as pd

    from priorline.design.tables.dataset import load_dataset

    config = version.config
    dataset = config.get("datasets", {}).get(config["analyses"][version.analysis].get("data"))
    if not dataset or not (file := version.input_name(dataset, "path")):
        return None
    reading = Dataset(path=file) if file in version.manifest.extracted else convert(dataset, Dataset)
    table = load_dataset(version.inputs[file], reading)
    columns = {}
    for name in table.names:
        try:
            columns[name] = table.column(name)
        except UserError:  # A column that no model could use is compared as it was typed.
            columns[name] = table.frame.loc[:, [name]].iloc[:, 0].astype("str")
    return pd.DataFrame(columns)


def estimate_changes(old: Version, new: Version, everything: bool) -> list[str]:
    from priorline.engine.programs import estimates
    from priorline.plan.schema.program import PER_ROW
    from priorline.posterior.agreement import shifts
    from priorline.store.draws import read_draws

    before, after = (estimates(read_draws(version.folder / "posterior.nc", PER_ROW)) for version in (old, new))
    table = shifts(before, after)
    largest = table["shift"].abs().fillna(math.inf).rank(method="first", ascending=False) <= MOST_ROWS
    rows = [["parameter", "old mean", "old sd", "new mean", "new sd", "shift in old sds"]]
    for name, old_mean, old_sd, new_mean, new_sd, shift in (table if everything else table[largest]).itertuples():
        pairs = ((old_mean, old_sd), (old_sd, old_sd), (new_mean, new_sd), (new_sd, new_sd))
        cells = ["" if math.isnan(value) else rounded(value, spread) for value, spread in pairs]
        moved = "" if math.isnan(shift) else f"{shift:+z.2f}"
        rows.append(
            [name, *cells, "added" if name not in before.named else moved if name in after.named else "removed"]
        )
    more = len(table) + 1 - len(rows)
    return aligned(rows).splitlines() + [f"and {more:,} more, which --all lists"] * bool(more)
