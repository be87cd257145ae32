"""A run's looks, taken again with today's code. They are history, so an erratum can excuse them and never redo them."""

from typing import Any, NamedTuple, NoReturn

from audit.corrections import errata
from audit.corrections.comparing import bears_on
from audit.corrections.marks import collecting_marks
from audit.protocol.base import written_out
from audit.protocol.model import Protocol
from audit.steps.judging import context_for
from audit.store.entries import Close
from audit.store.ledger import Run
from audit.verify.agreement import differences


class NeedsStudyCodeError(Exception):
    """A check would have to run the study's code."""


class Departure(NamedTuple):
    code: str
    problem: str
    errata: list[str]  # those that cover it. With none, it is a fault.
    stopped_otherwise: bool


def departure(run: Run, close: Close, protocol: Protocol) -> Departure | None:
    from audit.stopping.looks import replay
    from audit.tables.records import read_records

    def refuse(code: Any, requests: list[dict[str, Any]]) -> NoReturn:
        raise NeedsStudyCodeError

    if not protocol.stopping.sequential or close.ending == "abandoned":
        return None
    records = read_records(run.closed_records or b"", protocol)
    with collecting_marks() as marks:
        again = replay(protocol, records, context_for(run, refuse))
    document = written_out(protocol)
    covering = [
        each.id
        for each in errata.since(run.filed.entry, run.start.components)
        if (each.id in marks or not each.marked) and bears_on(each, document, set(protocol.endpoints))
    ]
    complete = close.ending == "complete"
    if complete and (again.outside or not again.stopped):
        problem = f"Run {run.name} claims to be complete. {again.outside or again.waiting}"
        return Departure("outside-rule", problem, covering, stopped_otherwise=True)
    if found := differences(close.looks, again.looks[: None if complete else len(close.looks)], "looks"):
        return Departure("looks-differ", f"Run {run.name}, {found[0]}.", covering, stopped_otherwise=False)
    return None
