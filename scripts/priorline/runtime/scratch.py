"""One temporary folder for each job, which a later job removes if this one is killed."""

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Machines may share the folder without sharing its locks.
PREFIX = f"priorline-job-{re.sub(r'[^A-Za-z0-9]', '_', os.uname().nodename)}-{os.getuid()}-"


@contextmanager
def job_scratch() -> Iterator[Path]:
    """Within the block, temporary files of this process and of its children go to the folder."""
    with scratch_folder() as folder:
        tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
        yield folder


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # CmdStan takes a comma in a file's path for a list of files.
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir="/tmp" if "," in tempfile.gettempdir() else None))
    try:
        with (folder / "locking").open("w") as lock:
            with suppress(OSError):  # Without locks the folder is never taken for abandoned.
                fcntl.flock(lock, fcntl.LOCK_EX)
                (folder / "locking").rename(folder / "lock")
            clear_abandoned(folder.parent, but=folder)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned(parent: Path, but: Path) -> None:
    for folder in set(parent.glob(f"{PREFIX}*")) - {but}:
        with suppress(OSError), (folder / "lock").open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(folder, ignore_errors=True)
