"""Writing a file for readers without destroying one of the user's."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from audit.errors import InputError
from audit.store import disk, layout
from audit.store.cache import cache_file


def require_outside_ledger(study: Path, target: Path) -> None:
    if target.resolve().is_relative_to(study / "ledger") or target.resolve() == study / layout.HASHES:
        raise InputError("bad-option", f"{target} is part of the ledger.", "Choose another place.")


@contextmanager
def replacing(study: Path, target: Path, is_ours: Callable[[Path], bool]) -> Iterator[Path]:
    """A temporary path that becomes `target` if all goes well."""
    require_outside_ledger(study, target)
    if target.exists() and not (target.is_file() and (not target.stat().st_size or is_ours(target))):
        raise InputError(
            "file-exists", f"{target} exists, and audit did not write it.", "Delete it, or choose another with `-o`."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        yield draft
        disk.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def save(study: Path, target: Path, content: bytes) -> None:
    """For files that have no room for a mark of their own, their digests are kept beside git's files."""

    def receipt(data: bytes) -> Path | None:
        return cache_file(study, f"written-{layout.sha256(data)}")

    def is_ours(file: Path) -> bool:
        known = receipt(old := file.read_bytes())
        return old == content or bool(known and known.exists())

    with replacing(study, target, is_ours) as draft:
        draft.write_bytes(content)
    if new := receipt(content):
        new.touch()
