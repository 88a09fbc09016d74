"""Tell the user how a long job is going, and say nothing about a short one."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from priorline.runtime.step import terminal

LAST_INTERVAL = 60.0  # seconds


@contextmanager
def reporting(state: Callable[[float], str], first: float) -> Iterator[None]:
    """Say the `state` after so many seconds, ever more rarely. Whole lines, since several jobs share the terminal."""
    finished, started = threading.Event(), time.monotonic()

    def watch() -> None:
        interval = first
        while not finished.wait(interval):
            with suppress(OSError):
                terminal.info("%s", state(time.monotonic() - started))
            interval = min(1.5 * interval, LAST_INTERVAL)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def sampling_state(folder: Path, draws: int) -> str:
    """From the CSV files that the chains are writing."""
    done = sum(map(draws_written, folder.glob("*.csv")))
    return f"sampling, {done / draws:.0%} done" if done else "sampling, warming up"


def draws_written(path: Path) -> int:
    with path.open("rb") as lines:
        return sum(not line.startswith((b"#", b"lp__")) for line in lines)
