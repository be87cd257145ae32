"""Records that a language model's replies give. Its parts load only when they are used."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from audit.caveats import Caveat
from audit.errors import Problem
from audit.protocol.base import ColumnType, Finding
from audit.protocol.model import Protocol
from audit.protocol.parts import EVERY_COLUMN
from audit.runner.executor import Executor, Job, Summary
from audit.sources.contract import Source, require_no_scheduler
from audit.sources.probe.keys import COUNTS, REVISION, USAGE_COLUMNS, Probe
from audit.store.entries import Close

_DISCLOSED = {"prompt", "trial", "system", "answer", "allowed", "range", "messages", "examples", "score"}


class ProbeSource(Source):
    probe: Probe = Field(description="Asks a language model.")

    revision = REVISION
    shows_items = True
    caps = ("max_calls", "max_cost", "max_seconds")

    @property
    def added_columns(self) -> dict[str, ColumnType]:
        return self.probe.columns

    @property
    def sparse_columns(self) -> list[str]:
        return list(USAGE_COLUMNS)

    @property
    def refilled(self) -> Mapping[str, str]:
        """A closed loop's record may rest on many calls. It is lost if over a fifth of their replies were."""
        if self.probe.attempts == 1:
            return {}
        if self.probe.trial:
            return {EVERY_COLUMN: "4 * invalid > strict + rescued"}
        return dict.fromkeys(self.probe.fields, "invalid > 0")

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        from audit.sources.probe.checks import probe_findings

        return probe_findings(protocol)

    def check_files(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
        from audit.sources.probe.template_checks import template_problems

        return template_problems(protocol, pinned)

    def executor(self, job: Job) -> Executor:
        from audit.sources.probe.executor import ProbeExecutor

        require_no_scheduler(job)
        return ProbeExecutor(job)

    @classmethod
    def has_recorded(cls, folder: Path) -> bool:
        from audit.sources.probe.summary import has_replies

        return has_replies(folder)

    def summary(self, protocol: Protocol, folder: Path) -> Summary:
        from audit.sources.probe.summary import summarise

        return summarise(folder, protocol)

    def verify(self, job: Job, close: Close) -> Iterator[tuple[str, str]]:
        from audit.sources.probe.verification import run_faults

        return iter(()) if close.ending == "abandoned" else run_faults(job, close)

    def caveats(self, protocol: Protocol, close: Close) -> list[Caveat]:
        counted = [Caveat("unusable-replies", counts) for counts in (close.calls or {}).get("unusable", ())]
        return [*counted, *[Caveat("rescue-anywhere")] * (self.probe.rescue == "anywhere")]

    @property
    def identity(self) -> Any:
        from audit.sources.probe.repeating import identity

        return identity(self.probe)

    def is_deterministic(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> bool:
        from audit.sources.probe.repeating import is_deterministic

        return is_deterministic(protocol, pinned)

    def settled_questions(self, protocol: Protocol, folder: Path) -> set[str]:
        from audit.sources.probe.repeating import settled_questions

        return settled_questions(protocol, folder)

    def without_trials(self, folder: Path, trials: set[int], target: Path) -> None:
        from audit.sources.probe.journal_file import Journal

        Journal(folder).copy_without(trials, target)

    def replies(self, protocol: Protocol, folder: Path) -> list[dict[str, Any]]:
        from audit.sources.probe.summary import replies_in

        return replies_in(folder)

    def describe(self, protocol: Protocol) -> str:
        from audit.sources.probe.describing import describe

        return describe(self.probe)

    @property
    def only_asks_items(self) -> bool:
        """A scripted model is study code too, but its runs are set apart by their label."""
        probe = self.probe
        programs = any(model.provider == "command" for model in probe.callees.values())
        return not (probe.trial or programs or any(score.function for score in probe.score.values()))

    @property
    def study_type(self) -> str:
        real = any(model.provider != "scripted" for model in self.probe.roster.values())
        return "Experiment on a language model." if real else "Simulation."

    @property
    def disclosed(self) -> dict[str, Any]:
        models = [model.name or model.provider for model in self.probe.roster.values()]
        return {"probe": self.probe.model_dump(include=_DISCLOSED, exclude_defaults=True), "models": models}

    def prompts(self, job: Job, count: int) -> list[str]:
        from audit.sources.probe.executor import sample_requests

        return [sent.as_one_text for sent in sample_requests(job, count)]

    def call_prices(self, job: Job) -> list[float] | None:
        """By each cell's first prompt. A judge's calls cannot be priced apart from the reply."""
        from audit.sources.probe.budget import worst_cost
        from audit.sources.probe.executor import sample_requests

        probe, cells = self.probe, job.protocol.design.cell_count
        if probe.judges or not all(model.prices for model in probe.roster.values()):
            return None
        prices = [worst_cost(probe.roster[sent.level], sent) for sent in sample_requests(job, cells)]
        return prices if len(prices) == cells else None

    def call_columns(self, drawn: list[str]) -> list[str] | None:
        counted = not self.probe.trial or set(drawn) & set(COUNTS)
        return list(COUNTS) if counted and not self.probe.judges else None
