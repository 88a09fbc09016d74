"""`priorline run`: Snakemake in this process, with the packaged workflow."""

import gc
import io
import json
import os
import signal
import sys
import time
from contextlib import redirect_stderr, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from priorline.plan.paths import CONFIG_KEY, WORKFLOW
from priorline.runtime.forking import start_server

INTERRUPTED = 130
TIDYING_SECONDS = 5
# Those of profiles/default. With a profile, Snakemake would build its parser twice.
DEFAULTS = ("--workflow-profile=none", "--keep-going", "--rerun-incomplete", "--nolock", "--scheduler=greedy")
UNUSED_EXTRAS = {"yte": "numpy", "smart_open": "requests", "docutils.parsers.rst.directives.images": "PIL"}


def run(arguments: list[str]) -> int:
    interrupts: list[float] = []

    def interrupt(*_: object) -> None:
        """A second KeyboardInterrupt would break Snakemake's tidying up. If that hangs, a later one ends it."""
        interrupts.append(time.monotonic())
        if len(interrupts) == 1:
            os.write(2, b"Terminating the jobs.\n")
            raise KeyboardInterrupt
        if interrupts[-1] - interrupts[0] > TIDYING_SECONDS:
            os._exit(INTERRUPTED)

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A background job ignores the signal.
        signal.signal(signal.SIGINT, interrupt)
    status = 1
    try:
        status = run_snakemake(arguments)
    except (Exception, KeyboardInterrupt) as error:
        if not interrupts:  # Snakemake's event loops complain when they are stopped in mid-step.
            from snakemake.exceptions import print_exception

            print_exception(error)
    return INTERRUPTED if interrupts else status


def run_snakemake(arguments: list[str]) -> int:
    gc.set_threshold(200_000)  # Collecting while Snakemake is imported takes a quarter of its start-up.
    start_server()
    import_lightly()
    from snakemake.cli import args_to_api

    parser, options = snakemake_options(arguments)
    return 0 if args_to_api(options, parser) else 1


def import_lightly() -> None:
    """Snakemake's libraries would load optional ones that no run of ours uses, for an eighth of its start-up."""
    for library, optional in UNUSED_EXTRAS.items():
        if optional not in sys.modules:
            sys.modules[optional] = None  # type: ignore[assignment]
            with suppress(ImportError):
                import_module(library)
            del sys.modules[optional]


def snakemake_options(arguments: list[str]) -> tuple[Any, Any]:
    """Snakemake's parser and options. A site's profile decides the cores."""
    from snakemake.cli import parse_args
    from snakemake.utils import available_cpu_count

    profiled = any(word.startswith("--workflow-profile") for word in arguments)
    said = io.StringIO()  # A profile's path, or a mistake after 200 lines of usage.
    try:
        with redirect_stderr(said):
            ours = ["--snakefile", str(WORKFLOW / "Snakefile"), *([] if profiled else DEFAULTS)]
            parser, options = parse_args([*ours, *arguments])
    except SystemExit:
        if mistake := said.getvalue().partition(": error: ")[2].strip():
            print(f"priorline run: {mistake}. `snakemake --help` lists the options.", file=sys.stderr)
        else:
            sys.stderr.write(said.getvalue())
        raise
    options.logger = options.logger or ["priorline"]
    if options.executor in (None, "local"):
        options.cores = options.cores or options.jobs or available_cpu_count()
        options.max_jobs_per_timespan = None  # It spares a cluster's queue, and delays the exit by its timespan.
    if options.configfile:  # The Snakefile reads it, and names its faults. Snakemake would meet them first.
        path = json.dumps(str(Path(options.configfile[-1]).absolute()), ensure_ascii=False)
        options.config, options.configfile = [*(options.config or ()), f"{CONFIG_KEY}={path}"], []
    return parser, options
