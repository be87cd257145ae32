"""`audit seal`: recording a file's digest, and how many protocols may read it."""

import hashlib
import io
import re
from pathlib import Path
from typing import BinaryIO

from audit.display.table import Tabular
from audit.errors import InputError, RefusalError
from audit.privacy.key import as_recorded, sources_of
from audit.seals.looks import reading
from audit.seals.splitting import Parts, split
from audit.store import layout
from audit.store.entries import Holdout, Seal, Tryout
from audit.store.git import Repository, require_identity
from audit.store.ledger import Ledger
from audit.store.writer import Writer, writing

_PIECE = 1 << 20
_IGNORE = ".gitignore"


class Sealed(Tabular, kw_only=True):
    name: str
    sha256: str
    looks: int
    entry: str
    sealed: str  # the file
    development: str | None = None
    sealed_rows: int | None = None
    development_rows: int | None = None


def seal(root: Path, name: str, file: Path, *, looks: int, holdout: float | None, by: str | None) -> Sealed:
    _require_usable(name, file, looks, holdout, by)
    with file.open("rb") as stream:
        forms = _forms(stream)
    parts = None if holdout is None else split(file, holdout, by)
    entry = Seal(name=name, sha256=forms[0], also=forms[1:], looks=looks)
    if holdout and parts:
        # The whole file holds the sealed rows too, so reading it is a look as well.
        entry.sha256, *entry.also = dict.fromkeys([*_forms(io.BytesIO(parts.sealed)), *forms])
        entry.holdout = Holdout(
            source=forms[0], share=holdout, by=by, development=layout.sha256(parts.development), rows=parts.rows
        )
    if not (repository := Repository.find(root)):
        require_identity(root)
        repository = Repository.create(root)
    with writing(root, repository=repository) as writer:
        digest = _sealed_before(writer.ledger, entry)
        if not digest:
            _require_unread(writer, entry)
        files = _write_parts(writer, name, parts, again=bool(digest)) if parts else (None, str(file))
        if not digest:
            digest = writer.append(entry)
            writer.commit(f"seal {name}")
    free, held = parts.rows if parts else (None, None)
    return Sealed(
        name=name,
        sha256=entry.sha256,
        looks=looks,
        entry=digest,
        sealed=files[1],
        development=files[0],
        sealed_rows=held,
        development_rows=free,
    )


def _require_usable(name: str, file: Path, looks: int, holdout: float | None, by: str | None) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}", name):
        raise InputError("bad-value", f"`{name}` cannot name a seal.", "Use up to 64 letters, digits, `-` and `_`.")
    if not 0 < looks < 1 << 31:
        raise InputError("bad-option", f"There cannot be {looks} looks.", "Give 1 or more.")
    if by and holdout is None:
        raise InputError("bad-option", "`--by` says how to split, and there is no split.", "Add `--holdout SHARE`.")
    if not file.is_file():
        raise InputError("missing-file", f"There is no file {file}.", "Give the path of one data file.")
    if not file.stat().st_size:
        raise InputError("empty-file", f"{file} is empty.", "Export the data again.")


def _forms(stream: BinaryIO) -> list[str]:
    """The digest of the bytes, and of the same with either kind of line ending, as git may make them."""
    exact, unix, windows = (hashlib.sha256() for _ in range(3))
    while piece := stream.read(_PIECE):
        piece += stream.read(1) if piece.endswith(b"\r") else b""
        exact.update(piece)
        unix.update(piece := piece.replace(b"\r\n", b"\n"))
        windows.update(piece.replace(b"\n", b"\r\n"))
    return list(dict.fromkeys(form.hexdigest() for form in (exact, unix, windows)))


def _sealed_before(ledger: Ledger, new: Seal) -> str | None:
    """The entry, if exactly this was sealed. Sealing again in any other way would win more looks."""
    for digest, old in ledger.looks.seals.items():
        if (old.name, old.sha256, old.looks, old.holdout) == (new.name, new.sha256, new.looks, new.holdout):
            return digest
    for digest, old in ledger.looks.seals.items():
        if not set(old.digests).isdisjoint(new.digests):
            problem = f"These bytes are sealed already. {ledger.looks.status(digest)}"
            raise RefusalError("already-sealed", problem, "A seal cannot be changed.")
        if old.name.casefold() == new.name.casefold():
            raise RefusalError("id-taken", f"Other bytes are sealed as {old.name}.", "Choose another name.")
    return None


def _require_unread(writer: Writer, new: Seal) -> None:
    """A blind tryout has shown no outcome, and so has read nothing."""
    ledger = writer.ledger
    # A hashed import knows a file only by its keyed digest.
    forms = {*new.digests, *as_recorded(writer.repository, new.digests, sources_of(ledger))}
    for digest, entry in ledger.entries.items():
        tried = [*entry.inputs.values(), *entry.pins.values()] if isinstance(entry, Tryout) and entry.trials else []
        if not forms.isdisjoint(tried or reading(ledger.entries, entry)[1]):
            problem = f"{ledger.name_of(digest)} has read these bytes, so a seal would claim too much."
            raise RefusalError("already-read", problem, "Seal data that no run or tryout has read.")


def _write_parts(writer: Writer, name: str, parts: Parts, *, again: bool) -> tuple[str, str]:
    """Sealing `again` only writes the files, as a fresh clone needs."""
    paths = f"{name}.development{parts.suffix}", f"{name}.sealed{parts.suffix}"
    for path, content in zip(paths, (parts.development, parts.sealed), strict=True):
        if layout.read_file(writer.root, path) not in (None, content):
            raise InputError("file-exists", f"{path} exists already.", "Move it away, or choose another name.")
        if again:
            (writer.root / path).write_bytes(content)
        else:
            writer.put(path, content, private=True)
    _ignore(writer, paths[1])
    return paths


def _ignore(writer: Writer, path: str) -> None:
    rules, rule = layout.read_file(writer.root, _IGNORE) or b"", f"/{path}".encode()
    if rule not in rules.splitlines():
        # The user's uncommitted lines are not ours to commit, and git may convert Windows line endings.
        theirs = rules != (writer.repository.committed(_IGNORE) or b"") or b"\r" in rules
        writer.put(_IGNORE, rules + b"\n" * (rules[-1:] not in b"\n") + rule + b"\n", private=theirs)
