"""A data file as a format sees it: unpacked, and decoded if it asks for text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any, cast

from audit.formats.cells import Notation, TableError
from audit.formats.names import EVERYTHING, Wanted

LARGEST_FILE = 1 << 30
CHUNK = 8 << 20
_START = 4096
_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32", codecs.BOM_UTF8: "utf-8-sig"}
_MARKS |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
_CONTROL = re.compile("[\0-\x08]")


UNSTATED = Notation()


def suffix_of(name: str) -> str:
    _, dot, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return dot + suffix if dot else ""


def _too_large() -> TableError:
    return TableError("too-large", "This file holds more than 1 GB.", "Split it, and import the parts together.")


def _unreadable(error: OSError) -> TableError:
    return TableError("unreadable-file", f"{error.strerror}.", "Give the path of a data file.")


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise _too_large()
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(error) from None


class DataFile:
    """Most formats need only `text` or `data`. Given `content`, the file at `path` is never opened."""

    def __init__(
        self, path: Path, content: bytes | None = None, wanted: Wanted = EVERYTHING, notation: Notation = UNSTATED
    ) -> None:
        self.path, self.wanted, self.notation = path, wanted, notation
        self.suffix = suffix_of(path.name)
        self.memo: dict[str, Any] = {}  # work that several formats share
        self.chunk = CHUNK  # characters; less takes less memory, and more time
        self._content = content
        if content is not None and not content.startswith(b"\x1f\x8b"):
            self.start = content[:_START]
        else:
            with self.open() as stream:
                self.start = stream.read(_START)
        # A byte-order mark names the encoding.
        self.encoding = next((name for mark, name in _MARKS.items() if self.start.startswith(mark)), notation.encoding)
        try:
            self.opening = self.start.decode(self.encoding, "replace")
        except (LookupError, UnicodeError):
            problem = f"`{self.encoding}` is not a text encoding."
            raise TableError("unknown-encoding", problem, "Try cp1252 or utf-16.") from None
        self.is_text = len(_CONTROL.findall(self.opening)) * 50 <= len(self.opening)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, as a stream."""
        try:
            with self.path.open("rb") if self._content is None else io.BytesIO(self._content) as stream:
                packed = stream.read(2) == b"\x1f\x8b"
                stream.seek(0)
                yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if packed else stream
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise TableError("bad-gzip", f"This gzip file is damaged ({error}).", "Copy or pack it again.") from None
        except OSError as error:
            raise _unreadable(error) from None

    @cached_property
    def data(self) -> bytes:
        with self.open() as stream:
            return b"".join(self._bounded(iter(lambda: stream.read(CHUNK), b"")))

    @cached_property
    def text(self) -> str:
        """With no byte-order mark, and every line ending as `\\n`."""
        return "".join(self._bounded(self._decoded()))

    def chunks(self) -> Iterator[str]:
        """The same text, a few megabytes at a time. A file that is read from disk so may be of any size."""
        return self._decoded() if self._content is None else self._bounded(self._decoded())

    def _bounded(self, chunks: Iterator[Any]) -> Iterator[Any]:
        size = 0
        for chunk in chunks:
            if (size := size + len(chunk)) > LARGEST_FILE:
                raise _too_large()
            yield chunk

    def _decoded(self) -> Iterator[str]:
        try:
            with self.open() as stream:
                text = io.TextIOWrapper(stream, self.encoding)
                yield from iter(lambda: text.read(self.chunk), "")
        except UnicodeError as error:
            raise self._bad_encoding(error) from None

    def _bad_encoding(self, error: UnicodeError) -> TableError:
        row = 1
        if isinstance(error, UnicodeDecodeError):
            with self.open() as stream:
                lines = enumerate(io.TextIOWrapper(stream, self.encoding, "replace"), 1)
                row = next((number for number, line in lines if "\ufffd" in line), 1)
        remedy = "Name its encoding, such as `--encoding cp1252` or `--encoding utf-16-le`."
        return TableError("bad-encoding", f"Line {row} is not {self.encoding.removesuffix('-sig')} text.", remedy, row)
