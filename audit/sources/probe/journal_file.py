"""The journal on disk: JSON Lines, one file per sitting, each line checksummed together with all before it."""

import gzip
import os
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from audit.errors import RefusalError

LONGEST_TEXT = 4 << 20  # of a prompt or a reply
_LONGEST_LINE = 16 * LONGEST_TEXT
_CHECK = b',"check":"%08x"}\n'
_CHECK_SIZE = len(_CHECK % 0)

FaultKind = Literal["rate-limit", "server", "timeout", "dropped", "garbled", "unreachable", "refused"]


class Event(msgspec.Struct, tag_field="event", tag=str.lower, kw_only=True, omit_defaults=True, gc=False):
    n: int = 0  # joins a request to its outcome, within a file
    time: str = ""


class Sent(Event, kw_only=True):
    trial: int
    call: int = 0  # within the trial
    level: str = ""  # of the factor `model`
    seed: int | None = None
    temperature: float | None = None
    system: str | None = None
    prompt: str


class Reply(Event, kw_only=True):
    text: str
    model: str | None = None
    stop: str | None = None
    usage: tuple[int, int] | None = None  # tokens in and out
    body: Any = None  # all that the server said


class Fault(Event, kw_only=True):
    kind: FaultKind
    error: str
    retry_after: float | None = None


Attempt = tuple[Sent, Reply | Fault | None]  # None: the run was killed while it was in flight

_decode = msgspec.json.Decoder(Sent | Reply | Fault).decode
_encode = msgspec.json.Encoder().encode


class Journal:
    """Read it to the end before writing: new lines continue the checksum."""

    def __init__(self, folder: Path, compressed: bool = False) -> None:
        self._folder = folder
        self._files = sorted([*folder.glob("journal-*.jsonl"), *folder.glob("journal-*.jsonl.gz")])
        self._packer = zlib.compressobj(wbits=31) if compressed else None
        self._descriptor: int | None = None
        self._check = 0
        self._sent = 0

    def attempts(self) -> Iterator[Attempt]:
        """Every request with its outcome, in the order of the outcomes.

        Raises:
            RefusalError: A line was changed, added or removed.
        """
        for file in self._files:
            waiting: dict[int, Sent] = {}
            number = 1
            try:
                for line in _whole_lines(file):
                    self._check = zlib.crc32(line[:-_CHECK_SIZE], self._check)
                    if not line.endswith(_CHECK % self._check):
                        raise ValueError
                    event = _decode(line)
                    if isinstance(event, Sent):
                        waiting[event.n] = event
                    else:
                        yield waiting.pop(event.n), event
                    number += 1
            except (ValueError, KeyError, RecursionError, msgspec.DecodeError, zlib.error, gzip.BadGzipFile):
                raise RefusalError(
                    "journal-edited",
                    f"The journal of model calls was changed at or before line {number} of {file.name}.",
                    "Restore the run's folder from git or a backup, or abandon the run.",
                ) from None
            yield from ((sent, None) for sent in waiting.values())

    def add_request(self, sent: Sent) -> None:
        self._sent += 1
        self._add(sent, self._sent)

    def add_outcome(self, sent: Sent, outcome: Reply | Fault) -> None:
        self._add(outcome, sent.n)

    def _add(self, event: Event, n: int) -> None:
        event.n, event.time = n, datetime.now(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
        opened = _encode(event)[:-1]
        self._check = zlib.crc32(opened, self._check)
        line = opened + _CHECK % self._check
        self._write(self._packer.compress(line) + self._packer.flush(zlib.Z_SYNC_FLUSH) if self._packer else line)

    def _write(self, data: bytes) -> None:
        if self._descriptor is None:
            # A fresh file leaves a torn line from the last sitting at the end of its own.
            name = f"journal-{len(self._files) + 1:05}.jsonl{'.gz' if self._packer else ''}"
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
            self._descriptor = os.open(self._folder / name, flags, 0o666)
        try:
            while data:
                data = data[os.write(self._descriptor, data) :]
        except OSError:
            # If the disk had room again, a further line would follow a torn one.
            os.close(self._descriptor)
            self._descriptor = None
            raise

    def sync(self) -> None:
        if self._descriptor is not None:
            os.fsync(self._descriptor)

    def close(self) -> None:
        if self._descriptor is not None:
            if self._packer:
                self._write(self._packer.flush())
            self.sync()
            os.close(self._descriptor)
            self._descriptor = None


def _whole_lines(file: Path) -> Iterator[bytes]:
    """A kill can leave a last line without its end, and a compressed file without its trailer."""
    if file.stat().st_size < 2:  # too short for gzip to know it as its own
        return
    with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as stream:
        try:
            while (line := stream.readline(_LONGEST_LINE)).endswith(b"\n"):
                yield line
        except EOFError:
            return
        if len(line) == _LONGEST_LINE:
            raise ValueError
