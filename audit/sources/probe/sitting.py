"""One sitting's trials, inside the worker process: their order, and their records."""

import asyncio
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import Any

from audit.protocol.design import Trials
from audit.runner.executor import Finished, Job
from audit.runner.record import RecordEncoder, RecordMismatchError
from audit.sources.probe.caller import Caller, Halted, derived_seed
from audit.sources.probe.evaluation import Evaluation, Rivals
from audit.sources.probe.keys import probe_of
from audit.sources.probe.lanes import in_lanes
from audit.sources.probe.loops import ClosedLoops
from audit.sources.probe.script import Script, Trial, TrialError

_BLOCK = 4096


def shuffled(trials: Trials, ascending: Iterable[int]) -> Iterator[int]:
    """In blocks that hold each cell equally often, so that the records waiting for their turn in the file stay few."""
    block, seed = math.ceil(_BLOCK / len(trials.cells)) * len(trials.cells), trials.place(0)[2]
    for _, members in groupby(ascending, lambda index: index // block):
        yield from sorted(members, key=lambda index: derived_seed(seed, index))


class Sitting:
    def __init__(self, job: Job, script: Script, caller: Caller, hand_over: Callable[[Finished], None]) -> None:
        self._job, self._probe, self._caller, self._hand_over = job, probe_of(job.protocol), caller, hand_over
        probe = self._probe
        self._added = probe.account_columns(job.protocol)
        self._encoder = RecordEncoder({**job.protocol.columns, **job.protocol.added_columns})
        self._waiting = bytearray(job.trials.count)
        waits = caller.providers and any(model.provider != "scripted" for model in probe.callees.values())
        calls = probe.concurrency * len(set(probe.pools.values())) if waits else 1
        self._work = ClosedLoops(job, script, caller, calls) if probe.trial else Evaluation(job, script, caller)
        self._lanes = calls if probe.interleave or not probe.trial else 1

    def run(self, indexes: Sequence[int]) -> None:
        """Ends early if the caller halts."""
        for index in indexes:
            self._waiting[index] = True
        if not self._caller.providers and (left_out := self._caller.undecided.intersection(indexes)):
            note = f"{len(left_out)} trial(s) cannot be replayed: their journal does not say which replies were read."
            print(note, file=sys.stderr)
            indexes = [index for index in indexes if index not in left_out]
        asyncio.run(self._sit(indexes))

    async def _sit(self, indexes: Sequence[int]) -> None:
        try:
            await in_lanes(self._carry_out, self._groups(indexes), self._lanes, self._caller)
        finally:
            for provider in self._caller.providers.values():
                await provider.close()

    def _groups(self, indexes: Sequence[int]) -> Iterator[list[int]]:
        """Those that the journal knows come first, since they may need no call."""
        rivals, begun, past = Rivals(self._job), bytearray(self._job.trials.count), self._caller.past
        for index in chain((index for index in indexes if index in past), shuffled(self._job.trials, indexes)):
            if not begun[(group := rivals.of(index))[0]]:
                begun[group[0]] = True
                yield group

    async def _carry_out(self, indexes: list[int]) -> None:
        try:
            results = await self._work.carry_out(indexes)
        except Halted:
            if not any(index in self._caller.past for index in indexes):
                raise
            return
        for trial, returned in results:
            if self._waiting[trial.index]:
                self._finish(trial, returned)

    def _finish(self, trial: Trial, returned: Any) -> None:
        listed = returned if isinstance(returned, list | tuple) else [returned]
        account = {name: value for name, value in trial.tally.account(self._probe).items() if name in self._added}
        records = [
            {**record, **account} if isinstance(record, Mapping) else record
            for record in listed or [dict.fromkeys(self._job.protocol.columns)]
        ]
        try:
            lines = self._encoder.lines(self._job.label(trial.index), records)
        except RecordMismatchError as error:
            raise TrialError(trial.index) from error
        self._hand_over(Finished(trial.index, lines))
