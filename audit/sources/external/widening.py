"""More columns for a reused run, from the very files that it imported."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import zip_longest
from pathlib import Path

import msgspec

from audit.errors import InputError
from audit.formats.cells import Notation
from audit.formats.files import suffix_of
from audit.formats.reading import known_suffixes
from audit.privacy.intake import read_again
from audit.privacy.key import as_recorded, present_key, required_key
from audit.privacy.rows import unsalted
from audit.protocol.base import written_out
from audit.protocol.model import Protocol
from audit.sources.external.folders import files_below
from audit.sources.external.items import with_filed_items
from audit.sources.external.records import read_tables, write_records
from audit.sources.external.where import where_for
from audit.store import layout
from audit.store.entries import Close
from audit.store.git import Repository
from audit.store.ledger import Run


def imported_files(repository: Repository, run: Run) -> list[Path]:
    """The study's own files that have the digests of the import."""
    origin, root = run.acquired, run.ledger.root
    assert origin.close is not None
    found = {}
    for file in _data_files(root):
        with suppress(OSError):
            found[layout.file_sha256(file)] = file
    found = dict(zip(as_recorded(repository, list(found), origin.close.sources), found.values(), strict=True))
    if not found.keys() >= set(origin.close.sources):
        _require_key(repository, origin.close)
        problem = f"{run.protocol} adds columns from the files of run {origin.name}, which are not all in the study."
        raise InputError("missing-file", problem, f"Give them with `audit import {run.protocol} FILE`.")
    return [found[digest] for digest in origin.close.sources]


def _data_files(root: Path) -> Iterator[Path]:
    names = (name for name in files_below(str(root), {str(root / "ledger")}))
    return (Path(name) for name in names if suffix_of(name) in {*known_suffixes(), ".txt"})


def widened(
    repository: Repository, run: Run, protocol: Protocol, origin: Run, files: Sequence[Path], notation: Notation | None
) -> bytes:
    """The files are read as the first import read them, so the rows are the same."""
    first = protocol.acquirer
    reader = Protocol.model_validate(written_out(first) | {"columns": written_out(first.columns | protocol.columns)})
    intake, imported = read_tables(reader, files, notation or Notation(), where_for(reader)), run.acquired
    intake = with_filed_items(intake, reader, imported)
    assert imported.close is not None
    if as_recorded(repository, intake.digests, imported.close.sources) != imported.close.sources:
        _require_key(repository, imported.close)
        problem = f"These are not the files that run {imported.name} imported, byte for byte and in order."
        raise InputError("other-file", problem, "Give those. Data that have changed need an import of their own.")
    write_records(read_again(repository, imported, protocol, intake.records), text := BytesIO())
    if not only_adds_columns(origin.records.read_bytes(), text.getvalue()):
        problem = f"The files no longer give the records of run {origin.name}."
        raise InputError("other-records", problem, f"Use `audit import {run.protocol}` with that import's options.")
    return text.getvalue()


def _require_key(repository: Repository, close: Close) -> None:
    """Without it, the right files would pass for others."""
    if close.key or (close.keyed and not present_key(repository)):
        required_key(repository, close.key or "")


def only_adds_columns(old: bytes, new: bytes) -> bool:
    decode = msgspec.json.Decoder(dict).decode
    pairs = zip_longest(map(decode, BytesIO(unsalted(old))), map(decode, BytesIO(unsalted(new))))
    return all(was and now and was.items() <= now.items() for was, now in pairs)
