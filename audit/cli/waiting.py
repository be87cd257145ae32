"""A sign of life for work whose length is not known. It starts after two seconds, and goes to standard error."""

import sys
import threading
import time
from typing import Self

from audit.cli.common import say
from audit.runner.sitting import Observer

QUIET_SECONDS = 2.0
_LOG_SECONDS = 30


class Waiting(Observer):
    """A thread keeps the time, since one large file gives no occasion to report."""

    def __init__(self, title: str, things: str) -> None:
        self._title, self._things, self._count = title, things, ""
        self._began, self._over = time.monotonic(), threading.Event()
        self._thread = threading.Thread(target=self._show, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._over.set()
        self._thread.join()

    def progress(self, done: int, total: int) -> None:
        self._count = f"{done:,} of {total:,} {self._things} read, " if total > 1 else ""

    def message(self, text: str) -> None:
        say(text, err=True)

    def _line(self) -> str:
        return f"{self._title}: {self._count}{time.monotonic() - self._began:.0f} s"

    def _show(self) -> None:
        if self._over.wait(QUIET_SECONDS):
            return
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.text import Text

            with Console(stderr=True).status(Text(self._line())) as status:
                while not self._over.wait(0.2):
                    status.update(Text(self._line()))
        while not self._over.is_set():
            say(self._line(), err=True)
            self._over.wait(_LOG_SECONDS)
