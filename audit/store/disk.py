"""Writing files so that they last, on every system."""

import errno
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

_HELD_PATIENCE = 10.0


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the data in the drive's cache. Some file systems offer nothing more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def write_durably(path: Path, data: bytes) -> None:
    with path.open("wb") as stream:
        stream.write(data)
        stream.flush()
        sync(stream.fileno())


def replace(source: Path, target: Path) -> None:
    """Windows refuses while any program holds either file open, as a virus scanner does for a moment."""
    deadline = time.monotonic() + _HELD_PATIENCE
    while True:
        try:
            return os.replace(source, target)
        except PermissionError:
            if sys.platform != "win32":
                raise
            if time.monotonic() > deadline:
                raise PermissionError(errno.EACCES, "another program holds it open", str(target)) from None
            time.sleep(0.05)
