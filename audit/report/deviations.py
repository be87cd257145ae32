"""Departures from the plan, and steps that it never mentioned, after Willroth and Atherton (2024)."""

from collections.abc import Iterator
from typing import NamedTuple

from audit.display.table import Table
from audit.store.entries import Close, Filing, Note, Start
from audit.store.ledger import Ledger


class Deviation(NamedTuple):
    about: str  # a run or a protocol
    fields: dict[str, str]  # type, reason, timing, original and effect, where known
    text: str
    registered: bool = True
    amended: str | None = None  # the protocol that it departs from, if that is another


def is_unregistered(note: Note) -> bool:
    """Format 1 had no such kind, and said so by leaving out the original wording."""
    old_way = note.format == 1 and note.type == "deviation" and "original" not in note.fields
    return note.type == "unregistered" or old_way


def deviations_in(ledger: Ledger) -> Iterator[Deviation]:
    for digest, entry in ledger.entries.items():
        if isinstance(entry, Note) and entry.type in ("deviation", "unregistered"):
            yield Deviation(ledger.name_of(digest), entry.fields, entry.text, not is_unregistered(entry))
        elif isinstance(entry, Filing) and (change := entry.revises or entry.amends):
            earlier = ledger.name_of(change.filing)
            timing = "before collection" if entry.revises else _timing(ledger, change.filing, digest)
            fields = {"timing": timing, "original": f"{earlier}, as filed earlier"}
            yield Deviation(
                entry.protocol, fields, f"Amended: {change.reason}", amended=None if entry.revises else earlier
            )
        elif isinstance(entry, Start) and entry.again:
            yield Deviation(ledger.name_of(digest), {"timing": "after data access"}, f"Run again: {entry.again}", False)
        elif isinstance(entry, Close) and entry.ending == "outside-rule":
            fields = {"type": "sample-size", "timing": "during collection", "original": "The filed stopping rule"}
            yield Deviation(ledger.name_of(digest), {**fields, "effect": "Nothing can hold."}, entry.reason or "")


def deviations(ledger: Ledger, *, registered: bool = True) -> Table:
    columns = ["type", "reason", "timing", "original"] if registered else ["type", "timing"]
    chosen = (each for each in deviations_in(ledger) if each.registered == registered)
    rows = [
        [number, each.about, *map(each.fields.get, columns), each.text, each.fields.get("effect")]
        for number, each in enumerate(chosen, 1)
    ]
    header = ["No.", "About", *(f"{name.capitalize()}{' wording' * (name == 'original')}" for name in columns)]
    return Table(
        "Deviations" if registered else "Unregistered steps", [*header, "Description", "Effect on reading"], rows
    )


def _timing(ledger: Ledger, amended: str, filing: str) -> str:
    runs = ledger.runs_of(ledger.name_of(amended))
    for stage, digests in (
        ("after results were known", [run.adjudication_digest for run in runs]),
        ("after data access", [run.close_digest for run in runs if not run.false_start]),
        ("during collection", [run.digest for run in runs if not run.false_start]),
    ):
        if any(digest and ledger.precedes(digest, filing) for digest in digests):
            return stage
    return "before collection"
