"""Rebuilding what is derived from the ledger: HASHES.txt and the filed copies in protocols/."""

import re
from contextlib import suppress
from pathlib import Path

from audit.display.table import Tabular
from audit.errors import RefusalError
from audit.steps.run_files import unpack
from audit.store import hashes, layout
from audit.store.disk import write_durably
from audit.store.git import run_git
from audit.store.history import History
from audit.store.ledger import Ledger
from audit.store.writer import Writer, writing


class Repaired(Tabular, kw_only=True):
    rewritten: list[str]
    drafts: list[str]  # edited copies, kept under another name
    damaged: list[str] = []  # frozen files and records, which nothing can rebuild
    committed: bool  # False during a merge, which is the user's to conclude


def repair(root: Path) -> Repaired:
    with writing(root, repairing=True) as writer:
        repository = writer.repository
        restored = [*_restore_deleted(writer), *_restore_from_history(writer)]
        ledger = Ledger.read(root).sound()
        if not ledger.entries:
            return Repaired(rewritten=[], drafts=[], committed=False)
        listed = hashes.expected(ledger)
        wanted = {
            layout.protocol_path(name): ledger.read_object(f.entry.document) for name, f in ledger.filings.items()
        }
        lines = hashes.rendered(listed)
        # A merge may order the right lines differently.
        wanted[layout.HASHES] = (
            writer.manifest if set(writer.manifest.split(b"\n")) == set(lines.split(b"\n")) else lines
        )
        wrong = {path: content for path, content in wanted.items() if layout.read_file(root, path) != content}
        drafts = [_keep_as_draft(root, path) for path in wrong if path != layout.HASHES and (root / path).is_file()]
        if re.search(rb"^(?!\w{64}  (ledger|protocols)/|[<=>|]{7})\S", writer.manifest, re.MULTILINE):
            drafts.append(_keep_as_draft(root, layout.HASHES))
        intact = [path for path, digest in listed.items() if path not in wanted and _has(root, path, digest)]
        committed = repository.committed_blobs([*wanted, *intact])
        right = [*intact, *(path for path in wanted if path not in wrong)]
        uncommitted = [path for path in right if committed.get(path) != repository.blob_id(root / path)]
        if repository.unfinished:
            for path, content in wrong.items():
                if layout.stays_inside(root, path):
                    write_durably(root / path, content)
            repository.git("add", "--force", "--", *wrong, layout.HASHES)
        elif wrong or uncommitted:
            writer.manifest = wanted[layout.HASHES]
            for path in (path for path in uncommitted if path != layout.HASHES):
                writer.include(path)
            for path, content in wrong.items():
                writer.put(path, content)
            writer.commit("repair")
        rewritten = [*restored, *wrong, *([] if repository.unfinished else uncommitted)]
        for run in ledger.runs.values():
            with suppress(RefusalError):  # its parts are listed as damaged
                rewritten += unpack(run)
        damaged = sorted(listed.keys() - wanted.keys() - set(intact))
        return Repaired(
            rewritten=list(dict.fromkeys(rewritten)),
            drafts=drafts,
            damaged=damaged,
            committed=not repository.unfinished,
        )


def _has(root: Path, path: str, digest: str) -> bool:
    file = layout.plain_file(root, path)
    return file is not None and layout.file_sha256(file) == digest


def _restore_deleted(writer: Writer) -> list[str]:
    """Ledger files that are at HEAD and gone from disk. Leaving them out of the manifest would hide their loss."""
    kept = (layout.ENTRIES, layout.OBJECTS, layout.RUNS)
    paths = [path for path in writer.repository.committed_paths("ledger") if path.startswith(kept)]
    gone = [path for path in sorted(paths) if not (writer.root / path).exists() and not path.endswith(layout.WORKLOG)]
    return [path for path in gone if _restore(writer, path, f"HEAD:./{path}")]


def _restore_from_history(writer: Writer) -> list[str]:
    """Entries that a later commit deleted, and the files that they name."""
    history = History(writer.repository)
    lost = history.lost(set(Ledger.read(writer.root).entries))
    sources = {digest: f"{history.arrivals[digest].commit}:{folder}" for digest, folder in lost.items()}
    restored = [
        path for digest, source in sources.items() if _restore(writer, path := layout.entry_path(digest), source + path)
    ]
    ledger = Ledger.read(writer.root) if lost else writer.ledger
    for digest in lost.keys() & ledger.entries.keys():
        named = (path for path in hashes.listed_for(ledger, digest) if path.startswith("ledger/"))
        restored += [path for path in named if _restore(writer, path, sources[digest] + path)]
    return restored


def _restore(writer: Writer, path: str, source: str) -> bool:
    if (writer.root / path).exists() or not layout.stays_inside(writer.root, path):
        return False
    reply = run_git(writer.root, "cat-file", "blob", source)
    if not reply.status:
        (writer.root / path).parent.mkdir(parents=True, exist_ok=True)
        write_durably(writer.root / path, reply.output)
    return not reply.status


def _keep_as_draft(root: Path, path: str) -> str:
    content = (root / path).read_bytes()
    for number in range(1, 1_000_000):
        draft = path.replace(".", ".draft." if number == 1 else f".draft{number}.")
        if not (root / draft).exists():
            write_durably(root / draft, content)
        if layout.read_file(root, draft) == content:
            break
    return draft
