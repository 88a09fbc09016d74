"""Starting runs, killing them, and comparing what they leave. benchmarks/faults.py uses this too."""

import hashlib
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

RUN = [sys.executable, "-m", "priorline", "run", "--cores", "2"]
# In its own user namespace a process keeps its files, and loses root's right to ignore their permissions.
NOT_ROOT = [] if os.getuid() else ["unshare", "--map-user=1000", "--map-group=1000"]


def start(folder, *arguments, env=None, through=()):
    """A run in a process group of its own."""
    return subprocess.Popen(
        [*through, *RUN, *arguments],
        cwd=folder,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, status=0):
    output = process.communicate(timeout=1800)[0]
    assert process.returncode == status, output
    return output


def wait_until(process, reached, pause=0.005):
    while not reached():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(pause)


def kill(process, group):
    with suppress(ProcessLookupError):
        (os.killpg if group else os.kill)(process.pid, signal.SIGKILL)
    process.wait()


def hashes(folder, pattern="**/*"):
    """Of every file, hidden ones too, apart from those that hold times and those that an earlier config made."""
    files = {path.relative_to(folder): path for path in folder.glob(pattern) if path.is_file()}
    return {
        name.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in files.items()
        if not {"logs", "outdated"} & set(name.parts) and name.name != "history.tsv"
    }


def stored(folder):
    """The hashes of what has been published under results/versions. A job may still be moving the rest."""
    versions = folder / "results/versions"
    published = [path.name for path in versions.glob("*") if path.name != "_staging"]
    return {name: value for top in published for name, value in hashes(versions, f"{top}/**/[!.]*").items()}


def allowed(command):
    """Whether this machine lets a test run something through this command."""
    with suppress(FileNotFoundError):
        return not subprocess.run([*command, "true"], capture_output=True).returncode
    return False
