"""Checks any checksum file against the files that it lists, and makes one for a folder."""

import hashlib
import json
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from audit.errors import InputError, Problem
from audit.verify.checksums.hashing import MISSING, UNREADABLE, hash_files
from audit.verify.checksums.lines import Manifest, checksum_line
from audit.verify.section import as_text

LARGEST_MANIFEST = 256 << 20

_FAULTS = {
    "changed": ("Its contents differ from the manifest's.", "Get the file again from its source."),
    "line-endings": (
        "It differs only in line endings: the manifest has the hash of its {} form.",
        "Get a copy that was not converted; in git, mark the file `-text` in .gitattributes.",
    ),
    MISSING: ("It is listed, and missing.", "Get the file, or name the folder that paths start from with --base."),
    UNREADABLE: ("It is not a regular file that can be read.", "Check its type and its permissions."),
    "malformed": ("This {} could not be read, so it checks nothing.", "Correct it, or get the manifest again."),
    "empty-manifest": ("It lists no files.", "Get the manifest again."),
    "extra": ("It is not in the manifest.", "Remove it, or make a new manifest."),
}


class ManifestCheck(Struct, kw_only=True):
    ok: bool
    base: str  # the folder that paths start from
    algorithms: list[str]
    listed: int
    matched: int
    faults: list[Problem]


def check_manifest(path: Path, *, base: Path | None = None, extra: bool = False) -> ManifestCheck:
    """With `extra`, a file under the base that is not listed is a fault too."""
    manifest = Manifest(read_limited(path, LARGEST_MANIFEST))
    folder = str(base or _base(manifest, path))
    faults = [
        _fault("malformed", str(path), None, f"part (item or line {number})")
        if manifest.is_json
        else _fault("malformed", str(path), number, "line")
        for number in manifest.malformed
    ]
    listed = matched = 0
    for algorithm, (names, wanted, _) in manifest.files.items():
        found = hash_files(folder, names, algorithm)
        files = () if found == wanted else zip(names, wanted, found, strict=True)
        wrong = [fault for file in files if file[1] != file[2] and (fault := _mismatch(folder, algorithm, *file))]
        faults += wrong
        listed += len(names)
        matched += len(names) - len(wrong)
    if not listed and not faults:
        faults.append(_fault("empty-manifest", str(path)))
    if extra:
        known = {_identity(folder, spelling) for name, _, _ in manifest for spelling in _spellings(name)}
        known.add(_identity("", str(path)))
        faults += [_fault("extra", name) for name in sorted(_walk(folder)) if _identity(folder, name) not in known]
    return ManifestCheck(
        ok=not faults, base=folder, algorithms=list(manifest.files), listed=listed, matched=matched, faults=faults
    )


def make_manifest(folder: Path, *, leave_out: os.stat_result | None = None) -> dict[str, str]:
    """The SHA-256 of every file in a folder, by path. `leave_out` is the file that the manifest is going to."""
    names = sorted(_walk(str(folder), leave_out))
    digests = dict(zip(names, hash_files(str(folder), names), strict=True))
    if not digests:
        raise InputError("empty-folder", f"{folder} holds no files.", "Name the folder of the release.")
    for name, digest in digests.items():
        if digest in (MISSING, UNREADABLE):
            problem = f"{folder / name} is not a regular file that can be read, nor a link to one."
            raise InputError("unreadable-file", problem, "Move it out of the folder, or make it readable.")
    return digests


def manifest_bytes(digests: dict[str, str], *, as_json: bool = False) -> bytes:
    if as_json:
        return (
            json.dumps([{"path": name, "sha256": digest} for name, digest in digests.items()], indent=2).encode()
            + b"\n"
        )
    return "".join(checksum_line(*item) for item in digests.items()).encode("utf-8", "surrogateescape")


def read_limited(path: Path, limit: int) -> bytes:
    """A file that the user named."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit or len(data := file.read(limit + 1)) > limit
    except OSError as error:
        raise InputError("unreadable-file", f"{path} cannot be read: {error.strerror}.", "Check the path.") from None
    if too_large:
        raise InputError("too-large", f"{path} is larger than {limit >> 20} MB.", "Check that it is the right file.")
    return data


def line_ending_form(path: str | Path, digest: str, algorithm: str = "sha256") -> str | None:
    """`LF` or `CRLF`, if the file would have this digest with those line endings."""
    forms = {"LF": hashlib.new(algorithm), "CRLF": hashlib.new(algorithm)}
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            while block.endswith(b"\r") and (following := file.read(1)):
                block += following
                if following == b"\r":
                    block += file.read(1 << 20)
            if b"\0" in block:
                return None
            block = block.replace(b"\r\n", b"\n")
            forms["LF"].update(block)
            forms["CRLF"].update(block.replace(b"\n", b"\r\n"))
    return next((name for name, form in forms.items() if form.hexdigest() == digest), None)


def _fault(code: str, file: str, line: int | None = None, detail: str = "") -> Problem:
    problem, remedy = _FAULTS[code]
    return Problem(code, problem.format(detail), remedy, as_text(file), line)


def _base(manifest: Manifest, path: Path) -> Path:
    """The manifest's folder, unless it holds none of the files and the current one does, as `sha256sum` expects."""
    for folder in (path.parent, Path()):
        if any(os.path.lexists(os.path.join(folder, name)) for name, _, _ in manifest):
            return folder
    return path.parent


def _spellings(name: str) -> list[str]:
    """Windows tools write `\\` between folders, and macOS may store an accent apart from its letter."""
    forward = name.replace("\\", "/")
    return list(dict.fromkeys([name, unicodedata.normalize("NFC", forward), unicodedata.normalize("NFD", forward)]))


def _identity(folder: str, name: str) -> str:
    return os.path.normcase(os.path.abspath(os.path.join(folder, name)))


def _mismatch(folder: str, algorithm: str, name: str, wanted: str, found: str) -> Problem | None:
    spelling, *others = _spellings(name)
    while found == MISSING and others:
        spelling = others.pop()
        [found] = hash_files(folder, [spelling], algorithm)
    if found == wanted:
        return None
    if found in (MISSING, UNREADABLE):
        return _fault(found, name)
    form = line_ending_form(os.path.join(folder, spelling), wanted, algorithm)
    return _fault("line-endings", name, detail=form) if form else _fault("changed", name)


def _walk(folder: str, leave_out: os.stat_result | None = None) -> Iterator[str]:
    """Everything but folders and `.git`. Links to folders are named, and not entered."""
    waiting = [""]
    try:
        while waiting:
            prefix = waiting.pop()
            with os.scandir(os.path.join(folder, prefix)) as items:
                for item in items:
                    if item.name == ".git":
                        continue
                    if item.is_dir(follow_symlinks=False):
                        waiting.append(f"{prefix}{item.name}/")
                    elif not (leave_out and item.inode() == leave_out.st_ino and _same(item.path, leave_out)):
                        yield prefix + item.name
    except OSError as error:
        problem = f"{error.filename} cannot be listed: {error.strerror}."
        raise InputError("unreadable-folder", problem, "Name a folder that you can read.") from None


def _same(path: str, status: os.stat_result) -> bool:
    return os.path.samestat(os.stat(path), status)
