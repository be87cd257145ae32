"""Records that a language model's replies give. Its parts load only when they are used."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from audit.display.text import listed
from audit.errors import Problem
from audit.protocol.base import ColumnType, Finding
from audit.protocol.model import Protocol
from audit.runner.executor import Executor, Job, Summary
from audit.sources.contract import Source, require_no_scheduler
from audit.sources.probe.keys import COUNTS, LanguageModel, Probe, probe_findings
from audit.store import layout
from audit.store.entries import Close
from audit.verify.agreement import differences

_DISCLOSED = {"prompt", "trial", "system", "answer", "allowed", "range"}


class ProbeSource(Source):
    probe: Probe = Field(description="Asks a language model.")

    caps = ("max_calls", "max_cost", "max_seconds")

    @property
    def added_columns(self) -> dict[str, ColumnType]:
        return dict(self.probe.columns)

    def check(self, protocol: Protocol) -> Iterator[Finding]:
        return probe_findings(protocol)

    def check_files(self, protocol: Protocol, pinned: Mapping[str, bytes]) -> Iterator[Problem]:
        from audit.sources.probe.prompts import template_problems

        return template_problems(protocol, pinned)

    def executor(self, job: Job) -> Executor:
        from audit.sources.probe.executor import ProbeExecutor

        require_no_scheduler(job)
        return ProbeExecutor(job, job.replaying)

    @classmethod
    def has_recorded(cls, folder: Path) -> bool:
        from audit.sources.probe.journal import has_replies

        return has_replies(folder)

    def summary(self, protocol: Protocol, folder: Path) -> Summary:
        from audit.sources.probe.journal import summarise

        return summarise(folder, protocol)

    def verify(self, job: Job, close: Close) -> Iterator[tuple[str, str]]:
        from audit.sources.probe.journal import journal_faults

        if close.ending == "abandoned":
            return
        recorded, now = {"labels": close.labels, "calls": close.calls}, self.summary(job.protocol, job.folder)
        if found := differences(recorded, now._asdict(), "Its account"):
            yield "calls-differ", f"{found[0]}, by its journal of model calls."
        elif close.records:
            for fault in journal_faults(job.folder, job.protocol, job.trials, job.folder / layout.RECORDS)[:1]:
                yield "journal-differs", f"Its records depart from its journal of model calls: {fault}"

    def describe(self, protocol: Protocol) -> str:
        probe = self.probe
        how = f"the closed loop {probe.trial}" if probe.trial else f"the prompt {probe.prompt}"
        return (
            f"Answers come from {listed(map(_worded, probe.roster.values()))}, through {how}. An unreadable reply is "
            f"asked for again, up to {probe.attempts} attempts in all, and is then missing."
        )

    @property
    def study_type(self) -> str:
        real = any(model.provider != "scripted" for model in self.probe.roster.values())
        return "Experiment on a language model." if real else "Simulation."

    @property
    def disclosed(self) -> dict[str, Any]:
        models = [model.name or model.provider for model in self.probe.roster.values()]
        return {"probe": self.probe.model_dump(include=_DISCLOSED, exclude_none=True), "models": models}

    def prompts(self, job: Job, count: int) -> list[str]:
        from audit.sources.probe.executor import sample_prompts

        return ["\n\n".join(filter(None, (each.system, each.prompt))) for each in sample_prompts(job, count)]

    def call_prices(self, job: Job) -> list[float] | None:
        """By each cell's first prompt."""
        from audit.sources.probe.budget import worst_cost
        from audit.sources.probe.executor import sample_prompts

        probe, cells = self.probe, job.protocol.design.cell_count
        if not all(model.prices for model in probe.roster.values()):
            return None
        samples = sample_prompts(job, cells)
        prices = [worst_cost(probe.roster[probe.level(own.trial)], own.system, own.prompt) for own in samples]
        return prices if len(prices) == cells else None

    def call_columns(self, drawn: list[str]) -> list[str] | None:
        return list(COUNTS) if self.probe.prompt or set(drawn) & set(COUNTS) else None


def _worded(model: LanguageModel) -> str:
    if model.provider == "scripted":
        return "a scripted stand-in for a model"
    temperature = "" if model.temperature is None else f" at temperature {model.temperature}"
    return f"{model.name} ({model.provider}){temperature}"
