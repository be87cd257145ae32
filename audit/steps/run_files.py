"""How a run's files are kept: whole in git, in git as parts, or out of git."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from audit import registry
from audit.errors import InputError
from audit.store import layout, parts
from audit.store.entries import Progress, RunFile
from audit.store.ledger import Run
from audit.store.writer import Writer

_IGNORE_ALL = b"*\n"
_NOTE = """\
Too large for one file in git: {names}.
Git holds the parts in ledger/objects/, and the run's `close` entry lists them in order.

`audit records {run}` prints the records, and `audit repair` writes the whole files into this folder.
"""


def keep_out_of_git(run: Run) -> None:
    """Git and its hooks replace the files that they track, and a writer that holds one open would never know."""
    if not layout.stays_inside(run.ledger.root, f"{run.path}/.gitignore"):
        raise InputError("outside-study", f"{run.path} leads out of the study.", "Make it an ordinary folder.")
    run.folder.mkdir(parents=True, exist_ok=True)
    (run.folder / ".gitignore").write_bytes(_IGNORE_ALL)


def unpack(run: Run) -> list[str]:
    """Write into the run's own folder the files that are here only as parts. Returns their paths."""
    if names := run.outdated:
        assert run.latest is not None
        keep_out_of_git(run)
        parts.join_into(run.folder, run.ledger.root, run.latest, names)
    return [f"{run.path}/{name}" for name in names]


def untrack(writer: Writer, run: Run) -> None:
    """Before an open run goes on: format 1 committed its files whole."""
    state = run.latest
    if state and state.files and not (state.hashed or state.parts):
        state = msgspec.structs.replace(state)
        _keep(writer, run, state, {name: run.folder / name for name in state.files}, last=False)
        writer.append(state)
        writer.commit(f"resume {run.name}")


def seal_files(writer: Writer, run: Run, state: Progress, records: Path | None, *, last: bool) -> None:
    """Hash the run's files into the state, and commit them with it. `records` is a file to move into place."""
    files = dict(_own_files(run))
    if last and layout.WORKLOG in files:
        del files[layout.WORKLOG]
        writer.put(f"{run.path}/{layout.WORKLOG}", None)
    if records:
        files[layout.RECORDS] = records
    state.files = {
        name: RunFile(sha256=layout.file_sha256(file), size=file.stat().st_size) for name, file in files.items()
    }
    state.hashed = state.hashed or state.too_large
    _keep(writer, run, state, files, last=last)


def _own_files(run: Run) -> Iterator[tuple[str, Path]]:
    """Editors, file managers and people leave other files about."""
    pattern = registry.load("source", run.filed.entry.source).run_files
    known = {layout.RECORDS, layout.WORKLOG, *(run.latest.files if run.latest else ())}
    for file in sorted(run.folder.glob("*")):
        if (file.name in known or re.fullmatch(pattern, file.name)) and file.is_file():
            yield file.name, file


def _keep(writer: Writer, run: Run, state: Progress, files: dict[str, Path], *, last: bool) -> None:
    state.parts, in_parts = {}, []
    tracked = writer.repository.committed_paths(run.path)
    for name, file in files.items():
        path, sealed = f"{run.path}/{name}", state.files[name]
        whole = last and not state.hashed and sealed.size <= layout.LARGEST_FILE
        if not (whole or state.hashed):
            state.parts[sealed.sha256] = _cut(writer, run, name, file, sealed)
            in_parts.append(name)
        if file != run.folder / name:
            writer.put(path, file, private=not whole)
        elif whole:
            writer.include(path)
        if not whole and path in tracked:
            writer.untrack(path)
    writer.put(f"{run.path}/.gitignore", _IGNORE_ALL if state.hashed or in_parts or not last else None, private=True)
    if last and in_parts:
        writer.put(f"{run.path}/README.txt", _NOTE.format(names=", ".join(in_parts), run=run.name).encode())


def _cut(writer: Writer, run: Run, name: str, file: Path, sealed: RunFile) -> list[str]:
    """Only what is new since the last sitting is stored."""
    found, offset = [], 0
    before = run.latest or run.acquired.close
    was = before.files.get(name) if before else None
    if before and was and was.sha256 in before.parts and layout.file_sha256(file, was.size) == was.sha256:
        found, offset = list(before.parts[was.sha256]), was.size
    with file.open("rb") as stream:
        stream.seek(offset)
        while piece := stream.read(min(layout.LARGEST_FILE, sealed.size - stream.tell())):
            found.append(writer.add_part(piece))
    return found
