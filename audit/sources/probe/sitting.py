"""One sitting's trials, inside the worker process: their prompts, their calls and their records."""

import asyncio
import copy
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import Any

from audit.protocol.base import Level
from audit.protocol.design import Trials
from audit.runner.executor import Finished, Job
from audit.runner.frozen_code import load_function
from audit.runner.record import RecordEncoder, RecordMismatchError
from audit.runner.seeding import SeededCalls
from audit.sources.probe.caller import Caller, Halted, Trial, checked_prompt, derived_seed
from audit.sources.probe.keys import probe_of
from audit.sources.probe.prompts import Draw, load_wording

_BLOCK = 4096

Ask = Callable[[list[str]], list[Level | None]]


class ModelHandle:
    """What a closed-loop trial gets as `model`. `level` is that of the factor `model`, if there is one."""

    def __init__(self, ask: Ask, level: str) -> None:
        self._ask = ask
        self.level = level or None

    def ask(self, prompts: Iterable[str]) -> list[Any]:
        """Ask these at once. An answer is None where every attempt was unreadable."""
        if isinstance(prompts, str):
            raise TypeError("`model.ask` takes a list of prompts.")
        return self._ask([checked_prompt(prompt) for prompt in prompts])


class TrialError(Exception):
    """Study code failed in this trial. Its own error is the cause."""


class Script:
    """A probe's pinned templates and functions."""

    def __init__(self, job: Job, check_guard: Callable[[], None]) -> None:
        self._job, self._probe, self._check_guard = job, probe_of(job.protocol), check_guard
        self._prompt, self._system = (
            load_wording(job.copy, wording) if wording else None for wording in (self._probe.prompt, self._probe.system)
        )
        self._function = load_function(job.copy, self._probe.trial) if self._probe.trial else None
        # A generator's stream depends on which others are loaded, so a replay loads what the run did.
        for model in self._probe.roster.values():
            if model.function:
                load_function(job.copy, model.function)
        check_guard()
        # No trial may be called a second time: its calls are paid for.
        self._seeded = SeededCalls(str(job.copy), always=True)

    def _call(self, index: int, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        try:
            return self._seeded(function, arguments)
        except (Exception, SystemExit) as error:
            raise TrialError(index) from error
        finally:
            self._check_guard()

    def _arguments(self, index: int) -> dict[str, Any]:
        cell, _, seed = self._job.trials.place(index)
        constants = {name: copy.copy(value) for name, value in self._job.protocol.constants.items()}
        return {**constants, **self._job.trials.cells[cell], "seed": seed}

    def begin(self, index: int) -> tuple[Trial, str]:
        """The trial, and its prompt unless it is a closed loop."""
        arguments = self._arguments(index)
        seed, level = arguments["seed"], self._probe.level(arguments)
        draw = Draw(seed)

        def write(**_: Any) -> tuple[str | None, str]:
            system = checked_prompt(self._system(arguments, draw)) if self._system else None
            return system, checked_prompt(self._prompt(arguments, draw)) if self._prompt else ""

        system, prompt = self._call(index, write, arguments)
        given = self._probe.roster[level].temperature
        return Trial(index, seed, level, arguments[given] if isinstance(given, str) else given, system), prompt

    def play(self, trial: Trial, ask: Ask) -> Any:
        assert self._function is not None

        def guarded(prompts: list[str]) -> list[Level | None]:
            self._check_guard()
            return ask(prompts)

        arguments = {**self._arguments(trial.index), "model": ModelHandle(guarded, trial.level)}
        return self._call(trial.index, self._function, arguments)


def shuffled(trials: Trials, ascending: Iterable[int]) -> Iterator[int]:
    """In blocks of whole replicates, so that the records waiting for their turn in the file stay few."""
    block, seed = math.ceil(_BLOCK / len(trials.cells)) * len(trials.cells), trials.place(0)[2]
    for _, members in groupby(ascending, lambda index: index // block):
        yield from sorted(members, key=lambda index: derived_seed(seed, index))


class Sitting:
    def __init__(self, job: Job, script: Script, caller: Caller, hand_over: Callable[[Finished], None]) -> None:
        self._job, self._probe, self._caller, self._hand_over = job, probe_of(job.protocol), caller, hand_over
        self._script = script
        self._encoder = RecordEncoder({**job.protocol.columns, **self._probe.columns})
        waits = caller.providers and any(model.provider != "scripted" for model in self._probe.roster.values())
        self._lanes = self._probe.concurrency if waits else 1
        self._loop = asyncio.new_event_loop()

    def run(self, indexes: Sequence[int]) -> None:
        """Ends early if the caller halts."""
        past = self._caller.past
        order = chain(past, shuffled(self._job.trials, (index for index in indexes if index not in past)))
        try:
            if self._probe.prompt:
                self._in_lanes(self._one_call, order, self._lanes)
            else:
                for index in order:
                    self._closed_loop(index)
        finally:
            for provider in self._caller.providers.values():
                self._loop.run_until_complete(provider.close())

    def _in_lanes(self, work: Callable[[int], Awaitable[None]], items: Iterable[int], lanes: int) -> None:
        """A fixed number of tasks share the items, so that memory does not grow with their number."""
        shared = iter(items)

        async def lane() -> None:
            try:
                for item in shared:
                    await work(item)
            except BaseException as error:
                self._caller.halt(error)

        async def together() -> None:
            await asyncio.gather(*(lane() for _ in range(lanes)))

        self._loop.run_until_complete(lane() if lanes == 1 else together())

    async def _one_call(self, index: int) -> None:
        trial, prompt = self._script.begin(index)
        try:
            answer = await self._caller.answer(trial, 0, prompt)
        except Halted:
            # Trials that the journal knows come first, and the next may need no call.
            if index in self._caller.past:
                return
            raise
        self._finish(trial, {self._probe.answer: answer})

    def _closed_loop(self, index: int) -> None:
        trial, _ = self._script.begin(index)
        asked = 0
        cut_short = False

        def ask(prompts: list[str]) -> list[Level | None]:
            nonlocal asked, cut_short
            answers: dict[int, Level | None] = {}

            async def one(position: int) -> None:
                answers[position] = await self._caller.answer(trial, asked + position, prompts[position])

            self._in_lanes(one, range(len(prompts)), min(self._lanes, len(prompts)))
            asked += len(prompts)
            if len(answers) < len(prompts):
                cut_short = True
                raise Halted
            return [answers[position] for position in range(len(prompts))]

        returned = self._script.play(trial, ask)
        # Whatever a trial returns after swallowing the halt rests on answers that it never got.
        if cut_short:
            raise Halted
        self._finish(trial, returned)

    def _finish(self, trial: Trial, returned: Any) -> None:
        listed = returned if isinstance(returned, list | tuple) else [returned]
        counts = trial.tally.columns()
        records = [
            {**record, **counts} if isinstance(record, Mapping) else record
            for record in listed or [dict.fromkeys(self._job.protocol.columns)]
        ]
        try:
            lines = self._encoder.lines(self._job.trials.label(trial.index), records)
        except RecordMismatchError as error:
            raise TrialError(trial.index) from error
        self._hand_over(Finished(trial.index, lines))
