"""A run that takes the records of an earlier one."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from audit.protocol.model import Protocol
from audit.runner.executor import Job
from audit.runner.private_copy import private_copy
from audit.seals.gate import take_looks
from audit.sources.reuse import added_from_files, scores_anew
from audit.steps.admission import how_to_change, require_intact
from audit.steps.closing import close_run
from audit.steps.loading import trials_of
from audit.store import layout
from audit.store.entries import Progress
from audit.store.ledger import Run
from audit.store.writer import Writer

if TYPE_CHECKING:
    from audit.formats.cells import Notation


def reuse_records(
    writer: Writer, run: Run, protocol: Protocol, files: Sequence[Path] = (), notation: "Notation | None" = None
) -> None:
    """`files` are for columns that the earlier run did not declare."""
    origin = run.origin
    assert origin is not None
    assert origin.close is not None
    require_intact(writer.root, origin, origin.close)
    kept = {name: getattr(origin.close, name) for name in ("records", "hashed", "failed_trials", "labels", "calls")}
    state = msgspec.structs.replace(Progress(start=run.digest), **kept)
    if origin.close.ending != "complete":
        state.reason = f"It reuses a run that did not keep to its rule: {origin.close.reason}"
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, layout.RECORDS)
        if origin.close.records and scores_anew(protocol):
            state.calls = _rescore(writer, run, protocol, origin, copy)
        elif added_from_files(protocol):
            from audit.sources.external.widening import imported_files, widened

            take_looks(writer, run.filed, files := files or imported_files(writer.repository, run))
            copy.write_bytes(widened(writer.repository, run, protocol, origin, files, notation))
        elif origin.close.records:
            shutil.copyfile(origin.records, copy)
        else:
            copy.touch()
        close_run(writer, run, protocol, state, "outside-rule" if state.reason else "complete", copy)
        writer.commit(f"reuse the records of {origin.protocol} for {run.name}")


def _rescore(writer: Writer, run: Run, protocol: Protocol, origin: Run, target: Path) -> dict[str, Any]:
    from audit.sources.probe.rescoring_worker import rescore

    asked = origin.acquired
    assert asked.close is not None
    assert origin.close is not None
    require_intact(writer.root, asked, asked.close)
    trials, change = trials_of(asked, protocol), how_to_change(writer, run.protocol)
    with private_copy(writer.ledger, run.filed) as copy:
        job = Job(protocol, trials, copy, writer.root, asked.readable, how_to_change=change)
        return rescore(job, origin.records, target, origin.close.calls)
