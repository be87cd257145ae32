"""What can be computed again, kept beside git's own files. It is never cloned, and `verify` never relies on it."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from audit import __version__
from audit.store.layout import sha256

T = TypeVar("T")


def git_folder(root: Path) -> Path | None:
    """Found without running git. In a worktree it is a file, and nothing is kept."""
    return next((folder / ".git" for folder in (root, *root.parents) if (folder / ".git").exists()), None)


def cache_file(root: Path, name: str) -> Path | None:
    if not (folder := git_folder(root)) or (file := folder / "audit" / name).resolve() != file:
        return None
    try:
        file.parent.mkdir(exist_ok=True)
    except OSError:
        return None
    return file


class Cached:
    """One value, which holds for as long as this version and these `facts` do."""

    def __init__(self, root: Path, name: str, *facts: object) -> None:
        self._file = cache_file(root, name)
        self._key = sha256(" ".join(map(str, (__version__, *facts))).encode(errors="replace")).encode()

    def recall(self, kind: type[T]) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            if self._file and (stored := self._file.read_bytes()).startswith(self._key):
                return msgspec.msgpack.decode(stored.removeprefix(self._key), type=kind)
        return None

    def keep(self, value: Any) -> None:
        with suppress(OSError):
            if self._file:
                self._file.write_bytes(self._key + msgspec.msgpack.encode(value))
