"""`snakemake --logger priorline`: a line for each job, in place of the paragraphs that stay in Snakemake's own log.

Snakemake imports this before a Snakefile has chosen its copy of priorline, so that is not imported at the top.
"""

import atexit
import logging
import re
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    """Chooses by each record's event and level. Dry and verbose runs, and listings, are shown in full."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.running = False
        self.labels: dict[int, str] = {}  # By job.
        self.local: set[int] = set()
        self.in_view: int | None = None  # The job whose own message is the last on the screen.
        self.held: list[str] = []  # Shown at the end, unless the failed jobs' logs say it better.
        self.failures: dict[int, list[str]] = {}
        atexit.register(self.conclude)

    def emit(self, record: logging.LogRecord) -> None:
        fields, settings = vars(record), self.common_settings
        event = str(fields.get("event"))
        if (
            settings.dryrun
            or settings.verbose
            or settings.debug_dag
            or settings.show_failed_logs
            or event == "shellcmd"
        ):
            self.say(self.format(record))
        elif event == "workflow_started":
            self.running, self.held = True, []
        elif event == "job_info":
            self.labels[fields["jobid"]] = label = next(iter(dict(fields["wildcards"].items()).values()), "priorline")
            self.local |= {fields["jobid"]} if fields.get("local") else set()
            if fields["output"]:
                self.say(f"{label}: {fields['rule_name'].rstrip('_0123456789').replace('_', ' ')}")
        elif event == "job_finished":
            self.failures.pop(fields["job_id"], None)  # On a further attempt.
        elif event == "job_error":
            self.failures.setdefault(fields["jobid"], self.failure(fields))
            self.in_view = fields["jobid"] if fields["jobid"] in self.local else None
        elif record.funcName == "restore_output":
            return  # That a figure which does not apply has no earlier copy.
        elif record.levelno == logging.WARNING or "snakemake_executor_plugin_" in record.pathname:
            self.say(self.format(record))
        elif record.levelno > logging.WARNING or not self.running:
            self.held.append(explained(record) or self.format(record))

    def failure(self, job: dict[str, Any]) -> list[str]:
        label = self.labels.get(job["jobid"], "priorline")
        cause = [f"  {line}" for line in logged_error(job["log"])]
        return [f"{label}: stopped in {job['rule_name']}. Its log is {', '.join(job['log'])}.", *cause]

    def conclude(self) -> None:
        if self.running and not (self.labels or self.held or self.common_settings.quiet):
            self.say("Nothing to be done: all that was asked for is up to date.")
        if not self.failures or not all(cause for _, *cause in self.failures.values()):
            self.say("\n".join(self.held))
        told = (lines[: 1 if job == self.in_view else None] for job, lines in self.failures.items())
        self.say("\n".join(line for lines in told for line in lines))

    def say(self, text: str) -> None:
        if text:
            self.in_view = None
            stream = sys.stdout if self.common_settings.stdout else sys.stderr
            stream.write(f"{text}\n")  # Whole, as jobs share the terminal.
            stream.flush()


def explained(record: logging.LogRecord) -> str | None:
    if vars(record).get("exception") != "MissingRuleException":
        return None
    from priorline.cli.targets import explain_unknown_target

    return explain_unknown_target(record.getMessage())


def logged_error(logs: list[str]) -> list[str]:
    """A job's last error, or else why Slurm ended it."""
    own, *others = [Path(log).read_text(errors="replace") if Path(log).is_file() else "" for log in logs] or [""]
    if said := re.split(r"(?m)^ERROR ", own)[1:]:
        return said[-1].splitlines()
    return re.findall(r"(?m)^slurmstepd.*", "".join(others))[-1:]
