"""A reader that leaves early, as `head` does, changes neither what a command does nor its exit status."""

import errno
import io
import sys
from typing import Any


class _Output(io.FileIO):
    unread = False

    def write(self, data: Any) -> int:
        if self.unread:  # so that a full disk is reported once, and not again on the way out
            return len(data)
        try:
            return super().write(data)
        except OSError as error:
            self.unread = True
            if error.errno != errno.EPIPE and (sys.platform, error.errno) != ("win32", errno.EINVAL):
                raise
            return len(data)


def outlive_readers() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream and not stream.isatty():
            buffer = io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True))


def reader_left() -> bool:
    return getattr(getattr(sys.stdout.buffer, "raw", None), "unread", False)
