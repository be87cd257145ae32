"""Hashes: every file has the digest that the ledger gives it, and HASHES.txt says the same."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from audit.display.text import counted
from audit.errors import InputError, Problem, RefusalError
from audit.scripts.manifest import FOLDER
from audit.scripts.verification import expected_artefacts
from audit.store import hashes, layout, parts
from audit.store.graph import RESTORE
from audit.store.ledger import Ledger, Run
from audit.verify.checksums.hashing import hash_files
from audit.verify.checksums.lines import Manifest
from audit.verify.checksums.manifest import LARGEST_MANIFEST, line_ending_form, read_limited
from audit.verify.section import Section

_REPAIR = "Rebuild it with `audit repair`."
_KINDS = {"protocols/": "protocol", layout.OBJECTS: "object", layout.RUNS: "records"}


def check_hashes(ledger: Ledger) -> Section:
    expected = hashes.expected(ledger)
    # Reading the ledger has hashed the entries.
    files = {path: digest for path, digest in expected.items() if not path.startswith(layout.ENTRIES)}
    faults = [fault for fault in ledger.faults if fault.code == "entry-changed"]
    unchecked = []
    for run in ledger.runs.values():
        outdated = run.outdated
        faults += _part_faults(ledger, run)
        if run.latest and run.latest.hashed and not any((run.folder / name).exists() for name in run.latest.files):
            why = "too large for git" if run.too_large else "kept out of git"
            unchecked += [f"The records of {run.name} are {why}, and are not here."] * bool(run.latest.files)
        elif run.close:
            files |= {
                f"{run.path}/{name}": file.sha256 for name, file in run.close.files.items() if name not in outdated
            }
            old = (f"{run.path}/{name}" for name in outdated if (run.folder / name).exists())
            unchecked += [f"{path} is from an earlier sitting. `audit repair` completes it." for path in old]
        else:
            faults += _open_run_faults(ledger, run, outdated)
        artefacts = expected_artefacts(run)
        files |= artefacts.files
        unchecked += artefacts.unchecked
        faults += artefacts.faults
    faults += _file_faults(ledger, files)
    # Git's history has no copy of a file that it holds as parts.
    copies = {f"{run.path}/{name}" for run in ledger.runs.values() for name in run.in_parts}
    faults = [
        replace(fault, remedy=parts.COPY_CHANGED) if fault.code == "records-changed" and fault.file in copies else fault
        for fault in faults
    ]
    faults += _manifest_faults(ledger, expected, {fault.file for fault in faults})
    if faults and (ledger.root / layout.PENDING).exists():
        problem = "A command was interrupted as it wrote, which may explain the other faults."
        faults.insert(0, Problem("step-interrupted", problem, "Complete it with `audit repair`.", layout.PENDING))
    unchecked += [f"{folder} belongs to no run in the ledger." for folder in _stray_runs(ledger)]
    return Section.of(counted(len(expected | files), "file"), faults, unchecked)


def _file_faults(ledger: Ledger, files: dict[str, str]) -> Iterator[Problem]:
    present = [path for path in files if layout.plain_file(ledger.root, path)]
    found = dict(zip(present, hash_files(str(ledger.root), present), strict=True))
    for path, digest in files.items():
        if found.get(path) == digest:
            continue
        kind = next(kind for folder, kind in _KINDS.items() if path.startswith(folder))
        remedy = "Restore it with `audit repair`, which keeps any edit as a draft." if kind == "protocol" else RESTORE
        if kind == "records" and path.split("/")[3] == FOLDER:
            kind, remedy = "artefact", "Git has no copy. Restore it from yours, or move the whole folder away."
        if path not in found:
            yield _absent(ledger, path, kind, remedy)
            continue
        problem = "It does not have the hash that the ledger gives it."
        with suppress(OSError):
            if form := line_ending_form(ledger.root / path, digest):
                problem = f"It differs only in line endings: the ledger has the hash of its {form} form."
        yield Problem(f"{kind}-changed", problem, remedy, path)


def _absent(ledger: Ledger, path: str, kind: str, remedy: str) -> Problem:
    if layout.stays_inside(ledger.root, path):
        return Problem(f"{kind}-missing", "The ledger names this file, and it is missing.", remedy, path)
    return Problem("outside-study", "It is a link out of the study, and was not followed.", remedy, path)


def _part_faults(ledger: Ledger, run: Run) -> Iterator[Problem]:
    for name, (digest, pieces) in run.in_parts.items():
        try:
            deque(parts.joined(ledger.root, digest, pieces), 0)
        except RefusalError as error:
            # A part that is itself damaged is reported as an object.
            if error.code == "parts-differ":
                problem = "The parts that its entry lists do not make it up."
                yield Problem(error.code, problem, RESTORE, f"{run.path}/{name}")


def _open_run_faults(ledger: Ledger, run: Run, outdated: list[str]) -> Iterator[Problem]:
    """A later sitting may have appended to the files."""
    for name, state in run.latest.files.items() if run.latest else ():
        path = f"{run.path}/{name}"
        if name in outdated:
            continue
        if not (file := layout.plain_file(ledger.root, path)):
            yield _absent(ledger, path, "records", RESTORE)
        elif layout.file_sha256(file, state.size) != state.sha256:
            yield Problem("records-changed", f"It is not as the unfinished run {run.name} left it.", RESTORE, path)


def _manifest_faults(ledger: Ledger, expected: dict[str, str], reported: set[str | None]) -> Iterator[Problem]:
    if not (file := layout.plain_file(ledger.root, layout.HASHES)):
        yield _absent(ledger, layout.HASHES, "hashes", _REPAIR)
        return
    try:
        data = read_limited(file, LARGEST_MANIFEST)
    except InputError:
        yield Problem("hashes-malformed", "It is too large, or cannot be read.", _REPAIR, layout.HASHES)
        return
    if b"<<<<<<<" in data:
        yield Problem("hashes-conflict", "It holds a merge conflict.", "Settle it with `audit repair`.", layout.HASHES)
        return
    manifest = Manifest(data)
    for line in manifest.malformed:
        yield Problem("hashes-malformed", "This line is not a hash and a path.", _REPAIR, layout.HASHES, line)
    for path, digest, line in manifest:
        if expected.get(path) == digest or (path in reported and path not in expected):
            continue
        if path in expected:
            yield Problem("hash-changed", f"The ledger has another hash for {path}.", _REPAIR, layout.HASHES, line)
        elif path == layout.entry_path(digest):
            yield Problem("entry-missing", "HASHES.txt lists this entry, and the ledger lacks it.", RESTORE, path)
        else:
            yield Problem("hash-unexpected", f"No valid entry names {path}.", _REPAIR, layout.HASHES, line)
    for path in sorted(expected.keys() - {path for path, _, _ in manifest}):
        yield Problem("hash-missing", f"It does not list {path}.", _REPAIR, layout.HASHES)


def _stray_runs(ledger: Ledger) -> list[str]:
    """No fault, since changing branches leaves behind records that are kept out of git."""
    if not layout.stays_inside(ledger.root, layout.RUNS) or not (ledger.root / layout.RUNS).is_dir():
        return []
    folders = {f"{layout.RUNS}/{folder.name}" for folder in (ledger.root / layout.RUNS).iterdir()}
    strays = folders - {run.path for run in ledger.started.values()}
    return sorted(folder for folder in strays if layout.plain_file(ledger.root, f"{folder}/{layout.RECORDS}"))
