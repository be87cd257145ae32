"""Recording where a run stands: paused, closed or abandoned."""

from contextlib import closing
from pathlib import Path

import msgspec

from audit.corrections import components
from audit.errors import RefusalError
from audit.options import require_reason
from audit.privacy.key import as_recorded, sources_of
from audit.privacy.rows import is_salted, rows_digest
from audit.protocol.model import Protocol
from audit.runner.environment import environment
from audit.runner.worklog import Worklog
from audit.sources.contract import source_of
from audit.standing.rule import derive_standing, files_handed_back
from audit.steps.admission import run_lock
from audit.steps.loading import load_protocol
from audit.steps.run_files import keep_out_of_git, seal_files, unpack
from audit.steps.status import RunStatus, run_status
from audit.store import layout
from audit.store.entries import Close, Ending, Progress
from audit.store.ledger import Run
from audit.store.writer import Writer, writing


def logged_state(run: Run, protocol: Protocol, log: Worklog) -> Progress:
    state = Progress(start=run.digest, records=log.recorded, failed_trials=log.failed, looks=log.looks)
    state.labels, state.calls = source_of(protocol).summary(protocol, run.folder)
    return state


def _seal(writer: Writer, run: Run, protocol: Protocol, state: Progress, records: Path | None, *, last: bool) -> None:
    state.hashed = state.hashed or protocol.hashed
    seal_files(writer, run, state, records, last=last)
    state.components = state.components | components.for_acquiring(protocol)
    now = environment()
    state.environment = None if layout.sha256(now) == run.start.environment else writer.add_object(now)


def pause_run(writer: Writer, run: Run, protocol: Protocol, state: Progress, records: Path | None = None) -> None:
    """Append the state of a run that stays open. `records` is a file to move into place. The caller commits."""
    _seal(writer, run, protocol, state, records, last=False)
    writer.append(state)


def close_run(
    writer: Writer, run: Run, protocol: Protocol, state: Progress, ending: Ending, records: Path | None = None
) -> None:
    """Append a run's end, with its standing. `records` is a file to move into place. The caller commits."""
    _seal(writer, run, protocol, state, records, last=True)
    present = records or (run.records if run.records.is_file() else None)
    if old := files_handed_back(run, protocol, present):
        digests = [file.digest for file in old]
        # Both forms, so that `verify` finds a hashed import of the same file without the key.
        state.sources = list(
            dict.fromkeys([*digests, *as_recorded(writer.repository, digests, sources_of(run.ledger))])
        )
        inputs = [file.content for file in old if isinstance(file.content, Path)]
        state.known_to_git = bool(inputs) and writer.repository.held_before(inputs, run.filed.digest)
    standing, repeats = derive_standing(run, protocol, state, present)
    rows = rows_digest(present, {}) if present and state.hashed and is_salted(present) else None
    writer.append(Close(**msgspec.structs.asdict(state), rows=rows, ending=ending, standing=standing, repeats=repeats))


def abandon_run(writer: Writer, run: Run, reason: str) -> None:
    protocol = load_protocol(writer.ledger, run.filed)
    unpack(run)
    state = msgspec.structs.replace(run.latest) if run.latest else Progress(start=run.digest)
    if not run.filed.entry.waits_for_import:
        try:
            with closing(Worklog(run, writer.repository)) as log:
                keep_out_of_git(run)
                log.open()
                log.stop()
            state = logged_state(run, protocol, log)
        except RefusalError:
            # Abandoning is the way out of an edited run, so it takes the files as they are.
            reason += " (Its files had been changed.)"
            state.records = (layout.read_file(writer.root, f"{run.path}/{layout.RECORDS}") or b"").count(b"\n")
    state.reason = reason
    close_run(writer, run, protocol, state, "abandoned")


def abandon(root: Path, name: str, reason: str) -> RunStatus:
    require_reason("Abandoning a run", reason)
    with writing(root) as writer:
        run = writer.ledger.run(name)
        if run.close and run.close_digest not in writer.recovered:
            remedy = f"To disown it, use `audit note {name} REASON --kind void`."
            raise RefusalError("run-closed", f"Run {name} is already closed.", remedy)
        if not run.close:
            with run_lock(writer.repository, run.protocol):
                abandon_run(writer, run, reason)
                writer.commit(f"abandon {name}")
        return run_status(run)
