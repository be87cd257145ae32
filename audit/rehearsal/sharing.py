"""Shares a slow rehearsal's runs among the cores. Where a run is played makes no difference to it."""

import base64
import math
import pickle
import queue
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from audit.judge.context import Context
from audit.protocol.model import Protocol
from audit.rehearsal.playing import Billing, Outcomes, joined, rehearsed, some_runs
from audit.runner.child import Child, Inbox, connect
from audit.runner.pool import cores
from audit.tables.columns import Table

PIECE_SECONDS = 0.5
LEAST_GAIN = 5  # a piece lasts this many times the quickest so far, which may all be the cost of starting one
WORTH_HELP = 4.0  # seconds of work left, since a helper takes about one to start
AHEAD = 2  # pieces that a helper holds, so that it never waits for the next

Piece = tuple[int, Table]  # its place among the pieces, and its runs


def _packed(value: Any) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def _unpacked(text: str | bytes) -> Any:
    """Only what this program has sent to itself."""
    return pickle.loads(base64.b64decode(text))


class Company(ExitStack):
    """This process and, once the work has proved slow, a helper for each other core."""

    def __init__(self, context: Context, advance: Callable[[int], None]) -> None:
        super().__init__()
        self._context, self._advance = context, advance
        self._inbox: Inbox = queue.SimpleQueue()
        self._held: dict[Child, list[Piece]] = {}
        self._hired, self._pieces = False, list[float]()  # how long each piece took here
        self._seconds = 0.0  # for one run of the latest

    def play(self, protocol: Protocol, batches: Iterable[Table], runs: int, billing: Billing) -> Outcomes:
        found: dict[int, Outcomes] = {}
        count = 0

        def keep(piece: Piece, outcomes: Outcomes | None) -> None:
            # What a helper could not play is played here, where its error can be raised.
            found[piece[0]] = outcomes or rehearsed(protocol, piece[1], self._context, billing)
            self._advance(piece[1].batch)

        for batch in batches:
            start = 0
            while start < batch.batch:
                chosen = np.arange(start, min(start + self._size(), batch.batch))
                piece = count, batch if len(chosen) == batch.batch else some_runs(batch, chosen)
                start, count, runs = start + len(chosen), count + 1, runs - len(chosen)
                if helper := self._free_helper(runs):
                    self._held[helper].append(piece)
                    helper.send(_packed((protocol, piece[1], billing)))
                    continue
                began = time.perf_counter()
                keep(piece, None)
                self._pieces.append(max(time.perf_counter() - began, 1e-6))
                self._seconds = self._pieces[-1] / len(chosen)
                while not self._inbox.empty():
                    self._collect(keep)
        while any(self._held.values()):
            self._collect(keep)
        return joined([found[place] for place in range(count)])

    def _size(self) -> int:
        if not self._pieces:
            return 1
        return max(1, round(max(PIECE_SECONDS, LEAST_GAIN * min(self._pieces)) / self._seconds))

    def _free_helper(self, runs: int) -> Child | None:
        # The first piece also pays for imports, and any small one for what a whole batch pays once.
        if not self._hired and len(self._pieces) > 2 and runs * self._seconds > WORTH_HELP:
            self._hired = True
            for _ in range(min(cores() - 1, math.ceil(runs * self._seconds))):
                helper = Child(__name__, self._inbox, {"OPENBLAS_NUM_THREADS": "1"})
                self._held[helper] = []
                self.callback(self._dismiss, helper)
                helper.send(_packed(self._context))
        return next((helper for helper, held in self._held.items() if len(held) < AHEAD), None)

    def _collect(self, keep: Callable[[Piece, Outcomes | None], None]) -> None:
        helper, lines = self._inbox.get()
        for line in lines:
            keep(self._held[helper].pop(0), _unpacked(line))
        for piece in () if lines else self._held.pop(helper):
            keep(piece, None)

    def _dismiss(self, helper: Child) -> None:
        """An idle one gets a moment to remove its private copy of the study."""
        if self._held.get(helper) == []:
            helper.send(None)
            with suppress(queue.Empty):
                while self._held.get(helper) == []:
                    self._held.pop(self._inbox.get(timeout=2)[0], None)
        helper.stop()


def main() -> None:
    parent = connect()
    messages = iter(parent)
    context = _unpacked(next(messages))
    with context.call:
        while message := next(messages):
            protocol, runs, billing = _unpacked(message)
            try:
                outcomes = rehearsed(protocol, runs, context, billing)
            except Exception:
                outcomes = None
            parent.send(_packed(outcomes))


if __name__ == "__main__":
    main()
