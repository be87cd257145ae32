"""Inside a worker: one trial of a command, a notebook or a task."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from audit.runner.program import ProgramError, execute, json_values
from audit.scripts.placeholders import OUT, arguments
from audit.scripts.results import read_results
from audit.scripts.workspace import LOGS, Workspace

DEVICE_VARIABLE = "CUDA_VISIBLE_DEVICES"


class ScriptRunner:
    """`setup` has the fields of a `TrialCode`, and `columns`."""

    def __init__(self, setup: Mapping[str, Any], space: Workspace, running: set[subprocess.Popen[bytes]]) -> None:
        self._setup, self._space, self._running = setup, space, running

    def values(self, given: dict[str, Any], replicate: int) -> dict[str, Any]:
        """What placeholders stand for."""
        device = os.environ.get(DEVICE_VARIABLE, "")
        return {OUT: str(self._space.out), "device": device, "replicate": replicate, **given}

    def _command(self, values: Mapping[str, Any]) -> list[str]:
        if harness := self._setup["harness"]:
            program = Path(__file__).parent / "harnesses" / f"{harness[0]}.py"
            return [sys.executable, "-P", str(program), json.dumps(harness[1]), str(self._space.out)]
        command: list[str] = self._setup["command"]
        return list(arguments(command, values)) if self._setup["placeholders"] else command

    def _run(self, requests: list[Any], values: Mapping[str, Any]) -> None:
        timeout, logs = self._setup["timeout"], [self._space.logs / name for name in LOGS]
        name = self._setup["harness"] and f"The {self._setup['harness'][0].partition('_')[0]} trial"
        execute(self._command(values), requests, self._running, timeout and timeout * len(requests), logs, name)

    def _printed(self) -> list[Any]:
        return json_values((self._space.logs / LOGS[0]).read_bytes(), "or name a file of results under `read`")

    def batch(self, requests: list[Any]) -> list[Any]:
        """One value per trial; or none, and then each trial runs alone, so that a failure falls on its own trial."""
        try:
            self._run(requests, {})
            printed = self._printed()
        except ProgramError:
            return []
        return printed if len(printed) == len(requests) else []

    def alone(self, given: dict[str, Any], values: Mapping[str, Any]) -> Any:
        self._run([given], values)
        if pattern := self._setup["read"]:
            return read_results(self._space.result(pattern, values), self._setup["columns"])
        if not (printed := self._printed()):
            raise ProgramError("It printed no record. If it writes its results to a file, name that under `read`.")
        return printed[0] if len(printed) == 1 else printed
