"""The sources that run the study's own code in worker processes: `python` and `command`."""

from collections.abc import Callable, Iterator, Mapping
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from audit.errors import InputError, install
from audit.protocol.base import Command, Count, Finding, Flag, Function, Positive, Text, as_list
from audit.protocol.model import Protocol
from audit.runner.executor import Executor, Job, TrialCode
from audit.scripts.checks import command_findings, has_placeholders, script_findings
from audit.sources.chance_in_code import is_script, may_vary
from audit.sources.contract import Source
from audit.sources.seed_use import function_ignores_seed, program_ignores_seed

Texts = Annotated[list[Text], BeforeValidator(as_list, json_schema_input_type=list[Text] | Text)]


class PinnedTrials(Source):
    timeout: Positive | None = Field(None, description="Seconds that one trial may take.")
    on_error: Literal["stop", "missing"] = Field("stop", description="`missing` records a failed trial and goes on.")
    artefacts: Texts = Field([], description="Files to keep of each trial, such as `{out}/*.ckpt`. Hashed, out of git.")
    workers: Count | None = Field(None, description="Trials at once. Default: one for a script, else as many as pay.")
    devices: Texts = Field([], description="A worker for each, which sees it as `CUDA_VISIBLE_DEVICES`.")

    run_files = r"artefacts\.jsonl"
    # An extra of this package, and the modules that it installs.
    needs: ClassVar[tuple[str, tuple[str, ...]]] = ("", ())

    def code(self, protocol: Protocol) -> TrialCode:
        raise NotImplementedError

    def running(self, **what: Any) -> TrialCode:
        return TrialCode(**what, **{key: getattr(self, key) for key in PinnedTrials.model_fields})

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        return script_findings(self.code(protocol), protocol)

    @property
    def can_leave_gaps(self) -> bool:
        return self.on_error == "missing"

    def executor(self, job: Job) -> Executor:
        from audit.runner.pool import PoolExecutor

        extra, modules = self.needs
        if not job.scheduler and (absent := [module for module in modules if not find_spec(module)]):
            raise InputError("missing-extra", f"This needs {absent[0]}.", install(extra))
        if not job.scheduler:
            return PoolExecutor(job, self.code(job.protocol))
        if not find_spec("distributed"):
            raise InputError(
                "missing-extra", "`--scheduler` needs dask.distributed, here and on the workers.", install("cluster")
            )
        from audit.runner.cluster import ClusterExecutor

        return ClusterExecutor(job, self.code(job.protocol), job.scheduler)

    def describe(self, protocol: Protocol) -> str:
        return f"Each trial runs {self.own if isinstance(self.own, str) else ' '.join(self.own)} with its own seed."

    @property
    def study_type(self) -> str:
        return "Simulation."

    @property
    def disclosed(self) -> dict[str, Any]:
        return {"trial": self.own}


class PythonSource(PinnedTrials):
    python: Function = Field(description="Called with the factors, the constants and `seed`.")

    def code(self, protocol: Protocol) -> TrialCode:
        return self.running(function=str(self.python))

    def ignores_seed(self, pinned: Callable[[], Mapping[str, bytes]]) -> bool:
        return function_ignores_seed(self.python.path, self.python.name, pinned())


class CommandSource(PinnedTrials):
    command: Command = Field(description="Gets a trial's values by `{name}`, and as JSON on standard input.")
    batch: Count | None = Field(None, description="How many trials one process gets, a line each.")
    results: Text | None = Field(
        None, alias="read", description="A JSON file of results, or a CSV for its last row, or `stdout`."
    )
    placeholders: Flag = Field(True, description="Whether `{name}` in the command stands for the trial's value.")

    def code(self, protocol: Protocol) -> TrialCode:
        named = has_placeholders(self.command, protocol)
        return self.running(
            command=list(self.command), batch=self.batch, read=self.results, placeholders=self.placeholders and named
        )

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        yield from super().check(protocol)
        yield from command_findings(self.command, protocol) if self.placeholders else ()

    def ignores_seed(self, pinned: Callable[[], Mapping[str, bytes]]) -> bool:
        return not any("{seed}" in word for word in self.command) and program_ignores_seed(pinned())

    def is_deterministic(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> bool:
        scripts = [may_vary(path, content) for path, content in pinned.items() if is_script(path)]
        plain = bool(scripts) and not any(scripts) and "seed" not in " ".join(self.command)
        return plain or super().is_deterministic(protocol, pinned)
