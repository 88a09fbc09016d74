"""What became of a table's rows and columns on their way into a model."""

from msgspec import Struct

from priorline.errors import listing


class Scaling(Struct, frozen=True):
    centre: float
    scale: float


class Audit(Struct, frozen=True, kw_only=True):
    """Rows read = filtered + dropped + used."""

    rows_read: int
    rows_filtered: int  # Removed by the dataset's filter.
    rows_used: int
    dropped: dict[str, list[int]] = {}  # Row numbers, by the column that is missing. A row may be under several.
    reference_levels: dict[str, str] = {}  # Of the factors that are coded by contrasts.
    contrasts: dict[str, str] = {}  # R's name for them, of the factors that have no reference level.
    scaling: dict[str, Scaling] = {}  # By the call of scale().
    response_coding: dict[str, int] = {}  # The number that stands for each label of the response.
    censoring: dict[str, int] = {}  # How many rows are "observed", "right-censored" and so on, if any can be censored.

    @property
    def rows_dropped(self) -> int:
        return self.rows_read - self.rows_filtered - self.rows_used


def announce_dropped(audit: Audit) -> str | None:
    """One line for the terminal, if any row was dropped."""
    if not audit.dropped:
        return None
    causes = listing(f"{column} ({len(rows):,})" for column, rows in audit.dropped.items())
    total = audit.rows_dropped + audit.rows_used
    return f"Dropped {audit.rows_dropped:,} of {total:,} rows for missing values in {causes}."


def announce_censoring(audit: Audit) -> str | None:
    """One line for the terminal, so that a status coded the wrong way round is seen."""
    counts = ", ".join(f"{count:,} {kind}" for kind, count in audit.censoring.items())
    return f"Of {audit.rows_used:,} rows: {counts}." if counts else None
