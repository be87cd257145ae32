"""The hash graph: reading its entries from disk, and their order."""

import heapq
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from audit.errors import Problem
from audit.store.entries import LARGEST_ENTRY, Entry, decode_entry
from audit.store.layout import ENTRIES, entry_path, require_reachable, sha256, stays_inside

RESTORE = "Restore it from git history (`git log --oneline -- ledger` shows where)."


def _entry_files(root: Path) -> Iterator[tuple[str, os.DirEntry[str]]]:
    require_reachable(root)
    if not (root / ENTRIES).is_dir() or not stays_inside(root, ENTRIES):
        return
    for folder in list(os.scandir(root / ENTRIES)):
        if folder.is_dir(follow_symlinks=False):
            yield from ((f"{ENTRIES}/{folder.name}/{file.name}", file) for file in list(os.scandir(folder)))
        else:
            yield f"{ENTRIES}/{folder.name}", folder


def entry_names(root: Path) -> list[str]:
    return sorted(file.name for _, file in _entry_files(root) if file.name.endswith(".json"))


def _read(file: os.DirEntry[str]) -> bytes:
    if not file.is_file(follow_symlinks=False):
        return b""
    # Unbuffered: a large ledger is mostly the cost of opening small files.
    descriptor = os.open(file.path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(descriptor, 1 << 14)
        if len(data) == 1 << 14:
            with open(descriptor, "rb", closefd=False) as stream:
                data += stream.read(LARGEST_ENTRY)
        return data
    finally:
        os.close(descriptor)


def read_entries(root: Path, faults: list[Problem]) -> dict[str, Entry]:
    """Every entry whose bytes match its name. The others are added to `faults`."""
    entries = {}
    for path, file in _entry_files(root):
        # File managers leave their own files about, and macOS adds `._` twins to archives.
        if not file.name.endswith(".json") or file.name.startswith("."):
            continue
        data = _read(file)
        digest = sha256(data)
        if path != entry_path(digest):
            faults.append(Problem("entry-changed", "This entry's bytes do not match its name.", RESTORE, path))
            continue
        try:
            entries[digest] = decode_entry(data)
        except ValueError as error:
            faults.append(Problem("entry-malformed", f"This is not a ledger entry: {error}.", RESTORE, path))
    return entries


def in_order(entries: dict[str, Entry], faults: list[Problem]) -> Iterator[str]:
    """Parents first. Between branches, the earlier time comes first, then the smaller digest."""
    children = defaultdict(list)
    waiting = {}
    for digest, entry in entries.items():
        waiting[digest] = 0
        for parent in entry.parents:
            if parent in entries:
                children[parent].append(digest)
                waiting[digest] += 1
            else:
                problem = f"This entry is missing, and {digest[:12]} follows it."
                faults.append(Problem("entry-missing", problem, RESTORE, entry_path(parent)))
    ready = sorted((entries[digest].time, digest) for digest, count in waiting.items() if not count)
    while ready:
        _, digest = heapq.heappop(ready)
        yield digest
        for child in children.get(digest, ()):
            waiting[child] -= 1
            if not waiting[child]:
                heapq.heappush(ready, (entries[child].time, child))


class Graph:
    """Entries by digest. Each is added after its parents."""

    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._heads: set[str] = set()
        self._position: dict[str, int] = {}
        self._joins: set[str] = set()  # entries that follow everything before them in the order

    def add(self, digest: str, entry: Entry) -> None:
        self._position[digest] = len(self.entries)
        self.entries[digest] = entry
        self._heads.difference_update(entry.parents)
        if not self._heads:
            self._joins.add(digest)
        self._heads.add(digest)

    @property
    def heads(self) -> list[str]:
        return sorted(self._heads)

    def precedes(self, earlier: str, later: str) -> bool:
        """Whether `later` descends from `earlier`. Unlike times, this cannot be misstated."""
        floor = self._position.get(earlier, len(self.entries))
        if self._position.get(later, -1) <= floor:
            return False
        if later in self._joins:
            return True
        seen, frontier = set(), list(self.entries[later].parents)
        while frontier:
            digest = frontier.pop()
            if digest not in seen and self._position.get(digest, -1) >= floor:
                if digest == earlier or digest in self._joins:
                    return True
                seen.add(digest)
                frontier += self.entries[digest].parents
        return False
