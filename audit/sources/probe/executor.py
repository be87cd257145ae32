"""Runs a probe's trials. Study code, keys and connections all stay in a worker process."""

import dataclasses
import pickle
import queue
import time
from array import array
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

import msgspec

from audit.display.text import counted
from audit.errors import BrokenOffError, InputError, RefusalError
from audit.runner.child import Child, Inbox
from audit.runner.executor import CapReachedError, Executor, Finished, Job
from audit.sources.probe.journal_file import Sent
from audit.sources.probe.keys import probe_of

_ERRORS = {error.__name__: error for error in (BrokenOffError, CapReachedError, InputError, RefusalError)}


class ProbeExecutor(Executor):
    """In a replay, every answer comes from the journal in `job.folder`: nothing is asked and nothing written."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self._order = "replay" if job.replaying else "acquire"
        self._process: _Process | None = None

    def prepare(self) -> None:
        self._process = _Process(self._order, self.job)
        try:
            self._process.await_ready()
        except BrokenOffError as error:
            raise InputError(error.code, error.problem, f"Correct it, and {self.job.how_to_change}.") from None

    def plan(self, waiting: Sequence[int]) -> str | None:
        if self.job.replaying or not waiting:
            return None
        probe, stopping = probe_of(self.job.protocol), self.job.protocol.stopping
        models = ("a scripted model" if m.provider == "scripted" else str(m.name) for m in probe.roster.values())
        names = " and ".join(dict.fromkeys(models))
        if not probe.trial:
            more = f", and up to {len(waiting) * probe.attempts:,} if replies are unreadable" * (probe.attempts > 1)
            judged = f", and {len(waiting) * (probe.calls_per_trial - 1):,} to judge their replies" * bool(probe.judges)
            calls = f"{counted(len(waiting), 'call')} to {names}{more}{judged}."
        else:
            calls = (
                f"{counted(len(waiting), 'closed-loop trial')}, in which your code decides how often to ask {names}."
            )
        caps = {"max_calls": stopping.max_calls, "max_cost": stopping.max_cost}
        limits = ", ".join(f"{name} {value:,}" for name, value in caps.items() if value)
        return " ".join(filter(None, (calls, self._cost(waiting), limits and f"The whole run stops at {limits}.")))

    def _cost(self, waiting: Sequence[int]) -> str | None:
        probe, cap = probe_of(self.job.protocol), self.job.protocol.stopping.max_cost
        if not probe.priced:
            return "The cost is unknown: the protocol gives no prices."
        if not any(model.prices for model in probe.callees.values()):
            return None
        if probe.trial:
            return f"Worst-case cost: {cap:g}." if cap else "The cost depends on the prompts, and has no `max_cost`."
        (once,) = _consult("price", self.job, waiting)
        if once is None:
            return "The judges' cost depends on the replies' length, which no `max_tokens` bounds."
        worst = once * probe.attempts
        told = f"Worst-case cost: {worst:,.4f}" + f" ({once:,.4f} if every first reply is readable)" * (worst > once)
        if not cap or round(worst, 12) <= cap:
            return f"{told}."
        certain = round(probe.least_cost(len(waiting)), 12) > cap
        return f"{told}, so `max_cost` {'will' if certain else 'may'} end this run early."

    def run(self, indexes: Sequence[int]) -> Generator[list[Finished], None, None]:
        process = self._process = self._process or _Process(self._order, self.job)
        try:
            for reports in process.reports(indexes):
                self.cost = process.cost or None
                yield _finished(reports)
        finally:
            self.close()

    def drain(self) -> list[Finished]:
        """Calls in flight are paid for, so this waits for them."""
        return _finished(self._process.wind_down()) if self._process else []

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()


def _finished(batches: list[Any]) -> list[Finished]:
    return [Finished(trial, lines.encode(), failed) for batch in batches for trial, lines, failed in batch]


def sample_requests(job: Job, count: int) -> list[Sent]:
    """The first trials' first requests, one cell after another. No model is asked, and `job.folder` is not used."""
    try:
        return msgspec.convert(_consult("sample", job, range(min(count, job.trials.count))), list[Sent])
    except BrokenOffError as error:
        raise InputError("bad-prompt", error.problem, "Correct the template or the function.") from None


def _consult(order: str, job: Job, indexes: Sequence[int]) -> list[Any]:
    with closing(_Process(order, job)) as process:
        return [report for reports in process.reports(indexes) for report in reports]


class _Process:
    """The parent's side of a worker."""

    def __init__(self, order: str, job: Job) -> None:
        self._inbox: Inbox = queue.SimpleQueue()
        self._child = Child("audit.sources.probe.worker", self._inbox)
        self._failure: Exception | None = None
        self._ready = self._working = self._ended = False
        self.cost = 0.0
        self._patience = probe_of(job.protocol).timeout + 5
        try:
            # Shelves the items while the worker starts: here, no file of the study can stand in for a reader's modules.
            job.item(0)
        except BaseException:
            self.close()
            raise
        # The worker changes its folder.
        anchored = dataclasses.replace(job, copy=job.copy.resolve(), folder=job.folder.resolve())
        self._child.send(pickle.dumps((order, anchored)))

    def await_ready(self) -> None:
        while not (self._ready or self._ended):
            self._receive()
        if self._failure:
            raise self._failure

    def reports(self, indexes: Sequence[int]) -> Iterator[list[Any]]:
        """What it sends about these trials, at least twice a second."""
        self.await_ready()
        self._child.send(pickle.dumps(array("q", sorted(indexes))))
        self._working = True
        while not self._ended:
            yield self._receive()
        if self._failure:
            raise self._failure

    def _receive(self) -> list[Any]:
        try:
            _, lines = self._inbox.get(timeout=0.5)
        except queue.Empty:
            return []
        if not lines:
            self._ended = True
            self._failure = BrokenOffError("worker-died", "The probe's process ended unexpectedly.", "")
        reports = []
        for kind, content in map(msgspec.json.decode, lines):
            if kind in _ERRORS:
                self._failure = _ERRORS[kind](*content)
            elif kind == "ready":
                self._ready = True
            elif kind == "cost":
                self.cost = content
            elif kind == "done":
                self._ended = True
            else:
                reports.append(content)
        return reports

    def wind_down(self) -> list[Any]:
        reports, deadline = [], time.monotonic() + self._patience
        if self._working:
            # Only once, so that a second Ctrl-C is not kept waiting.
            self._working = False
            self._child.send("stop")
            while not self._ended and time.monotonic() < deadline:
                reports += self._receive()
        return reports

    def close(self) -> None:
        self._child.stop()
