"""A progress bar with the time left, on a terminal; elsewhere, a line now and then."""

import math
import sys
import time
from typing import TYPE_CHECKING

from audit.cli.common import say
from audit.runner.sitting import Observer

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 0.3
_LOG_SECONDS = 30


class ProgressBar(Observer):
    def __init__(self, title: str, counted: str = "trials") -> None:
        self._title, self._counted = title, counted
        self._bar: Progress | None = None
        self._first: tuple[float, int] | None = None
        self._shown = 0.0
        self._wait_shown = float("inf")
        self._cost = ""

    def message(self, text: str) -> None:
        say(text, err=True)

    def spent(self, cost: float) -> None:
        self._cost = f"cost {cost:,.4f}"

    def waiting(self, what: str, seconds: float) -> None:
        line = f"Waiting for {what}: {math.ceil(seconds):,} s"
        if sys.stderr.isatty():
            sys.stderr.write(f"\r{line if seconds else '':60}\r")
            sys.stderr.flush()
        elif 0 < seconds < self._wait_shown / 2:
            self._wait_shown = seconds
            say(line, err=True)

    def progress(self, done: int, total: int) -> None:
        now = time.monotonic()
        began, before = self._first = self._first or (now, done)
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, cost=self._cost)
        elif now - began > _QUIET_SECONDS and sys.stderr.isatty():
            self._start(done, total)
        elif now - max(began, self._shown) > _LOG_SECONDS and done > before:
            self._shown = now
            left = f"about {(now - began) / (done - before) * (total - done):.0f} s left"
            say(", ".join(filter(None, (f"{done:,} of {total:,} {self._counted}", self._cost, left))), err=True)

    def _start(self, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        columns = (
            self._title[:24],
            BarColumn(30),
            MofNCompleteColumn(),
            "{task.fields[cost]}",
            TimeRemainingColumn(),
            "left",
        )
        self._bar = Progress(*columns, console=Console(stderr=True), transient=True)
        self._bar.add_task("", total=total, completed=done, cost=self._cost)
        self._bar.start()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
