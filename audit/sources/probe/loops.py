"""Closed loops. Trials wait for their replies together, and take turns to run their own code."""

import asyncio
import queue
import threading
from collections.abc import Callable
from typing import Any

from audit.runner.executor import Job
from audit.sources.probe.caller import Caller, Halted
from audit.sources.probe.handle import Exchange, ModelHandle
from audit.sources.probe.journal_file import Reply, Sent
from audit.sources.probe.keys import probe_of
from audit.sources.probe.lanes import in_lanes
from audit.sources.probe.script import Script, Trial

_POLL = 0.01


def play(job: Job, script: Script, trial: Trial, exchange: Exchange) -> Any:
    assert script.loop is not None
    model = ModelHandle(probe_of(job.protocol), script, trial, exchange)
    return script.call(trial.index, script.loop, {**job.arguments(trial.index), "model": model})


class _Player:
    """A trial's function in a thread of its own, which runs only during `advance`."""

    def __init__(self, script: Script, work: Callable[[Exchange], Any]) -> None:
        self._script, self._loop = script, asyncio.get_running_loop()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._replies: queue.SimpleQueue[list[Reply] | None] = queue.SimpleQueue()
        self._paused: asyncio.Future[list[Sent] | None]
        self._generators: Any = None
        self.returned: Any = None
        self.error: BaseException | None = None

    async def advance(self, replies: list[Reply] | None) -> list[Sent] | None:
        """The next step's requests, or None at the end. Without `replies`, the trial's call raises Halted."""
        async with self._script.turn:
            self._paused = self._loop.create_future()
            if self._thread.ident is None:
                self._thread.start()
            else:
                # Other trials have used the shared generators in the meantime.
                self._script.seeded.restore(self._generators)
                self._replies.put(replies)
            if (step := await self._paused) is not None:
                self._generators = self._script.seeded.states()
            return step

    def _exchange(self, requests: list[Sent]) -> list[Reply]:
        if threading.current_thread() is not self._thread:
            raise RuntimeError("Call `model` from the trial's own thread. `model.ask` sends many prompts at once.")
        self._script.check_guard()
        self._loop.call_soon_threadsafe(self._paused.set_result, requests)
        if (replies := self._replies.get()) is None:
            raise Halted
        return replies

    def _run(self, work: Callable[[Exchange], Any]) -> None:
        try:
            self.returned = work(self._exchange)
        except BaseException as error:
            self.error = error
        self._loop.call_soon_threadsafe(self._paused.set_result, None)


class ClosedLoops:
    def __init__(self, job: Job, script: Script, caller: Caller, lanes: int) -> None:
        self._job, self._script, self._caller, self._lanes = job, script, caller, lanes
        self._starting = asyncio.Lock()
        self._demand: dict[int, int] = {}  # the size of each running trial's step

    async def carry_out(self, indexes: list[int]) -> list[tuple[Trial, Any]]:
        (index,) = indexes
        async with self._starting:
            # Trials that only queued for the same lanes would all be unfinished when a cap ends the run.
            while sum(self._demand.values()) >= self._lanes:
                await asyncio.sleep(_POLL)
            async with self._script.turn:
                trial = self._script.begin(index)
            player = _Player(self._script, lambda exchange: play(self._job, self._script, trial, exchange))
            step = await player.advance(None)
        asked, cut_short = 0, False
        while step is not None:
            self._demand[index] = len(step)
            replies = None if cut_short else await self._answers(trial, step, asked)
            asked, cut_short = asked + len(step), replies is None
            step = await player.advance(replies)
        self._demand.pop(index, None)
        # Whatever a trial returns after swallowing the halt rests on answers that it never got.
        if cut_short:
            raise Halted
        if player.error:
            raise player.error
        return [(trial, player.returned)]

    async def _answers(self, trial: Trial, step: list[Sent], asked: int) -> list[Reply] | None:
        last: dict[int, Reply] = {}

        async def one(position: int) -> None:
            request = step[position]
            request.call = asked + position
            for reply in await self._caller.replies(request, trial.seed):
                trial.tally.add(request, reply)
                last[position] = reply

        await in_lanes(one, range(len(step)), min(self._lanes, len(step)), self._caller)
        return [last[position] for position in range(len(step))] if len(last) == len(step) else None
