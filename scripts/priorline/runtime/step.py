"""How a step is started: files from the command line, settings from its fingerprint on standard input.

A step never reads config.yaml, so it cannot depend on a setting that would not rerun it.
"""

import inspect
import logging
import os
import shutil
import sys
import tempfile
import typing
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from priorline.errors import UserError
from priorline.runtime.records import Job, recording
from priorline.runtime.runs import watch_for_successor
from priorline.runtime.scratch import job_scratch

LITTLE_SPACE = 2**20  # bytes
OUT_OF_MEMORY = "the machine ran out of memory. Use fewer cores, draws or rows, or a larger machine."

terminal = logging.getLogger("priorline")
"""What is logged here reaches the user's terminal as well as the rule's log. Other loggers reach only the log."""


class MachineFault(Exception):
    """The disk, cache or network is at fault. It is no UserError, which calibration counts against the model."""


def run(main: Callable[..., None]) -> NoReturn:
    """Call `main` with each argument converted to its annotated type, and report a failure briefly."""
    options = parse_options(sys.argv[1:])
    job, log = msgspec.json.decode(sys.stdin.buffer.read(), type=Job), Path(options.pop("log")[0])
    status = 1
    with ExitStack() as stack:
        try:
            start_logging(job.label, log)
            watch_for_successor()
            stack.enter_context(job_scratch())
            with recording(job):
                main(**arguments(main, options, job.settings))
            status = 0
        except (UserError, MachineFault) as error:
            terminal.error("%s", error)
        except MemoryError:
            terminal.error(OUT_OF_MEMORY)
        except KeyboardInterrupt:
            status = 130
        except Exception as error:
            logging.getLogger("step").exception("The step failed")
            terminal.error("%s", explain(error, log))
    logging.shutdown()
    sys.stdout.flush()
    # Tearing down pandas and scipy takes longer than a small fit.
    os._exit(status)


def explain(error: Exception, log: Path) -> str:
    # Libraries report a full disk in many ways, and seldom say which disk.
    if full := full_disk(log.parent):
        return full
    if isinstance(error, OSError):
        if not error.errno:  # A library could not read a file.
            return f"{error}."
        place = f" ({error.filename})" if error.filename else ""
        cause = os.strerror(error.errno)
        return f"{cause}{place}. Mend that and run again; stored results are unharmed."
    return f"a fault in priorline: {error!r}. Please report it, with {log}."


def full_disk(results: Path) -> str | None:
    """What to tell the user, if there is no room for results or for temporary files."""
    with suppress(OSError):
        if shutil.disk_usage(results).free < LITTLE_SPACE:
            return "the disk that holds this project is full. Free some space and run again; stored fits are unharmed."
        if shutil.disk_usage(folder := tempfile.gettempdir()).free < LITTLE_SPACE:
            return f"the disk that holds {folder} is full. Free some space, or set TMPDIR to another folder."
    return None


def parse_options(words: list[str]) -> dict[str, list[str]]:
    """`--name value value …` as a dict."""
    options: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if word.startswith("--"):
            values = options.setdefault(word[2:].replace("-", "_"), [])
        else:
            values.append(word)
    return options


def arguments(main: Callable[..., None], options: dict[str, list[str]], settings: dict[str, Any]) -> dict[str, Any]:
    kinds = typing.get_type_hints(main, include_extras=True)
    given = dict(settings)
    for name, values in options.items():
        given[name] = values if typing.get_origin(kinds[name]) is list else values[0] if values else None
    return {
        name: msgspec.convert(given[name], kinds[name], strict=False, dec_hook=lambda kind, text: kind(text))
        for name in inspect.signature(main).parameters
        if name in given
    }


def start_logging(label: str, log: Path) -> None:
    screen = logging.StreamHandler()
    screen.setFormatter(logging.Formatter(label.replace("%", "%%") + ": %(message)s"))
    terminal.addHandler(screen)
    logging.raiseExceptions = False  # On a full disk, each line would print a traceback.
    logging.getLogger("step").addHandler(logging.NullHandler())
    logging.basicConfig(filename=log, filemode="w", level=logging.INFO, format="%(levelname)s %(message)s")
    logging.captureWarnings(True)
