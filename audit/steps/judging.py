"""Judging a closed run by its frozen protocol."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from audit.corrections import components
from audit.errors import RefusalError
from audit.judge.context import Context
from audit.methods.samples import Call
from audit.privacy.custom_results import recorded_results
from audit.privacy.withholding import public
from audit.protocol.model import Protocol
from audit.runner.environment import environment
from audit.sources.contract import source_of
from audit.store.judgement import Judgement
from audit.store.ledger import Run
from audit.store.writer import Writer


def context_for(run: Run, call: Call) -> Context:
    close, acquired = run.close, run.acquired.close
    return Context(
        outside_rule=(close.reason or close.ending) if close and close.ending != "complete" else None,
        looks=acquired.looks if acquired else (),
        call=call,
        read=lambda path: run.ledger.read_object(run.filed.entry.pins[path]),
        trial_code=lambda: {path: run.ledger.read_object(d) for path, d in run.acquired.filed.entry.pins.items()},
    )


def judge_run(
    run: Run, protocol: Protocol, call: Call, *, firmly: bool = False, other: Path | None = None
) -> Judgement:
    """Compute the judgement of a closed run whose files have been checked, or of `other` records in their place."""
    from audit.judge.verdicts import judge
    from audit.tables.records import read_records

    assert run.close is not None
    records = read_records(other or run.closed_records or b"", protocol)
    caveats = source_of(protocol).caveats(protocol, run.close)
    return judge(protocol, records, replace(context_for(run, call), caveats=caveats), firmly=firmly)


def played_back(run: Run) -> Call:
    """A `call` that runs no code, and gives what the custom endpoints gave at the time."""
    from audit.runner.custom_endpoints import with_nan

    recorded = iter(recorded_results(run))

    def call(code: Any, requests: list[dict[str, Any]]) -> list[dict[str, Any]]:
        answers: list[dict[str, Any]] = next(recorded, [])
        if len(answers) != len(requests):
            raise RefusalError("custom-results", "The recorded custom results do not fit.", "See `audit replay`.")
        return with_nan(answers)

    return call


def entry_fields(
    writer: Writer, run: Run, protocol: Protocol, judgement: Judgement, versions: dict[str, str] | None = None
) -> dict[str, Any]:
    """What an adjudication and a correction both hold."""
    tables = msgspec.structs.asdict(public(judgement))
    return {
        "close": run.close_digest,
        "levels": tables.pop("levels"),
        "predictions": tables.pop("predictions"),
        "tables": writer.add_object(msgspec.json.encode(tables) + b"\n"),
        "environment": writer.add_object(environment(versions)),
        "components": components.for_judging(protocol),
    }
