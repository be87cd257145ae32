"""Carries out `python` and `command` trials in worker processes on this machine."""

import os
import queue
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from audit.errors import AuditError, BrokenOffError, InputError, RefusalError
from audit.runner.child import Child, Inbox
from audit.runner.clock import awake
from audit.runner.executor import Executor, Finished, Job, TrialCode, interrupted
from audit.runner.program import was_told_to_stop
from audit.runner.record import RecordEncoder
from audit.scripts.keeper import Keeper, Left
from audit.scripts.running import DEVICE_VARIABLE

WORKER = "audit.runner.worker"
_TICK = 0.1
_BATCH_SECONDS = 0.05
_SURELY_PAYS = 20_000  # trials


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def unpinned_code(path: str) -> RefusalError:
    return RefusalError(
        "unpinned-code",
        f"{path} was taken from the study's own folder, around the private copy.",
        f"Add {path} to `pins` or `inputs`, reach it by a relative path, and file the amendment.",
    )


def start_worker(inbox: Inbox, setup: dict[str, Any], device: str | None = None) -> Child:
    # Threads inside each worker would fight over the cores, and change sums with their number.
    single = [] if setup.get("as_it_is") else [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL")]
    env = {name: "1" for name in single if name not in os.environ}
    child = Child(WORKER, inbox, env | ({} if device is None else {DEVICE_VARIABLE: device}))
    child.send(setup)
    return child


class _Slot:
    def __init__(self, device: str | None) -> None:
        self.device = device
        self.ready = False
        self.trials: deque[int] = deque()
        self.heard = awake()


def fixed_workers(job: Job, code: TrialCode) -> int | None:
    """None leaves it to what pays. A script may need a whole GPU, so it is not started twice unless that is asked."""
    devices = job.devices or code.devices
    if devices and (job.workers or 0) > len(devices):
        problem = f"{job.workers} workers cannot each have one of {len(devices)} devices."
        raise InputError("bad-option", problem, "To share a device, list it twice.")
    return job.workers or len(job.devices) or code.workers or len(devices) or (1 if code.as_it_is else None)


class PoolExecutor(Executor):
    """`keep` takes what trials leave behind. The default puts it into the run's folder."""

    def __init__(self, job: Job, code: TrialCode, keep: Callable[[Left], None] | None = None) -> None:
        super().__init__(job)
        self._code, self._keeper = code, Keeper(job, self.warnings)
        self._keep, self._fixed = keep or self._keeper, fixed_workers(job, code)
        self._columns = {**job.protocol.columns, **job.protocol.added_columns}
        self._inbox: Inbox = queue.SimpleQueue()
        self._slots: dict[Child, _Slot] = {}
        self._waiting: deque[int] = deque()
        self._finished: list[Finished] = []
        self._wanted = self._fixed or (cores() if job.trials.count >= _SURELY_PAYS else 1)
        self._startup = self._busy = 0.0
        self._count = 0

    def _hire(self) -> None:
        job = self.job
        setup = {
            "copy": str(job.copy),
            "study": str(job.study),
            "cells": job.trials.cells,
            "constants": job.protocol.constants,
            "columns": self._columns,
            "as_it_is": self._code.as_it_is,
            **self._code._asdict(),
        }
        taken = Counter(slot.device for slot in self._slots.values())
        device = next(iter(Counter[str | None](job.devices or self._code.devices) - taken), None)
        self._slots[start_worker(self._inbox, setup, device)] = _Slot(device)

    def prepare(self) -> None:
        began = time.monotonic()
        for _ in range(min(self._wanted, self.job.trials.count)):
            self._hire()
        try:
            while not any(slot.ready for slot in self._slots.values()):
                self._listen(_TICK)
        except BrokenOffError as error:
            remedy = f"If the code is at fault, mend it and {self.job.how_to_change}."
            raise InputError("code-not-loaded", error.problem, remedy) from None
        self._startup = time.monotonic() - began

    def run(self, indexes: Sequence[int]) -> Generator[list[Finished], None, None]:
        self._waiting = deque(indexes)
        began = time.monotonic()
        try:
            while self._waiting or any(slot.trials for slot in self._slots.values()):
                self._staff(time.monotonic() - began, len(indexes))
                self._listen(_TICK)
                self._check_time_limit()
                self._deal()
                yield self._take()
        except AuditError:
            yield self.drain()
            raise

    def _take(self) -> list[Finished]:
        finished, self._finished = self._finished, []
        return finished

    def _staff(self, elapsed: float, total: int) -> None:
        """Use every core once the work that is left would repay starting the workers."""
        left = len(self._waiting)
        if not self._fixed and elapsed > 0.15 and elapsed * left / max(1, total - left) > 0.5 + 3 * self._startup:
            self._wanted = cores()
        idle = sum(not slot.trials for slot in self._slots.values())
        for _ in range(min(self._wanted - len(self._slots), left - idle)):
            self._hire()
        self._deal()

    def _deal(self) -> None:
        fits = int(_BATCH_SECONDS * self._count / self._busy) if self._busy else 0
        # Early trials may be the cheap ones, so batches grow no faster than the evidence.
        fits = 0 if self._code.as_it_is else fits
        size = self._code.batch or max(1, min(fits, self._count, len(self._waiting) // (4 * self._wanted)))
        for child, slot in self._slots.items():
            ahead = 0 if self._code.batch or size == 1 else size
            while slot.ready and self._waiting and len(slot.trials) <= ahead:
                if not slot.trials:
                    slot.heard = awake()
                batch = [self._waiting.popleft() for _ in range(min(size, len(self._waiting)))]
                slot.trials += batch
                child.send([(index, *self.job.trials.place(index), *self.job.item(index)) for index in batch])

    def _listen(self, timeout: float) -> None:
        with suppress(queue.Empty):
            self._hear(*self._inbox.get(timeout=timeout))
            for _ in range(self._inbox.qsize()):
                self._hear(*self._inbox.get_nowait())

    def _hear(self, child: Child, lines: list[bytes], *, stopping: bool = False) -> None:
        if not (slot := self._slots.get(child)):
            return
        if not lines and not stopping:
            if was_told_to_stop(status := child.stop()):
                raise interrupted()
            self._replace(child, f"Its process ended with status {status}.")
        now = awake()
        self._busy += now - slot.heard if slot.ready else 0
        slot.heard = now
        for answer in msgspec.json.decode(b"[%b]" % b",".join(lines)):
            if type(answer) is list:
                slot.trials.popleft()
                self._count += 1
                self._finished.append(Finished(answer[0], answer[1].encode()))
            elif answer is None:
                slot.ready = True
            elif "left" in answer:
                self._keep(msgspec.convert(answer["left"], Left))
            elif stopping:
                # It may have failed only because the run was stopped.
                if slot.trials:
                    slot.trials.popleft()
            else:
                self._failed(slot, answer["code"], answer["problem"])

    def _check_time_limit(self) -> None:
        limit = self._code.timeout if self._code.function else None
        # Replacing one worker takes time, in which the others are not listened to.
        now = awake()
        for child, slot in list(self._slots.items()):
            if limit and slot.trials and now - slot.heard > limit:
                self._replace(child, f"It passed its time limit of {limit:g} s.")

    def _replace(self, child: Child, why: str) -> None:
        child.stop()
        slot = self._slots.pop(child)
        if slot.trials or not slot.ready:
            self._failed(slot, "trial-failed", why)
        self._waiting.extendleft(reversed(slot.trials))

    def _failed(self, slot: _Slot, code: str, problem: str) -> None:
        if code == "unpinned-code":
            raise unpinned_code(problem)
        if code == "interrupted":
            raise interrupted()
        if not slot.trials:
            raise BrokenOffError(code, f"The trial code could not be loaded.\n{problem}", "Resume once that is mended.")
        index = slot.trials.popleft()
        label = self.job.label(index)
        if code == "trial-failed" and self._code.on_error == "missing":
            self._finished.append(Finished(index, RecordEncoder(self._columns).missing(label), True))
            return
        what = "does not match `columns`" if code == "record-mismatch" else "failed"
        files = f"Its output is in {self._keeper.last_failure}." if self._keeper.last_failure else ""
        raise BrokenOffError(code, f"The trial with {self.job.name(index)} {what}.\n{problem}", files)

    def drain(self) -> list[Finished]:
        for child in self._slots:
            child.stop()
        while not self._inbox.empty():
            self._hear(*self._inbox.get(), stopping=True)
        self._slots.clear()
        return self._take()

    def close(self) -> None:
        self.drain()
