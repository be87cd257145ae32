"""Where a study keeps things, and reading them without leaving it. Paths are relative to the study, with `/`."""

import hashlib
import os
from pathlib import Path

HASHES = "HASHES.txt"
ENTRIES = "ledger/entries"
OBJECTS = "ledger/objects"
RUNS = "ledger/runs"
PENDING = "ledger/.pending"
RECORDS = "records.jsonl"
# The write-ahead log of an open run. It is the one run file that closing removes.
WORKLOG = "work.log"


def entry_path(digest: str) -> str:
    return f"{ENTRIES}/{digest[:2]}/{digest}.json"


def object_path(digest: str) -> str:
    return f"{OBJECTS}/{digest[:2]}/{digest}"


def protocol_path(protocol: str) -> str:
    return f"protocols/{protocol}.yaml"


def run_path(protocol: str, start: str) -> str:
    return f"{RUNS}/{protocol}-{start[:12]}"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_sha256(path: Path, size: int | None = None) -> str:
    """The digest of a file, or of its first `size` bytes."""
    with path.open("rb") as stream:
        if size is None:
            return hashlib.file_digest(stream, "sha256").hexdigest()
        digest = hashlib.sha256()
        while size > 0 and (chunk := stream.read(min(size, 1 << 20))):
            digest.update(chunk)
            size -= len(chunk)
        return digest.hexdigest()


def stays_inside(root: Path, path: str) -> bool:
    return Path(os.path.realpath(root / path)).is_relative_to(os.path.realpath(root))


def plain_file(root: Path, path: str) -> Path | None:
    """The file, unless it is absent, special, or reached by a link out of the study."""
    return root / path if (root / path).is_file() and stays_inside(root, path) else None


def read_file(root: Path, path: str) -> bytes | None:
    file = plain_file(root, path)
    return file.read_bytes() if file else None


def is_study(folder: Path) -> bool:
    return (folder / ENTRIES).is_dir() or ((folder / "ledger").is_dir() and (folder / HASHES).is_file())


def find_study(start: Path) -> Path:
    """The nearest study at or above a folder, within its repository; else the folder itself."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if is_study(folder):
            return folder
        if (folder / ".git").exists():
            break
    return start


def cache_file(root: Path, name: str) -> Path | None:
    """A place beside git's own files for what can be computed again, if there is one."""
    folder = next((folder / ".git" for folder in (root, *root.parents) if (folder / ".git").exists()), None)
    if not folder or (file := folder / "audit" / name).resolve() != file:
        return None
    try:
        file.parent.mkdir(exist_ok=True)
    except OSError:
        return None
    return file
