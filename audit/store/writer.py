"""The one way to add to a ledger: under a lock, on a sound and committed ledger, in one transaction."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from audit.errors import InputError, RefusalError
from audit.store import gate, hashes, layout, scaffold
from audit.store.disk import write_durably
from audit.store.entries import FORMAT, Entry, decode_entry, to_json
from audit.store.git import Repository, require_identity
from audit.store.ledger import Ledger
from audit.store.transaction import Change, Transaction

_PATIENCE = 120


class Writer:
    """Gathers changes. Nothing reaches the study before `commit`, though `ledger` shows appended entries at once."""

    def __init__(self, repository: Repository, recovered: list[str]) -> None:
        self.repository = repository
        self.root = repository.root
        self.ledger = Ledger.read(self.root)
        self.committed = repository.committed_paths(layout.ENTRIES)
        self.manifest = layout.read_file(self.root, layout.HASHES) or b""
        # What a command that died had left for this one to commit.
        self.recovered = [Path(path).stem for path in recovered if path.startswith(layout.ENTRIES)]
        self._changes: dict[str, Change] = {}
        self._also: list[str] = []
        self._private: list[str] = []
        self._untracked: list[str] = []
        self._parts: dict[str, list[str]] = {}
        self.scratch = repository.local("parts")

    def put(self, path: str, change: Change, *, private: bool = False) -> None:
        """Write a file, move one into place, or remove one. A private file stays out of git."""
        self._changes[path] = change
        if private:
            self._private.append(path)

    def include(self, path: str) -> None:
        """Commit a file as it stands."""
        self._also.append(path)

    def add_object(self, data: bytes) -> str:
        digest, most = layout.sha256(data), layout.LARGEST_FILE
        if len(data) > most:
            self._parts[digest] = [self.add_part(data[at : at + most]) for at in range(0, len(data), most)]
        else:
            self.put(layout.object_path(digest), data)
        return digest

    def add_part(self, data: bytes) -> str:
        """It waits on disk, since the parts of a run need not fit in memory together."""
        self.scratch.mkdir(exist_ok=True)
        write_durably(file := self.scratch / layout.sha256(data), data)
        self.put(layout.object_path(file.name), file)
        return file.name

    def untrack(self, path: str) -> None:
        """Take a file out of git, and leave it on disk."""
        self._untracked.append(path)

    def append(self, entry: Entry) -> str:
        self.repository.require_branch()
        if self.manifest.strip() and not self.ledger.entries:
            raise InputError("file-exists", "This folder has a HASHES.txt, and no ledger.", "Rename it, to keep it.")
        entry.format = FORMAT
        entry.time = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        entry.parents = self.ledger.heads
        split = (each for each in hashes.objects_of(entry) if each in self._parts)
        entry.parts = entry.parts | {each: self._parts[each] for each in split}
        try:
            data = to_json(entry)
        except UnicodeEncodeError:
            raise InputError("not-utf8", "Some of the text given is not UTF-8.", "Set the terminal to UTF-8.") from None
        if len(data) > layout.LARGEST_FILE:
            raise InputError("too-large", "This entry would be over 45 MB.", "Compare fewer values in one criterion.")
        digest = layout.sha256(data)
        # Read back, so that nothing is written that a later command could not read.
        self.ledger.add(digest, decode_entry(data))
        self.ledger.sound()
        self.put(layout.entry_path(digest), data)
        self.manifest = hashes.extended(self.manifest, hashes.listed_for(self.ledger, digest))
        return digest

    def commit(self, message: str) -> None:
        self.put(layout.HASHES, self.manifest)
        ruled = self._add_attributes()
        try:
            Transaction(self.repository).perform(
                f"audit: {message}", self._changes, self._also, self._private, ruled=ruled, untracked=self._untracked
            )
        except InputError as error:
            if error.code == "commit-rejected":
                require_identity(self.root)
            raise
        self.committed |= {path for path in self._changes if path.startswith(layout.ENTRIES)}
        self._changes, self._also, self._private, self._untracked = {}, [], [], []

    def _add_attributes(self) -> list[str]:
        """Returns the files that also hold uncommitted lines of the user's, which are not ours to commit."""
        files, shared = scaffold.attribute_files(self.root), []
        at_head = self.repository.committed_blobs(list(files))
        for path, wanted in files.items():
            in_place = wanted == layout.read_file(self.root, path)
            if in_place and at_head.get(path) == self.repository.blob_id(self.root / path):
                continue
            committed = self.repository.committed(path) or b""
            ours = scaffold.with_our_rule(path, committed)
            theirs = ours.splitlines() != wanted.splitlines()
            if not in_place or (ours != committed and not theirs):
                self.put(path, wanted, private=theirs)
            if theirs and ours != committed:
                shared.append(path)
        return shared


@contextmanager
def locked(repository: Repository, name: str, timeout: float, busy: RefusalError) -> Iterator[None]:
    lock = FileLock(repository.local(f"{name}.lock"), timeout=timeout)
    try:
        lock.acquire()
    except Timeout:
        raise busy from None
    try:
        yield
    finally:
        lock.release()


def repository_of(root: Path) -> Repository:
    if repository := Repository.find(root):
        return repository
    raise RefusalError(
        "unfiled",
        "This folder is not in a git repository, so it has no committed filing.",
        "Work in a clone of the study, or file a protocol here with `audit file FILE`. To read the verdicts of an "
        "unpacked bundle, use `audit report` or `audit table criteria`.",
    )


@contextmanager
def writing(root: Path, *, repairing: bool = False, repository: Repository | None = None) -> Iterator[Writer]:
    repository = repository or repository_of(root)
    busy = RefusalError("busy", "Another audit command is writing to this repository.", "Try again when it ends.")
    with locked(repository, "write", _PATIENCE, busy):
        if not repairing:
            repository.require_ready()
        writer = Writer(repository, Transaction(repository).recover())
        if not repairing:
            gate.require_committed(set(map(layout.entry_path, writer.ledger.sound().entries)), writer.committed)
            gate.require_merged(writer.manifest)
        try:
            yield writer
        finally:
            shutil.rmtree(writer.scratch, ignore_errors=True)
