"""Recording a closed run's verdicts, or a correction of them."""

from pathlib import Path

import msgspec

from audit.corrections.recording import record_correction
from audit.privacy.custom_results import keep_private
from audit.steps.admission import admit, require_intact
from audit.steps.verdicts import Verdicts, read_verdicts
from audit.store import gate
from audit.store.entries import Adjudication
from audit.store.ledger import Run
from audit.store.writer import Writer, writing


def adjudicate(root: Path, name: str) -> Verdicts:
    with writing(root) as writer:
        admit(writer, name.partition(".")[0])
        run = writer.ledger.run(name)
        gate.require_closed(run)
        assert run.close is not None
        if not (run.adjudication and run.close.hashed and not run.records.exists()):
            require_intact(root, run, run.close)
        if not run.adjudication:
            _record(writer, run)
        elif record_correction(writer, run):
            writer.commit(f"correct {run.name}")
        return read_verdicts(writer.ledger, run)


def _record(writer: Writer, run: Run) -> None:
    from audit.runner.custom_endpoints import CustomEndpoints
    from audit.steps.judging import entry_fields, judge_run
    from audit.steps.loading import load_protocol

    protocol = load_protocol(writer.ledger, run.filed)
    with CustomEndpoints.frozen(writer.ledger, run.filed) as custom:
        judgement = judge_run(run, protocol, custom, firmly=True)
    entry = Adjudication(**entry_fields(writer, run, protocol, judgement, custom.versions))
    if custom.returned and protocol.private:
        entry.private = keep_private(writer, run, custom.returned)
    elif custom.returned:
        entry.custom = writer.add_object(msgspec.json.encode(custom.returned) + b"\n")
    writer.append(entry)
    writer.commit(f"adjudicate {run.name}")
