"""Telling the user where an approximation fell short."""

import pandas as pd

from priorline.runtime.step import terminal


def warn_of_notes(methods: pd.DataFrame) -> None:
    for row in methods[methods["note"] != ""].itertuples():
        terminal.warning("%s, for %s and %s: %s", row.method, row.prior, row.data, row.note)
