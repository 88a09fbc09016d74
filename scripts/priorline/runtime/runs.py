"""Jobs can outlive a run that was killed. They stop once a later run starts, so as not to overwrite its results."""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LATEST = Path(".snakemake/priorline/run")  # The number of the project's latest run.
OWN = "PRIORLINE_RUN"  # Jobs inherit their run's number, on a cluster too.
POLL = 1.0  # seconds

_unfinished: set[Path] = set()
_stopping = threading.Lock()


def begin_run() -> None:
    number = str(max(time.time_ns(), latest() + 1))
    LATEST.parent.mkdir(parents=True, exist_ok=True)
    LATEST.write_text(number)
    os.environ[OWN] = number


def latest() -> int:
    try:
        return int(LATEST.read_bytes())
    except (OSError, ValueError):
        return 0


def stop_if_superseded() -> None:
    """End this process and all that it started, if it belongs to an earlier run."""
    if OWN not in os.environ or latest() <= int(os.environ[OWN]):
        return
    import psutil

    _stopping.acquire()  # A second thread must not exit in the middle of this.
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    for path in list(_unfinished):
        discard(path)
    os._exit(1)


@contextmanager
def unfinished(path: Path) -> Iterator[Path]:
    """A file or folder that is gone after the block, also if a later run ends this job within it."""
    stop_if_superseded()
    _unfinished.add(path)
    try:
        yield path
    finally:
        discard(path)
        _unfinished.remove(path)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A unique temporary file that becomes `path` once the block has finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with unfinished(path.with_name(f".{uuid.uuid4().hex}{path.suffix}")) as temporary:
        yield temporary
        stop_if_superseded()
        temporary.replace(path)


def discard(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():  # Moved first, so that a job on its last step cannot publish a folder that is half deleted.
            shutil.rmtree(path.rename(path.with_suffix(".abandoned")))
        else:
            path.unlink()


def watch_for_successor() -> None:
    def watch() -> None:
        while True:
            time.sleep(POLL)
            stop_if_superseded()

    threading.Thread(target=watch, daemon=True).start()
