"""A filing's entry says what its frozen document says, and takes from earlier runs only what they found."""

from collections.abc import Iterator

from audit.errors import RefusalError
from audit.protocol.base import Link, PinnedFunction, walk
from audit.protocol.model import Protocol
from audit.protocol.parsing import invalid, salvage
from audit.protocol.validate import protocol_findings
from audit.protocol.yaml_reader import Document
from audit.scale.keys import audit_of
from audit.steps.links import look_up
from audit.steps.loading import load_protocol
from audit.store import layout
from audit.store.entries import Claim, Filing
from audit.store.ledger import Filed, Ledger
from audit.verify.rules import Breach


def as_of(ledger: Ledger, digest: str) -> Ledger:
    """The ledger that an entry's writer saw."""
    earlier = Ledger(ledger.root)
    for other, entry in ledger.entries.items():
        if ledger.precedes(other, digest):
            earlier.add(other, entry)
    return earlier


def checked_protocol(ledger: Ledger, filed: Filed) -> Protocol:
    """Raises AuditError if the document is not valid, or its entry departs from it."""
    filing = filed.entry
    document = Document(ledger.read_object(filing.document), layout.protocol_path(filing.protocol))
    written = salvage(Protocol, document)
    if written is None or document.problems:
        raise invalid(document.file, document.problems)
    for code, problem in _departures(ledger, filed, written):
        raise RefusalError(code, problem, "")
    protocol = load_protocol(ledger, filed)
    audit = audit_of(protocol)
    if (audit.codes and audit.codes.name) != audit.checklist:
        raise RefusalError("filing-differs", "The entry freezes another checklist than the document names.", "")
    # The limits on a design's size are among these.
    if mistakes := [found for found in protocol_findings(protocol) if not found.warning]:
        raise invalid(document.file, [document.locate(found) for found in mistakes])
    return protocol


def _departures(ledger: Ledger, filed: Filed, written: Protocol) -> Iterator[Breach]:
    filing, values = filed.entry, list(walk(written))
    links = {at: value for at, value in values if isinstance(value, Link)}
    then = as_of(ledger, filed.digest) if links or written.acquire.reused_run else Ledger(ledger.root)
    reused = then.runs.get(written.acquire.reused_run or "")
    amended = ledger.entries[filing.amends.filing] if filing.amends else None
    claims = {name: Claim(claim=each.claim, level=written.level_of(name)) for name, each in written.predictions.items()}
    code = {value.path for _, value in values if isinstance(value, PinnedFunction)}
    agreement = {
        "id": filing.protocol == written.id,
        "title": filing.title == written.title.strip(),
        "source": filing.source == written.acquire.name,
        "predictions": filing.predictions == claims,
        "pinned code": code <= filing.pins.keys(),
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
