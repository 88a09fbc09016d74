"""Clearing what killed jobs left half written."""

import os
from pathlib import Path

from priorline.plan.paths import RESULTS, VERSIONS
from priorline.runtime.runs import discard
from priorline.store.files import TEMPORARY


def clear_leftovers() -> None:
    """For the start of a run, when no job may write any more."""
    for folder, inner, files in os.walk(RESULTS):
        if Path(folder) == VERSIONS:
            inner[:] = {"_inputs"}.intersection(inner)
        for name in filter(TEMPORARY.fullmatch, files):
            discard(Path(folder, name))
    for staging in list(VERSIONS.glob("_staging/*")):
        discard(staging)
