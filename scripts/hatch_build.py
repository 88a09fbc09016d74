"""Adds what scripts/build_wheel.py has compiled to a wheel. Any other build stays pure Python."""

import os
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Prebuilt(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if folder := os.environ.get("PRIORLINE_PREBUILT"):
            build_data["force_include"][folder] = "priorline/workflow/prebuilt"
            build_data.update(pure_python=False, tag=f"py3-none-{os.environ['PRIORLINE_PLATFORM']}")
