"""Checks any checksum file against the files that it lists, and makes one for a folder."""

import json
import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from audit.errors import InputError, Problem
from audit.verify.checksums import dialects
from audit.verify.checksums.hashing import MISSING, UNREADABLE, hash_files, hasher
from audit.verify.checksums.lines import Listed, Manifest, checksum_line, decoded, lookalikes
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
    unchecked: list[str] = []


def check_manifest(path: Path, *, base: Path | None = None, extra: bool = False) -> ManifestCheck:
    """With `extra`, a file under the base that is not listed is a fault too."""
    given = decoded(read_limited(path, LARGEST_MANIFEST)).replace("\r\n", "\n")
    text = dialects.without_armour(given)
    manifest = Manifest(dialects.from_powershell(dialects.from_lone_digest(text, path)))
    found = compare(manifest, path, str(base or _base(manifest, path)))
    if extra:
        found.faults += unlisted(manifest, path, found.base)
        found.ok = not found.faults
    if text != given:
        found.unchecked.append(f"The PGP signature was not checked. Use `gpg --verify {path}`.")
    return found


def compare(manifest: Manifest, path: Path, folder: str) -> ManifestCheck:
    faults = [
        _fault("malformed", str(path), None, f"part (item or line {number})")
        if manifest.is_json
        else _fault("malformed", str(path), number, "line")
        for number in manifest.malformed
    ]
    listed = matched = 0
    used: list[str] = []
    for algorithm, files in manifest.files.items():
        wrong = _mismatches(folder, algorithm, files, range(len(files.names)))
        fitting = [algorithm] if len(wrong) < len(files.names) else []
        # `b2sum` and `sha3sum` write lines that look like those of `sha512sum`.
        for other in [] if manifest.is_json else lookalikes(algorithm):
            changed = [at for at in wrong if wrong[at].code == "changed" and files.numbers[at] not in manifest.tagged]
            still = _mismatches(folder, other, files, changed)
            wrong |= still
            for at in set(changed) - still.keys():
                del wrong[at]
            fitting += [other] if len(still) < len(changed) else []
        used += fitting or [algorithm]
        faults += wrong.values()
        listed += len(files.names)
        matched += len(files.names) - len(wrong)
    if not listed and not faults:
        faults.append(_fault("empty-manifest", str(path)))
    return ManifestCheck(ok=not faults, base=folder, algorithms=used, listed=listed, matched=matched, faults=faults)


def _mismatches(folder: str, algorithm: str, files: Listed, positions: Sequence[int]) -> dict[int, Problem]:
    found = hash_files(folder, [files.names[at] for at in positions], algorithm)
    return {
        at: fault
        for at, digest in (() if found == files.digests else zip(positions, found, strict=True))
        if digest != files.digests[at]
        and (fault := _mismatch(folder, algorithm, files.names[at], files.digests[at], digest))
    }


def unlisted(manifest: Manifest, path: Path, folder: str) -> list[Problem]:
    known = {_identity(folder, spelling) for name, _, _ in manifest for spelling in _spellings(name)}
    known.add(_identity("", str(path)))
    return [_fault("extra", name) for name in sorted(_walk(folder)) if _identity(folder, name) not in known]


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
    forms = {"LF": hasher(algorithm)(), "CRLF": hasher(algorithm)()}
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
