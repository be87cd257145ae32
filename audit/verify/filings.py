"""A filing's entry says what its frozen document says, and takes from earlier runs only what they found."""

from collections.abc import Iterator
from typing import Any

from audit.caveats import Caveat
from audit.corrections.components import require_installed
from audit.errors import Breach, RefusalError
from audit.items.drafts import write_found
from audit.protocol.base import Link, PinnedFunction, Place, walk, written_out
from audit.protocol.model import Protocol
from audit.protocol.parsing import invalid, salvage
from audit.protocol.typecheck import with_defaults
from audit.protocol.validate import design_findings
from audit.protocol.yaml_reader import Document
from audit.scale.keys import audit_of
from audit.steps.filing import claims_of
from audit.steps.links import look_up
from audit.steps.loading import inherit_analysis, load_protocol, placed, take_from_earlier_runs
from audit.store import layout
from audit.store.entries import Filing
from audit.store.ledger import Filed, Ledger
from audit.store.upgrade import upgrade


def as_of(ledger: Ledger, digest: str) -> Ledger:
    """The ledger that an entry's writer saw."""
    earlier = Ledger(ledger.root)
    for other, entry in ledger.entries.items():
        if ledger.precedes(other, digest):
            earlier.add(other, entry)
    return earlier


def checked_protocol(ledger: Ledger, filed: Filed) -> tuple[Protocol, list[Caveat]]:
    """The frozen protocol, and its defaults that are not today's. Raises AuditError if it departs from its document."""
    filing = filed.entry
    require_installed(filing.protocol, filing.components)
    document = Document(ledger.read_object(filing.document), layout.protocol_path(filing.protocol))
    if not filing.resolved:
        upgrade(document.data)
    for code, problem in _departures(ledger, filed, written := _parsed(document)):
        raise RefusalError(code, problem, "")
    protocol = load_protocol(ledger, filed)
    audit = audit_of(protocol)
    if (audit.codes and audit.codes.name) != audit.checklist:
        raise RefusalError("filing-differs", "The entry freezes another checklist than the document names.", "")
    # Other rules of filing may be newer than the filing, and are caveats. Past these limits nothing can be computed.
    if mistakes := list(design_findings(protocol)):
        raise invalid(document.file, [document.locate(found) for found in mistakes])
    if not filing.resolved:
        return protocol, []
    write_found(document.data, written, protocol.design.items.found if protocol.design.items else None)
    take_from_earlier_runs(document.data, filing.links, protocol.origin)
    inherit_analysis(document.data, protocol.origin)
    today = placed(_parsed(document), ledger, filing.document, filing.links, protocol.origin, None)
    return protocol, list(_frozen_defaults(written_out(protocol), written_out(with_defaults(today)), document.data, ()))


def _parsed(document: Document) -> Protocol:
    protocol = salvage(Protocol, document)
    if protocol is None or document.problems:
        raise invalid(document.file, document.problems)
    return protocol


def _frozen_defaults(frozen: Any, today: Any, written: Any, at: Place) -> Iterator[Caveat]:
    """The frozen protocol may differ from today's reading of its document only in the value of a default."""
    if frozen == today:
        return
    if isinstance(frozen, dict) and isinstance(today, dict) and frozen.keys() == today.keys():
        for key in frozen:
            given = written.get(key) if isinstance(written, dict) else None
            yield from _frozen_defaults(frozen[key], today[key], given, (*at, key))
        return
    key = ".".join(map(str, at))
    if written is not None or not today:
        raise RefusalError("filing-differs", f"The frozen protocol departs from its document in `{key}`.", "")
    yield Caveat.of("frozen-default", key=key, filed="nothing" if frozen is None else frozen, today=today)


def _departures(ledger: Ledger, filed: Filed, written: Protocol) -> Iterator[Breach]:
    filing, values = filed.entry, list(walk(written))
    links = {at: value for at, value in values if isinstance(value, Link)}
    then = as_of(ledger, filed.digest) if links or written.acquire.reused_run else Ledger(ledger.root)
    reused = then.runs.get(written.acquire.reused_run or "")
    amended = ledger.entries[filing.amends.filing] if filing.amends else None
    code = {value.path for _, value in values if isinstance(value, PinnedFunction)}
    agreement = {
        "id": filing.protocol == written.id,
        "title": filing.title == written.title.strip(),
        "source": filing.source == written.acquire.name,
        "predictions": filing.predictions == claims_of(written),
        "format": bool(filing.resolved) == (filing.format > 1),
        "pinned code": code <= filing.pins.keys(),
        "items": bool(filing.reuses or not written.design.items or written.design.items.file in filing.inputs),
        "reused run": filing.reuses == (reused.digest if reused and reused.close else written.acquire.reused_run),
        "amendment": (
            (amended.protocol, filing.amends.reason) if isinstance(amended, Filing) and filing.amends else None
        )
        == (written.amends and (written.amends.id, written.amends.reason)),
    }
    if different := [name for name, agrees in agreement.items() if not agrees]:
        yield "filing-differs", f"The entry departs from its frozen document in: {', '.join(different)}."
    if filing.links != [look_up(then, at, link) for at, link in links.items()]:
        yield "link-differs", "Its linked values are not those that the document asks for from earlier runs."
