"""Judging a closed run by its frozen protocol, and reading back what was judged."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from audit.errors import RefusalError
from audit.runner.environment import environment
from audit.steps.admission import admit, require_intact
from audit.steps.verdicts import Verdicts, read_verdicts
from audit.store import gate, layout
from audit.store.entries import Adjudication
from audit.store.judgement import Judgement
from audit.store.ledger import Ledger, Run
from audit.store.writer import Writer, writing

Call = Callable[[Any, list[dict[str, Any]]], list[dict[str, Any]]]


def context_for(ledger: Ledger, run: Run, call: Call) -> Any:
    from audit.judge.context import Context

    close, acquired = run.close, run
    while acquired.filed.entry.reuses:
        acquired = ledger.started[acquired.filed.entry.reuses]
    return Context(
        outside_rule=(close.reason or close.ending) if close and close.ending != "complete" else None,
        looks=acquired.close.looks if acquired.close else (),
        call=call,
        read=lambda path: ledger.read_object(run.filed.entry.pins[path]),
    )


def judge_run(ledger: Ledger, run: Run, call: Call) -> Judgement:
    """Compute the judgement of a closed run whose files have been checked."""
    from audit.judge.verdicts import judge
    from audit.steps.loading import load_protocol
    from audit.tables.records import read_records

    protocol = load_protocol(ledger, run.filed)
    assert run.close is not None
    records = read_records(run.records if layout.RECORDS in run.close.files else b"", protocol)
    return judge(protocol, records, context_for(ledger, run, call))


def played_back(ledger: Ledger, adjudication: Adjudication) -> Call:
    """A `call` that runs no code, and gives what the custom endpoints gave at the time."""
    from audit.runner.custom_endpoints import with_nan

    recorded = iter(msgspec.json.decode(ledger.read_object(adjudication.custom)) if adjudication.custom else ())

    def call(code: Any, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        answers: list[dict[str, Any]] = next(recorded, [])
        if len(answers) != len(requests):
            raise RefusalError("custom-results", "The recorded custom results do not fit.", "See `audit replay`.")
        return with_nan(answers)

    return call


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
        return read_verdicts(writer.ledger, run)


def _record(writer: Writer, run: Run) -> None:
    from audit.runner.custom_endpoints import CustomEndpoints

    assert run.close_digest is not None
    with CustomEndpoints.frozen(writer.ledger, run.filed) as custom:
        judgement = judge_run(writer.ledger, run, custom)
    tables = msgspec.structs.asdict(judgement)
    del tables["predictions"], tables["levels"]
    entry = Adjudication(
        close=run.close_digest,
        levels=judgement.levels,
        predictions=judgement.predictions,
        tables=writer.add_object(msgspec.json.encode(tables) + b"\n"),
        custom=writer.add_object(msgspec.json.encode(custom.returned) + b"\n") if custom.returned else None,
        environment=writer.add_object(environment()),
    )
    writer.append(entry)
    writer.commit(f"adjudicate {run.name}")
