"""An open run's write-ahead log, from which its records file is derived.

Trials finish in any order. Each is logged at once, and appended to the records when all before it have finished, so
the records only ever grow and are the same for any number of workers. The log's lines are chained by hash: a resumed
run can tell a torn last write, which it mends, from an edit, which it refuses.
"""

import hashlib
import time
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import msgspec

from audit import registry
from audit.errors import RefusalError
from audit.store import disk, layout
from audit.store.git import Repository
from audit.store.ledger import Run

_LINK = 32


class _Event(msgspec.Struct, omit_defaults=True):
    done: list[tuple[int, str]] = []  # a skipped trial has no lines
    failed: int = 0
    seconds: float = 0
    written: int = 0  # the records file has reached this size
    until: int = 0
    look: dict[str, Any] | None = None
    stopped: bool = False
    outside: str | None = None


def _begun_marker(run: Run, repository: Repository) -> Path:
    """Kept outside the working tree, so that deleting a run's folder does not unsay that it had records."""
    return repository.local(f"begun-{run.digest}")


def has_recorded(run: Run, repository: Repository) -> bool:
    if run.erasures or (run.latest and run.latest.records):
        return True
    if registry.load("source", run.filed.entry.source).has_recorded(run.readable):
        return True
    return _begun_marker(run, repository).exists() or (run.records.is_file() and run.records.stat().st_size > 0)


def any_has_recorded(runs: Iterable[Run], repository: Repository) -> bool:
    return any(has_recorded(run, repository) for run in runs)


class Worklog:
    def __init__(self, run: Run, repository: Repository) -> None:
        """Read the log and check the records against it. Nothing is written yet."""
        self._run = run
        self._marker = _begun_marker(run, repository)
        self._chain = run.digest[:_LINK].encode()
        self._digest = hashlib.sha256()
        self._parked: dict[int, str] = {}
        self._next = self._size = self._log_size = self._written = 0
        self._synced = time.monotonic()
        self._streams: list[IO[bytes]] = []
        self.finished = self.records = self.failed = self.until = 0
        self.seconds = 0.0
        self.looks: list[dict[str, Any]] = []
        self.stopped = False
        self.outside: str | None = None
        self._unwritten = self._replay()

    def _edited(self, name: str) -> RefusalError:
        return RefusalError(
            "records-changed",
            f"{self._run.path}/{name} was changed while run {self._run.name} was open.",
            f"Put it back as it was, or close the run with `audit abandon {self._run.name} REASON`.",
        )

    def _lines(self, name: str) -> Iterable[bytes]:
        if file := layout.plain_file(self._run.folder, name):
            with file.open("rb") as stream:
                yield from (line for line in stream if line.endswith(b"\n"))

    def _replay(self) -> bytes:
        """Returns what the records still lack."""
        on_disk = iter(self._lines(layout.RECORDS))
        lacking = []
        for line in self._lines(layout.WORKLOG):
            body = line[_LINK + 1 :]
            if self._link(body) != line[:_LINK]:
                raise self._edited(layout.WORKLOG)
            self._log_size += len(line)
            for expected in self._apply(msgspec.json.decode(body, type=_Event)).splitlines(keepends=True):
                found = next(on_disk, None)
                if found is None:
                    lacking.append(expected)
                elif found != expected:
                    raise self._edited(layout.RECORDS)
        unwritten = b"".join(lacking)
        lost = self._marker.exists() and not self.finished
        if next(on_disk, None) or self._size - len(unwritten) < self._written or lost:
            raise self._edited(layout.RECORDS)
        return unwritten

    def _link(self, body: bytes) -> bytes:
        self._chain = hashlib.sha256(self._chain + body).hexdigest()[:_LINK].encode()
        return self._chain

    def _apply(self, event: _Event) -> bytes:
        """Returns the records that are now next in order."""
        self._parked.update(event.done)
        self.finished += len(event.done)
        self.failed += event.failed
        self.seconds = max(self.seconds, event.seconds)
        self.until = max(self.until, event.until)
        self._written = max(self._written, event.written)
        self.looks += [event.look] if event.look else []
        self.stopped, self.outside = self.stopped or event.stopped, self.outside or event.outside
        ready = []
        while self._next in self._parked:
            ready.append(self._parked.pop(self._next))
            self._next += 1
        data = "".join(ready).encode()
        self._size += len(data)
        self._digest.update(data)
        self.records += data.count(b"\n")
        return data

    def open(self) -> None:
        """Mend what a crash left, and get ready to append."""
        self._run.folder.mkdir(parents=True, exist_ok=True)
        for name, size in ((layout.WORKLOG, self._log_size), (layout.RECORDS, self._size - len(self._unwritten))):
            if not layout.stays_inside(self._run.folder.parents[2], f"{self._run.path}/{name}"):
                raise self._edited(name)
            self._streams.append((self._run.folder / name).open("ab"))
            self._streams[-1].truncate(size)
        self._append_records(self._unwritten)

    def _log(self, event: _Event) -> None:
        body = msgspec.json.encode(event) + b"\n"
        self._streams[0].write(self._link(body) + b" " + body)
        self._streams[0].flush()
        self._append_records(self._apply(event))

    def _append_records(self, data: bytes) -> None:
        if data:
            self._streams[1].write(data)
            self._streams[1].flush()
            self._log(_Event(written=self._size))

    def add(self, done: list[tuple[int, str]], failed: int, seconds: float) -> None:
        first = not self.finished
        self._log(_Event(done=done, failed=failed, seconds=seconds))
        if first:
            self._marker.touch()
        if time.monotonic() - self._synced > 1:
            self._sync()

    def go_on(self, until: int, skip: Iterable[int] = (), look: dict[str, Any] | None = None) -> None:
        self._log(_Event(done=[(index, "") for index in skip], until=until, look=look))

    def stop(self, outside: str | None = None, look: dict[str, Any] | None = None) -> None:
        """End the run. Trials that finished out of turn join the records."""
        gaps = [index for index in range(self._next, max(self._parked, default=0)) if index not in self._parked]
        self._log(_Event(done=[(index, "") for index in gaps], stopped=True, outside=outside, look=look))

    @property
    def waiting(self) -> list[int]:
        return [] if self.stopped else [index for index in range(self._next, self.until) if index not in self._parked]

    @property
    def recorded(self) -> int:
        """Records so far, with those that wait their turn."""
        return self.records + sum(lines.count("\n") for lines in self._parked.values())

    def require_unchanged(self) -> None:
        """Before the records are sealed: nothing else has written to them while the run went on."""
        if layout.file_sha256(self._run.records) != self._digest.hexdigest():
            raise self._edited(layout.RECORDS)

    def _sync(self) -> None:
        for stream in reversed(self._streams):
            disk.sync(stream.fileno())
        self._synced = time.monotonic()

    def close(self) -> None:
        try:
            self._sync()
        finally:
            while self._streams:
                self._streams.pop().close()
