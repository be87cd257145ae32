"""The sources that run the study's own code in worker processes: `python` and `command`."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any, Literal

from pydantic import Field

from audit.errors import InputError
from audit.protocol.base import Command, Count, Function, Positive
from audit.protocol.model import Protocol
from audit.runner.executor import Executor, Job, TrialCode
from audit.sources.chance_in_code import is_script, may_vary
from audit.sources.contract import Source
from audit.sources.seed_use import function_ignores_seed, program_ignores_seed


class PinnedTrials(Source):
    timeout: Positive | None = Field(None, description="Seconds that one trial may take.")
    on_error: Literal["stop", "missing"] = Field("stop", description="`missing` records a failed trial and goes on.")

    @property
    def code(self) -> TrialCode:
        raise NotImplementedError

    @property
    def can_leave_gaps(self) -> bool:
        return self.on_error == "missing"

    def executor(self, job: Job) -> Executor:
        from audit.runner.pool import PoolExecutor

        if not job.scheduler:
            return PoolExecutor(job, self.code)
        if not find_spec("distributed"):
            remedy = "Install this package with its `cluster` extra, here and on the workers."
            raise InputError("missing-extra", "`--scheduler` needs dask.distributed.", remedy)
        from audit.runner.cluster import ClusterExecutor

        return ClusterExecutor(job, self.code, job.scheduler)

    def describe(self, protocol: Protocol) -> str:
        return f"Each trial runs {self.code.function or ' '.join(self.code.command or ())} with its own seed."

    @property
    def study_type(self) -> str:
        return "Simulation."

    @property
    def disclosed(self) -> dict[str, Any]:
        return {"trial": self.own}


class PythonSource(PinnedTrials):
    python: Function = Field(description="Called with the factors, the constants and `seed`.")

    @property
    def code(self) -> TrialCode:
        return TrialCode(function=str(self.python), timeout=self.timeout, on_error=self.on_error)

    def ignores_seed(self, pinned: Callable[[], Mapping[str, bytes]]) -> bool:
        return function_ignores_seed(self.python.path, self.python.name, pinned())


class CommandSource(PinnedTrials):
    command: Command = Field(description="Gets the factors, constants and `seed` as JSON, and prints each record.")
    batch: Count | None = Field(None, description="How many trials one process gets, a line each.")

    @property
    def code(self) -> TrialCode:
        return TrialCode(command=list(self.command), batch=self.batch, timeout=self.timeout, on_error=self.on_error)

    def ignores_seed(self, pinned: Callable[[], Mapping[str, bytes]]) -> bool:
        return not any("{seed}" in word for word in self.command) and program_ignores_seed(pinned())

    def is_deterministic(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> bool:
        scripts = [may_vary(path, content) for path, content in pinned.items() if is_script(path)]
        plain = bool(scripts) and not any(scripts) and "seed" not in " ".join(self.command)
        return plain or super().is_deterministic(protocol, pinned)
