"""Each step's command and fingerprint under the present config. Results are judged by the same fingerprints."""

import shlex
import sys
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from priorline.errors import UserError
from priorline.plan.digests import canonical, code_digest, digest
from priorline.plan.paths import STEPS
from priorline.runtime.forking import JOB_ENVIRONMENT
from priorline.runtime.records import Fingerprint, Job, read_record

VARIABLES = " ".join(f"{name}={shlex.quote(value)}" for name, value in JOB_ENVIRONMENT.items())
START = f"{VARIABLES} exec {shlex.quote(sys.executable)} -P -m priorline.runtime.launch"

Settings = Callable[[Any], dict[str, object]]


class Steps:
    """`step("fit/prepare", settings)` is a rule's one parameter, and the start of its command.

    The settings reach the step as its arguments. They must hold all of the config that decides the rule's outputs,
    and also what decides which files it reads.
    """

    def __init__(self) -> None:
        self.settings: dict[str, Settings] = {}

    def __call__(
        self, step: str, settings: Settings, optional: Callable[[Any], list[str]] = lambda wildcards: []
    ) -> Callable[..., str]:
        """`optional` names the files that a job may write besides its rule's outputs."""
        self.settings[step] = settings
        name = step.rpartition("/")[2]

        # Snakemake leaves a parameter that depends on `input` out of its own records, which a copy would lose.
        def command(wildcards: Any, input: list[str], output: list[str]) -> str:
            named, given = dict(wildcards.items()), settings(wildcards)
            job = Job(
                fingerprint_of(step, named, given),
                label=next(iter(named.values()), name),
                settings=given,
                inputs={file: self.now(made.fingerprint) for file in map(str, input) if (made := read_record(file))},
                sources=sources_in(given),
                outputs=list(map(str, output)),
                optional=optional(wildcards),
            )
            return f"{START} {shlex.quote(f'{STEPS / step}.py')} <<< {shlex.quote(canonical(job))}"

        vars(command)["step"] = name
        return command

    def now(self, earlier: Fingerprint) -> Fingerprint | None:
        """What the same job would have today, unless the config no longer has what the job was about."""
        with suppress(LookupError, AttributeError, AssertionError, UserError):
            settings = self.settings[earlier.step](SimpleNamespace(**earlier.wildcards))
            return fingerprint_of(earlier.step, earlier.wildcards, settings)
        return None


def step_of(rule: Any) -> str | None:
    """The step that a rule starts, under whatever name another workflow uses the rule."""
    return getattr(rule.params.get("step"), "step", None)


def sources_in(settings: dict[str, Any]) -> dict[str, str | None]:
    """The files that `Plan.source` and `Plan.files` put among the settings."""
    files = {path: content for _, path, content in settings.get("files", ())}
    return files | ({settings["path"]: settings["content"]} if "content" in settings else {})


def fingerprint_of(step: str, wildcards: dict[str, str], settings: dict[str, object]) -> Fingerprint:
    return Fingerprint(step, wildcards, digest(settings), digest(code_digest(STEPS / f"{step}.py")))
