"""Gathers from disk and git what the gate's rules ask about."""

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from audit.beacon.chain import seed_from
from audit.beacon.waiting import signature_for
from audit.errors import RefusalError
from audit.runner.environment import environment
from audit.seals.gate import take_looks
from audit.store import gate, layout
from audit.store.entries import Progress, Start
from audit.store.git import Repository
from audit.store.history import History
from audit.store.ledger import Filed, Run
from audit.store.writer import Writer, locked

if TYPE_CHECKING:
    from audit.protocol.model import Protocol


def admit(writer: Writer, protocol: str) -> gate.Admission:
    if protocol not in writer.ledger.filings:
        raise writer.ledger.unfiled(protocol)
    return gate.admit(
        writer.ledger.filings[protocol],
        writer.ledger.in_force(protocol),
        committed_manifest=writer.repository.committed(layout.HASHES) or b"",
        manifest=writer.manifest,
        document=layout.read_file(writer.root, layout.protocol_path(protocol)),
        how_to_change=lambda: how_to_change(writer, protocol),
    )


def how_to_change(writer: Writer, protocol: str) -> str:
    """The one way to change a filed protocol that filing would now accept."""
    from audit.runner.worklog import any_has_recorded

    return gate.how_to_change(protocol, any_has_recorded(writer.ledger.runs_of(protocol), writer.repository))


def run_lock(repository: Repository, protocol: str) -> AbstractContextManager[None]:
    """Held for as long as a process works on a protocol's run."""
    busy = RefusalError("busy", f"Another audit command is working on {protocol}.", "Wait for it, or stop it.")
    return locked(repository, f"run-{layout.sha256(protocol.encode())[:16]}", 0, busy)


def remember_draft(repository: Repository, filing: str, draft: Path) -> None:
    repository.local(f"draft-{filing}").write_bytes(os.fsencode(draft.resolve()))


def edited_draft(repository: Repository, filed: Filed) -> str | None:
    """The file that this was filed from, if it has been edited and still has the id."""
    memo = repository.local(f"draft-{filed.digest}")
    draft = Path(os.fsdecode(memo.read_bytes())) if memo.is_file() else memo
    content = draft.read_bytes() if draft.is_file() else b""
    same_id = re.search(rb"^id: *['\"]?%b['\"]?\s" % filed.entry.protocol.encode(), content, re.MULTILINE)
    return draft.name if same_id and layout.sha256(content) != filed.entry.document else None


def require_intact(root: Path, run: Run, state: Progress) -> None:
    """An open run's files may have grown since `state`. A closed run's may not."""
    seen = {}
    for name, recorded in state.files.items():
        file = run.file(name)
        seen[name] = layout.file_sha256(file, None if state is run.close else recorded.size) if file else None
    gate.require_files(run, state, seen)


def require_whole_history(writer: Writer) -> None:
    """Before a run starts or a protocol is revised: an earlier run may have been reverted away."""
    gate.require_nothing_lost(History(writer.repository).lost(set(writer.ledger.entries)))


def start_run(
    writer: Writer,
    admission: gate.Admission,
    protocol: "Protocol",
    again: str | None,
    *,
    files: Sequence[Path] = (),
    signature: str | None = None,
) -> Run:
    """Append the start of a new run. The caller has asked `gate.open_run`, and commits."""
    import secrets

    from audit.corrections.components import for_acquiring

    ledger = writer.ledger
    require_whole_history(writer)
    if ledger.disowned(admission.filed.digest):
        raise RefusalError(
            "withdrawn", f"{protocol.id} was withdrawn or voided.", "File it under a new id, with `amends`."
        )
    for needed, prediction in protocol.stopping.stages:
        gate.require_stage(protocol.id, needed, prediction, ledger.runs_of(needed))
    signature = signature_for(ledger, admission.filed, signature)
    take_looks(writer, admission.filed, files)
    earlier = [run for run in ledger.runs_of(protocol.id) if not run.false_start]
    start = Start(
        filing=admission.filed.digest,
        attempt=len(earlier) + 1,
        seed=seed_from(admission.filed.entry, signature) if signature else protocol.root_seed,
        signature=signature,
        nonce=secrets.token_hex(8),
        environment=writer.add_object(environment()),
        again=again if earlier else None,
        components=for_acquiring(protocol),
    )
    return ledger.started[writer.append(start)]
