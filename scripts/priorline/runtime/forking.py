"""A process that imports the libraries once, while Snakemake starts, and forks a copy of itself for each job.

On small tables, importing takes several times as long as the work.
"""

import atexit
import gc
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import ExitStack, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from priorline.runtime.launch import GARBAGE_THRESHOLD, SERVER, run_here
from priorline.runtime.scratch import scratch_folder

JOB_ENVIRONMENT = {
    # BLAS on one thread gives the same bytes whatever --cores is.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"),
    # Without this, glibc returns each large array's memory to the system, and faulting it in again doubles the time.
    "MALLOC_TOP_PAD_": "67108864",
    "PYTHONHASHSEED": "0",
    "PYTHONPATH": str(Path(__file__).resolve().parents[2]),
}
# What the first jobs need, in their order, and what the jobs after sampling import only once they run.
EARLY = ("numpy", "pandas", "priorline.design.matrix", "pyarrow.parquet", "priorline.engine.regression", "cmdstanpy")
LATER = ("arviz_stats.base", "h5netcdf")


@cache
def start_server() -> None:
    """Jobs can connect at once, and wait until it is ready. Without a socket, each starts as a process of its own."""
    os.environ.pop(SERVER, None)  # That of a run around this one.
    atexit.register((stack := ExitStack()).close)
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        folder = stack.enter_context(scratch_folder())  # Only this user can reach it.
        listener.bind(str(folder / "socket"))
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=os.environ | JOB_ENVIRONMENT | {"TMPDIR": str(folder)},
            pass_fds=[listener.fileno()],
        )
        stack.callback(server.communicate)
        stack.callback(server.kill)
        os.environ[SERVER] = str(folder / "socket")


def serve(listener: socket.socket) -> None:
    """Until its standard input closes, which it does when the run ends in any way."""
    gc.set_threshold(GARBAGE_THRESHOLD)
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Nobody waits for the copies.
    waiting = list(EARLY)
    while sys.stdin not in (ready := select.select([listener, sys.stdin], [], [], 0 if waiting else None)[0]):
        if not ready:
            preload(waiting.pop(0))
            continue
        with listener.accept()[0] as client, client.makefile("rb") as lines:
            streams = socket.recv_fds(client, 1, 3)[1]
            if line := lines.readline():
                arguments, folder, environment = json.loads(line)
                load_step(Path(arguments[0]))
                if not os.fork():
                    listener.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    if job := os.fork():
                        report_on(job, client)
                    signal.signal(signal.SIGINT, on_interrupt)
                    become(arguments, folder, environment, streams)
            for stream in streams:
                os.close(stream)


def preload(module: str) -> None:
    """cmdstanpy and ArviZ import xarray if they can, which no job uses. A failure shows when the job meets it."""
    blocked = sys.modules.setdefault("xarray", None) is None  # type: ignore[arg-type]
    with suppress(Exception):
        import_module(module)
    if blocked:
        del sys.modules["xarray"]


@cache
def load_step(step: Path) -> None:
    """Imports what it imports, so that later jobs need not."""
    for module in LATER * (step.parent.name != "fit"):
        preload(module)
    with suppress(Exception):
        runpy.run_path(str(step))
    gc.freeze()  # A collection in a copy would write to every page that it shares.


def become(arguments: list[str], folder: str, environment: dict[str, str], streams: list[int]) -> NoReturn:
    status = 1
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        sys.argv, tempfile.tempdir = arguments, None
        run_here()
        status = 0
    except KeyboardInterrupt:
        status = 130
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)


def report_on(job: int, client: socket.socket) -> NoReturn:
    """Tell the job's launcher how it ended. If the launcher is killed first, so is the job."""

    def watch() -> None:
        with suppress(OSError):
            client.recv(1)
        os.kill(job, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    with suppress(OSError):
        client.sendall(str(os.waitstatus_to_exitcode(os.waitpid(job, 0)[1])).encode())
    os._exit(0)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
