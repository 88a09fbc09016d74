"""Locks that the system releases when their process dies, so that none is ever stale."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from priorline.errors import UserError


@contextmanager
def exclusive(target: Path) -> Iterator[None]:
    """Wait until no other process is making `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_name(f"{target.name}.lock").open("w") as file:
        lock(file.fileno(), fcntl.LOCK_EX)
        yield


def lock(descriptor: int, mode: int) -> None:
    try:
        fcntl.flock(descriptor, mode)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        raise UserError(
            "this file system has no locks (flock), which keep runs from harming each other. "
            "Move the project and PRIORLINE_CACHE to one that has them."
        ) from None


def claim_project() -> bool:
    """False while another run is at work in this folder. The claim lasts as long as this process."""
    Path(".snakemake").mkdir(exist_ok=True)
    try:
        lock(os.open(".snakemake/run.lock", os.O_WRONLY | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
