"""The journal on disk: JSON Lines, one file per sitting, each line checksummed together with all before it."""

import gzip
import os
import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from audit.errors import RefusalError
from audit.protocol.base import Level
from audit.store import disk

LONGEST_TEXT = 4 << 20  # of a prompt or a reply
_LONGEST_LINE = 16 * LONGEST_TEXT
_NAME = re.compile(r"journal-[0-9]{5}\.jsonl(\.gz)?")
_CHECK = b',"check":"%08x"}\n'
_CHECK_SIZE = len(_CHECK % 0)

FaultKind = Literal[
    "rate-limit", "server", "timeout", "dropped", "garbled", "unreachable", "refused", "truncated", "too-long"
]


class ToolCall(msgspec.Struct, frozen=True):
    id: str
    name: str
    arguments: Any  # a mapping; or the model's text, if that is not a JSON object


class Message(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    tool_calls: list[ToolCall] = []
    tool_call_id: str | None = None
    # By model: the turn as its server wrote it. Some want their signed reasoning back with a tool's result.
    native: dict[str, Any] = {}


class Tool(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] = msgspec.field(default_factory=lambda: {"type": "object", "properties": {}})


class Reading(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    stage: Literal["strict", "rescued", "invalid"]
    values: dict[str, Level] = {}  # by column; one that is absent is missing


INVALID = Reading("invalid")


class Event(msgspec.Struct, tag_field="event", tag=str.lower, kw_only=True, omit_defaults=True, gc=False):
    n: int = 0  # joins a request to its outcome, within a file
    time: str = ""


class Sent(Event, kw_only=True):
    trial: int
    call: int = 0  # within the trial
    level: str = ""  # which of the protocol's models
    seed: int | None = None
    temperature: float | None = None
    system: str | None = None
    prompt: str = ""
    messages: list[Message] = []  # instead of `prompt`
    tools: list[Tool] = []
    # These are not sent.
    chat: bool = False  # a closed loop takes the reply as it is
    targets: dict[str, Any] = {}  # what the reply is scored against
    rival: int | None = None  # for a pairwise judge: the trial whose reply comes second

    @property
    def turns(self) -> list[Message]:
        return self.messages or [Message("user", self.prompt)]

    @property
    def texts(self) -> list[str]:
        said = [message.content for message in self.messages] or [self.prompt]
        return said if self.system is None else [self.system, *said]

    @property
    def as_one_text(self) -> str:
        said = [f"{turn.role}: {turn.content}" for turn in self.messages] or [self.prompt]
        return "\n\n".join(said if self.system is None else [self.system, *said])

    @property
    def prompts(self) -> list[str]:
        """The texts but for the assistant's turns, which a model may well repeat as its own."""
        return [self.system or "", *(turn.content for turn in self.turns if turn.role != "assistant")]


class Reply(Event, kw_only=True):
    text: str
    model: str | None = None
    deployed: bool = False  # the name that was asked for is a deployment's, which its owner chose
    stop: str | None = None
    usage: tuple[int, int] | None = None  # tokens in and out
    tool_calls: list[ToolCall] = []
    native: Any = None  # with tool calls: the turn as the server wrote it
    body: Any = None  # all that the server said
    read: Reading | None = None
    revision: int = 1  # of the rules that read it. The first kept no reading.


class Fault(Event, kw_only=True):
    kind: FaultKind
    error: str  # in our words, with the provider's codes
    retry_after: float | None = None
    said: str = ""  # the provider's own words. They may name an account, so they are shown and never written.


Attempt = tuple[Sent, Reply | Fault | None]  # None: the run was killed while it was in flight

_decode = msgspec.json.Decoder(Sent | Reply | Fault).decode
_encode = msgspec.json.Encoder().encode


class JournalWriteError(OSError):
    """Tells the journal's own failures from those of sockets and of study code."""


class Journal:
    """Read it to the end before writing: new lines continue the checksum."""

    def __init__(self, folder: Path, compressed: bool = False) -> None:
        self._folder = folder
        self._files = sorted(file for file in folder.glob("journal-*") if _NAME.fullmatch(file.name))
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

    def copy_without(self, trials: set[int], target: Path) -> None:
        """Leaves out these trials' calls, and those that quote their replies. Other lines keep all but their check."""
        check = 0
        for file in self._files:
            gone = set()
            with (gzip.open if file.suffix == ".gz" else open)(target / file.name, "wb") as stream:
                for line in _whole_lines(file):
                    if isinstance(event := _decode(line), Sent) and not trials.isdisjoint((event.trial, event.rival)):
                        gone.add(event.n)
                    if event.n not in gone:
                        check = zlib.crc32(opened := line[:-_CHECK_SIZE], check)
                        stream.write(opened + _CHECK % check)

    def add_request(self, sent: Sent) -> None:
        self._sent += 1
        self._add(sent, self._sent)

    def add_outcome(self, sent: Sent, outcome: Reply | Fault) -> None:
        self._add(msgspec.structs.replace(outcome, said="") if isinstance(outcome, Fault) else outcome, sent.n)

    def _add(self, event: Event, n: int) -> None:
        event.n, event.time = n, _now()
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
        except OSError as error:
            # If the disk had room again, a further line would follow a torn one.
            os.close(self._descriptor)
            self._descriptor = None
            raise JournalWriteError(*error.args) from None

    def sync(self) -> None:
        if self._descriptor is not None:
            try:
                disk.sync(self._descriptor)
            except OSError as error:
                raise JournalWriteError(*error.args) from None

    def close(self) -> None:
        if self._descriptor is not None:
            if self._packer:
                self._write(self._packer.flush())
            self.sync()
            os.close(self._descriptor)
            self._descriptor = None


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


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
