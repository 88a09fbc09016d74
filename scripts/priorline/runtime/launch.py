"""Start a step: python -m priorline.runtime.launch STEP.py [OPTION…]

Where this run has a fork server, the step runs there, with this process's arguments, environment and streams.
"""

import gc
import json
import os
import runpy
import signal
import socket
import sys

SERVER = "PRIORLINE_FORK_SERVER"  # The path of its socket.
# Importing pandas and scipy makes no garbage, and looking for some takes a sixth of a small job.
GARBAGE_THRESHOLD = 200_000


def run_here() -> None:
    gc.set_threshold(GARBAGE_THRESHOLD)
    runpy.run_path(sys.argv[0], run_name="__main__")


def run_there(server: socket.socket) -> None:
    """Ends as the step did."""
    socket.send_fds(server, [b"\n"], [0, 1, 2])
    server.sendall(json.dumps([sys.argv, os.getcwd(), dict(os.environ)]).encode() + b"\n")  # noqa: PTH109
    status = int(server.recv(16) or 1)
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)


if __name__ == "__main__":
    del sys.argv[0]
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            if SERVER in os.environ and not connection.connect_ex(os.environ[SERVER]):  # Not from a cluster's node.
                signal.signal(signal.SIGINT, signal.SIG_IGN)  # The step gets Ctrl-C too, and needs time to tidy up.
                run_there(connection)
        run_here()
    except KeyboardInterrupt:
        os._exit(130)
