"""Where a study keeps things, and reading them without leaving it. Paths are relative to the study, with `/`."""

import hashlib
import os
import sys
import unicodedata
from pathlib import Path

from audit.errors import InputError

HASHES = "HASHES.txt"
ENTRIES = "ledger/entries"
OBJECTS = "ledger/objects"
RUNS = "ledger/runs"
PENDING = "ledger/.pending"
RECORDS = "records.jsonl"
# The write-ahead log of an open run. It is the one run file that closing removes.
WORKLOG = "work.log"
LARGEST_FILE = 45_000_000  # in git; hosting sites object from 50 MB
LARGEST_RUN = 1_000_000_000  # likewise, for all of a run's files
_WINDOWS_PATH_LIMIT = 260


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
    # An accent may be joined to its letter or apart. To macOS the names are one, and its git stores the first.
    for spelling in (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path)):
        if (root / spelling).is_file():
            return root / spelling if stays_inside(root, spelling) else None
    return None


def portable_name(root: Path, path: str) -> str:
    """With its accents joined, as other systems will have it from git, wherever that names the same file."""
    joined = unicodedata.normalize("NFC", path)
    return joined if joined != path and (root / joined).exists() and (root / joined).samefile(root / path) else path


def require_reachable(root: Path) -> None:
    """Windows takes a file whose path is too long for one that is missing, and the ledger would look damaged."""
    if sys.platform == "win32" and len(os.path.abspath(root / entry_path("0" * 64))) >= _WINDOWS_PATH_LIMIT:
        import ctypes

        if not ctypes.windll.ntdll.RtlAreLongPathsEnabled() & 0xFF:
            remedy = "Move the study to a shorter path, or turn on LongPathsEnabled in Windows."
            raise InputError("path-too-long", f"The ledger's paths under {root} are too long for Windows.", remedy)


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
