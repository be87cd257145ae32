"""HASHES.txt, derived from the ledger.

Lines are appended in the ledger's order, and a protocol's line is never the last. So git's union merge of two
branches keeps both sides' new lines without reviving a protocol's superseded one.
"""

from collections.abc import Mapping

from audit.store import layout
from audit.store.entries import Adjudication, Close, Entry, Filing, Progress, Start, Tried, Witness
from audit.store.ledger import Ledger


def objects_of(entry: Entry) -> list[str]:
    """The frozen objects that an entry names, with parts in place of what they make up."""
    named: list[str | None] = []
    if isinstance(entry, Filing):
        named = [entry.document, entry.resolved, *entry.pins.values(), entry.checklist, entry.rationale]
    elif isinstance(entry, Start | Progress):
        named = [entry.environment]
    elif isinstance(entry, Adjudication):
        named = [entry.tables, entry.custom, entry.environment]
    elif isinstance(entry, Tried):
        named = [entry.records]
    elif isinstance(entry, Witness):
        named = [entry.token]
    whole = [digest for digest in named if digest and digest not in entry.parts]
    return [*whole, *(part for parts in entry.parts.values() for part in parts)]


def listed_for(ledger: Ledger, digest: str) -> dict[str, str]:
    """The paths and digests that one entry adds."""
    entry = ledger.entries[digest]
    listed = {}
    if isinstance(entry, Filing):
        listed[layout.protocol_path(entry.protocol)] = entry.document
    listed.update({layout.object_path(frozen): frozen for frozen in objects_of(entry)})
    run = ledger.started.get(entry.start) if isinstance(entry, Close) else None
    if run and run.close and run.close_digest == digest and not run.close.hashed:
        whole = {name: file.sha256 for name, file in run.close.files.items() if file.sha256 not in entry.parts}
        listed.update({f"{run.path}/{name}": sha256 for name, sha256 in whole.items()})
    listed[layout.entry_path(digest)] = digest
    return listed


def expected(ledger: Ledger) -> dict[str, str]:
    """Every path that HASHES.txt must list, with its digest. Order and repeated lines do not matter."""
    listed: dict[str, str] = {}
    for digest in ledger.entries:
        listed.update(listed_for(ledger, digest))
    return listed


def line(path: str, digest: str) -> bytes:
    return f"{digest}  {path}\n".encode()


def lists(manifest: bytes, path: str, digest: str) -> bool:
    return manifest.startswith(line(path, digest)) or b"\n" + line(path, digest) in manifest


def extended(manifest: bytes, listed: Mapping[str, str]) -> bytes:
    """The manifest with these lines. Others stay as they are, so that writing never hides a fault."""
    if manifest and not manifest.endswith(b"\n"):
        manifest += b"\n"
    added = []
    for path, digest in listed.items():
        ending = f"  {path}\n".encode()
        if ending not in manifest:
            added.append(line(path, digest))
        elif not lists(manifest, path, digest):
            lines = manifest.splitlines(keepends=True)
            manifest = b"".join(line(path, digest) if old.endswith(ending) else old for old in lines)
    return manifest + b"".join(added)


def rendered(listed: Mapping[str, str]) -> bytes:
    return b"".join(line(path, digest) for path, digest in listed.items())
