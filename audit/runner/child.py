"""A Python subprocess that exchanges lines with its parent, and ends when the parent does. It needs no fork."""

import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from audit.runner.processes import MARK, end_processes, has_children, new_mark

# (which child, whole lines from it); no lines means that it has ended.
Inbox = queue.SimpleQueue[tuple["Child", list[bytes]]]


class Child:
    """Runs `python -m module`, whose main calls `connect`."""

    def __init__(self, module: str, inbox: Inbox, env: Mapping[str, str] | None = None) -> None:
        # Sets of text must iterate alike in every worker.
        fixed = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
        self._mark, self._stopped = new_mark(), False
        # The parent may have found this package by a path that the child would not look in.
        start = (
            "import gc, sys, runpy; gc.set_threshold(20_000);"
            f"sys.path.append({str(Path(__file__).parents[2])!r}); import audit; sys.path.pop();"
            f"runpy.run_module({module!r}, run_name='__main__')"
        )
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **fixed, **(env or {}), MARK: self._mark},
        )
        self._reader = threading.Thread(target=self._listen, args=(inbox,), daemon=True)
        self._reader.start()

    def _listen(self, inbox: Inbox) -> None:
        assert self._process.stdout is not None
        pieces: list[bytes] = []
        with self._process.stdout as stream:
            while chunk := os.read(stream.fileno(), 1 << 20):
                pieces.append(chunk)
                if b"\n" in chunk:
                    *lines, rest = b"".join(pieces).split(b"\n")
                    pieces = [rest]
                    inbox.put((self, lines))
                    # Lets lines gather in the pipe, where waking for each would cost more than a quick trial.
                    threading.Event().wait(0.002)
        inbox.put((self, []))

    def send(self, message: Any) -> None:
        assert self._process.stdin is not None
        # A child that has died says so through the inbox.
        with suppress(OSError):
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()

    def stop(self) -> int:
        """End it and what it started, and give its exit status. All that it sent is in the inbox by then."""
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        if not self._stopped:
            end_processes(self._mark, self._process.pid if self._process.poll() is None else None)
            self._stopped = True
        status = self._process.wait()
        self._reader.join(2)
        return status


class Parent:
    """The child's end of the pipes."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._outgoing = outgoing
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.programs: set[subprocess.Popen[bytes]] = set()  # to end along with this process
        self._mark, self._parent, self._leaving = os.environ[MARK], os.getppid(), False
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()

    def _listen(self, incoming: int) -> None:
        with open(incoming, "rb") as stream:
            for line in stream:
                self._messages.put(line)
        self._leave()

    def _leave(self) -> None:
        # What a trial makes of its programs' deaths is no result.
        self._leaving = True
        try:
            for program in list(self.programs):
                program.kill()
            # Otherwise the parent does it.
            if has_children() or os.getppid() != self._parent:
                end_processes(self._mark, os.getpid())
        finally:
            os._exit(0)

    def __iter__(self) -> Iterator[Any]:
        while True:
            yield msgspec.json.decode(self._messages.get())

    def send(self, message: Any) -> None:
        if self._leaving:
            threading.Event().wait()
        line = msgspec.json.encode(message) + b"\n"
        try:
            while line:
                line = line[os.write(self._outgoing, line) :]
        except OSError:
            self._leave()


def connect() -> Parent:
    """Take over standard input and output, so that what the user's code prints goes to standard error."""
    # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    incoming, outgoing = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return Parent(incoming, outgoing)
