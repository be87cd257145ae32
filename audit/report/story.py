"""The story of a study or of one protocol, entry by entry."""

import difflib

from msgspec import Struct

from audit.corrections.in_force import predictions_in_force
from audit.display.table import Table, Tabular
from audit.display.text import counted
from audit.standing.today import standing_today
from audit.store.entries import (
    Adjudication,
    Close,
    Correction,
    Description,
    Entry,
    Erasure,
    Filing,
    Look,
    Note,
    Progress,
    Seal,
    Start,
    Tried,
    Tryout,
)
from audit.store.ledger import Ledger
from audit.tryouts.listing import summary_of

_LONGEST_DIFF = 200


class Event(Struct, kw_only=True):
    entry: str
    time: str
    kind: str
    protocol: str | None
    run: str | None
    summary: str
    amends: str | None = None
    changes: list[str] = []  # what an amendment changed, as a unified diff


class Story(Tabular):
    events: list[Event]

    def table(self) -> Table:
        rows = [[event.time, event.kind, event.run or event.protocol, event.summary] for event in self.events]
        return Table("Timeline", ["Time", "Kind", "About", "Event"], rows)


def story(ledger: Ledger, protocol: str | None = None) -> Story:
    """One protocol's story takes in the filing of its amendments, and every timestamp after its own filing."""
    if protocol:
        protocol = protocol if protocol in ledger.filings else ledger.run(protocol).protocol
    events: list[Event] = []
    for digest, entry in ledger.entries.items():
        owner, run = ledger.subject(digest)
        amends = ledger.name_of(entry.amends.filing) if isinstance(entry, Filing) and entry.amends else None
        if protocol in (None, owner, amends) or (events and not owner and not isinstance(entry, Description)):
            kind = type(entry).__name__.lower()
            event = Event(entry=digest, time=entry.time, kind=kind, protocol=owner, run=run, summary="", amends=amends)
            event.summary = _summary(ledger, entry, run or owner or "")
            event.changes = _changes(ledger, entry) if isinstance(entry, Filing) else []
            events.append(event)
    return Story(events)


def _summary(ledger: Ledger, entry: Entry, name: str) -> str:
    if isinstance(entry, Filing):
        if entry.revises:
            return f"Revised {name}: {entry.revises.reason}"
        if entry.amends:
            return f"Filed {name}, amending {ledger.name_of(entry.amends.filing)}: {entry.amends.reason}"
        return f"Filed {name}: {entry.title}"
    if isinstance(entry, Tryout | Tried):
        return summary_of(ledger, entry)
    if isinstance(entry, Start):
        return f"Started {name}" + (f", a repeat: {entry.again}" if entry.again else "")
    if isinstance(entry, Progress):
        verb = "Took a wave into" if entry.sources else "Paused"
        facts = [f"{entry.records:,} records", *entry.labels]
        if isinstance(entry, Close):
            verb = {"complete": "Closed", "outside-rule": "Closed outside its rule:", "abandoned": "Abandoned"}[
                entry.ending
            ]
            today = standing_today(ledger.started[entry.start])
            facts += [entry.standing, *[f"{today} by today's rule"] * bool(today)]
        return f"{verb} {name} ({', '.join(facts)})" + (f": {entry.reason}" if entry.reason else "")
    if isinstance(entry, Correction):
        changed = (
            f"{key} is {entry.predictions[key].verdict} by {', '.join(ids)}" for key, ids in entry.errata.items()
        )
        return f"Recomputed {name} after errata: {'; '.join(changed) or 'figures only'}"
    if isinstance(entry, Adjudication):
        run = ledger.runs[name]
        judged = predictions_in_force(run) if run.adjudication is entry else {}
        shown = {
            key: judged[key].qualified if key in judged else each.verdict for key, each in entry.predictions.items()
        }
        return f"Adjudicated {name}: " + (", ".join(map(" ".join, shown.items())) or "exploratory")
    if isinstance(entry, Note):
        subject = " ".join(filter(None, (name, entry.prediction, entry.criterion)))
        codes = f" [{', '.join(entry.codes)}]" if entry.codes else ""
        return f"Note on {subject} ({entry.type}){codes}: {entry.text}"
    if isinstance(entry, Erasure):
        return f"Erased from {name}, making {counted(len(entry.removed), 'record')} in all: {entry.reason}"
    if isinstance(entry, Seal):
        part = f", {entry.holdout.rows[1]:,} of {sum(entry.holdout.rows):,} rows" if entry.holdout else ""
        return f"Sealed {entry.name}{part}, for {counted(entry.looks, 'look')}"
    if isinstance(entry, Description):
        parts = [f'the title "{entry.title}"' * bool(entry.title), "a summary" * bool(entry.summary)]
        parts += [f"labels for {protocol}" for protocol in entry.labels]
        return f"Gave the study {', '.join(filter(None, parts))}"
    if isinstance(entry, Look):
        return f"{name} took a look at sealed {ledger.looks.seals[entry.seal].name}"
    return "Got a timestamp over everything before this"


def _changes(ledger: Ledger, filing: Filing) -> list[str]:
    reference = filing.revises or filing.amends
    earlier = ledger.entries[reference.filing] if reference else None
    if not isinstance(earlier, Filing):
        return []

    def text(digest: str | None) -> list[str]:
        content = ledger.read_object(digest) if digest else b""
        return ["(not text)", str(digest)] if b"\0" in content else content.decode(errors="replace").splitlines()

    files = {"protocol": (earlier.document, filing.document)} | {
        path: (earlier.pins.get(path, ""), filing.pins.get(path, "")) for path in sorted({*earlier.pins, *filing.pins})
    }
    lines = []
    for path, (old, new) in files.items():
        if old != new:
            diff = list(difflib.unified_diff(text(old), text(new), n=0, lineterm=""))[2:]
            changed = [line for line in diff if not line.startswith("@@")]
            more = [f"... and {len(changed) - _LONGEST_DIFF} more lines"] if len(changed) > _LONGEST_DIFF else []
            lines += [f"{path}:", *changed[:_LONGEST_DIFF], *more]
    inputs = sorted({*earlier.inputs, *filing.inputs})
    return lines + [f"{path}: input changed" for path in inputs if earlier.inputs.get(path) != filing.inputs.get(path)]
